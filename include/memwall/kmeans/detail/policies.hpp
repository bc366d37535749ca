#pragma once

// From the optional arguments of a fit to the function objects that it runs.

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <memwall/hardware/run_argument.hpp>
#include <memwall/kmeans/assignment.hpp>
#include <memwall/kmeans/empty_clusters.hpp>
#include <memwall/kmeans/mini_batch.hpp>
#include <memwall/kmeans/seeding.hpp>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

namespace memwall::kmeans::detail {

template <class Element>
struct kinds_for {
  template <class Argument>
  using is_seeder = std::bool_constant<seeder<Argument, Element>>;
  template <class Argument>
  using is_assigner = std::bool_constant<assigner<Argument, Element>>;
  template <class Argument>
  using is_empty_policy = std::bool_constant<empty_cluster_policy<Argument, Element>>;
};

template <class Argument, class Element>
concept users_empty_policy = empty_cluster_policy<Argument, Element> && !our_empty_policy<Argument>;

template <class Argument>
using is_mini_batch = std::is_same<std::remove_cvref_t<Argument>, mini_batch>;

inline constexpr plus_plus default_seeder;
inline constexpr automatic default_assigner;
inline constexpr farthest_point default_empty_policy;
inline constexpr mini_batch default_batches;

using seeding_step = std::function<void(const seeding_task&)>;

/// Seeds from `size` of the points, if there are more, drawn from those that weigh anything.
inline void seed_from_sample(const seeding_step& seed, const seeding_task& task, std::size_t size) {
  const auto rows = sample_source_rows(task.engine, task.points, size, task.seeds.rows());
  const reservation for_rows{task.run, rows.size() * sizeof(std::size_t)};
  seed({task.run, task.points.subset(rows), task.magnitude, task.seeds, task.engine});
}

/// Our seeders keep up to 20 bytes for each point that they see, and a sample takes 8 more.
inline void seed_within_budget(const seeding_step& seed, const seeding_task& task) {
  const std::size_t least = std::max<std::size_t>(64 * task.seeds.rows(), 16384);
  if (task.points.rows <= std::max(task.run.spare_bytes / 20, least)) {
    seed(task);
  } else {
    seed_from_sample(seed, task, std::max(task.run.spare_bytes / 32, least));
  }
}

/// The results refer to `points` and to the policies.
template <class Element, class... Optional>
seeding_step seeding_in(matrix_view<const Element> points, Optional&... optional) {
  auto& policy =
      memwall::detail::pick<kinds_for<Element>::template is_seeder>(default_seeder, optional...);
  if constexpr (our_seeder<std::remove_cvref_t<decltype(policy)>>) {
    return [held = &policy](const seeding_task& task) {
      seed_within_budget([&](const seeding_task& own) { seed_within(*held, own); }, task);
    };
  } else {
    return [&policy, points](const seeding_task& task) {
      policy.seed(points, task.seeds.view(), task.engine);
    };
  }
}

template <class Policy, class Element>
class users_labeller final : public labeller {
 public:
  users_labeller(const labelling_task& task, Policy& policy, matrix_view<const Element> points)
      : task_{task}, policy_{&policy}, points_{points}, given_(points.rows()) {}

  void assign(const double_table& centroids, std::span<const double> /*shifts*/,
              std::span<std::uint32_t> labels) override {
    policy_->assign(points_, centroids.view(), std::span{given_});
    if (const auto greatest = std::ranges::max_element(given_); *greatest >= centroids.rows()) {
      fail("kmeans::fit: the assigner gave row ", greatest - given_.begin(), " the label ",
           *greatest, "; it must be below ", centroids.rows());
    }
    task_.relabel_as(given_, labels);
  }

 private:
  labelling_task task_;
  Policy* policy_;
  matrix_view<const Element> points_;
  std::vector<std::uint32_t> given_;
};

template <class Element, class... Optional>
labeller_factory labelling_in(matrix_view<const Element> points, Optional&... optional) {
  auto& policy = memwall::detail::pick<kinds_for<Element>::template is_assigner>(default_assigner,
                                                                                 optional...);
  using policy_type = std::remove_reference_t<decltype(policy)>;
  if constexpr (our_assigner<std::remove_const_t<policy_type>>) {
    return [held = &policy](const labelling_task& task) { return start_labeller(*held, task); };
  } else {
    return [&policy, points](const labelling_task& task) {
      return std::make_unique<users_labeller<policy_type, Element>>(task, policy, points);
    };
  }
}

template <class Element, class... Optional>
auto& empty_policy_in(Optional&... optional) {
  return memwall::detail::pick<kinds_for<Element>::template is_empty_policy>(default_empty_policy,
                                                                             optional...);
}

/// Whether the empty-cluster policy is `farthest_point`.
template <class Element, class... Optional>
bool refills_in(Optional&... optional) {
  return std::same_as<std::remove_cvref_t<decltype(empty_policy_in<Element>(optional...))>,
                      farthest_point>;
}

template <class Element, class... Optional>
refiller users_refill_in(matrix_view<const Element> points, Optional&... optional) {
  auto& policy = empty_policy_in<Element>(optional...);
  if constexpr (our_empty_policy<decltype(policy)>) {
    return {};
  } else {
    return [&policy, points](emptied empty, double_table& centroids) {
      policy.refill(points, empty.labels, empty.clusters, centroids.view());
    };
  }
}

template <class... Optional>
mini_batch batches_in(Optional&... optional) {
  const mini_batch batches = memwall::detail::pick<is_mini_batch>(default_batches, optional...);
  memwall::detail::require_within("kmeans::mini_batch: size", batches.size, 1,
                                  std::size_t{1} << 40);
  memwall::detail::require_within("kmeans::mini_batch: min_gain", batches.min_gain, 0, 1);
  return batches;
}

}  // namespace memwall::kmeans::detail
