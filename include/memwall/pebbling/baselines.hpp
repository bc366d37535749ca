#pragma once

#include <memwall/pebbling/plan.hpp>

namespace memwall::pebbling {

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
