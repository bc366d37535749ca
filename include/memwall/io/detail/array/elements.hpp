#pragma once

// The types that a binary array may store, and what each becomes in a table.

#include <bit>
#include <concepts>
#include <cstdint>
#include <limits>
#include <memwall/core/detail/numeric.hpp>
#include <type_traits>

namespace memwall::io::detail {

/// IEEE 754's binary16.
struct half {
  std::uint16_t bits;
};

/// NumPy's `bool`, in which any byte but 0 is true.
struct boolean {
  std::uint8_t byte;
};

template <class Stored>
concept kept_as_stored = std::floating_point<Stored> || std::same_as<Stored, std::uint8_t> ||
                         std::same_as<Stored, std::int8_t> || std::same_as<Stored, std::int16_t>;

/// In the narrowest of a table's types that will do.
template <class Stored>
constexpr auto widened(Stored value) {
  return static_cast<std::conditional_t<kept_as_stored<Stored>, Stored, double>>(value);
}

constexpr std::uint8_t widened(boolean value) { return value.byte != 0 ? 1 : 0; }

constexpr float widened(std::uint16_t value) { return value; }

/// Right for finite values.
constexpr float widened(half value) {
  const unsigned exponent = (value.bits >> 10U) & 31U;
  const std::uint64_t fraction = value.bits & 1023U;
  const std::uint64_t steps = exponent == 0 ? fraction : (fraction + 1024) << (exponent - 1);
  return static_cast<float>(steps) * (value.bits >= 0x8000 ? -0x1p-24F : 0x1p-24F);
}

template <class Stored>
using kept_type = decltype(widened(Stored{}));

/// Whether a value is finite, and `widened` keeps it exactly.
template <class Stored>
constexpr bool is_readable(Stored value) {
  if constexpr (std::floating_point<Stored>) {
    return memwall::detail::is_finite(value);
  } else if constexpr (std::same_as<Stored, half>) {
    return (value.bits & 0x7C00) != 0x7C00;
  } else if constexpr (sizeof(Stored) == 8) {
    const auto bits = static_cast<std::uint64_t>(value);
    const std::uint64_t size = value > 0 ? bits : 0 - bits;
    return std::countl_zero(size) + std::countr_zero(size) >=
           64 - std::numeric_limits<double>::digits;
  } else {
    return true;
  }
}

}  // namespace memwall::io::detail
