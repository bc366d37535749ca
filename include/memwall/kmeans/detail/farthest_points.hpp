#pragma once

// Which points refill the empty clusters. The choice depends on no order, so threads, chunks and
// ranks can share the points in any way.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <memwall/kmeans/detail/cluster_sums.hpp>
#include <memwall/kmeans/detail/summary.hpp>
#include <mutex>
#include <optional>
#include <set>
#include <span>
#include <tuple>
#include <utility>
#include <vector>

namespace memwall::kmeans::detail {

/// The squared distance by which rounding can part two copies of one direction.
inline constexpr double spherical_rounding = 0x1p-90;

struct labelled_point {
  double square = 0;  ///< Of the distance to its centroid.
  double weight = 0;
  std::uint32_t label = 0;
  std::vector<double> values{};
};

/// An empty cluster, and the point that it takes.
struct refill {
  std::uint32_t cluster;
  labelled_point point;
};

/// Of the points that weigh anything: each cluster's nearest, which it never gives up, and as many
/// of the farthest as there are clusters. Copies of a point count once.
class farthest_points {
 public:
  farthest_points(std::size_t clusters, bool spherical)
      : rounding_{spherical ? spherical_rounding : 0}, nearest_(clusters) {}

  void add(context& run, const point_set& points, const double_table& centroids,
           std::span<const std::uint32_t> labels) {
    std::mutex guard;
    run.share(points.rows, points.block_rows(), [&](block part) {
      std::array<double, point_set::most_block_rows> squares;
      for_each_own_distance(run, points, centroids, labels, part,
                            [&](std::size_t row, double square, const double* /*values*/) {
                              squares[row - part.first] = square;
                            });
      work uncounted;  // What is read twice depends on the order of the blocks.
      row_reader reader{points, run.kernels, uncounted};
      labelled_point point;
      const std::scoped_lock held{guard};
      for (std::size_t row = part.first; row < part.end(); ++row) {
        point.square = squares[row - part.first];
        point.weight = points.weight(row);
        point.label = labels[row];
        if (point.weight > 0 && may_keep(point)) {
          const double* const values = reader.one(row)[0];
          point.values.assign(values, values + points.cols);
          offer(point);
        }
      }
    });
  }

  /// Returns whether it was kept.
  bool offer(const labelled_point& point) {
    std::optional<labelled_point>& nearest = nearest_[point.label];
    const bool is_nearest = !nearest || is_farther{}(*nearest, point);
    if (is_nearest) {
      nearest = point;
    }
    if (const auto copy = farthest_.find(point); copy != farthest_.end()) {
      if (std::tie(point.weight, point.label) <= std::tie(copy->weight, copy->label)) {
        return is_nearest;
      }
      farthest_.erase(copy);
    } else if (is_full()) {
      if (!is_farther{}(point, *farthest_.rbegin())) {
        return is_nearest;
      }
      farthest_.erase(std::prev(farthest_.end()));
    }
    farthest_.insert(point);
    return true;
  }

  /// Offering these to another adds all the points to it.
  [[nodiscard]] std::vector<labelled_point> kept() const {
    std::vector<labelled_point> all(farthest_.begin(), farthest_.end());
    for (const std::optional<labelled_point>& nearest : nearest_) {
      if (nearest) {
        all.push_back(*nearest);
      }
    }
    return all;
  }

  /// The lowest empty cluster takes the farthest point, and so on. They all get one unless there
  /// are fewer distinct points than clusters.
  [[nodiscard]] std::vector<refill> refills() const {
    std::vector<refill> chosen;
    auto next = farthest_.begin();
    for (std::uint32_t cluster = 0; cluster < nearest_.size(); ++cluster) {
      next = std::find_if(next, farthest_.end(), [&](const labelled_point& point) {
        const std::optional<labelled_point>& nearest = nearest_[point.label];
        return point.square > rounding_ && nearest && point.values != nearest->values;
      });
      if (!nearest_[cluster] && next != farthest_.end()) {
        chosen.push_back({cluster, *next++});
      }
    }
    return chosen;
  }

 private:
  /// Ties go to the lesser coordinates.
  struct is_farther {
    bool operator()(const labelled_point& a, const labelled_point& b) const {
      return a.square != b.square ? a.square > b.square : a.values < b.values;
    }
  };

  [[nodiscard]] bool is_full() const noexcept { return farthest_.size() == nearest_.size(); }

  /// Judged without its values.
  [[nodiscard]] bool may_keep(const labelled_point& point) const {
    const std::optional<labelled_point>& nearest = nearest_[point.label];
    return !nearest || point.square <= nearest->square || !is_full() ||
           point.square >= farthest_.rbegin()->square;
  }

  double rounding_;
  std::vector<std::optional<labelled_point>> nearest_;
  std::set<labelled_point, is_farther> farthest_;
};

/// `sums.average`, as if each refill's point had changed cluster, which is how scikit-learn does
/// it. The sums then follow the labels again.
inline void average_with(context& run, cluster_sums& sums, std::span<const refill> refills,
                         double_table& centroids, bool spherical, std::span<double> shifts) {
  const auto move = [&](const labelled_point& point, std::uint32_t from, std::uint32_t to) {
    const point_set one =
        points_of<double>({point.values, point.values.size()}, run, {&point.weight, 1});
    sums.move(one, {.first = 0, .size = 1, .worker = 0}, &from, &to);
  };
  for (const refill& each : refills) {
    move(each.point, each.point.label, each.cluster);
  }
  sums.average(centroids, spherical, shifts);
  for (const refill& each : refills) {
    move(each.point, each.cluster, each.point.label);
  }
}

}  // namespace memwall::kmeans::detail
