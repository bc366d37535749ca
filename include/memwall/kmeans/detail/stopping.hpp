#pragma once

// When a fit stops, and why: the same rules on every back end.

#include <cstddef>
#include <functional>
#include <memwall/kmeans/detail/farthest_points.hpp>
#include <memwall/kmeans/result.hpp>
#include <numeric>
#include <span>
#include <vector>

namespace memwall::kmeans::detail {

struct stopping_rules {
  std::size_t clusters = 0;
  std::size_t max_iterations = 0;
  bool refills = false;    ///< Whether the policy is `farthest_point`.
  double least_move = -1;  ///< The fit stops once the squared moves sum to no more.
};

struct step_outcome {
  double moves;  ///< The sum of their squares.
  bool has_converged;
};

/// Lloyd's algorithm has converged once no centroid moves, but for the rounding of a direction.
inline step_outcome lloyd_outcome(std::span<const double> shifts, bool spherical) {
  const double moves = std::accumulate(shifts.begin(), shifts.end(), 0.0);
  return {moves, moves <= (spherical ? spherical_rounding : 0)};
}

/// What a back end does. All but the first are called only if the rules say to refill.
struct fit_steps {
  std::function<step_outcome()> iterate;
  /// Whether a cluster weighs nothing, by the centroids as they are.
  std::function<bool()> has_empty{};
  std::function<std::vector<refill>()> choose_refills{};
  /// Puts the centroids of those clusters on their points, and moves no other.
  std::function<void(std::span<const refill>)> place{};
};

/// For a fit that has stopped. A centroid that is put on a point keeps it, so each round fills a
/// cluster for good. Returns false if the points run out.
inline bool fill_last_empties(const fit_steps& steps, std::size_t clusters) {
  for (std::size_t round = 0; round < clusters && steps.has_empty(); ++round) {
    const std::vector<refill> refills = steps.choose_refills();
    if (refills.empty()) {
      return false;
    }
    steps.place(refills);
  }
  return true;
}

/// Sets `fitted.iterations` and `fitted.stopped`.
inline void iterate_until_stopped(const context& run, const stopping_rules& rules,
                                  const fit_steps& steps, result& fitted) {
  while (fitted.stopped == stop_reason::max_iterations &&
         fitted.iterations < rules.max_iterations) {
    const step_outcome step = steps.iterate();
    const bool is_wanted = run.notify("iterations", ++fitted.iterations, rules.max_iterations);
    if (step.has_converged && fitted.iterations > 1) {
      fitted.stopped = stop_reason::converged;
    } else if (!is_wanted) {
      fitted.stopped = stop_reason::cancelled;
    } else if (step.moves <= rules.least_move && !(rules.refills && steps.has_empty())) {
      fitted.stopped = stop_reason::tolerance;
    }
  }
  if (rules.refills && fitted.iterations > 0 && fitted.stopped != stop_reason::cancelled &&
      !fill_last_empties(steps, rules.clusters)) {
    fitted.stopped = stop_reason::too_few_distinct_points;
  }
}

}  // namespace memwall::kmeans::detail
