#pragma once

#include <memwall/pebbling/plan.hpp>
#include <type_traits>

namespace memwall::pebbling {

/// The schedule that wins `rules` with the least energy and, among those, the fewest moves. Costs
/// that are whole numbers are compared exactly, others to within rounding. Where `std::vector` is
/// constexpr, a small game may be planned and played in a constant expression.
constexpr game_schedule plan(const game& rules, detail::plan_argument auto&&... optional) {
  if (std::is_constant_evaluated()) {
    return game_schedule{detail::solve_game("pebbling::plan", rules, detail::scalar_search{})};
  }
  return detail::plan_exactly<game_schedule>(context{"pebbling::plan", optional...}, rules);
}

/// The least cost against red pebbles.
std::vector<curve_point> cost_curve(const game& rules, detail::plan_argument auto&&... optional) {
  return detail::curve_of(context{"pebbling::cost_curve", optional...}, rules);
}

}  // namespace memwall::pebbling
