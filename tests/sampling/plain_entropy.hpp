#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <span>

namespace support {

inline double plain_entropy(std::span<const std::uint8_t> data, double smoothing = 0) {
  std::array<double, 256> counts{};
  for (const std::uint8_t value : data) {
    ++counts[value];
  }
  double bits = 0;
  for (const double count : counts) {
    const double share =
        (count + smoothing) / (static_cast<double>(data.size()) + (256 * smoothing));
    bits -= share > 0 ? share * std::log2(share) : 0;
  }
  return bits;
}

}  // namespace support
