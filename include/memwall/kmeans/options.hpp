#pragma once

#include <cstddef>
#include <cstdint>
#include <memwall/core/units.hpp>
#include <span>

namespace memwall::kmeans {

struct options {
  std::size_t clusters = 8;          ///< From 1 to the number of points, and below 2^31.
  std::size_t max_iterations = 300;  ///< 0 labels the points by the starting centroids.
  std::uint64_t seed = 0;            ///< Picks the starting centroids, unless they are given.
  /// Stop once the centroids' squared moves sum to at most this times a column's mean variance.
  /// 0 goes on until none moves.
  double tolerance = 0;
  std::size_t restarts = 1;           ///< Fits in all. The one of least inertia is returned.
  std::span<const double> weights{};  ///< One for each point, from 0 to 1e30; or none, for all 1.
  bool spherical = false;             ///< Points and centroids are scaled to unit length.
  /// Beyond the data. 0 means 256 MB or the data's own size, whichever is larger, but at most half
  /// of the memory that the data leaves the machine or the container.
  bytes memory_budget{};
};

}  // namespace memwall::kmeans
