#pragma once

#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>

namespace memwall::hashing::detail {

/// How a query judges the best score that a list may hold, which is the list's reach. It looks into
/// each list whose reach is above the scores that it has. No one rule suits all data.
enum class probe_rule : std::uint8_t {
  every_list,
  gap,         ///< By how much farther the centre is than the nearest, as a share of the distance.
  spread,      ///< By the centre's score, and the spread of the list.
  angle,       ///< By the angle to the centre, and the angle at which a typical point would win.
  soft_angle,  ///< The same, with half the weight on the second.
};

inline constexpr std::array calibrated_rules{probe_rule::gap, probe_rule::spread, probe_rule::angle,
                                             probe_rule::soft_angle};

/// How hard a search looks. By default it misses next to nothing.
struct search_plan {
  probe_rule rule = probe_rule::every_list;
  float allowance = 0;  ///< The rule's one parameter. Each reach rises with it.
  /// A vector is dropped if its signs put it this many standard errors below the best.
  float deviations = 4;
  /// It holds only for queries as far from the mean as some of its sample were. Others get the
  /// default.
  float shortest = 0;
  float longest = 1e38F;
};

/// Plan i misses 10^(-(i + 3) / 10) of the true answer: from a half to a thousandth.
using plans_by_recall = std::array<search_plan, 28>;

inline double misses_of_plan(std::size_t number) {
  return std::pow(10.0, -static_cast<double>(number + 3) / 10);
}

/// The first plan that misses no more than `misses`.
inline search_plan plan_for(const plans_by_recall& plans, double misses) {
  const double number = std::max(std::ceil((-10 * std::log10(misses)) - 3.02), 0.0);
  return number < static_cast<double>(plans.size()) ? plans[static_cast<std::size_t>(number)]
                                                    : search_plan{};
}

}  // namespace memwall::hashing::detail
