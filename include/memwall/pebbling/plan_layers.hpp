#pragma once

#include <memwall/pebbling/plan.hpp>

namespace memwall::pebbling {

/// The schedule of least cost, to float's precision. It is proved optimal unless sizes had to be
/// rounded up to the planner's unit, or `planner_memory` ran out.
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

}  // namespace memwall::pebbling
