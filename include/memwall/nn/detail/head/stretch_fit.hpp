#pragma once

// Balancing the columns leaves any direction across them in which one side is much the longer. Such
// directions are among the principal ones of the samples or of the weights. Each is found by power
// iteration, and is then balanced as a column is.

#include <memwall/core/detail/padded_matrix.hpp>
#include <memwall/core/distributions.hpp>
#include <memwall/nn/detail/head/contents.hpp>
#include <vector>

namespace memwall::nn::detail::head {

/// Points, one a row, whose columns are balanced.
using point_rows = memwall::detail::padded_matrix<float>;

template <class...>
class stretch_fit {
 public:
  /// Fewer samples would show only their own noise, and more would add little.
  static constexpr std::size_t least_samples = 16;
  static constexpr std::size_t most_rows = 1024;

  stretch_fit(point_rows weights, point_rows inputs, std::uint64_t seed, simd::isa set)
      : weights_{std::move(weights)}, inputs_{std::move(inputs)}, engine_{seed, 1}, set_{set} {}

  /// Gives `head` the stretches that pay, until several in turn do not.
  void add_to(contents& head) {
    for (std::size_t idle = 0; idle < 4 && tried_.size() < std::min(most_tries, head.cols);) {
      // Half of the samples propose a direction, and the other half judge it.
      const std::size_t half = inputs_.rows() / 2;
      tried_.push_back(tried_.size() % 2 == 0 ? principal_direction(inputs_, half)
                                              : principal_direction(weights_, weights_.rows()));
      const float factor = factor_along(tried_.back(), half);
      idle = factor == 1 ? idle + 1 : 0;
      if (factor != 1) {
        add(head.of_inputs, inputs_, {tried_.back(), factor});
        add(head.of_weights, weights_, {tried_.back(), 1 / factor});
      }
    }
  }

  /// Multiply-adds so far.
  [[nodiscard]] std::uint64_t work() const noexcept {
    return tried_.size() * (iterations + 2) * (weights_.rows() + inputs_.rows()) * width();
  }

 private:
  using direction = aligned_vector<float>;
  static constexpr std::size_t most_tries = 64;
  static constexpr std::size_t iterations = 6;

  [[nodiscard]] std::size_t width() const noexcept { return weights_.stride(); }
  [[nodiscard]] double product(const float* a, const float* b) const {
    return hashing::detail::precise_product(set_, a, b, width());
  }

  /// Of the first `count` points, at right angles to those tried. It is zeros if they have none.
  direction principal_direction(const point_rows& points, std::size_t count) {
    direction found(width());
    std::ranges::generate(found, [&] { return static_cast<float>(uniform_real(engine_) - 0.5); });
    for (std::size_t round = 0; round < iterations; ++round) {
      direction next(width());
      dispatch(set_, [&](auto target) {
        for (std::size_t row = 0; row < count; ++row) {
          add_projection(target, points[row], found.data(), 1, next.data(), width());
        }
      });
      const double least = 1e-20 + (1e-3 * std::sqrt(product(next.data(), next.data())));
      dispatch(set_, [&](auto target) {
        for (const direction& earlier : tried_) {
          add_projection(target, earlier.data(), next.data(), -1, next.data(), width());
        }
      });
      const double length = std::sqrt(product(next.data(), next.data()));
      for (std::size_t col = 0; col < width(); ++col) {
        found[col] = length > least ? static_cast<float>(next[col] / length) : 0;
      }
    }
    return found;
  }

  /// Of the squared lengths of the points from `first` on. It is neither 0 nor 1.
  [[nodiscard]] double share_along(const direction& line, const point_rows& points,
                                   std::size_t first) const {
    double along = 0;
    double all = 1e-30;
    for (std::size_t row = first; row < points.rows(); ++row) {
      const double part = product(points[row], line.data());
      along += part * part;
      all += product(points[row], points[row]);
    }
    return std::clamp(along / all, 1e-9, 1 - 1e-6);
  }

  /// The factor for the inputs, or 1 if the best would take under 1% off an estimate's variance.
  [[nodiscard]] float factor_along(const direction& line, std::size_t first_input) const {
    const double of_weights = share_along(line, weights_, 0);
    const double of_inputs = share_along(line, inputs_, first_input);
    // Later inputs may stray where the samples did not, so they count as having some length there.
    const double typical = 1 / static_cast<double>(width());
    const double feared = of_inputs + (0.1 * typical * std::min(typical / of_weights, 1.0));
    const double best = std::sqrt(of_weights * (1 - of_inputs) / ((1 - of_weights) * feared));
    // For the same reason, the weights' squared length may at most double.
    const double square = std::clamp(best, std::max(of_weights, 1e-3), 1e3);
    const double variance =
        (1 + (of_inputs * (square - 1))) * (1 + (of_weights * ((1 / square) - 1)));
    return variance < 0.99 ? static_cast<float>(std::sqrt(square)) : 1;
  }

  void add(point_map& map, point_rows& points, const stretch& found) const {
    map.stretches.push_back(found);
    for (std::size_t row = 0; row < points.rows(); ++row) {
      found.apply(set_, points[row]);
    }
  }

  point_rows weights_;
  point_rows inputs_;
  random_engine engine_;
  simd::isa set_;
  std::vector<direction> tried_;
};

}  // namespace memwall::nn::detail::head
