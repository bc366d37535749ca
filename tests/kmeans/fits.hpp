#pragma once

// Points to fit, and ways to compare fits.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <functional>
#include <memwall/kmeans/fit_chunks.hpp>
#include <span>
#include <vector>

#include "support/catch.hpp"
#include "support/random_data.hpp"

namespace support {

/// Row i lies within `spread` of centre i modulo `centres`, in each column. The centres are in a
/// cube from -1 to 1.
inline std::vector<float> blobs(std::size_t rows, std::size_t cols, std::size_t centres,
                                double spread) {
  memwall::random_engine engine{rows + cols};
  const auto middles = random_values<float>(engine, centres * cols);
  auto values = random_values<float>(engine, rows * cols, -spread, spread);
  for (std::size_t at = 0; at < values.size(); ++at) {
    values[at] += middles[at % middles.size()];
  }
  return values;
}

inline std::vector<memwall::kmeans::any_assigner> exact_assigners() {
  namespace km = memwall::kmeans;
  return {km::automatic{}, km::lloyd{},   km::hamerly{}, km::border{},
          km::elkan{},     km::yinyang{}, km::yinyang{3}};
}

/// A source of chunks, of `rows` each. It refers to the points and the weights.
template <class Element>
auto in_chunks(memwall::matrix_view<Element> points, std::size_t rows,
               std::span<const double> weights = {}) {
  return std::function{[=](const memwall::kmeans::chunk_sink& sink) {
    for (std::size_t first = 0; first < points.rows(); first += rows) {
      const std::size_t count = std::min(rows, points.rows() - first);
      sink(points.row_range(first, count),
           weights.empty() ? weights : weights.subspan(first, count));
    }
  }};
}

inline bool identical(const memwall::kmeans::result& a, const memwall::kmeans::result& b) {
  return a.labels == b.labels && a.centroids == b.centroids && a.inertia == b.inertia &&
         a.iterations == b.iterations;
}

/// The same labels, and centroids that differ by rounding at most.
inline void require_alike(const memwall::kmeans::result& fit,
                          const memwall::kmeans::result& expected) {
  REQUIRE(fit.labels == expected.labels);
  REQUIRE(fit.sizes == expected.sizes);
  REQUIRE(fit.iterations == expected.iterations);
  REQUIRE_THAT(fit.inertia,
               WithinRel(expected.inertia, 1e-9) || WithinAbs(expected.inertia, 1e-25));
  double largest = 0;
  double worst = 0;
  for (std::size_t at = 0; at < expected.centroids.size(); ++at) {
    largest = std::max(largest, std::abs(expected.centroids[at]));
    worst = std::max(worst, std::abs(fit.centroids.at(at) - expected.centroids[at]));
  }
  REQUIRE(worst <= 1e-14 * largest);
}

}  // namespace support
