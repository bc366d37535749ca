#pragma once

// A quick relative of greedy k-means++, for small sets of points. A round draws many candidates,
// which fill the tiles of a matrix product, and takes several seeds from them. Distances are those
// between quantised rows.

#include <memwall/core/distributions.hpp>
#include <memwall/kmeans/detail/distance/wide_filter.hpp>

namespace memwall::kmeans::detail {

class batched_plus_plus {
 public:
  batched_plus_plus(const workspace& work, const point_set& points, double magnitude)
      : work_{work},
        points_{points},
        filter_{work, points, magnitude, work.spare_bytes / 2},
        squares_(points.rows),
        nearest_(points.rows, far_away * far_away),
        weights_(points.rows) {
    double heaviest = std::numeric_limits<double>::min();
    for (std::size_t row = 0; row < points.rows; ++row) {
      heaviest = std::max(heaviest, points.weight(row));
    }
    for (std::size_t row = 0; row < points.rows; ++row) {
      weights_[row] = static_cast<float>(points.weight(row) / heaviest);
    }
  }

  void fill(double_matrix& seeds, random_engine& engine) {
    for (std::size_t taken = 0; taken < seeds.rows();) {
      const buffer<std::size_t> rows = draw(engine);
      const double_matrix candidates = copy_rows(work_, points_, listed(rows));
      measure(candidates);
      // The draw goes stale as seeds are taken, so a round at most doubles them.
      const std::size_t first = taken;
      const std::size_t end = std::min(first + std::min(first + 2, most_taken), seeds.rows());
      for (; taken < end; ++taken) {
        const each_candidate gains = taken == 0 ? each_candidate{1} : gains_of_all();
        const auto best = static_cast<std::size_t>(
            std::max_element(gains.data(), gains.data() + drawn) - gains.data());
        if (gains[best] == 0 && taken > first) {
          break;
        }
        std::copy_n(candidates[best], seeds.cols(), seeds[taken]);
        for (std::size_t row = 0; row < nearest_.size(); ++row) {
          nearest_[row] = std::min(nearest_[row], squares_[row][best]);
        }
        nearest_[rows[best]] = 0;
      }
    }
  }

 private:
  static constexpr std::size_t drawn = 32;
  static constexpr std::size_t most_taken = 12;
  using each_candidate = std::array<float, drawn>;

  /// In proportion to weight times squared distance.
  buffer<std::size_t> draw(random_engine& engine) const {
    const buffer<double> totals(nearest_.size());
    double total = 0;
    for (std::size_t row = 0; row < totals.size(); ++row) {
      totals[row] = total += points_.weight(row) * static_cast<double>(nearest_[row]);
    }
    buffer<std::size_t> rows(drawn);
    for (std::size_t& row : rows) {
      const double target = (1 - uniform_real(engine)) * total;
      row = static_cast<std::size_t>(std::lower_bound(totals.data(), totals.end(), target) -
                                     totals.begin());
    }
    return rows;
  }

  /// No square is 0, so a point that its code cannot tell from a seed may still be drawn.
  void measure(const double_matrix& candidates) {
    filter_.set_centroids(candidates);
    const auto keep = [&](std::size_t row, const quantised_row& point, const float* lows) {
      each_candidate squares;
      for (std::size_t at = 0; at < drawn; ++at) {
        const float distance = std::max(lows[at], 0.0F) + point.scale.error;
        squares[at] = distance * distance;
      }
      squares_[row] = squares;
    };
    filter_.bound_all({0, points_.rows}, filter_.workers[0], keep);
  }

  [[nodiscard]] each_candidate gains_of_all() const {
    each_candidate gains{};
    for (std::size_t row = 0; row < nearest_.size(); ++row) {
      const float nearest = nearest_[row];
      for (std::size_t at = 0; at < drawn; ++at) {
        const float square = squares_[row][at];
        gains[at] += (nearest - (square < nearest ? square : nearest)) * weights_[row];
      }
    }
    return gains;
  }

  const workspace& work_;
  const point_set& points_;
  wide_filter filter_;
  buffer<each_candidate> squares_;  ///< For each point, as are the next two.
  buffer<float> nearest_;           ///< The squared distance to a seed.
  buffer<float> weights_;           ///< Over the greatest.
};

}  // namespace memwall::kmeans::detail
