#pragma once

// Schedules whose costs are known at any size, for where the search has none to store.

#include <memwall/pebbling/detail/chain/costs.hpp>

namespace memwall::pebbling::detail {

inline compressed_schedule one_tier_schedule(const chain& problem, const ranked_tier& only) {
  compressed_schedule out{problem.tiers.size()};
  out.fewest_steps(problem.steps, only.slots, only.holds_tapes, only.index);
  return out;
}

/// Each tier alone, and the cheapest between evenly spaced checkpoints of another.
template <class Chain>
void offer_simple_schedules(chain_plan& best, const Chain& problem,
                            const buffer<ranked_tier>& tiers) {
  const std::uint64_t steps = problem.steps;
  const ranked_tier& cheapest = tiers[0];
  const auto is_countable = [](std::uint64_t length, const tier& one, std::uint64_t times) {
    return least_advances(length, one.slots, false) < most_reach / times;
  };
  for (const ranked_tier& outer : tiers) {
    for (ranked_tier fewer = outer; fewer.slots > 0 && is_countable(steps, fewer, 1);) {
      offer(best, problem, one_tier_schedule(problem, fewer));
      fewer = {{fewer.holds_tapes ? fewer.slots : fewer.slots * 3 / 4}, outer.index};
    }
    for (std::uint64_t period = ((steps - 1) / (outer.slots + 1)) + 1;
         &outer != &cheapest && period < steps; period += (period / 8) + 1) {
      if (is_countable(period, cheapest, (steps / period) + 1)) {
        compressed_schedule out{problem.tiers.size()};
        out.periodic(steps, period, outer.index, [&](auto length) {
          return out.fewest_steps(length, cheapest.slots, cheapest.holds_tapes, cheapest.index);
        });
        offer(best, problem, std::move(out));
      }
    }
  }
  if (best.cost == never) {
    refuse_count();
  }
}

}  // namespace memwall::pebbling::detail
