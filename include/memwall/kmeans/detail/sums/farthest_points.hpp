#pragma once

// Which points refill the empty clusters. The choice depends on no order, so threads, chunks and
// ranks can share the points in any way.

#include <memwall/kmeans/detail/sums/cluster_sums.hpp>
#include <set>

namespace memwall::kmeans::detail {

struct labelled_point {
  double square = 0;  ///< Of the distance to its centroid.
  double weight = 0;  ///< 0 if there is no such point.
  std::uint32_t label = 0;
  buffer<double> values{};  ///< A padded row.
};

/// An empty cluster, and the point that it takes.
struct refill {
  std::uint32_t cluster;
  const labelled_point* point;
};

/// Of the points that weigh anything: each cluster's nearest, which it never gives up, and as many
/// of the farthest as there are clusters. Copies of a point count once, so those are an ordered
/// set, and no heap.
class farthest_points {
 public:
  farthest_points(std::size_t clusters, bool spherical)
      : rounding_{spherical ? spherical_rounding : 0}, nearest_(clusters) {}

  void add(const workspace& work, const point_set& points, const double_matrix& centroids,
           const std::uint32_t* labels) {
    mutex guard;
    work.run.for_each_block(points.rows, points.block_rows(), [&](block part) {
      std::array<double, point_set::most_block_rows> squares;
      own_distances(work, points, centroids, labels, part, squares.data());
      work_counts uncounted;  // What is read twice depends on the order of the blocks.
      row_reader reader{points, work, part.worker};
      reader.done = &uncounted;
      labelled_point point;
      const mutex::lock held{guard};
      for (std::size_t row = part.first; row < part.end(); ++row) {
        point.square = squares[row - part.first];
        point.weight = points.weight(row);
        point.label = labels[row];
        if (point.weight > 0 && may_keep(point)) {
          point.values.clear();
          point.values.append(reader[row], points.stride());
          offer(point);
        }
      }
    });
  }

  /// Returns whether it was kept.
  [[gnu::noinline]] bool offer(const labelled_point& point) {
    labelled_point& nearest = nearest_[point.label];
    const bool is_nearest = nearest.weight == 0 || is_farther{}(nearest, point);
    if (is_nearest) {
      nearest = point;
    }
    if (const auto copy = farthest_.find(point); copy != farthest_.end()) {
      if (!(ranked{copy->weight, copy->label} < ranked{point.weight, point.label})) {
        return is_nearest;
      }
      farthest_.erase(copy);
    } else if (is_full()) {
      if (!is_farther{}(point, *--farthest_.end())) {
        return is_nearest;
      }
      farthest_.erase(--farthest_.end());
    }
    farthest_.insert(point);
    return true;
  }

  /// Calls `visit(point)` for each that is kept. Offering those to another adds all the points.
  void for_each(const auto& visit) const {
    for (const labelled_point& point : farthest_) {
      visit(point);
    }
    for (const labelled_point& point : nearest_) {
      if (point.weight > 0) {
        visit(point);
      }
    }
  }

  [[nodiscard]] std::size_t clusters() const noexcept { return nearest_.size(); }

  /// The lowest empty cluster takes the farthest point, and so on. They all get one unless there
  /// are fewer distinct points than clusters. The result refers to this object.
  [[nodiscard]] buffer<refill> refills() const {
    buffer<refill> chosen;
    std::uint32_t cluster = 0;
    for (const labelled_point& point : farthest_) {
      while (cluster < clusters() && nearest_[cluster].weight > 0) {
        ++cluster;
      }
      const bool is_last_of_its_cluster = !is_farther{}(point, nearest_[point.label]);
      if (cluster < clusters() && point.square > rounding_ && !is_last_of_its_cluster) {
        chosen.push_back({cluster++, &point});
      }
    }
    return chosen;
  }

 private:
  /// Ties go to the lesser coordinates.
  struct is_farther {
    [[gnu::noinline]] bool operator()(const labelled_point& a, const labelled_point& b) const {
      return a.square != b.square ? a.square > b.square
                                  : std::lexicographical_compare(a.values.data(), a.values.end(),
                                                                 b.values.begin(), b.values.end());
    }
  };

  [[nodiscard]] bool is_full() const noexcept { return farthest_.size() == clusters(); }

  /// Judged without its values.
  [[nodiscard]] bool may_keep(const labelled_point& point) const {
    const labelled_point& nearest = nearest_[point.label];
    return nearest.weight == 0 || point.square <= nearest.square || !is_full() ||
           point.square >= (--farthest_.end())->square;
  }

  double rounding_;
  std::vector<labelled_point> nearest_;
  std::set<labelled_point, is_farther> farthest_;
};

}  // namespace memwall::kmeans::detail
