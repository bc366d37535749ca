#pragma once

// Fits of fewer distinct points than clusters.

#include <algorithm>
#include <cstddef>
#include <memwall/kmeans/detail/chunk_loops.hpp>
#include <memwall/kmeans/detail/distinct_points.hpp>
#include <memwall/kmeans/result.hpp>
#include <optional>
#include <span>
#include <utility>
#include <vector>

namespace memwall::kmeans::detail {

/// Whether an `inertia` means that every point lies on a centroid.
inline bool is_within_rounding(double inertia, const survey& seen, bool spherical) {
  const double most_weight_in_all = seen.weights().most * static_cast<double>(seen.rows());
  return inertia <= (spherical ? spherical_rounding * most_weight_in_all : 0);
}

inline bool has_equal_rows(const double_table& table) {
  std::vector<std::span<const double>> rows(table.rows());
  for (std::size_t row = 0; row < rows.size(); ++row) {
    rows[row] = {table[row], table.cols()};
  }
  std::ranges::sort(rows, std::ranges::lexicographical_compare);
  return std::ranges::adjacent_find(rows, std::ranges::equal) != rows.end();
}

inline bool has_spare_centroids(const double_table& start, const distinct_counter& count) {
  return has_equal_rows(start) && count(start.rows(), 0) < start.rows();
}

/// The start as a result, if it has centroids to spare and nothing to gain. Iterating would hand
/// the copies of a point from each spare centroid to the next, whenever their mean rounds.
inline std::optional<result> if_start_holds_every_point(const chunked_task& task) {
  if (!has_spare_centroids(task.centroids, counter_of(task.run, task.chunks))) {
    return std::nullopt;
  }
  result as_begun;
  summarise_chunks(task, as_begun);
  return is_within_rounding(as_begun.inertia, task.seen, task.spherical)
             ? std::optional{std::move(as_begun)}
             : std::nullopt;
}

/// If a fit ended with an empty cluster, says whether it had to.
inline void explain_empty_clusters(const distinct_counter& count, result& fitted) {
  const bool is_explained = fitted.stopped == stop_reason::cancelled ||
                            fitted.stopped == stop_reason::too_few_distinct_points;
  if (!is_explained && std::ranges::min(fitted.sizes) == 0 &&
      count(fitted.sizes.size(), 0) < fitted.sizes.size()) {
    fitted.stopped = stop_reason::too_few_distinct_points;
  }
}

}  // namespace memwall::kmeans::detail
