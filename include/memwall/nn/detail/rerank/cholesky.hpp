#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <memwall/core/matrix_view.hpp>
#include <numeric>
#include <vector>

namespace memwall::nn::detail {

/// The factor of I + `scale` G, for a Gram matrix G.
class cholesky {
 public:
  cholesky(matrix_view<const float> gram, double scale)
      : size_{gram.rows()}, lower_(size_ * size_) {
    for (std::size_t row = 0; row < size_; ++row) {
      double* const own = &lower_[row * size_];
      for (std::size_t col = 0; col <= row; ++col) {
        const double* const other = &lower_[col * size_];
        const double left = (scale * static_cast<double>(gram(row, col))) -
                            std::transform_reduce(own, own + col, other, 0.0);
        // G was rounded to float, so what is left of it may fall below zero.
        own[col] = col < row ? left / other[col]
                             : std::sqrt(1 + std::max(left, 0.0) +
                                         (1e-5 * scale * static_cast<double>(gram(row, row))));
      }
    }
  }

  /// Row after row.
  [[nodiscard]] std::vector<float> inverse() const {
    const std::size_t width = size_;
    std::vector<double> values(size_ * size_);
    for (std::size_t row = 0; row < size_; ++row) {
      values[row * (size_ + 1)] = 1;
    }
    const auto subtract = [&](std::size_t to, double factor, std::size_t from) {
      double* const own = &values[to * width];
      std::transform(own, own + width, &values[from * width], own,
                     [factor](double a, double b) { return a - (factor * b); });
    };
    const auto divide = [&](std::size_t row) {
      subtract(row, 1 - (1 / lower_[(row * size_) + row]), row);
    };
    for (std::size_t row = 0; row < size_; ++row) {
      for (std::size_t col = 0; col < row; ++col) {
        subtract(row, lower_[(row * size_) + col], col);
      }
      divide(row);
    }
    for (std::size_t row = size_; row-- > 0;) {
      divide(row);
      for (std::size_t col = 0; col < row; ++col) {
        subtract(col, lower_[(row * size_) + col], row);
      }
    }
    return {values.begin(), values.end()};
  }

 private:
  std::size_t size_;
  std::vector<double> lower_;
};

}  // namespace memwall::nn::detail
