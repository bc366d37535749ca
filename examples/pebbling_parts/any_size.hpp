#pragma once

#include <fmt/core.h>

#include <memwall/pebbling.hpp>
#include <string>

namespace examples {

/// The exact plan or, where that is refused for its size, the heuristic's.
template <class Problem>
auto plan_any_size(const Problem& problem) {
  try {
    return memwall::pebbling::plan(problem);
  } catch (const memwall::pebbling::too_large&) {
    return memwall::pebbling::plan_heuristic(problem);
  }
}

/// How far the cost is above its lower bound, as a share of that. It is infinite if that is 0.
double gap_of(const auto& schedule) {
  return schedule.is_optimal()
             ? 0
             : (schedule.cost() - schedule.lower_bound()) / schedule.lower_bound();
}

/// To follow the cost, after a comma.
std::string verdict_on(const auto& schedule) {
  if (schedule.is_optimal()) {
    return "proved optimal";
  }
  if (schedule.lower_bound() == 0) {
    return "and the best schedule may cost nothing";
  }
  return fmt::format("and no schedule costs under {} (a gap of {:.3g}%)", schedule.lower_bound(),
                     100 * gap_of(schedule));
}

}  // namespace examples
