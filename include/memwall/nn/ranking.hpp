#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace memwall::nn {

/// The best labels of each sample: `top` to a row, best first, ties to the lower id.
struct ranking {
  std::size_t top = 1;
  std::vector<std::uint32_t> labels{};
  std::vector<float> scores{};  ///< The logits of `labels`.
  /// Whether `top` was cut to the labels that the network knows. Any later rank is then a miss.
  bool is_exhaustive = false;
};

}  // namespace memwall::nn
