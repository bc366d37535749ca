#pragma once

// The planners of red and blue pebbles: for the `game` on a chain, and for any `graph`.

#include <memwall/pebbling/plan.hpp>
#include <type_traits>

namespace memwall::pebbling {

/// The schedule that wins `rules` with the least energy and, among those, the fewest moves. Costs
/// that are whole numbers are compared exactly, others to within rounding. Where `std::vector` is
/// constexpr, a small game may be planned and played in a constant expression. Throws `too_large`
/// if length x length x red is over 4e9.
constexpr game_schedule plan(const game& rules, detail::plan_argument auto&&... optional) {
  if (std::is_constant_evaluated()) {
    return game_schedule{detail::solve_game("pebbling::plan", rules, detail::scalar_search{})};
  }
  return detail::plan_exactly<game_schedule>(context{"pebbling::plan", optional...}, rules);
}

/// A good schedule, with a lower bound, for a game of any length.
game_schedule plan_heuristic(const game& rules, detail::plan_argument auto&&... optional) {
  return detail::plan_quickly<game_schedule>(context{"pebbling::plan_heuristic", optional...},
                                             rules);
}

/// The least cost against red pebbles.
std::vector<curve_point> cost_curve(const game& rules, detail::plan_argument auto&&... optional) {
  return detail::curve_of(context{"pebbling::cost_curve", optional...}, rules);
}

/// The schedule of least cost, by a search that takes up to 64 values and 2^19 positions. A larger
/// graph throws `too_large`, unless the heuristic meets its lower bound.
graph_schedule plan(const graph& problem, detail::plan_argument auto&&... optional) {
  return detail::plan_exactly<graph_schedule>(context{"pebbling::plan", optional...}, problem);
}

/// A good schedule, with a lower bound, for a graph of any size.
graph_schedule plan_heuristic(const graph& problem, detail::plan_argument auto&&... optional) {
  const context run{"pebbling::plan_heuristic", optional...};
  return detail::plan_quickly<graph_schedule>(run, problem);
}

/// The baseline, whatever the budget: each node once, in the listed order, and freed at its last
/// use.
template <std::same_as<graph> Graph>
graph_schedule plan_store_all(const Graph& problem) {
  return detail::plan_unrepeated(context{"pebbling::plan_store_all"}, problem);
}

/// The cost against the arena: what a quicker run of `plan_heuristic` reaches at 17 evenly spaced
/// budgets.
std::vector<curve_point> cost_curve(const graph& problem,
                                    detail::plan_argument auto&&... optional) {
  return detail::curve_of(context{"pebbling::cost_curve", optional...}, problem);
}

}  // namespace memwall::pebbling
