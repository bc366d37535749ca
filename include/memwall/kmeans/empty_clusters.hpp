#pragma once

// What becomes of a centroid whose points have all left, or weigh nothing.

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memwall/core/matrix_view.hpp>
#include <memwall/kmeans/detail/iteration.hpp>
#include <memwall/kmeans/detail/summary.hpp>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

namespace memwall::kmeans {

/// The default. The centroid stays, and may win points back.
struct keep_centroid final {};

/// The centroids move to the points that are farthest from their own.
struct farthest_point final {};

namespace detail {

/// Those that every back end takes.
template <class Policy>
concept our_empty_policy = std::same_as<std::remove_cvref_t<Policy>, keep_centroid> ||
                           std::same_as<std::remove_cvref_t<Policy>, farthest_point>;

}  // namespace detail

/// One of those, or a type whose `refill(points, labels, empty, centroids)` may move the centroids
/// of the `empty` clusters. It is called in each iteration that has any, after the others have
/// moved.
template <class Policy, class Element>
concept empty_cluster_policy =
    detail::our_empty_policy<Policy> ||
    requires(Policy& policy, matrix_view<const Element> points,
             std::span<const std::uint32_t> numbers,
             matrix_view<double> centroids) { policy.refill(points, numbers, numbers, centroids); };

namespace detail {

/// A point within rounding of its centroid is never taken: copies of one value would otherwise be
/// passed from cluster to cluster for ever.
inline void move_to_farthest(context& run, const point_set& points, emptied empty,
                             double_table& centroids) {
  const double_table origin{1, centroids.cols()};
  std::vector<double> rounding(centroids.rows());
  for (std::size_t cluster = 0; cluster < centroids.rows(); ++cluster) {
    rounding[cluster] =
        0x1p-90 * run.kernels.squared_distance(centroids[cluster], origin[0], origin.stride());
  }
  using ranked = std::pair<double, std::size_t>;  // Less its squared distance, and the row.
  const auto keep_farthest = [&](std::vector<ranked>& rows) {
    std::ranges::sort(rows);
    rows.resize(std::min(rows.size(), empty.clusters.size()));
  };
  std::vector<std::vector<ranked>> found(run.workers());
  run.share(points.rows, points.block_rows(), [&](block part) {
    std::vector<ranked>& own = found[part.worker];
    const double least = own.size() == empty.clusters.size() ? -own.back().first : 0;
    for_each_own_distance(
        run, points, centroids, empty.labels, part, [&](std::size_t row, double square) {
          if (square >= least && square > rounding[empty.labels[row]] && points.weight(row) > 0) {
            own.emplace_back(-square, row);
          }
        });
    keep_farthest(own);
  });
  for (std::size_t worker = 1; worker < found.size(); ++worker) {
    found[0].insert(found[0].end(), found[worker].begin(), found[worker].end());
  }
  keep_farthest(found[0]);
  row_reader reader{points, run, 0};
  for (std::size_t at = 0; at < found[0].size(); ++at) {
    std::copy_n(reader.one(found[0][at].second)[0], points.cols, centroids[empty.clusters[at]]);
  }
}

}  // namespace detail
}  // namespace memwall::kmeans
