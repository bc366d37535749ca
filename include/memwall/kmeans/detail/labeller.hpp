#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <memwall/kmeans/detail/cluster_sums.hpp>
#include <memwall/kmeans/detail/narrow_screen.hpp>
#include <memwall/kmeans/detail/wide_screen.hpp>
#include <span>
#include <vector>

namespace memwall::kmeans::detail {

/// What an assigner is to label.
struct labelling_task {
  context* run;
  const point_set* points;
  std::size_t clusters;
  double magnitude;  ///< Bounds every coordinate of the points, and of all centroids to come.
  std::size_t spare_bytes;
  cluster_sums* sums = nullptr;  ///< If not null, it follows the labels.
  bool is_single_pass = false;

  /// Calls `body(block)` to set the labels of each `rows`, which are at most `most_block_rows`. The
  /// points that moved are summed at once, while they are in the cache.
  template <class Body>
  void relabel(std::span<const std::uint32_t> labels, std::size_t rows, const Body& body) const {
    run->share(labels.size(), rows, [&](block part) {
      std::array<std::uint32_t, point_set::most_block_rows> before;
      std::copy_n(&labels[part.first], sums == nullptr ? 0 : part.size, before.data());
      body(part);
      if (sums != nullptr) {
        sums->move(*points, part, before.data(), &labels[part.first]);
      }
    });
  }

  /// For labels that were all found elsewhere.
  void relabel_as(std::span<const std::uint32_t> given, std::span<std::uint32_t> labels) const {
    relabel(labels, points->block_rows(),
            [&](block part) { std::copy_n(&given[part.first], part.size, &labels[part.first]); });
  }
};

/// An assigner at work on one fit.
class labeller {
 public:
  labeller() = default;
  labeller(const labeller&) = delete;
  labeller& operator=(const labeller&) = delete;
  virtual ~labeller() = default;

  /// `shifts` is empty at the first call. After it, `labels` are those of the last call, and
  /// `shifts` the squares of how far each centroid has moved since.
  virtual void assign(const double_table& centroids, std::span<const double> shifts,
                      std::span<std::uint32_t> labels) = 0;
};

inline std::unique_ptr<screen> make_screen(const labelling_task& task) {
  if (narrow_screen::suits(task.points->cols, task.clusters)) {
    return std::make_unique<narrow_screen>(*task.run, *task.points, task.magnitude,
                                           task.spare_bytes);
  }
  return std::make_unique<wide_screen>(*task.run, *task.points, task.magnitude, task.spare_bytes);
}

/// Every point meets every centroid.
class lloyd_labeller final : public labeller {
 public:
  explicit lloyd_labeller(const labelling_task& task)
      : task_{task}, screen_{make_screen(task)}, buffers_(task.run->workers()) {}

  void assign(const double_table& centroids, std::span<const double> /*shifts*/,
              std::span<std::uint32_t> labels) override {
    screen_->set_centroids(centroids);
    const std::size_t rows = std::min(task_.points->block_rows(),
                                      round_up(divide_up(labels.size(), 8), 3 * tile_points));
    task_.relabel(labels, rows, [&](block part) {
      const verdicts out = buffers_[part.worker].for_rows(part.size);
      screen_->judge({part.first, part.size}, out, part.worker);
      std::copy_n(out.labels, part.size, &labels[part.first]);
      task_.run->work_of(part.worker).add_write(part.size * sizeof(std::uint32_t));
    });
  }

 private:
  labelling_task task_;
  std::unique_ptr<screen> screen_;
  std::vector<verdict_buffer> buffers_;
};

/// One pass, which keeps nothing. `magnitude` bounds the points and the centroids. With `sums`, the
/// labels start as `unassigned`.
inline void label_once(context& run, const point_set& points, const double_table& centroids,
                       double magnitude, std::span<std::uint32_t> labels,
                       cluster_sums* sums = nullptr) {
  lloyd_labeller{{&run, &points, centroids.rows(), magnitude, 0, sums}}.assign(centroids, {},
                                                                               labels);
}

}  // namespace memwall::kmeans::detail
