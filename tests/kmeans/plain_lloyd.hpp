#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <memwall/kmeans/result.hpp>
#include <utility>
#include <vector>

namespace support {

/// Textbook Lloyd in double, which refills no cluster. Its sums carry their rounding errors along,
/// and add them at the end.
class plain_lloyd {
 public:
  template <class Element>
  plain_lloyd(const std::vector<Element>& points, std::size_t dimensions,
              std::vector<double> weights = {}, bool spherical = false)
      : points_(points.begin(), points.end()),
        dimensions_{dimensions},
        weights_{std::move(weights)},
        spherical_{spherical} {
    weights_.resize(points_.size() / dimensions, 1);
    scale_rows(points_);
  }

  [[nodiscard]] std::vector<double> first_rows(std::size_t count) const {
    return {points_.data(), points_.data() + (count * dimensions_)};
  }

  [[nodiscard]] memwall::kmeans::result fit(std::vector<double> start, std::size_t passes) const {
    memwall::kmeans::result fit;
    fit.centroids = std::move(start);
    for (assign(fit); fit.iterations < passes; assign(fit)) {
      const std::vector<double> before = fit.centroids;
      average(fit);
      if (++fit.iterations > 1 && fit.centroids == before) {
        fit.stopped = memwall::kmeans::stop_reason::converged;
        break;
      }
    }
    return fit;
  }

  [[nodiscard]] double squared_distance(std::size_t row, const double* centroid) const {
    const double* const point = &points_[row * dimensions_];
    double sum = 0;
    for (std::size_t col = 0; col < dimensions_; ++col) {
      const double gap = point[col] - centroid[col];
      const volatile double square = gap * gap;  // Rounded, never fused into the sum.
      sum += square;
    }
    return sum;
  }

 private:
  struct careful_sum {
    double sum = 0;
    double lost = 0;

    void add(double value) {
      const double next = sum + value;
      lost += std::abs(sum) > std::abs(value) ? (sum - next) + value : (value - next) + sum;
      sum = next;
    }
    [[nodiscard]] double value() const { return sum + lost; }
  };

  void scale_rows(std::vector<double>& rows) const {
    for (std::size_t first = 0; spherical_ && first < rows.size(); first += dimensions_) {
      double square = 0;
      for (std::size_t col = 0; col < dimensions_; ++col) {
        square += rows[first + col] * rows[first + col];
      }
      for (std::size_t col = 0; col < dimensions_; ++col) {
        rows[first + col] /= std::sqrt(square);
      }
    }
  }

  void assign(memwall::kmeans::result& fit) const {
    fit.labels.clear();
    fit.sizes.assign(fit.centroids.size() / dimensions_, 0);
    fit.inertia = 0;
    std::vector<double> squares(fit.sizes.size());
    for (std::size_t row = 0; row < weights_.size(); ++row) {
      for (std::size_t cluster = 0; cluster < squares.size(); ++cluster) {
        squares[cluster] = squared_distance(row, &fit.centroids[cluster * dimensions_]);
      }
      const auto nearest = std::ranges::min_element(squares);
      fit.labels.push_back(static_cast<std::uint32_t>(nearest - squares.begin()));
      ++fit.sizes[fit.labels.back()];
      fit.inertia += weights_[row] * *nearest;
    }
  }

  void average(memwall::kmeans::result& fit) const {
    std::vector<careful_sum> sums(fit.centroids.size());
    std::vector<careful_sum> weights(fit.sizes.size());
    for (std::size_t row = 0; row < weights_.size(); ++row) {
      weights[fit.labels[row]].add(weights_[row]);
      for (std::size_t col = 0; col < dimensions_; ++col) {
        const volatile double weighted = weights_[row] * points_[(row * dimensions_) + col];
        sums[(fit.labels[row] * dimensions_) + col].add(weighted);
      }
    }
    for (std::size_t at = 0; at < sums.size(); ++at) {
      if (const double weight = weights[at / dimensions_].value(); weight > 0) {
        fit.centroids[at] = sums[at].value() / weight;
      }
    }
    scale_rows(fit.centroids);
  }

  std::vector<double> points_;
  std::size_t dimensions_;
  std::vector<double> weights_;
  bool spherical_;
};

}  // namespace support
