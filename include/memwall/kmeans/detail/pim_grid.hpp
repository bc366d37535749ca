#pragma once

#include <algorithm>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <limits>
#include <memwall/core/matrix_view.hpp>
#include <memwall/kmeans/detail/pim_layout.hpp>
#include <memwall/kmeans/detail/point_set.hpp>
#include <span>
#include <vector>

namespace memwall::kmeans::detail::dpu {

/// The fixed point of the DPUs. A code counts steps from the least value of its column, and the
/// step is the least power of two at which every column fits 15 bits. Integers that would then be
/// rounded take a step of 1 and all 16 bits instead.
class grid {
 public:
  /// Covers `points`, and any rows of starting centroids in `starts`.
  template <class Element>
  grid(matrix_view<const Element> points, std::span<const double> starts)
      : origin_(points.cols(), std::numeric_limits<double>::max()) {
    std::vector<double> top(points.cols(), std::numeric_limits<double>::lowest());
    cover(points, top);
    cover(matrix_view{starts, points.cols()}, top);
    double extent = 0;
    for (std::size_t col = 0; col < top.size(); ++col) {
      origin_[col] = std::integral<Element> ? std::floor(origin_[col]) : origin_[col];
      extent = std::max(extent, top[col] - origin_[col]);
    }
    is_wide_ = std::integral<Element> && extent > narrow_top && extent <= wide_top;
    if (extent > 0 && !is_wide_) {
      step_ = std::ldexp(1.0, std::max(std::ilogb(extent) - 14, -1000));
      step_ *= extent / step_ > narrow_top ? 2 : 1;
    }
  }

  [[nodiscard]] double step() const noexcept { return step_; }
  [[nodiscard]] bool is_wide() const noexcept { return is_wide_; }

  /// Rows of `stride` codes. Halves round up.
  template <class Element>
  [[nodiscard]] std::vector<code> encode(matrix_view<const Element> rows,
                                         std::size_t stride) const {
    std::vector<code> encoded(rows.rows() * stride);
    for (std::size_t row = 0; row < rows.rows(); ++row) {
      for (std::size_t col = 0; col < rows.cols(); ++col) {
        encoded[(row * stride) + col] = code_of(static_cast<double>(rows(row, col)), col);
      }
    }
    return encoded;
  }

  [[nodiscard]] std::vector<double> decode(std::span<const code> rows) const {
    std::vector<double> values(rows.size());
    for (std::size_t i = 0; i < rows.size(); ++i) {
      values[i] = value_of(rows[i], i % origin_.size());
    }
    return values;
  }

  /// The most that encoding moves any coordinate of `rows`.
  template <class Element>
  [[nodiscard]] double error(matrix_view<const Element> rows) const {
    double most = 0;
    for (std::size_t row = 0; row < rows.rows(); ++row) {
      for (std::size_t col = 0; col < rows.cols(); ++col) {
        most = std::max(most, error_of(static_cast<double>(rows(row, col)), col));
      }
    }
    return most;
  }

  [[nodiscard]] double error_of(double value, std::size_t col) const noexcept {
    return std::abs(value - value_of(code_of(value, col), col));
  }

  /// The points, read as their codes. It refers to the grid and to `points`.
  [[nodiscard]] point_set codes_of(const point_set& points) const {
    const auto read = [this, &points](row_list rows, row_batch to) {
      points.read(rows, to);
      for (std::size_t at = 0; at < rows.size; ++at) {
        for (std::size_t col = 0; col < points.cols; ++col) {
          to[at][col] = code_of(to[at][col], col);
        }
      }
    };
    return {.rows = points.rows, .cols = points.cols, .read = read};
  }

 private:
  static constexpr double narrow_top = 32'767;
  static constexpr double wide_top = 65'535;

  template <class Element>
  void cover(matrix_view<const Element> rows, std::vector<double>& top) {
    for (std::size_t row = 0; row < rows.rows(); ++row) {
      for (std::size_t col = 0; col < rows.cols(); ++col) {
        origin_[col] = std::min(origin_[col], static_cast<double>(rows(row, col)));
        top[col] = std::max(top[col], static_cast<double>(rows(row, col)));
      }
    }
  }

  [[nodiscard]] code code_of(double value, std::size_t col) const noexcept {
    const double steps = ((value - origin_[col]) / step_) + 0.5;
    return static_cast<code>(std::clamp(steps, 0.0, is_wide_ ? wide_top : narrow_top));
  }

  [[nodiscard]] double value_of(code steps, std::size_t col) const noexcept {
    return origin_[col] + (steps * step_);
  }

  std::vector<double> origin_;
  double step_ = 1;
  bool is_wide_ = false;
};

}  // namespace memwall::kmeans::detail::dpu
