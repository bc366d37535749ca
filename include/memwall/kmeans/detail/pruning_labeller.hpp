#pragma once

// After a random rotation, a few coordinates estimate a distance (Gao and Long 2023). A point meets
// every centroid in those alone, and in full only the centroids whose estimate is within reach.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <memwall/kmeans/detail/labeller.hpp>
#include <memwall/wht/rotation.hpp>
#include <span>
#include <vector>

namespace memwall::kmeans::detail {

/// A template, so that only those who ask for it compile the transform.
template <class Sketch>
class pruning_labeller final : public labeller {
 public:
  /// An estimate may be `margin` times the distance before a centroid is wrongly ruled out.
  pruning_labeller(const labelling_task& task, const wht::sketch_options& shape, double margin)
      : task_{task},
        sketch_{shape},
        heads_{.rows = task.points->rows,
               .cols = shape.size,
               .element_bytes = divide_up(task.points->row_bytes(), shape.size),
               .read = [this](row_list rows, row_batch to) { read_heads(rows, to); }},
        head_screen_{*task.run, heads_, task.magnitude * static_cast<double>(shape.dimensions),
                     task.spare_bytes},
        screen_{*task.run, *task.points, task.magnitude,
                task.spare_bytes - std::min(task.spare_bytes, point_codes::bytes_for_all(heads_))},
        centroid_heads_{task.clusters, shape.size},
        reach_{
            static_cast<float>(margin * head_screen_.units().scale() / screen_.units().scale())} {}

  void assign(const double_table& centroids, std::span<const double> shifts,
              std::span<std::uint32_t> labels) override {
    sketch_.apply(wht::rows(centroids.view()), wht::rows(centroid_heads_.view()));
    head_screen_.set_centroids(centroid_heads_);
    screen_.set_centroids(centroids);
    task_.relabel(labels, 512, [&](block part) {
      wide_screen::scratch& own = head_screen_.scratch_of(part.worker);
      shortlist near{std::vector<std::uint32_t>(centroids.rows() + 2),
                     std::vector<float>(centroids.rows() + (2 * float_padding))};
      const auto settle = [&](std::size_t row, const coded_row& /*head*/, const float* estimates) {
        const std::uint32_t likeliest =
            task_.run->kernels.find_two_least(estimates, centroids.rows()).index;
        near.slots[0] = likeliest;
        near.slots[1] = shifts.empty() ? likeliest : labels[row];
        screen_.points().prefetch(std::min(row + 4, labels.size() - 1));
        labels[row] = nearest(row, estimates, near, screen_.scratch_of(part.worker));
      };
      for (std::size_t row = part.first; row < part.end(); ++row) {
        head_screen_.enqueue(own, row, settle);
      }
      head_screen_.flush(own, settle);
      task_.run->work_of(part.worker).add_write(part.size * sizeof(std::uint32_t));
    });
  }

 private:
  struct shortlist {
    std::vector<std::uint32_t> slots;
    std::vector<float> lows;
  };

  void read_heads(row_list rows, row_batch to) const {
    work uncounted;  // `element_bytes` has it counted already.
    row_reader{*task_.points, task_.run->kernels, uncounted}.for_each_batch(
        rows, [&](std::size_t first, row_batch batch) {
          sketch_.apply(
              wht::rows(matrix_view{batch.values, batch.count, task_.points->cols, batch.stride}),
              wht::rows(matrix_view{to[first], batch.count, heads_.cols, to.stride}));
        });
  }

  /// The list starts with the likeliest centroid and the point's own, so its distance never grows.
  std::uint32_t nearest(std::size_t row, const float* estimates, shortlist& near,
                        wide_screen::scratch& own) const {
    const centroid_codes& codes = screen_.codes();
    std::uint32_t* const slots = near.slots.data();
    float* const lows = near.lows.data();
    const coded_row point = screen_.fetch(own, row, 0);
    const std::size_t known = slots[0] == slots[1] ? 1 : 2;
    codes.bound(point, {slots, known}, lows, *own.points.done);
    const float upper = std::min(codes.upper(point.facts, slots[0], lows[0]),
                                 codes.upper(point.facts, slots[known - 1], lows[known - 1]));
    const std::size_t listed =
        task_.run->kernels.list_within(estimates, codes.size(), upper * reach_, slots + known);
    const auto is_known = [&](std::uint32_t slot) {
      return slot == slots[0] || slot == slots[known - 1];
    };
    const std::span all{slots, std::remove_if(slots + known, slots + known + listed, is_known)};
    codes.bound(point, all.subspan(known), lows + known, *own.points.done);
    return all[screen_.choose(own, row, point, lows, all).at];
  }

  labelling_task task_;
  Sketch sketch_;
  point_set heads_;  ///< The sketches of the points.
  wide_screen head_screen_;
  wide_screen screen_;
  double_table centroid_heads_;
  float reach_;  ///< From a distance to the greatest estimate that could be less.
};

}  // namespace memwall::kmeans::detail
