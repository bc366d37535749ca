#pragma once

// Chooses the method for a chain: a closed form for one free tier, or else the search over counts.
// The tables of H-Revolve and Disk-Revolve take what that leaves open.

#include <memwall/pebbling/detail/chain/count_schedule.hpp>
#include <memwall/pebbling/detail/chain/disk_revolve.hpp>
#include <memwall/pebbling/detail/chain/simple_schedules.hpp>
#include <memwall/pebbling/detail/chain/tier_orders.hpp>

namespace memwall::pebbling::detail {

template <std::same_as<chain> Chain>
class planner<Chain> {
 public:
  planner(const context& run, Chain problem) : meter_{run}, problem_{std::move(problem)} {
    check(run.caller(), problem_);
    tiers_ = rank_tiers(problem_);
  }

  chain_plan plan_quickly() { return plan_within(quick_work); }

  chain_plan plan_exactly() {
    chain_plan made = plan_thoroughly();
    if (made.cost > made.lower_bound && is_order_proved()) {
      fail<too_large>(meter_.run.caller(), ": steps is ", problem_.steps,
                      ", too many to plan exactly for these tiers; use pebbling::plan_heuristic");
    }
    return made;
  }

  chain_plan plan_periodic(std::uint64_t period) {
    std::vector<tier>& tiers = problem_.tiers;
    tiers.resize(std::max<std::size_t>(tiers.size(), 1));
    const auto found = std::find_if(tiers.begin(), tiers.end(), [](tier t) { return t.slots > 0; });
    const auto at = static_cast<std::size_t>(found - tiers.begin()) % tiers.size();
    compressed_schedule out{tiers.size()};
    out.periodic(problem_.steps, period_or_root(period, problem_.steps), at, [&](auto length) {
      return out.holding_all(length, problem_.holds_tapes && at == 0, at);
    });
    chain_plan made = priced(std::move(out), problem_);
    if (made.tiers[at].peak > tiers[at].slots) {
      refuse_budget(meter_.run.caller(), join_text({"tiers[", at, "].slots"}), tiers[at].slots,
                    made.tiers[at].peak);
    }
    return made;
  }

  /// At every number of slots up to 64, and then in steps of 3%.
  std::vector<curve_point> cost_curve() {
    const double fullest = least_found();
    if (problem_.steps < 2) {
      return {{0, fullest}};
    }
    std::uint64_t& slots = problem_.tiers[0].slots;
    const std::uint64_t most = std::min(std::exchange(slots, 0), problem_.steps - 1);
    std::vector<curve_point> points;
    for (slots = total_slots(problem_) == 0 ? 1 : 0; slots < most;
         slots += std::max<std::uint64_t>(slots / 32, 1)) {
      tiers_ = rank_tiers(problem_);
      extend_curve(points, {slots, least_found()});
    }
    extend_curve(points, {most, fullest});
    return points;
  }

 private:
  /// Of one search, in pieces worked out. The larger is up to half a second's worth.
  static constexpr std::uint64_t quick_work = 4'000'000;
  static constexpr std::uint64_t thorough_work = 20'000'000;

  /// Whether one tier is all that is of use, and one formula gives its schedule.
  [[nodiscard]] bool has_closed_form() const {
    if (problem_.steps < 2 || tiers_.empty()) {
      return true;
    }
    const ranked_tier& first = tiers_[0];
    if (tiers_.size() == 1) {
      return first.write == 0 || (first.slots == 1 && !first.holds_tapes);
    }
    return first.write == 0 && first.slots == problem_.steps - 1 && is_order_proved();
  }

  [[nodiscard]] bool is_order_proved() const {
    return !has_costly_tapes(tiers_) && !have_crossing_costs(tiers_);
  }

  /// Ties can keep the search from closing its gap, and it cannot price the writing of a tape.
  chain_plan plan_thoroughly() {
    chain_plan best = plan_within(thorough_work);
    if (best.cost > best.lower_bound && (has_costly_tapes(tiers_) || is_order_proved())) {
      if (std::optional<compressed_schedule> tabled = plan_by_table()) {
        offer(best, problem_, std::move(*tabled));
        return is_order_proved() ? proved_optimal(std::move(best)) : settled(std::move(best));
      }
    }
    return best;
  }

  /// Nothing, if it is too much work.
  std::optional<compressed_schedule> plan_by_table() {
    constexpr std::uint64_t most_tabled = 1 << 19;
    meter_.additions = 0;
    // If a tier has all the slots that it would use without a limit, no dearer tier is of use.
    for (std::size_t at = tiers_[0].is_binomial_alone() ? 1 : 0; at < tiers_.size(); ++at) {
      auto out = disk_revolve(meter_, problem_, tiers_, at + 1);
      if (!out || std::cmp_less_equal(out->use_of(tiers_[at].index).peak, tiers_[at].slots)) {
        return out;
      }
    }
    h_revolve_table table{meter_, problem_};
    if (problem_.steps > most_tabled || !table.solve(tiers_, problem_.steps)) {
      return std::nullopt;
    }
    compressed_schedule out{problem_.tiers.size()};
    backtrack(out, {problem_.steps, table.last_column()}, table);
    return out;
  }

