#pragma once

// The planners of a chain of steps, which are equal in a `chain` and unequal in `layers`.

#include <memwall/pebbling/plan.hpp>

namespace memwall::pebbling {

/// The schedule of least cost. Whole-number costs are compared exactly, while the total is below
/// 2^45, and others to within rounding. Throws `too_large` in the rare case that the proof would
/// take over 512 MiB or a few seconds.
schedule plan(const chain& problem, detail::plan_argument auto&&... optional) {
  return detail::plan_exactly<schedule>(context{"pebbling::plan", optional...}, problem);
}

/// The best schedule that a short search finds, with a lower bound, for a chain of any size.
schedule plan_heuristic(const chain& problem, detail::plan_argument auto&&... optional) {
  return detail::plan_quickly<schedule>(context{"pebbling::plan_heuristic", optional...}, problem);
}

/// The least cost against the slots of tier 0, with the other tiers as they are. Past 64 slots it
/// is sampled. Where `plan` would throw `too_large`, it has the least cost that was found.
std::vector<curve_point> cost_curve(const chain& problem,
                                    detail::plan_argument auto&&... optional) {
  return detail::curve_of(context{"pebbling::cost_curve", optional...}, problem);
}

/// The schedule of least cost, to float's precision. It is proved optimal unless sizes had to be
/// rounded up to the planner's unit, or `planner_memory` ran out. Throws `too_large` if its table
/// would take over 512 MiB.
schedule plan(const layers& problem, detail::plan_argument auto&&... optional) {
  return detail::plan_exactly<schedule>(context{"pebbling::plan", optional...}, problem);
}

/// The best binomial or periodic schedule that fits, for more layers than `plan` takes.
schedule plan_heuristic(const layers& problem, detail::plan_argument auto&&... optional) {
  return detail::plan_quickly<schedule>(context{"pebbling::plan_heuristic", optional...}, problem);
}

/// The cost against bytes, all from one table.
std::vector<curve_point> cost_curve(const layers& problem,
                                    detail::plan_argument auto&&... optional) {
  return detail::curve_of(context{"pebbling::cost_curve", optional...}, problem);
}

// Three baselines: the schedules that people write themselves. They use one tier, the first that
// has slots. Between checkpoints they hold tapes, if the problem allows it, and otherwise states.

/// Holds something for every step.
template <detail::chain_or_layers Problem = chain>
schedule plan_store_all(const Problem& problem) {
  return detail::plan_periodic(context{"pebbling::plan_store_all"}, problem, unlimited);
}

/// A checkpoint every `period` steps. Each stretch is then run again, and held whole.
template <detail::chain_or_layers Problem = chain>
schedule plan_uniform(const Problem& problem, std::uint64_t period) {
  memwall::detail::require_within("pebbling::plan_uniform: period", period, 1, unlimited);
  return detail::plan_periodic(context{"pebbling::plan_uniform"}, problem, period);
}

/// The same, with the root of the number of steps as the period (Chen, Xu, Zhang and Guestrin
/// 2016).
template <detail::chain_or_layers Problem = chain>
schedule plan_square_root(const Problem& problem) {
  return detail::plan_periodic(context{"pebbling::plan_square_root"}, problem, 0);
}

}  // namespace memwall::pebbling
