#pragma once

// What is said of a fit, and of the points, once the labels are known.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memwall/kmeans/detail/cluster_sums.hpp>
#include <memwall/kmeans/detail/screen.hpp>
#include <memwall/kmeans/result.hpp>
#include <numeric>
#include <span>
#include <vector>

namespace memwall::kmeans::detail {

/// Calls its argument with each chunk of the points. Points in memory are one chunk.
using chunk_walk = std::function<void(const std::function<void(const point_set&)>&)>;

/// Also zeroes the sizes and the inertia.
inline void set_centroids(result& fitted, const double_table& centroids, bool spherical) {
  fitted.dimensions = centroids.cols();
  fitted.spherical = spherical;
  fitted.centroids.resize(centroids.rows() * centroids.cols());
  for (std::size_t row = 0; row < centroids.rows(); ++row) {
    std::copy_n(centroids[row], centroids.cols(), &fitted.centroids[row * centroids.cols()]);
  }
  fitted.sizes.assign(centroids.rows(), 0);
  fitted.inertia = 0;
}

/// Calls `use(row, square, values)` with each row's squared distance to its centroid.
template <class Use>
void for_each_own_distance(context& run, const point_set& points, const double_table& centroids,
                           std::span<const std::uint32_t> labels, block part, const Use& use) {
  row_reader{points, run, part.worker}.for_each_batch(
      {part.first, part.size}, [&](std::size_t first, row_batch batch) {
        std::array<double, point_set::most_batch> squares;
        run.kernels.own_distances(batch, centroids[0], &labels[part.first + first], squares.data());
        for (std::size_t at = 0; at < batch.count; ++at) {
          use(part.first + first + at, squares[at], batch[at]);
        }
      });
  run.work_of(part.worker).operations += 3 * part.size * points.cols;
}

/// Adds these points to the sizes and the inertia.
inline void add_to_summary(context& run, const point_set& points, const double_table& centroids,
                           std::span<const std::uint32_t> labels, result& fitted) {
  std::vector<double> partial(divide_up(points.rows, points.block_rows()));
  run.share(points.rows, points.block_rows(), [&](block part) {
    double sum = 0;
    for_each_own_distance(run, points, centroids, labels, part,
                          [&](std::size_t row, double square, const double* /*values*/) {
                            sum += rounded_product(points.weight(row), square);
                          });
    partial[part.first / points.block_rows()] = sum;
  });
  fitted.inertia = std::accumulate(partial.begin(), partial.end(), fitted.inertia);
  for (const std::uint32_t label : labels) {
    ++fitted.sizes[label];
  }
}

/// The weighted variance of a column, averaged over the columns.
inline double mean_variance(context& run, const chunk_walk& chunks, const survey& seen,
                            const pooling& pool = {}) {
  cluster_sums sums{run, seen, 1};
  const std::vector<std::uint32_t> before(point_set::most_block_rows, unassigned);
  const std::vector<std::uint32_t> after(before.size());
  chunks([&](const point_set& points) {
    run.share(points.rows, points.block_rows(),
              [&](block part) { sums.move(points, part, before.data(), after.data()); });
  });
  sums.gather(pool);
  double_table mean{1, seen.columns().size()};
  double shift = 0;
  sums.average(mean, false, {&shift, 1});
  result whole;
  set_centroids(whole, mean, false);
  chunks([&](const point_set& points) {
    add_to_summary(run, points, mean, std::vector<std::uint32_t>(points.rows), whole);
  });
  if (pool) {
    pool({&whole.inertia, 1});
  }
  return whole.inertia / sums.weight(0) / static_cast<double>(mean.cols());
}

}  // namespace memwall::kmeans::detail
