#pragma once

#include <cstdint>
#include <iosfwd>
#include <memory>
#include <memwall/core/detail/config.hpp>
#include <memwall/core/error.hpp>
#include <optional>
#include <string>

namespace memwall::io {
namespace detail {
class trace_parser;
}  // namespace detail

struct memory_request {
  std::uint64_t address = 0;
  bool is_write = false;
  std::uint64_t cycle = 0;  ///< The earliest at which it is offered; 0 in a trace without cycles.
};

/// How to read an address that has no 0x.
enum class address_base : std::uint8_t { automatic = 0, decimal = 10, hexadecimal = 16 };

/// A trace does not show the base of its addresses, so `address_base::automatic` cannot read it.
class unknown_address_base : public file_error {
 public:
  using file_error::file_error;
};

/// Reads DRAMsim3's traces, whose lines are as `0x1F40 READ 12`, and Ramulator's, as `0x1F40 R` or
/// `LD 0x1F40`. It holds a block at a time, and any requests whose base is not yet known.
class trace_reader {
 public:
  /// The stream is binary, and outlives the reader. `name` starts its messages.
  MEMWALL_DECL explicit trace_reader(std::istream& stream, std::string name = "the stream",
                                     address_base base = address_base::automatic);

  /// The next request, if there is one. A bad line throws `file_error`, with its number.
  MEMWALL_DECL std::optional<memory_request> next();

 private:
  std::shared_ptr<detail::trace_parser> parser_;
};

}  // namespace memwall::io

#ifndef MEMWALL_SEPARATE_COMPILATION
#include <memwall/io/detail/trace_reader.ipp>
#endif
