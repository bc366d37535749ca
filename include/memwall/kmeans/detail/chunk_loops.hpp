#pragma once

// Fits that keep nothing about a point from one pass to the next, so that the points may come in
// chunks.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memwall/core/distributions.hpp>
#include <memwall/kmeans/detail/iteration.hpp>
#include <memwall/kmeans/mini_batch.hpp>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

namespace memwall::kmeans::detail {

/// What those fits work on.
struct chunked_task {
  context& run;
  const chunk_walk& chunks;
  const survey& seen;
  bool spherical;
  double_table& centroids;
  double magnitude;  ///< Of the points and the centroids.
};

/// Leaves `fitted.labels` holding those of the last chunk. Returns whether a cluster weighs
/// nothing.
inline bool summarise_chunks(const chunked_task& task, result& fitted) {
  set_centroids(fitted, task.centroids, task.spherical);
  std::vector<bool> is_empty(task.centroids.rows(), true);
  task.chunks([&](const point_set& points) {
    fitted.labels.resize(points.rows);
    label_once(task.run, points, task.centroids, task.magnitude, fitted.labels);
    add_to_summary(task.run, points, task.centroids, fitted.labels, fitted);
    for (std::size_t row = 0; row < points.rows; ++row) {
      if (is_empty[fitted.labels[row]] && points.weight(row) > 0) {
        is_empty[fitted.labels[row]] = false;
      }
    }
  });
  return std::ranges::count(is_empty, true) > 0;
}

/// It takes a pass.
inline std::vector<refill> choose_refills(const chunked_task& task) {
  farthest_points farthest{task.centroids.rows(), task.spherical};
  std::vector<std::uint32_t> labels;
  task.chunks([&](const point_set& points) {
    labels.resize(points.rows);
    label_once(task.run, points, task.centroids, task.magnitude, labels);
    farthest.add(task.run, points, task.centroids, labels);
  });
  return farthest.refills();
}

/// Repeats `iterate` until it or the `rules` say to stop. The pass that sums the fit up also tells
/// whether a cluster is empty.
inline result repeat_passes(const chunked_task& task, const stopping_rules& rules,
                            const std::function<step_outcome()>& iterate) {
  result fitted;
  bool is_summarised = false;
  bool has_empty = false;
  const auto summarise = [&] {
    has_empty = std::exchange(is_summarised, true) ? has_empty : summarise_chunks(task, fitted);
    return has_empty;
  };
  const auto step = [&] {
    is_summarised = false;
    return iterate();
  };
  const auto place = [&](std::span<const refill> refills) {
    is_summarised = false;
    for (const refill& each : refills) {
      std::ranges::copy(each.point.values, task.centroids[each.cluster]);
    }
  };
  iterate_until_stopped(task.run, rules,
                        {step, summarise, [&] { return choose_refills(task); }, place}, fitted);
  summarise();
  return fitted;
}

/// Lloyd's algorithm. The sums are exact, so the centroids are those of a fit in memory.
inline result iterate_over_chunks(const chunked_task& task, const stopping_rules& rules) {
  std::vector<std::uint32_t> labels;
  std::vector<double> shifts(task.centroids.rows());
  return repeat_passes(task, rules, [&] {
    cluster_sums sums{task.run, task.seen, shifts.size()};
    task.chunks([&](const point_set& points) {
      labels.assign(points.rows, unassigned);
      label_once(task.run, points, task.centroids, task.magnitude, labels, &sums);
    });
    sums.gather();
    const auto refills =
        rules.refills && sums.has_empty() ? choose_refills(task) : std::vector<refill>{};
    average_with(task.run, sums, refills, task.centroids, task.spherical, shifts);
    return lloyd_outcome(shifts, task.spherical);
  });
}

/// Each centroid is the weighted mean of all the points that it has been given.
class running_means {
 public:
  explicit running_means(const chunked_task& task)
      : task_{task}, means_{task.centroids}, weights_(means_.rows()), last_weights_{weights_} {}

  /// Returns the batch's inertia, before the centroids moved.
  double add(const point_set& batch) {
    context& run = task_.run;
    labels_.resize(batch.rows);
    label_once(run, batch, task_.centroids, task_.magnitude, labels_);
    double inertia = 0;
    row_reader{batch, run, 0}.for_each({0, batch.rows}, [&](std::size_t row, const double* point) {
      const std::uint32_t cluster = labels_[row];
      if (const double weight = batch.weight(row); weight > 0) {
        inertia += rounded_product(
            weight, run.kernels.squared_distance(point, task_.centroids[cluster], means_.stride()));
        weights_[cluster] += weight;
        if (weights_[cluster] == weight) {  // A far start would leave its rounding behind.
          std::copy_n(point, means_.cols(), means_[cluster]);
        }
        run.kernels.move_row(means_[cluster], point, means_.stride(), weight / weights_[cluster]);
      }
    });
    run.work_of(0).operations += 6 * batch.rows * batch.cols;
    publish();
    return inertia;
  }

  /// Follows a pass. If it gave some cluster nothing, the empty ones start afresh, each from its
  /// point. Returns whether any did.
  bool refill_empty() {
    const bool is_any_idle = !std::ranges::equal(weights_, last_weights_, std::greater{});
    const auto refills = is_any_idle ? choose_refills(task_) : std::vector<refill>{};
    for (const auto& [cluster, point] : refills) {
      std::ranges::copy(point.values, means_[cluster]);
      std::ranges::copy(point.values, task_.centroids[cluster]);
      weights_[cluster] = 0;
    }
    last_weights_ = weights_;
    return !refills.empty();
  }

 private:
  void publish() {
    const kernel_set& kernels = task_.run.kernels;
    const double_table origin{1, means_.cols()};
    std::ranges::sort(labels_);
    labels_.erase(std::ranges::unique(labels_).begin(), labels_.end());
    for (const std::uint32_t cluster : labels_) {
      const double length =
          task_.spherical
              ? std::sqrt(kernels.squared_distance(means_[cluster], origin[0], origin.stride()))
              : 1;
      if (length >= least_length) {
        std::copy_n(means_[cluster], means_.cols(), task_.centroids[cluster]);
        kernels.divide_row(task_.centroids[cluster], means_.stride(), length);
      }
    }
  }

  chunked_task task_;
  double_table means_;
  std::vector<double> weights_;
  std::vector<double> last_weights_;  ///< Before this pass.
  std::vector<std::uint32_t> labels_;
};

inline result iterate_in_batches(const chunked_task& task, const stopping_rules& rules,
                                 const mini_batch& batches, random_engine& engine) {
  running_means means{task};
  std::vector<std::size_t> order;
  double last_inertia = 0;
  return repeat_passes(task, rules, [&] {
    const double_table before = task.centroids;
    double inertia = 0;
    task.chunks([&](const point_set& points) {
      order.resize(points.rows);
      std::iota(order.begin(), order.end(), std::size_t{0});
      shuffle(engine, order);
      for (std::size_t first = 0; first < order.size(); first += batches.size) {
        inertia +=
            means.add(points.subset({&order[first], std::min(batches.size, order.size() - first)}));
      }
    });
    const bool is_refilled = rules.refills && means.refill_empty();
    const bool has_stalled = inertia >= last_inertia * (1 - batches.min_gain);
    last_inertia = inertia;
    double moves = 0;
    for (std::size_t cluster = 0; cluster < before.rows(); ++cluster) {
      moves += task.run.kernels.squared_distance(before[cluster], task.centroids[cluster],
                                                 before.stride());
    }
    return step_outcome{moves, has_stalled && !is_refilled};
  });
}

}  // namespace memwall::kmeans::detail
