#pragma once

#include <cstdint>
#include <vector>

namespace memwall::nn {

struct centred_feature {
  std::uint32_t id = 0;
  float mean = 0;
  float absent = 0;  ///< Its value in a sample that lacks it: 0, or the mean if 0 is far from all.

  friend bool operator==(const centred_feature&, const centred_feature&) = default;
};

/// What a network has learned to do to its features. A value x becomes (x - mean) factor, where the
/// mean is 0 unless the feature is centred. A centred value, or any of a table's, whose size s is
/// then above `limit` shrinks to limit (1 + ln(s / limit) / 16). Unless it is a table, the other
/// values of a sample are scaled to unit length.
struct feature_scaling {
  bool is_table = false;
  float limit = 0;
  /// For each feature, and 0 until training has seen it. If there are none, all are 1.
  std::vector<float> factors{};
  std::vector<centred_feature> centred{};  ///< By rising id.

  friend bool operator==(const feature_scaling&, const feature_scaling&) = default;
};

}  // namespace memwall::nn
