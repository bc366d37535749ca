#pragma once

// Whether the grid was fine enough for a fit.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <memwall/kmeans/detail/distinct_points.hpp>
#include <memwall/kmeans/detail/pim_grid.hpp>
#include <memwall/kmeans/result.hpp>
#include <span>
#include <vector>

namespace memwall::kmeans::detail::dpu {

/// The share of the inertia that rounding to the grid may make up.
inline constexpr double most_rounding_share = 0.005;

/// Whether it rounds the points, and the means of their clusters, by more than that share; or has
/// too few places for points that might be enough.
inline bool blurs_clusters(context& run, const grid& scale, const point_set& points,
                           const result& found) {
  const matrix_view<const double> centroids = found.matrix();
  std::vector<double> gap_sums(found.centroids.size());  // All is in steps.
  double inertia = 0;
  double rounding = 0;
  bool is_exact = true;
  row_reader{points, run, 0}.for_each({0, points.rows}, [&](std::size_t row, const double* point) {
    for (std::size_t col = 0; col < points.cols; ++col) {
      const double gap = (point[col] - centroids(found.labels[row], col)) / scale.step();
      const double error = scale.error_of(point[col], col) / scale.step();
      gap_sums[(found.labels[row] * points.cols) + col] += gap;
      inertia += gap * gap;
      rounding += error * error;
      is_exact = is_exact && error == 0;
    }
  });
  for (std::size_t at = 0; at < gap_sums.size(); ++at) {
    if (const auto size = static_cast<double>(found.sizes[at / points.cols]); size > 0) {
      const double error = std::remainder(gap_sums[at] / size, 1);
      rounding += size * error * error;
    }
  }
  return rounding > most_rounding_share * inertia ||
         (found.stopped == stop_reason::too_few_distinct_points && !is_exact);
}

/// Whether it rounds most points, although they lie within 64 steps of the columns' medians.
inline bool squeezes_bulk(context& run, const grid& scale, const point_set& points) {
  std::vector<std::size_t> rows(std::min<std::size_t>(points.rows, 255));
  for (std::size_t at = 0; at < rows.size(); ++at) {
    rows[at] = at * points.rows / rows.size();
  }
  const double_table sample = copy_rows(run, points, rows);
  const double_table middle = medians_of(sample);
  std::size_t squeezed = 0;
  for (std::size_t row = 0; row < sample.rows(); ++row) {
    bool is_near = true;
    bool is_rounded = false;
    for (std::size_t col = 0; col < sample.cols(); ++col) {
      is_near = is_near && std::abs(sample[row][col] - middle[0][col]) < 64 * scale.step();
      is_rounded = is_rounded || scale.error_of(sample[row][col], col) > 0;
    }
    squeezed += is_near && is_rounded ? 1 : 0;
  }
  return 2 * squeezed > sample.rows();
}

/// Whether a fit from `starts` would soon leave the host's path: the grid squeezes the bulk, or
/// merges over an eighth of some start's distinct centroids. Chance merges a few.
inline bool blurs_starts(context& run, const grid& scale, const point_set& points,
                         std::span<const double> values, std::size_t clusters) {
  const matrix_view starts{values, points.cols};
  for (std::size_t first = 0; first < starts.rows(); first += clusters) {
    const point_set start = points_of(starts.row_range(first, clusters), run);
    const std::size_t distinct = counter_of(run, start)(clusters, 0);
    if (counter_of(run, scale.codes_of(start))(clusters, 0) < distinct - (distinct / 8)) {
      return true;
    }
  }
  return !values.empty() && squeezes_bulk(run, scale, points);
}

}  // namespace memwall::kmeans::detail::dpu
