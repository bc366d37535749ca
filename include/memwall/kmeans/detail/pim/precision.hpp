#pragma once

// Whether the grid is fine enough for a fit.

#include <memwall/kmeans/detail/distance/filter.hpp>
#include <memwall/kmeans/detail/pim/grid.hpp>
#include <memwall/kmeans/detail/points/dataset.hpp>
#include <memwall/kmeans/result.hpp>

namespace memwall::kmeans::detail::dpu {

/// The share of the inertia that rounding to the grid may make up.
inline constexpr double most_rounding_share = 0.005;

/// Whether it rounds the points, and the means of their clusters, by more than that share; or has
/// too few places for points that might be enough.
inline bool blurs_clusters(const dataset& data, const grid& scale, const result& found) {
  const std::size_t cols = data.points.cols;
  const buffer<double> gap_sums(found.centroids.size());  // All is in steps.
  double inertia = 0;
  double rounding = 0;
  bool is_exact = true;
  row_reader reader{data.points, data.work, 0};
  reader.for_each({0, data.points.rows}, [&](std::size_t row, const double* point) {
    for (std::size_t col = 0, at = found.labels[row] * cols; col < cols; ++col, ++at) {
      const double gap = (point[col] - found.centroids[at]) / scale.step;
      const double error = scale.error_of(point[col], col) / scale.step;
      gap_sums[at] += gap;
      inertia += gap * gap;
      rounding += error * error;
      is_exact = is_exact && error == 0;
    }
  });
  for (std::size_t at = 0; at < gap_sums.size(); ++at) {
    if (const auto size = static_cast<double>(found.sizes[at / cols]); size > 0) {
      const double error = std::remainder(gap_sums[at] / size, 1);
      rounding += size * error * error;
    }
  }
  return rounding > most_rounding_share * inertia ||
         (found.stopped == stop_reason::too_few_distinct_points && !is_exact);
}

/// Whether it rounds most points, although they lie within 64 steps of the columns' medians.
inline bool squeezes_bulk(const dataset& data, const grid& scale) {
  const auto rows = spread_rows(data.points.rows, std::min<std::size_t>(data.points.rows, 255));
  const double_matrix sample = copy_rows(data.work, data.points, listed(rows));
  const buffer<double> middle = medians_of(sample);
  std::size_t squeezed = 0;
  for (std::size_t row = 0; row < sample.rows(); ++row) {
    bool is_near = true;
    bool is_rounded = false;
    for (std::size_t col = 0; col < sample.cols(); ++col) {
      is_near = is_near && std::abs(sample[row][col] - middle[col]) < 64 * scale.step;
      is_rounded = is_rounded || scale.error_of(sample[row][col], col) > 0;
    }
    squeezed += is_near && is_rounded ? 1 : 0;
  }
  return 2 * squeezed > sample.rows();
}

/// Whether a fit from `starts` would soon leave the host's path: the grid squeezes the bulk, or
/// merges over an eighth of some start's distinct centroids. Chance merges a few.
inline bool blurs_starts(const dataset& data, const grid& scale, const double_matrix& starts,
                         std::size_t clusters) {
  const double_matrix rounded = scale.to_steps(starts);
  for (std::size_t first = 0; first < starts.rows(); first += clusters) {
    const std::size_t distinct = count_distinct(starts.view().row_range(first, clusters));
    if (count_distinct(rounded.view().row_range(first, clusters)) < distinct - (distinct / 8)) {
      return true;
    }
  }
  return starts.rows() > 0 && squeezes_bulk(data, scale);
}

}  // namespace memwall::kmeans::detail::dpu
