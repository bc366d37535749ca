#pragma once

// The k-means behind learned buckets, in an index and in a network's tables.

#include <cmath>
#include <memwall/hashing/detail/index/vector_rows.hpp>
#include <memwall/kmeans/fit.hpp>

namespace memwall::hashing::detail {

/// `settings.clusters` centroids, or fewer, of `rows` points whose mean is about 0. `write(row,
/// to)` writes one, padded. A point belongs to the nearest centroid.
///
/// Where points lie about as far from each other as from the mean, the shortest centroid would be
/// the nearest to most of them, and have few of the greatest products. Spherical centroids all have
/// unit length, so the nearest is the one at the least angle. A byte a dimension is enough for
/// that.
template <class Assigner>
std::vector<double> fit_centroids(std::size_t rows, std::size_t cols,
                                  memwall::detail::function_ref<void(std::size_t, float*)> write,
                                  kmeans::options settings, const Assigner& assigner,
                                  const context& run) {
  padded_matrix<float> points{settings.spherical ? 1 : rows, cols};
  std::vector<std::int8_t> directions;
  directions.reserve(settings.spherical ? rows * cols : 0);
  for (std::size_t row = 0; row < rows; ++row) {
    float* const point = points[settings.spherical ? 0 : row];
    write(row, point);
    float most = 0;
    for (std::size_t col = 0; settings.spherical && col < cols; ++col) {
      most = std::max(most, std::abs(point[col]));
    }
    const double scale = most > 0 ? 127 / double{most} : 0;
    for (std::size_t col = 0; most > 0 && col < cols; ++col) {
      directions.push_back(
          static_cast<std::int8_t>(static_cast<int>((point[col] * scale) + 128.5) - 128));
    }
  }
  const auto fit = [&](auto view) {
    settings.clusters = std::min(settings.clusters, view.rows());
    return view.rows() == 0
               ? std::vector<double>(cols)
               : kmeans::fit(view, settings, kmeans::random_points{}, assigner, run).centroids;
  };
  return settings.spherical ? fit(matrix_view{directions, cols}) : fit(points.view());
}

}  // namespace memwall::hashing::detail
