#pragma once

// A screen finds nearest centroids in narrow arithmetic, with bounds on its own error. Where those
// bounds cannot separate the nearest, it asks `nearest_exactly`.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <memwall/kmeans/detail/point_set.hpp>
#include <span>
#include <utility>
#include <vector>

namespace memwall::kmeans::detail {

/// Hides the product from the compiler, which would otherwise fuse it into the next addition on
/// some targets.
inline double rounded_product(double a, double b) noexcept {
  double product = a * b;  // NOLINT(misc-const-correctness): the asm writes it
#if defined(__x86_64__)
  asm("" : "+x"(product));
#elif defined(__aarch64__)
  asm("" : "+w"(product));
#else
  asm("" : "+m"(product));
#endif
  return product;
}

/// Below `least_square`, underflow takes digits from a sum of squares. It takes none if the
/// differences are first multiplied by `magnification`.
inline constexpr double least_square = 0x1p-960;
inline constexpr double magnification = 0x1p600;

/// The distance that defines the labels: the plain loop, in double, over differences times `scale`.
inline double plain_squared_distance(const double* a, const double* b, std::size_t cols,
                                     double scale = 1) noexcept {
  double sum = 0;
  for (std::size_t col = 0; col < cols; ++col) {
    const double gap = (a[col] - b[col]) * scale;
    sum += rounded_product(gap, gap);
  }
  return sum;
}

/// The distance from `a` to `b`, whose `square` may have underflowed.
inline double root_of(double square, const double* a, const double* b, std::size_t cols) noexcept {
  return square >= least_square
             ? std::sqrt(square)
             : std::sqrt(plain_squared_distance(a, b, cols, magnification)) / magnification;
}

/// Which of `count` rivals is nearest by the plain loop, ties going to the lower cluster. Vector
/// sums decide, unless they are within their own rounding of a tie.
template <class ClusterOf>
std::size_t nearest_exactly(const kernel_set& kernels, const double* point,
                            const double_table& centroids, std::size_t count,
                            const ClusterOf& cluster_of) {
  const double margin = 1 + (static_cast<double>(centroids.stride()) * 0x1p-50);
  std::size_t best = 0;
  double least = std::numeric_limits<double>::max() / 2;
  for (std::size_t rival = 0; rival < count; ++rival) {
    const double* const centroid = centroids[cluster_of(rival)];
    const double square = kernels.squared_distance(point, centroid, centroids.stride());
    const bool are_tiny = std::max(square, least) < least_square;
    bool wins = !are_tiny && square * margin < least;
    if (are_tiny || (!wins && square <= least * margin)) {
      const double scale = are_tiny ? magnification : 1;
      const double its = plain_squared_distance(point, centroid, centroids.cols(), scale);
      const double held =
          plain_squared_distance(point, centroids[cluster_of(best)], centroids.cols(), scale);
      wins = its < held || (its == held && cluster_of(rival) < cluster_of(best));
    }
    if (wins) {
      best = rival;
      least = square;
    }
  }
  return best;
}

/// One row, of each column's.
inline double_table medians_of(const double_table& rows) {
  double_table medians{1, rows.cols()};
  std::vector<double> column(rows.rows());
  for (std::size_t col = 0; col < rows.cols(); ++col) {
    for (std::size_t at = 0; at < rows.rows(); ++at) {
      column[at] = rows[at][col];
    }
    const auto middle = column.begin() + static_cast<std::ptrdiff_t>(column.size() / 2);
    std::nth_element(column.begin(), middle, column.end());
    medians[0][col] = *middle;
  }
  return medians;
}

/// The coordinates in which screens work. They are scaled by a power of two to about 2^40, where
/// float's squares neither overflow nor underflow, and centred, which keeps lengths and so errors
/// small. The centre is a median, so an outlier does not move it.
class frame {
 public:
  /// `magnitude` bounds every coordinate of the points and of all centroids to come.
  frame(context& run, const point_set& points, double magnitude, bool is_centred = true)
      : centre_{1, points.cols} {
    scale_ = std::ldexp(1, magnitude == 0 ? 0 : std::min(39 - std::ilogb(magnitude), 400));
    const std::size_t sampled = std::min<std::size_t>(points.rows, points.rows < 2048 ? 5 : 15);
    std::vector<std::size_t> rows(sampled);
    for (std::size_t at = 0; at < rows.size(); ++at) {
      rows[at] = at * (points.rows / rows.size());
    }
    if (is_centred) {
      centre_ = medians_of(copy_rows(run, points, rows));
      run.kernels.multiply_row(centre_[0], centre_.stride(), scale_);
    }
  }

  [[nodiscard]] double scale() const noexcept { return scale_; }

  void convert(const kernel_set& kernels, read_only_batch rows, float* to,
               std::size_t stride) const {
    kernels.centre_rows(rows, scale_, centre_[0], to, stride);
  }

  /// At least the distance whose square, outside the frame, is `square`.
  [[nodiscard]] float at_least(double square) const noexcept {
    return square == 0
               ? 0
               : static_cast<float>(std::sqrt(square) * scale_ * (1 + 0x1p-20)) + underflow_error;
  }

 private:
  double scale_ = 1;
  double_table centre_;
};

class screen {
 public:
  explicit screen(frame given) : frame_{std::move(given)} {}
  screen(const screen&) = delete;
  screen& operator=(const screen&) = delete;
  virtual ~screen() = default;

  [[nodiscard]] const frame& units() const noexcept { return frame_; }

  /// `centroids` outlives the calls of `judge` that follow.
  virtual void set_centroids(const double_table& centroids) = 0;

  /// Each array of `out` has room for `rows.size` rounded up to `tile_points`. A range of rows
  /// starts at a multiple of `tile_points`.
  virtual void judge(row_list rows, verdicts out, std::size_t worker) = 0;

 private:
  frame frame_;
};

/// Room for the verdicts of a block.
class verdict_buffer {
 public:
  verdicts for_rows(std::size_t count) {
    const std::size_t room = std::max(round_up(count, tile_points), labels_.size());
    labels_.resize(room);
    bounds_.resize(2 * room);
    return {labels_.data(), bounds_.data(), bounds_.data() + room};
  }

 private:
  aligned_vector<std::uint32_t> labels_;
  aligned_vector<float> bounds_;
};

}  // namespace memwall::kmeans::detail
