#pragma once

#include <memwall/pebbling/plan.hpp>

namespace memwall::pebbling {

/// The schedule of least cost, by a search that takes up to 64 nodes and 2^19 positions. A larger
/// graph is refused, unless the heuristic meets its lower bound.
graph_schedule plan(const graph& problem, detail::plan_argument auto&&... optional) {
  return detail::plan_exactly<graph_schedule>(context{"pebbling::plan", optional...}, problem);
}

/// A good schedule, with a lower bound, for up to 20,000 nodes.
graph_schedule plan_heuristic(const graph& problem, detail::plan_argument auto&&... optional) {
  const context run{"pebbling::plan_heuristic", optional...};
  return detail::plan_quickly<graph_schedule>(run, problem);
}

/// The cost against bytes: what `plan_heuristic` reaches at 17 evenly spaced budgets.
std::vector<curve_point> cost_curve(const graph& problem,
                                    detail::plan_argument auto&&... optional) {
  return detail::curve_of(context{"pebbling::cost_curve", optional...}, problem);
}

}  // namespace memwall::pebbling
