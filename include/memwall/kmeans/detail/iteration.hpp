#pragma once

// Lloyd's loop: label the points, and move each centroid to the mean of its own.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <memwall/kmeans/detail/cluster_sums.hpp>
#include <memwall/kmeans/detail/labeller.hpp>
#include <memwall/kmeans/detail/stopping.hpp>
#include <memwall/kmeans/detail/summary.hpp>
#include <memwall/kmeans/result.hpp>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

namespace memwall::kmeans::detail {

/// The clusters whose points weigh nothing, and the labels that left them so.
struct emptied {
  std::span<const std::uint32_t> clusters;
  std::span<const std::uint32_t> labels;
};

using labeller_factory = std::function<std::unique_ptr<labeller>(const labelling_task&)>;
using refiller = std::function<void(emptied, double_table&)>;

struct iteration_rules : stopping_rules {
  labeller_factory start_labeller{};
  refiller users_refill{};  ///< Empty under our own policies.
  pooling pool{};  ///< If not empty, the means are over several processes. The summary is not.
  /// With a `pool`: makes one process's farthest points those of them all.
  std::function<void(farthest_points&)> merge{};
};

/// Checks centroids that come from outside, scales spherical ones, and returns their magnitude.
inline double admit_centroids(context& run, double_table& centroids, bool spherical,
                              std::string_view name) {
  const point_set given = points_of<double>(centroids.view(), run, {}, spherical);
  const double magnitude = checked_magnitude(run, given, name);
  if (spherical) {
    row_reader{given, run, 0}.for_each({0, given.rows}, [&](std::size_t row, const double* unit) {
      std::copy_n(unit, given.cols, centroids[row]);
    });
  }
  return spherical ? 1 : magnitude;
}

class lloyd_loop {
 public:
  /// `magnitude` is that of the `start`.
  lloyd_loop(context& run, const point_set& points, const survey& seen, double_table start,
             double magnitude)
      : task_{&run, &points, start.rows(), std::max(seen.magnitude(), magnitude), 0},
        centroids_{std::move(start)},
        sums_{run, seen, centroids_.rows()},
        shifts_(centroids_.rows()) {
    // Beside the labels and the sums: the centroids, two copies of their codes, and their result.
    const std::size_t table = centroids_.rows() * centroids_.stride() * sizeof(double);
    const std::size_t needed = (points.rows * sizeof(std::uint32_t)) + sums_.size_in_bytes() +
                               (5 * table / 2) + run.scratch_bytes(centroids_.rows());
    task_.spare_bytes = run.spare_bytes - std::min(run.spare_bytes, needed);
  }

  result run(const iteration_rules& rules) && {
    const point_set& points = *task_.points;
    labels_.resize(points.rows, unassigned);
    task_.is_single_pass = rules.max_iterations == 0;
    task_.sums = task_.is_single_pass ? nullptr : &sums_;
    task_.spare_bytes = task_.is_single_pass ? 0 : task_.spare_bytes;  // Nothing is used twice.
    assign(rules);
    result fitted;
    iterate_until_stopped(
        *task_.run, rules,
        {.iterate = [&] { return iterate(rules); },
         .has_empty = [&] { return sums_.has_empty(); },
         .choose_refills = [&] { return choose_refills(rules); },
         .place = [&](std::span<const refill> refills) { place(rules, refills); }},
        fitted);
    labeller_.reset();
    set_centroids(fitted, centroids_, points.spherical);
    add_to_summary(*task_.run, points, centroids_, labels_, fitted);
    fitted.labels = std::move(labels_);
    return fitted;
  }

  /// Only the centroids, unobserved. Every point meets every centroid.
  double_table refine(std::size_t iterations) && {
    labels_.resize(task_.points->rows, unassigned);
    task_.sums = &sums_;
    lloyd_labeller meet_all{task_};
    for (bool moved = true; moved && iterations > 0; --iterations) {
      meet_all.assign(centroids_, {}, labels_);
      moved = sums_.gather();
      sums_.average(centroids_, task_.points->spherical, shifts_);
    }
    return std::move(centroids_);
  }

 private:
  void assign(const iteration_rules& rules) {
    const bool is_new = labeller_ == nullptr;
    if (is_new) {
      labeller_ = rules.start_labeller(task_);
    }
    labeller_->assign(centroids_, is_new ? std::span<double>{} : shifts_, labels_);
    if (!task_.is_single_pass) {
      sums_.gather(rules.pool);
    }
  }

  step_outcome iterate(const iteration_rules& rules) {
    const bool has_empty = sums_.has_empty();
    const auto refills = has_empty && rules.refills ? choose_refills(rules) : std::vector<refill>{};
    average_with(*task_.run, sums_, refills, centroids_, task_.points->spherical, shifts_);
    if (has_empty && rules.users_refill) {
      ask_user(rules.users_refill);
    }
    const step_outcome step = lloyd_outcome(shifts_, task_.points->spherical);
    if (step.moves > 0) {
      assign(rules);
    }
    return step;
  }

  [[nodiscard]] std::vector<refill> choose_refills(const iteration_rules& rules) const {
    farthest_points farthest{centroids_.rows(), task_.points->spherical};
    farthest.add(*task_.run, *task_.points, centroids_, labels_);
    if (rules.merge) {
      rules.merge(farthest);
    }
    return farthest.refills();
  }

  void place(const iteration_rules& rules, std::span<const refill> refills) {
    const double_table before = centroids_;
    std::ranges::fill(shifts_, 0.0);
    for (const auto& [cluster, point] : refills) {
      std::ranges::copy(point.values, centroids_[cluster]);
      shifts_[cluster] =
          squared_shift(task_.run->kernels, before[cluster], centroids_[cluster], before.stride());
    }
    assign(rules);
  }

  /// A centroid that leaves the labeller's range ends the labeller.
  void ask_user(const refiller& users_refill) {
    std::vector<std::uint32_t> empty;
    for (std::uint32_t cluster = 0; cluster < centroids_.rows(); ++cluster) {
      if (sums_.weight(cluster) == 0) {
        empty.push_back(cluster);
      }
    }
    context& run = *task_.run;
    double_table refilled = centroids_;
    users_refill({empty, labels_}, refilled);
    const double magnitude =
        admit_centroids(run, refilled, task_.points->spherical, "the refilled centroids");
    bool moved = false;
    for (const std::uint32_t cluster : empty) {
      const double shift =
          squared_shift(run.kernels, refilled[cluster], centroids_[cluster], refilled.stride());
      if (shift > (task_.points->spherical ? spherical_rounding : 0)) {
        std::copy_n(refilled[cluster], refilled.cols(), centroids_[cluster]);
        shifts_[cluster] = shift;
        moved = true;
      }
    }
    if (moved && magnitude > 2 * task_.magnitude) {
      task_.magnitude = magnitude;
      labeller_.reset();
    }
  }

  labelling_task task_;
  double_table centroids_;
  std::vector<std::uint32_t> labels_;
  cluster_sums sums_;
  std::vector<double> shifts_;  ///< The square of each centroid's last move.
  std::unique_ptr<labeller> labeller_;
};

/// A few iterations for a policy's own use. The `start` lies among the points.
inline double_table refine(context& run, const point_set& points, double_table start,
                           std::size_t iterations) {
  survey seen;
  seen.add(run, points);
  const double magnitude = checked_magnitude(run, points_of<double>(start.view(), run));
  return lloyd_loop{run, points, seen, std::move(start), points.spherical ? 1 : magnitude}.refine(
      iterations);
}

}  // namespace memwall::kmeans::detail
