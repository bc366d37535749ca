#pragma once

// Whether the grid is fine enough for a fit.

#include <memwall/kmeans/detail/distance/filter.hpp>
#include <memwall/kmeans/detail/pim/grid.hpp>
#include <memwall/kmeans/detail/points/dataset.hpp>
#include <memwall/kmeans/result.hpp>

namespace memwall::kmeans::detail::dpu {

inline double_matrix sample_of(const dataset& data) {
  const auto rows = spread_rows(data.points.rows, std::min<std::size_t>(data.points.rows, 255));
  return copy_rows(data.work, data.points, listed(rows));
}

/// The share of the inertia that rounding to the grid may make up. It is far less where a few
/// points, such as sentinels, lie beyond a wide gap: they leave the others so few steps that a fit
/// would often end in a worse optimum than the host's.
inline double most_rounding_share(const dataset& data, const grid& scale) {
  const buffer<double> middle = medians_of(sample_of(data));
  std::array<std::size_t, 18>
      counts{};  // By the bits of a row's most steps from a column's median.
  row_reader{data.points, data.work, 0}.for_each(
      {0, data.points.rows}, [&](std::size_t /*row*/, const double* point) {
        double most = 0;
        for (std::size_t col = 0; col < data.points.cols; ++col) {
          most = std::max(most, std::abs(point[col] - middle[col]));
        }
        ++counts[static_cast<unsigned>(std::bit_width(static_cast<unsigned>(most / scale.step)))];
      });
  for (std::size_t bits = counts.size() - 1, beyond = 0; bits >= 2; --bits) {
    beyond += counts[bits];
    if (beyond > 0 && 4 * beyond <= data.points.rows && counts[bits - 1] + counts[bits - 2] == 0) {
      return 1e-6;
    }
  }
  return 0.005;
}

/// Whether it rounds the points, and the means of their clusters, by more than that `share`; or has
/// too few places for points that might be enough.
inline bool blurs_clusters(const dataset& data, const grid& scale, double share,
                           const result& found) {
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
  return rounding > share * inertia ||
         (found.stopped == stop_reason::too_few_distinct_points && !is_exact);
}

/// Whether it rounds most points, although they lie within 64 steps of the columns' medians.
inline bool squeezes_bulk(const dataset& data, const grid& scale) {
  const double_matrix sample = sample_of(data);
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
