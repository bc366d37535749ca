#pragma once

// Sums that do not depend on their order. Each value is split into limbs, at bit positions fixed
// for its column, so that every sum of one limb is exact in a double (Demmel and Nguyen 2013). A
// point that changes cluster can therefore be subtracted again, and threads can share points in any
// way.

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstddef>
#include <memwall/kmeans/detail/survey.hpp>
#include <utility>
#include <vector>

namespace memwall::kmeans::detail {

/// Where values are split. With weights, the values are the rounded products, and then the weight.
class limb_layout {
 public:
  explicit limb_layout(const survey& seen) {
    std::vector<magnitudes> columns = seen.columns();
    if (seen.is_weighted()) {
      weight_scale_ = std::ldexp(1, std::min(100 - above(seen.weights().most), 1000));
      const magnitudes weights{seen.weights().most * weight_scale_,
                               seen.weights().least * weight_scale_};
      for (std::size_t col = 0; col < columns.size(); ++col) {
        magnitudes& column = columns[col];
        if (column.most > 0 && column.least == column.most) {
          constants_.emplace_back(col, column.most);
        }
        column = {column.most * weights.most, column.least * weights.least};
      }
      columns.push_back(weights);
    }
    const int width = 52 - static_cast<int>(std::bit_width(seen.rows()));
    const int whole_digits = seen.is_whole() ? 1 : seen.digits();  // Down from the least value.
    const int digits = seen.is_weighted() ? 53 : whole_digits;
    for (const magnitudes& column : columns) {
      const int lowest = std::max(above(column.least) - digits, -1074);
      const int limbs = column.most == 0 ? 1 : (above(column.most) - lowest + width - 1) / width;
      limbs_ = std::max(limbs_, static_cast<std::size_t>(limbs));
    }
    stride_ = round_up(columns.size(), double_padding);
    splitters_.resize((limbs_ - 1) * stride_);
    for (std::size_t limb = 0; limb + 1 < limbs_; ++limb) {
      for (std::size_t col = 0; col < columns.size(); ++col) {
        const int unit = above(columns[col].most) - (static_cast<int>(limb + 1) * width);
        splitters_[(limb * stride_) + col] = std::ldexp(1.5, 52 + unit);
      }
    }
  }

  [[nodiscard]] std::size_t limbs() const noexcept { return limbs_; }
  [[nodiscard]] std::size_t stride() const noexcept { return stride_; }
  [[nodiscard]] std::size_t size() const noexcept { return limbs_ * stride_; }
  [[nodiscard]] const double* splitters() const noexcept { return splitters_.data(); }
  /// Weights are summed times this power of two, so that a light point's products keep their
  /// digits.
  [[nodiscard]] double weight_scale() const noexcept { return weight_scale_; }

  /// Rounded products can carry a weighted mean off a constant column's value, by more than the
  /// points differ in a far smaller column.
  void restore_constants(double* mean) const noexcept {
    for (const auto& [col, magnitude] : constants_) {
      if (std::abs(std::abs(mean[col]) - magnitude) <= 0x1p-50 * magnitude) {
        mean[col] = std::copysign(magnitude, mean[col]);
      }
    }
  }

 private:
  /// The least e for which `value` is below 2^e.
  static int above(double value) { return value == 0 ? -1074 : std::ilogb(value) + 1; }

  double weight_scale_ = 1;
  std::size_t limbs_ = 1;
  std::size_t stride_ = 0;
  aligned_vector<double> splitters_;
  std::vector<std::pair<std::size_t, double>> constants_;  ///< Columns of one magnitude.
};

}  // namespace memwall::kmeans::detail
