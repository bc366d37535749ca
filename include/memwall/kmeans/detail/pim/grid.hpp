#pragma once

#include <memwall/kmeans/detail/pim/dpu/layout.hpp>
#include <memwall/kmeans/detail/points/row_reader.hpp>

namespace memwall::kmeans::detail::dpu {

/// The fixed point of the DPUs. A code counts steps from the least value of its column, and the
/// step is the least power of two at which every column fits 15 bits. Integers that would then be
/// rounded take a step of 1 and all 16 bits instead.
class grid {
 public:
  double step = 1;
  bool is_wide = false;  ///< Whether codes take all 16 bits.

  /// Covers `points`, and any starting centroids in `starts`.
  grid(const workspace& work, const point_set& points, const double_matrix& starts)
      : origin_(points.cols, std::numeric_limits<double>::max()) {
    const buffer<double> top(points.cols, std::numeric_limits<double>::lowest());
    const auto cover = [&](std::size_t /*row*/, const double* point) {
      for (std::size_t col = 0; col < points.cols; ++col) {
        origin_[col] = std::min(origin_[col], point[col]);
        top[col] = std::max(top[col], point[col]);
      }
    };
    row_reader{points, work, 0}.for_each({0, points.rows}, cover);
    for (std::size_t row = 0; row < starts.rows(); ++row) {
      cover(row, starts[row]);
    }
    double extent = 0;
    for (std::size_t col = 0; col < points.cols; ++col) {
      origin_[col] = points.is_whole ? std::floor(origin_[col]) : origin_[col];
      extent = std::max(extent, top[col] - origin_[col]);
    }
    is_wide = points.is_whole && extent > narrow_top && extent <= wide_top;
    if (extent > 0 && !is_wide) {
      step = std::ldexp(1.0, std::max(std::ilogb(extent) - 14, -1000));
      step *= extent / step > narrow_top ? 2 : 1;
    }
  }

  /// The points' codes, in rows of `stride`. Raises `error` to the most that any coordinate moves.
  buffer<code> encode(const workspace& work, const point_set& points, std::size_t stride,
                      double& error) const {
    buffer<code> encoded(points.rows * stride);
    row_reader{points, work, 0}.for_each({0, points.rows}, [&](auto row, const double* point) {
      for (std::size_t col = 0; col < points.cols; ++col) {
        const code steps = encoded[(row * stride) + col] = code_of(point[col], col);
        error = std::max(error, std::abs(point[col] - value_of(steps, col)));
      }
    });
    return encoded;
  }

  /// From values to codes that are held as doubles, and back.
  [[nodiscard]] double_matrix to_steps(double_matrix rows) const {
    for (std::size_t row = 0; row < rows.rows(); ++row) {
      for (std::size_t col = 0; col < rows.cols(); ++col) {
        rows[row][col] = code_of(rows[row][col], col);
      }
    }
    return rows;
  }
  [[nodiscard]] double_matrix to_values(double_matrix rows) const {
    for (std::size_t row = 0; row < rows.rows(); ++row) {
      for (std::size_t col = 0; col < rows.cols(); ++col) {
        rows[row][col] = value_of(rows[row][col], col);
      }
    }
    return rows;
  }

  [[nodiscard]] double error_of(double value, std::size_t col) const noexcept {
    return std::abs(value - value_of(code_of(value, col), col));
  }

 private:
  static constexpr double narrow_top = 32'767;
  static constexpr double wide_top = 65'535;

  /// Halves round up.
  [[nodiscard]] code code_of(double value, std::size_t col) const noexcept {
    const double steps = ((value - origin_[col]) / step) + 0.5;
    return static_cast<code>(std::clamp(steps, 0.0, is_wide ? wide_top : narrow_top));
  }

  [[nodiscard]] double value_of(double steps, std::size_t col) const noexcept {
    return origin_[col] + (steps * step);
  }

  buffer<double> origin_;
};

/// Rows of codes, `stride` apart, as points.
inline point_set points_of_codes(const buffer<code>& encoded, std::size_t cols,
                                 std::size_t stride) {
  return {.source{reinterpret_cast<const std::byte*>(encoded.data()), encoded.size() / stride, cols,
                  stride * sizeof(code), sizeof(code)},
          .read =
              [](const any_matrix& source, row_list rows, row_batch to) {
                for (std::size_t at = 0; at < rows.size; ++at) {
                  std::copy_n(&typed<code>(source)(rows[at], 0), source.cols(), to[at]);
                }
              },
          .element_bytes = sizeof(code)};
}

}  // namespace memwall::kmeans::detail::dpu
