#pragma once

// Floats of 16 bits, as they lie in memory. They convert to `float`, and have no arithmetic.

#include <bit>
#include <cstdint>

namespace memwall {

/// IEEE 754's binary16.
struct float16 {
  std::uint16_t bits;

  constexpr explicit operator float() const noexcept {
    const std::uint32_t size = bits & 0x7FFFU;
    const std::uint32_t rebias = size >= 0x7C00 ? 0x7000'0000 : 0x3800'0000;
    const float value = size < 0x400 ? static_cast<float>(size) * 0x1p-24F
                                     : std::bit_cast<float>((size << 13U) + rebias);
    return bits >= 0x8000 ? -value : value;
  }
};

/// The upper half of a `float`.
struct bfloat16 {
  std::uint16_t bits;

  constexpr explicit operator float() const noexcept {
    return std::bit_cast<float>(std::uint32_t{bits} << 16U);
  }
};

}  // namespace memwall
