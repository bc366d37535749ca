#pragma once

// How points find their nearest centroid. Those here are exact, so they differ only in speed and
// memory.

#include <algorithm>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <memwall/core/matrix_view.hpp>
#include <memwall/hardware/machine.hpp>
#include <memwall/kmeans/detail/group_bounds.hpp>
#include <memwall/kmeans/detail/iteration.hpp>
#include <memwall/kmeans/detail/point_bounds.hpp>
#include <span>
#include <type_traits>

namespace memwall::kmeans {
namespace detail {

template <class Policy>
concept our_assigner =
    requires(const Policy& policy, const labelling_task& task) { start_labeller(policy, task); };

inline void require_room(const labelling_task& task, const char* policy, std::size_t each_point) {
  if (task.spare_bytes / task.points->rows < each_point) {
    fail(task.run->caller, ": the bounds of ", policy, " take ",
         static_cast<double>(each_point) * static_cast<double>(task.points->rows),
         " bytes, and memory_budget leaves ", task.spare_bytes,
         "; raise it, or leave the choice of assigner to the default");
  }
}

inline std::unique_ptr<labeller> start_point_bounds(const labelling_task& task, const char* policy,
                                                    bool has_border) {
  if (task.is_single_pass) {
    return std::make_unique<lloyd_labeller>(task);
  }
  require_room(task, policy, point_bounds::bytes_for_each_point(has_border));
  return std::make_unique<point_bounds>(task, has_border);
}

inline std::unique_ptr<labeller> start_group_bounds(const labelling_task& task, const char* policy,
                                                    std::size_t groups) {
  if (task.is_single_pass) {
    return std::make_unique<lloyd_labeller>(task);
  }
  require_room(task, policy, group_bounds::bytes_for_each_point(groups));
  return std::make_unique<group_bounds>(task, groups);
}

}  // namespace detail

/// One of ours, or a type whose `assign(points, centroids, labels)` sets every label. From the
/// second call on, `labels` arrives holding those of the call before.
template <class Policy, class Element>
concept assigner =
    detail::our_assigner<std::remove_cvref_t<Policy>> ||
    requires(Policy& policy, matrix_view<const Element> points, matrix_view<const double> centroids,
             std::span<std::uint32_t> labels) { policy.assign(points, centroids, labels); };

/// Every point meets every centroid.
struct lloyd final {
  friend std::unique_ptr<detail::labeller> start_labeller(lloyd /*policy*/,
                                                          const detail::labelling_task& task) {
    return std::make_unique<detail::lloyd_labeller>(task);
  }
};

/// A point is skipped while its distance to its centroid stays below a bound on all the others.
struct hamerly final {
  friend auto start_labeller(hamerly /*policy*/, const detail::labelling_task& task) {
    return detail::start_point_bounds(task, "hamerly", false);
  }
};

/// As `hamerly`, and only a border of the points that could soon switch is looked at.
struct border final {
  friend auto start_labeller(border /*policy*/, const detail::labelling_task& task) {
    return detail::start_point_bounds(task, "border", true);
  }
};

/// A bound for each point and centroid.
struct elkan final {
  friend auto start_labeller(elkan /*policy*/, const detail::labelling_task& task) {
    return detail::start_group_bounds(task, "elkan", task.clusters);
  }
};

/// A bound for each point and group of centroids.
struct yinyang final {
  std::size_t groups = 0;  ///< 0 takes a tenth of the clusters. More than the clusters is `elkan`.

  friend auto start_labeller(yinyang policy, const detail::labelling_task& task) {
    const std::size_t tenth = detail::divide_up(task.clusters, 10);
    return detail::start_group_bounds(
        task, "yinyang", std::min(policy.groups == 0 ? tenth : policy.groups, task.clusters));
  }
};

/// The default. Picks one of the above from the shape, the memory budget and the machine.
class automatic final {
 public:
  /// For a typical core, which does 16 float operations while a byte comes from memory.
  constexpr automatic() = default;

  /// Reads that ratio from the processor of level 0 and the bandwidth of main memory.
  constexpr explicit automatic(const machine& chip) {
    const level& memory = chip[chip.main_memory()];
    const auto& core = chip[0].compute;
    if (!core) {
      detail::fail("kmeans::automatic: level 0 has no compute; it must have a processor");
    }
    operations_per_byte_ = core->rate.count() * static_cast<double>(chip[0].instances) /
                           (memory.read.bandwidth.count() * static_cast<double>(memory.instances));
  }

  friend std::unique_ptr<detail::labeller> start_labeller(const automatic& policy,
                                                          const detail::labelling_task& task) {
    const std::size_t bounds = policy.lower_bounds_for(task);
    if (bounds > 1) {
      return start_labeller(yinyang{bounds}, task);
    }
    if (bounds == 1) {
      return start_labeller(border{}, task);
    }
    return start_labeller(lloyd{}, task);
  }

 private:
  /// How many a point should keep.
  [[nodiscard]] std::size_t lower_bounds_for(const detail::labelling_task& task) const {
    const detail::point_set& points = *task.points;
    const std::size_t room = task.spare_bytes / points.rows;
    const std::size_t one = room >= detail::point_bounds::bytes_for_each_point(true) ? 1 : 0;
    if (detail::narrow_screen::suits(points.cols, task.clusters)) {
      return task.clusters >= 64 ? one : 0;
    }
    // Reading a bound, of 2 bytes, may take half as long as its group's distances, each of which
    // is worth `cols` float operations. Keeping the codes comes first, if it leaves a fair share.
    const double members = std::ceil(4 * operations_per_byte_ / static_cast<double>(points.cols));
    const auto wanted = static_cast<std::size_t>(static_cast<double>(task.clusters) / members);
    const std::size_t codes = detail::point_codes::bytes_for_all(points) / points.rows;
    const std::size_t fitting =
        detail::group_bounds::groups_within(std::max(room - std::min(room, codes), room / 4));
    return std::max(std::min(wanted, fitting), one);
  }

  double operations_per_byte_ = 16;
};

/// Holds any of our assigners, so that a program can choose one as it runs.
class any_assigner final {
 public:
  any_assigner() : any_assigner{automatic{}} {}

  template <class Policy>
    requires(!std::same_as<Policy, any_assigner> && detail::our_assigner<Policy>)
  any_assigner(Policy policy)
      : start_{[policy](const detail::labelling_task& task) {
          return start_labeller(policy, task);
        }} {}

  template <std::same_as<any_assigner> Self>
  friend auto start_labeller(const Self& policy, const detail::labelling_task& task) {
    return policy.start_(task);
  }

 private:
  detail::labeller_factory start_;
};

}  // namespace memwall::kmeans
