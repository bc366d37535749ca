#pragma once

// The heuristic for a chain of any length: the best of some multistage and periodic schedules,
// whose costs are known without expanding them.

#include <memwall/pebbling/detail/chain/h_revolve.hpp>

namespace memwall::pebbling::detail {

/// At most one for each step but the last.
inline std::uint64_t total_slots(const chain& problem) {
  const std::uint64_t most = std::max<std::uint64_t>(problem.steps, 1) - 1;
  std::uint64_t total = 0;
  for (const tier& one : problem.tiers) {
    total = std::min(total + std::min(one.slots, most), most);
  }
  return total;
}

/// A lower bound, as if every slot were as cheap as the cheapest. Each adjoint but the first
/// follows a read, and a held tape saves at most one step.
inline double least_cost(const chain& problem, bool holds_tapes) {
  const auto steps = static_cast<double>(problem.steps);
  const std::uint64_t slots = total_slots(problem);
  if (slots == 0) {
    return (steps * problem.forward) + (steps * problem.backward);
  }
  tier cheapest{.write = most_cost, .read = most_cost};
  for (const tier& one : problem.tiers) {
    cheapest.write = std::min(cheapest.write, one.slots > 0 ? one.write : most_cost);
    cheapest.read = std::min(cheapest.read, one.slots > 0 ? one.read : most_cost);
  }
  const auto forward_steps = static_cast<double>(count_binomial(problem.steps, slots).advances +
                                                 (holds_tapes ? 1 : problem.steps));
  return (forward_steps * problem.forward) + (steps * problem.backward) +
         (cheapest.write + ((steps - 1) * cheapest.read));
}

/// With what the actions cost and hold, and that bound.
[[gnu::noinline]] inline chain_plan priced(compressed_schedule&& actions, const chain& problem) {
  chain_plan made{std::move(actions), problem.steps, std::vector<tier_use>(problem.tiers.size())};
  made.cost = (static_cast<double>(made.actions.whole().steps) * problem.forward) +
              (static_cast<double>(problem.steps) * problem.backward);
  for (std::size_t at = 0; at < problem.tiers.size(); ++at) {
    const tier_tally used = made.actions.use_of(at);
    made.tiers[at] = {static_cast<std::uint64_t>(used.peak), used.writes, used.reads};
    made.cost += (static_cast<double>(used.writes) * problem.tiers[at].write) +
                 (static_cast<double>(used.reads) * problem.tiers[at].read);
  }
  made.lower_bound = std::min(least_cost(problem, problem.holds_tapes), made.cost);
  return made;
}

template <class Chain>
class multistage_heuristic {
 public:
  /// `problem` has at least 2 steps and a slot. It and `tiers` outlive this.
  multistage_heuristic(const Chain& problem, std::span<const ranked_tier> tiers)
      : problem_{problem}, tiers_{tiers} {}

  chain_plan plan(work_meter& meter) && {
    const std::uint64_t steps = problem_.steps;
    const std::uint64_t cheapest = tiers_[0].slots;
    const std::uint64_t pool = std::min(total_slots(problem_), cheapest + most_dearer_slots);
    for (std::uint64_t slots = cheapest; slots > 0; slots = slots * 3 / 4) {
      offer_multistage(slots);
    }
    for (std::uint64_t dearer = pool - std::min(pool, cheapest); dearer > 0; dearer /= 2) {
      offer_multistage(cheapest + dearer);
      meter.report("candidates", 1, 0);
    }
    for (const ranked_tier& outer : tiers_.subspan(1)) {
      const std::uint64_t shortest = ((steps - 1) / (outer.slots + 1)) + 1;
      for (std::uint64_t period = shortest; period < steps; period += (period / 8) + 1) {
        offer_periodic(period, outer);
      }
      meter.report("candidates", 1, 0);
    }
    if (problem_.holds_tapes && problem_.tiers[0].slots >= steps - 1) {
      compressed_schedule out{problem_.tiers.size()};
      out.holding_all(steps, true, 0);
      offer(std::move(out));
    }
    if (!best_) {
      refuse_count();
    }
    return std::move(*best_);
  }

  /// How a multistage schedule begins. A column here is a number of slots.
  choice operator()(const subproblem& whole) const {
    std::uint64_t cheaper = 0;
    const ranked_tier* place = tiers_.data();
    for (; cheaper + place->slots < whole.column; ++place) {
      cheaper += place->slots;
    }
    if (cheaper == 0 || whole.length == 1) {
      return {choice_kind::binomial, whole.column, place->index};
    }
    if (whole.length - 1 <= (whole.is_stored ? cheaper : whole.column - 1)) {
      return {choice_kind::descend, whole.length - 1, place->index};
    }
    const std::uint64_t sweeps = sweeps_for(whole.length, whole.column);
    return {choice_kind::split, binomial_split(whole.length, whole.column, sweeps), place->index};
  }

 private:
  static constexpr std::uint64_t most_dearer_slots = 1 << 14;
  static constexpr std::uint64_t most_rules = 1 << 18;

  /// Whether `count` binomial schedules stay well within 64 bits.
  static bool is_countable(std::uint64_t length, std::uint64_t slots, std::uint64_t count) {
    return length < 2 || count_binomial(length, slots).advances < (std::uint64_t{1} << 62) / count;
  }

  /// One binomial schedule over the cheapest `slots`, with the outer checkpoints in the dearer
  /// tiers (Stumm and Walther 2009).
  void offer_multistage(std::uint64_t slots) {
    const std::uint64_t steps = problem_.steps;
    const std::uint64_t dearer = slots - std::min(slots, tiers_[0].slots);
    if (is_countable(steps, slots, 1) && dearer * sweeps_for(steps, slots) <= most_rules) {
      backtracker rules{problem_};
      rules.rule_for({steps, slots}, *this);
      offer(std::move(rules.out));
    }
  }

  void offer_periodic(std::uint64_t period, const ranked_tier& outer) {
    if (is_countable(period, tiers_[0].slots, (problem_.steps / period) + 1)) {
      compressed_schedule out{problem_.tiers.size()};
      out.periodic(problem_.steps, period, outer.index, [&](std::uint64_t length) {
        return out.binomial_rule(length, tiers_[0].slots, tiers_[0].index);
      });
      offer(std::move(out));
    }
  }

  [[gnu::noinline]] void offer(compressed_schedule&& out) {
    if (chain_plan made = priced(std::move(out), problem_); !best_ || made.cost < best_->cost) {
      best_ = std::move(made);
    }
  }

  const Chain& problem_;
  std::span<const ranked_tier> tiers_;
  std::optional<chain_plan> best_;
};

}  // namespace memwall::pebbling::detail
