#pragma once

#include <memwall/pebbling/plan.hpp>

namespace memwall::pebbling {

/// The schedule of least cost. Whole-number costs are compared exactly, while the total is below
/// 2^45, and others to within rounding. A request that would take over 512 MiB or a few seconds is
/// refused.
schedule plan(const chain& problem, detail::plan_argument auto&&... optional) {
  return detail::plan_exactly<schedule>(context{"pebbling::plan", optional...}, problem);
}

/// A good schedule for a chain of any size, from binomial and periodic ones.
schedule plan_heuristic(const chain& problem, detail::plan_argument auto&&... optional) {
  return detail::plan_quickly<schedule>(context{"pebbling::plan_heuristic", optional...}, problem);
}

/// The least cost against the slots of tier 0, with the other tiers as they are. Past 64 slots it
/// is sampled.
std::vector<curve_point> cost_curve(const chain& problem,
                                    detail::plan_argument auto&&... optional) {
  return detail::curve_of(context{"pebbling::cost_curve", optional...}, problem);
}

}  // namespace memwall::pebbling
