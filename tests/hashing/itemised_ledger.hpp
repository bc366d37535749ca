#pragma once

#include <array>
#include <cstdint>
#include <memwall/hardware/ledger.hpp>

namespace support {

/// Keeps the traffic of the stored vectors apart from that of the operands of products.
struct itemised_ledger {
  using size_and_count = std::array<std::uint64_t, 2>;

  std::uint64_t stored_bytes;  ///< The working set by which the stored vectors are known.
  size_and_count stored_reads{};
  size_and_count stored_writes{};
  std::uint64_t operand_bytes = 0;
  std::uint64_t operations = 0;

  void read(memwall::place where, memwall::bytes size, std::uint64_t count) {
    if (is_stored(where)) {
      stored_reads = {stored_reads[0] + size.count(), stored_reads[1] + count};
    } else {
      operand_bytes += size.count();
    }
  }
  void write(memwall::place where, memwall::bytes size, std::uint64_t count) {
    if (is_stored(where)) {
      stored_writes = {stored_writes[0] + size.count(), stored_writes[1] + count};
    }
  }
  void compute(memwall::place /*where*/, std::uint64_t count) { operations += count; }

  [[nodiscard]] bool is_stored(memwall::place where) const {
    return where.working_set().count() == stored_bytes;
  }
};

}  // namespace support
