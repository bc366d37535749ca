#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <memwall/core.hpp>
#include <memwall/kmeans/result.hpp>
#include <vector>

#include "support/catch.hpp"

namespace reference {

/// Lloyd's algorithm on multiples of `step` from each column's least value, in plain integers.
class plain_fixed_point {
 public:
  template <class Element>
  plain_fixed_point(memwall::matrix_view<Element> points, double step)
      : step_{step}, least_(points.cols(), 1e300), rows_(points.rows()) {
    for (std::size_t col = 0; col < points.cols(); ++col) {
      for (std::size_t row = 0; row < points.rows(); ++row) {
        least_[col] = std::min<double>(least_[col], points(row, col));
      }
      for (std::size_t row = 0; row < points.rows(); ++row) {
        rows_[row].push_back(std::llround((points(row, col) - least_[col]) / step));
      }
    }
  }

  /// From the first rows.
  void expect(const memwall::kmeans::result& found, std::size_t clusters,
              std::size_t max_iterations) const {
    table centroids(rows_.begin(), rows_.begin() + static_cast<std::ptrdiff_t>(clusters));
    std::size_t iterations = 0;
    for (table before; iterations < max_iterations && (iterations < 2 || before != centroids);
         ++iterations) {
      before = centroids;
      centroids = means(before);
    }
    CHECK(found.iterations == iterations);
    CHECK(found.labels == labels(centroids));
    CHECK(found.centroids == decoded(centroids));
  }

  /// Greedy k-means++.
  [[nodiscard]] std::vector<double> seeds(std::size_t clusters, int trials,
                                          memwall::random_engine engine) const {
    table chosen{rows_[memwall::uniform_below(engine, rows_.size())]};
    while (chosen.size() < clusters) {
      const std::vector<std::uint64_t> running = running_potential(chosen);
      std::vector<table> tried(static_cast<std::size_t>(trials), chosen);
      for (table& each : tried) {
        const auto at =
            std::ranges::upper_bound(running, memwall::uniform_below(engine, running.back()));
        each.push_back(rows_[static_cast<std::size_t>(at - running.begin())]);
      }
      chosen = std::ranges::min(tried, {},
                                [&](const table& each) { return running_potential(each).back(); });
    }
    return decoded(chosen);
  }

 private:
  using place = std::vector<long long>;
  using table = std::vector<place>;

  static std::vector<std::uint64_t> distances(const place& point, const table& centroids) {
    std::vector<std::uint64_t> found(centroids.size());
    for (std::size_t label = 0; label < centroids.size(); ++label) {
      for (std::size_t col = 0; col < point.size(); ++col) {
        const long long gap = point[col] - centroids[label][col];
        found[label] += static_cast<std::uint64_t>(gap * gap);
      }
    }
    return found;
  }

  [[nodiscard]] std::vector<std::uint64_t> running_potential(const table& centroids) const {
    std::vector<std::uint64_t> running{};
    running.reserve(rows_.size());
    std::uint64_t sum = 0;
    for (const place& point : rows_) {
      running.push_back(sum += std::ranges::min(distances(point, centroids)));
    }
    return running;
  }

  [[nodiscard]] std::vector<std::uint32_t> labels(const table& centroids) const {
    std::vector<std::uint32_t> found;
    for (const place& point : rows_) {
      const auto all = distances(point, centroids);
      found.push_back(static_cast<std::uint32_t>(std::ranges::min_element(all) - all.begin()));
    }
    return found;
  }

  [[nodiscard]] table means(table centroids) const {
    const auto found = labels(centroids);
    for (std::size_t label = 0; label < centroids.size(); ++label) {
      const auto count = static_cast<double>(std::ranges::count(found, label));
      for (std::size_t col = 0; col < least_.size() && count > 0; ++col) {
        long long sum = 0;
        for (std::size_t i = 0; i < rows_.size(); ++i) {
          sum += found[i] == label ? rows_[i][col] : 0;
        }
        centroids[label][col] = std::llround(static_cast<double>(sum) / count);
      }
    }
    return centroids;
  }

  [[nodiscard]] std::vector<double> decoded(const table& centroids) const {
    std::vector<double> values;
    for (const place& centroid : centroids) {
      for (std::size_t col = 0; col < centroid.size(); ++col) {
        values.push_back(least_[col] + (static_cast<double>(centroid[col]) * step_));
      }
    }
    return values;
  }

  double step_;
  std::vector<double> least_;
  table rows_;
};

}  // namespace reference
