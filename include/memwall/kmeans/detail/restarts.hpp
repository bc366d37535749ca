#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memwall/core/random_engine.hpp>
#include <memwall/kmeans/detail/chunk_loops.hpp>
#include <memwall/kmeans/detail/few_points.hpp>
#include <memwall/kmeans/detail/policies.hpp>
#include <memwall/kmeans/options.hpp>
#include <memwall/kmeans/result.hpp>
#include <optional>
#include <utility>

namespace memwall::kmeans::detail {

/// A whole fit, whose points have been checked.
struct fit_task {
  context& run;
  const options& settings;
  const chunk_walk& chunks;
  const survey& seen;
  const point_set& seeded_from;  ///< All the points, or a sample.
  seeding_step seed;
  bool refills;  ///< Whether the policy is `farthest_point`.
};

using iteration_step = std::function<result(const chunked_task&, iteration_rules, random_engine&)>;

/// The first of least inertia among the restarts, each of which is `fit_once()`. A cancelled one
/// ends them, and so does a seeding that throws `cancelled`.
inline result least_inertia(context& run, const options& settings,
                            const std::function<result()>& fit_once) {
  result best;
  run.starts = settings.restarts;
  for (run.start = 0; run.start < run.starts && best.stopped != stop_reason::cancelled;
       ++run.start) {
    try {
      result fitted = fit_once();
      const bool is_cancelled = fitted.stopped == stop_reason::cancelled;
      if (run.start == 0 || fitted.inertia < best.inertia) {
        best = std::move(fitted);
      }
      best.stopped = is_cancelled ? stop_reason::cancelled : best.stopped;
    } catch (const cancelled&) {
      if (run.start == 0) {
        throw;
      }
      best.stopped = stop_reason::cancelled;
    }
  }
  return best;
}

inline result best_of_restarts(const fit_task& task, const iteration_step& iterate) {
  context& run = task.run;
  const options& settings = task.settings;
  const point_set& sample = task.seeded_from;
  task.seen.require_weight(run.caller);
  require_distinguishable(run.caller, task.seen, settings.clusters, counter_of(run, task.chunks));
  iteration_rules rules{{settings.clusters, settings.max_iterations, task.refills}};
  if (settings.tolerance > 0) {
    rules.least_move = settings.tolerance * mean_variance(run, task.chunks, task.seen);
  }
  random_engine engine{settings.seed};
  const std::size_t result_bytes =
      (sample.rows * sizeof(std::uint32_t)) + (settings.clusters * sample.cols * sizeof(double));
  const reservation for_best{run, settings.restarts > 1 ? result_bytes : 0};
  result best = least_inertia(run, settings, [&] {
    double_table start{settings.clusters, sample.cols};
    task.seed({run, sample, task.seen.magnitude(), start, engine});
    const double magnitude =
        admit_centroids(run, start, settings.spherical, "the starting centroids");
    const chunked_task begun{run,       task.chunks,
                             task.seen, settings.spherical,
                             start,     std::max(magnitude, task.seen.magnitude())};
    std::optional<result> as_begun = if_start_holds_every_point(begun);
    return as_begun ? std::move(*as_begun) : iterate(begun, rules, engine);
  });
  explain_empty_clusters(counter_of(run, task.chunks), best);
  return best;
}

}  // namespace memwall::kmeans::detail
