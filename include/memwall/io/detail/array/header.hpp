#pragma once

// The headers of the two binary formats. The elements follow at once, with no gaps.
//
//   .npy   93 "NUMPY"   major, minor: 1 byte each   length: 2 bytes, or 4 from version 2, little-
//          endian   that much Python: {'descr': '<f4', 'fortran_order': False, 'shape': (3, 2), }
//   IDX    00 00   type: 1 byte   axes: 1 byte   each axis's size: 4 bytes   all big-endian

#include <array>
#include <bit>
#include <memwall/core/detail/byte_order.hpp>
#include <memwall/io/detail/input.hpp>
#include <memwall/io/detail/numbers.hpp>
#include <optional>
#include <vector>

namespace memwall::io::detail {

using memwall::detail::load_bytes;

struct array_header {
  std::string type;  ///< As NumPy writes it, less the byte order: a kind and a size, such as "f4".
  std::endian order = std::endian::little;
  bool is_fortran = false;  ///< The first axis runs fastest.
  std::vector<std::size_t> shape{};
};

inline constexpr std::string_view npy_magic = "\x93NUMPY";
inline constexpr std::size_t max_npy_header_bytes = 65535;

/// Reads the little of Python's syntax that the header of a plain array uses.
class npy_dictionary {
 public:
  npy_dictionary(const input& in, std::string_view text) : in_{&in}, rest_{text} {}

  array_header parse() {
    std::optional<std::string_view> type;
    std::optional<bool> is_fortran;
    std::optional<std::vector<std::size_t>> shape;
    expect("{");
    list_until("}", [&] {
      const std::string_view key = string();
      expect(":");
      if (key == "descr" && !type) {
        if (accept("[")) {
          in_->refuse("its array has named fields; save it as one plain type");
        }
        type = string();
      } else if (key == "fortran_order" && !is_fortran) {
        is_fortran = accept("True");
        expect(*is_fortran ? "" : "False");
      } else if (key == "shape" && !shape) {
        shape = tuple();
      } else {
        in_->refuse("its .npy header has an unknown or repeated key, ", excerpt(key));
      }
    });
    if (!type || !is_fortran || !shape) {
      in_->refuse("its .npy header lacks one of descr, fortran_order and shape");
    }
    if (expect(""); !rest_.empty()) {
      refuse_syntax();
    }
    const bool has_order = type->find_first_of("<>|=") == 0;
    const std::endian unless_big =
        type->starts_with('<') ? std::endian::little : std::endian::native;
    return {std::string{type->substr(has_order ? 1 : 0)},
            type->starts_with('>') ? std::endian::big : unless_big, *is_fortran, std::move(*shape)};
  }

 private:
  [[noreturn]] void refuse_syntax() const {
    in_->refuse("its .npy header is malformed at ", excerpt(rest_));
  }

  bool accept(std::string_view token) {
    rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size()));
    const bool is_next = rest_.starts_with(token);
    rest_.remove_prefix(is_next ? token.size() : 0);
    return is_next;
  }

  void expect(std::string_view token) {
    if (!accept(token)) {
      refuse_syntax();
    }
  }

  /// Items between commas. A last comma is allowed.
  void list_until(std::string_view close, const auto& read_item) {
    while (!accept(close)) {
      read_item();
      if (!accept(",")) {
        expect(close);
        return;
      }
    }
  }

  std::string_view string() {
    const std::string_view quote = accept("'") ? "'" : "\"";
    expect(quote == "'" ? "" : quote);
    const std::string_view text = rest_.substr(0, rest_.find(quote));
    rest_.remove_prefix(text.size());
    expect(quote);
    return text;
  }

  std::vector<std::size_t> tuple() {
    std::vector<std::size_t> sizes;
    expect("(");
    list_until(")", [&] {
      const std::string_view digits = rest_.substr(0, rest_.find_first_not_of("0123456789"));
      const std::optional<std::size_t> size = whole_number(digits);
      if (!size) {
        refuse_syntax();
      }
      sizes.push_back(*size);
      rest_.remove_prefix(digits.size());
      accept("L");  // Python 2 marked long integers.
    });
    return sizes;
  }

  const input* in_;
  std::string_view rest_;
};

inline array_header read_npy_header(input& in) {
  const std::string_view version = in.take(npy_magic.size() + 2).substr(npy_magic.size());
  const unsigned major = static_cast<unsigned char>(version[0]);
  const unsigned minor = static_cast<unsigned char>(version[1]);
  if (major < 1 || major > 3 || minor != 0) {
    in.refuse("it is .npy version ", major, ".", minor, "; only 1.0, 2.0 and 3.0 are known");
  }
  const std::size_t length = major == 1
                                 ? load_bytes<std::uint16_t>(in.take(2), std::endian::little)
                                 : load_bytes<std::uint32_t>(in.take(4), std::endian::little);
  if (length > max_npy_header_bytes) {
    in.refuse("its .npy header of ", length, " bytes is over the limit of ", max_npy_header_bytes);
  }
  return npy_dictionary{in, in.take(length)}.parse();
}

/// The type that an IDX file starting with these bytes holds, or nothing if it is not one.
constexpr std::string_view idx_type(std::string_view start) {
  constexpr std::array<std::string_view, 7> from_code_8{"u1", "i1", "", "i2", "i4", "f4", "f8"};
  if (start.size() < 3 || start[0] != 0 || start[1] != 0 || start[2] < 8 || start[2] > 14) {
    return {};
  }
  return from_code_8[static_cast<std::size_t>(start[2] - 8)];
}

inline array_header read_idx_header(input& in) {
  const std::string_view start = in.take(4);
  array_header header{.type = std::string{idx_type(start)}, .order = std::endian::big};
  header.shape.resize(static_cast<unsigned char>(start[3]));
  for (std::size_t& size : header.shape) {
    size = load_bytes<std::uint32_t>(in.take(4), std::endian::big);
  }
  return header;
}

}  // namespace memwall::io::detail