  [[gnu::noinline]] chain_plan plan_within(std::uint64_t work) {
    if (tiers_.empty() && problem_.steps > 1) {
      refuse_budget(meter_.run.caller(), "the number of slots", 0, 1);
    }
    if (has_closed_form()) {
      const ranked_tier only = tiers_.empty() ? ranked_tier{} : tiers_[0];
      return proved_optimal(priced(one_tier_schedule(problem_, only), problem_));
    }
    chain_plan best{.cost = never, .lower_bound = pooled_cost(problem_)};
    if (problem_.forward == 0) {
      // Nothing then beats reading one checkpoint again and again.
      const auto reads = static_cast<double>(problem_.steps - 1);
      best.lower_bound = never;
      for (const tier& one : tiers_) {
        const double cost = fixed_cost(problem_) + one.write + (reads * one.read);
        best.lower_bound = std::min(best.lower_bound, cost);
      }
    } else if (has_costly_tapes(tiers_)) {
      // Holding a state instead of a tape costs at most one more advance.
      const double saved = static_cast<double>(problem_.steps - 1) * problem_.forward;
      search(best, with_free_tapes(tiers_), work / 2, 0);
      search(best, without_tapes(tiers_), work / 2, saved);
    } else {
      search(best, tiers_, work, 0);
    }
    if (best.cost == never) {
      offer_simple_schedules(best, problem_, tiers_);
    }
    return settled(std::move(best));
  }

  counted_plan count(const buffer<ranked_tier>& tiers, std::uint64_t work) {
    const tier_stack stack = stack_of(problem_, tiers);
    return count_search{meter_, stack, work}.run();
  }

  /// Raises the bound to that of `tiers` less `slack`, and offers their schedule.
  void search(chain_plan& best, buffer<ranked_tier> tiers, std::uint64_t work, double slack) {
    const bool cross = have_crossing_costs(tiers);
    const buffer<ranked_tier> relaxed = cross ? uncrossed(tiers) : tiers;
    const counted_plan counts = count(relaxed, work);
    best.lower_bound = std::max(best.lower_bound, counts.lower_bound - slack);
    if (offer_counts(best, tiers, cross ? count(tiers, work) : counts) && is_order_proved() &&
        counts.cost <= counts.lower_bound) {
      best.lower_bound = best.cost;  // The search adds the same costs, in another order.
    }
    if (counts.lower_bound < counts.cost && tiers.size() > (tiers[0].write == 0 ? 2U : 1U)) {
      // The envelope is weakest where a few dear writes could go to either of two tiers.
      const double bound = count(levelled(relaxed), work / 4).lower_bound;
      best.lower_bound = std::max(best.lower_bound, bound - slack);
      buffer<ranked_tier> fewer = tiers;
      fewer.resize(tiers.size() - 1);
      offer_counts(best, fewer, count(fewer, work / 4));
    }
    if (cross && !tiers[0].holds_tapes) {
      for (const auto cost : {&tier::write, &tier::read}) {
        sort_tiers(tiers, [&](const tier& one) { return one.*cost; });
        offer_counts(best, tiers, count(tiers, work));
      }
    }
  }

  /// Returns false if that schedule would take too many rules. It then makes do with fewer slots.
  bool offer_counts(chain_plan& best, buffer<ranked_tier> tiers, counted_plan counts) {
    for (bool is_first = true; counts.cost < never; is_first = false) {
      const tier_stack stack = stack_of(problem_, tiers);
      if (auto written = count_writer{stack, counts, problem_.tiers.size()}.write()) {
        offer(best, problem_, std::move(*written));
        return is_first;
      }
      offer_simple_schedules(best, problem_, tiers_);
      if (!shrink_largest(tiers)) {
        break;
      }
      counts = count(tiers, quick_work);
    }
    return false;
  }

  /// A bound that differs from the cost only by rounding is the cost.
  static chain_plan settled(chain_plan made) {
    return made.lower_bound < made.cost - noise_in(made.cost) ? std::move(made)
                                                              : proved_optimal(std::move(made));
  }

  /// Where the cost is proved, no schedule is made: one might have too many steps to count.
  double least_found() {
    const auto joins_pool = [&](const ranked_tier& one) {
      return one.read == tiers_[0].read && one.is_binomial_alone();
    };
    if (!tiers_.empty() && (has_closed_form() || std::ranges::all_of(tiers_, joins_pool))) {
      return pooled_cost(problem_);
    }
    if (!tiers_.empty() && problem_.forward > 0 && is_order_proved()) {
      if (const counted_plan counts = count(tiers_, thorough_work);
          counts.cost <= counts.lower_bound) {
        return counts.cost;
      }
    }
    return plan_thoroughly().cost;
  }

  work_meter meter_;
  Chain problem_;
  buffer<ranked_tier> tiers_;
};

}  // namespace memwall::pebbling::detail
