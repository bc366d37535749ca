#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memwall/core/matrix_view.hpp>
#include <memwall/hardware/run_argument.hpp>
#include <memwall/kmeans/detail/policies.hpp>
#include <memwall/kmeans/detail/restarts.hpp>
#include <memwall/kmeans/options.hpp>
#include <memwall/kmeans/points.hpp>
#include <memwall/kmeans/result.hpp>
#include <type_traits>
#include <utility>

namespace memwall::kmeans {
namespace detail {

/// Takes over a whole fit: `detail_fit(points, options, optional...)` gets a `matrix_view` and all
/// the optional arguments, itself among them, and returns its `detail_fit_result`.
template <class Policy>
concept device = std::derived_from<typename std::remove_cvref_t<Policy>::detail_fit_result, result>;

template <class Argument>
using is_device = std::bool_constant<device<Argument>>;

template <class Element, class... Optional>
result fit_on_host(matrix_view<const Element> data, const options& settings,
                   Optional&... optional) {
  context run{"kmeans::fit", optional...};
  check_shape(run.caller, data.rows(), data.cols());
  check_options(run.caller, data.rows(), settings);
  const point_set points = points_of(data, run, settings.weights, settings.spherical);
  run.spare_bytes = budget_for(settings, points.rows * points.row_bytes());
  survey seen;
  seen.add(run, points);
  const chunk_walk whole = [&](const auto& visit) { visit(points); };

  iteration_step iterate;
  seeding_step seed = seeding_in(data, optional...);
  if constexpr ((is_mini_batch<Optional>::value || ...)) {
    static_assert(!(assigner<Optional, Element> || ...), "mini_batch takes no assigner");
    static_assert(!(users_empty_policy<Optional, Element> || ...),
                  "mini_batch takes no empty-cluster policy but farthest_point or keep_centroid");
    const mini_batch batches = batches_in(optional...);
    seed = [size = 3 * std::max(batches.size, settings.clusters), on_all = std::move(seed)](
               const seeding_task& task) { seed_from_sample(on_all, task, size); };
    iterate = [batches](const chunked_task& task, const iteration_rules& rules,
                        random_engine& engine) {
      return iterate_in_batches(task, rules, batches, engine);
    };
  } else {
    iterate = [&, start = labelling_in(data, optional...),
               users_refill = users_refill_in(data, optional...)](
                  const chunked_task& task, iteration_rules rules, random_engine& /*engine*/) {
      rules.start_labeller = start;
      rules.users_refill = users_refill;
      return lloyd_loop{run, points, seen, std::move(task.centroids), task.magnitude}.run(rules);
    };
  }
  result fitted = best_of_restarts(
      {run, settings, whole, seen, points, std::move(seed), refills_in<Element>(optional...)},
      iterate);
  run.report(memwall::detail::ledger_in(optional...), points.rows * (points.row_bytes() + 4),
             fitted.centroids.size() * sizeof(std::int16_t));
  return fitted;
}

/// An optional last argument of `fit`.
template <class Argument, class Element>
concept fit_argument = run_argument<Argument> || seeder<Argument, Element> ||
                       assigner<Argument, Element> || empty_cluster_policy<Argument, Element> ||
                       detail::is_mini_batch<Argument>::value || detail::device<Argument>;

}  // namespace detail

/// k-means. Unless a policy says that it is approximate, the labels are those of Lloyd's algorithm
/// in double, from the same start, on any instruction set and threads. Returns a `result` or, with
/// a device, that device's.
template <point_matrix Points,
          detail::fit_argument<memwall::detail::element_of<Points>>... Optional>
auto fit(const Points& points, const options& settings, Optional&&... optional) {
  const matrix_view<const memwall::detail::element_of<Points>> data{points};
  if constexpr ((detail::device<Optional> || ...)) {
    return memwall::detail::pick<detail::is_device>(settings, optional...)
        .detail_fit(data, settings, optional...);
  } else {
    return detail::fit_on_host(data, settings, optional...);
  }
}

}  // namespace memwall::kmeans
