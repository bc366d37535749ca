#pragma once

// What the planners of a chain share: its tiers in order of cost, and the price of a schedule.

#include <limits>
#include <memwall/pebbling/detail/planner.hpp>

namespace memwall::pebbling::detail {

inline constexpr double never = std::numeric_limits<double>::max() / 4;

/// What a cost may be off by, from rounding.
constexpr double noise_in(double cost) noexcept { return cost * 0x1p-46; }

/// A tier that has slots. Planners take them in order of cost, the cheapest first.
struct ranked_tier : tier {
  std::size_t index = 0;  ///< In the problem.
  bool holds_tapes = false;

  /// Every adjoint but the first follows one read, so only the cost of a write changes the plan.
  [[nodiscard]] bool is_binomial_alone() const noexcept { return write == 0 && !holds_tapes; }
};

/// Tiers of equal `key` keep their order.
void sort_tiers(buffer<ranked_tier>& tiers, const auto& key) {
  for (std::size_t at = 1; at < tiers.size(); ++at) {
    for (std::size_t to = at; to > 0 && key(tiers[to - 1]) > key(tiers[to]); --to) {
      std::swap(tiers[to - 1], tiers[to]);
    }
  }
}

/// Each keeps no more slots than can be used.
inline buffer<ranked_tier> rank_tiers(const chain& problem) {
  buffer<ranked_tier> tiers;
  for (std::size_t at = 0; at < problem.tiers.size(); ++at) {
    if (tier one = problem.tiers[at]; one.slots > 0) {
      one.slots = std::min(one.slots, std::max<std::uint64_t>(problem.steps, 2) - 1);
      tiers.push_back({one, at, problem.holds_tapes && at == 0});
    }
  }
  sort_tiers(tiers, [](const tier& one) { return one.write + one.read; });
  return tiers;
}

/// At most one for each step but the last.
inline std::uint64_t total_slots(const chain& problem) {
  const std::uint64_t most = std::max<std::uint64_t>(problem.steps, 1) - 1;
  std::uint64_t total = 0;
  for (const tier& one : problem.tiers) {
    total = std::min(total + std::min(one.slots, most), most);
  }
  return total;
}

/// What every schedule pays: one taping and one adjoint for each step.
inline double fixed_cost(const chain& problem) {
  const auto steps = static_cast<double>(problem.steps);
  return (steps * problem.forward) + (steps * problem.backward);
}

/// A lower bound, as if every slot were as good as the best. Each adjoint but the first follows a
/// read.
inline double pooled_cost(const chain& problem) {
  const std::uint64_t slots = total_slots(problem);
  if (slots == 0) {
    return fixed_cost(problem);
  }
  tier cheapest{.write = most_cost, .read = most_cost};
  for (const tier& one : problem.tiers) {
    cheapest.write = std::min(cheapest.write, one.slots > 0 ? one.write : most_cost);
    cheapest.read = std::min(cheapest.read, one.slots > 0 ? one.read : most_cost);
  }
  const bool holds_tapes = problem.holds_tapes && problem.tiers[0].slots > 0;
  const auto steps = static_cast<double>(problem.steps);
  const auto forward_steps =
      static_cast<double>(least_advances(problem.steps, slots, holds_tapes) + problem.steps);
  return (forward_steps * problem.forward) + (steps * problem.backward) +
         (cheapest.write + ((steps - 1) * cheapest.read));
}

/// With what the actions cost and hold, and that bound.
[[gnu::noinline]] inline chain_plan priced(compressed_schedule&& actions, const chain& problem) {
  chain_plan made{std::move(actions), problem.steps, buffer<tier_use>(problem.tiers.size())};
  made.cost = (static_cast<double>(made.actions.whole().steps) * problem.forward) +
              (static_cast<double>(problem.steps) * problem.backward);
  for (std::size_t at = 0; at < problem.tiers.size(); ++at) {
    const tier_tally used = made.actions.use_of(at);
    made.tiers[at] = {static_cast<std::uint64_t>(used.peak), used.writes, used.reads};
    made.cost += (static_cast<double>(used.writes) * problem.tiers[at].write) +
                 (static_cast<double>(used.reads) * problem.tiers[at].read);
  }
  made.lower_bound = std::min(pooled_cost(problem), made.cost);
  return made;
}

/// Keeps the cheaper schedule, and the bound.
inline void offer(chain_plan& best, const chain& problem, compressed_schedule&& actions) {
  if (chain_plan made = priced(std::move(actions), problem); made.cost < best.cost) {
    made.lower_bound = best.lower_bound;
    best = std::move(made);
  }
}

}  // namespace memwall::pebbling::detail
