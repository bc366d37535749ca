#pragma once

// Plans a graph of any size: greedy eviction from several starts, then annealing, then the arena.
// Its effort is counted in work, not time, so a graph and a budget always give the same plan.

#include <memwall/pebbling/detail/graph/a_star.hpp>
#include <memwall/pebbling/detail/graph/arena/fitting.hpp>
#include <memwall/pebbling/detail/graph/bound/lower_bound.hpp>
#include <memwall/pebbling/detail/graph/reordering.hpp>

namespace memwall::pebbling::detail {

struct heuristic_options {
  std::uint64_t haste = 1;  ///< It divides the effort.
  double tolerance = 1e-3;  ///< It stops within this share of the bound on the extra cost.
};

/// For one budget.
template <class Graph>
class graph_heuristic {
 public:
  /// The meter and the orders, which are from `starting_orders`, outlive this.
  graph_heuristic(work_meter& meter, const std::vector<timeline<Graph>>& orders,
                  std::uint64_t budget, heuristic_options options = {})
      : meter_{meter}, orders_{orders}, budget_{budget}, options_{options} {}

  /// A sequence within the budget, or else the nearest found.
  timeline<Graph> first_fit() {
    constexpr std::array<eviction_rule, 6> rules{
        {{}, {0.125, 1, 0}, {0.5, 1, 0.5}, {0, 1, 0}, {0.5, 2, 0}, {1, 1, 0.25}}};
    const timeline<Graph>* base = orders_.data();
    timeline best = *base;
    const auto offer = [&](const timeline<Graph>& order, const eviction_rule& rule) {
      if (search_.work() < effort_ / 2 && (best.peak > budget_ || best.extra_cost > 0)) {
        timeline next = order;
        search_.fit(next, budget_, rule, best.peak > budget_ ? 2 * full_effort_ : effort_ / 2);
        base = keep_better(best, next, budget_) ? &order : base;
        meter_.report("candidates", 1, 0);
      }
    };
    offer(*base, rules[0]);
    for (const eviction_rule& rule : std::span{rules}.subspan(1)) {
      offer(*base, rule);
      for (std::size_t at = 1; &rule == &rules[1] && at < orders_.size(); ++at) {
        offer(orders_[at], rules[0]);
      }
    }
    if (best.peak > budget_ && memory_floor(best, effort_ / 16) <= budget_) {
      anneal_with_restarts(best, effort_ / 2, [&](const auto& now) { return now.peak <= budget_; });
      if (best.peak > budget_ && a_star<Graph>::takes(flow_)) {
        best = a_star{meter_, flow_, budget_}.find_any(few_positions).value_or(best);
      }
    }
    return best;
  }

  /// Improves a sequence that is within the budget, and sets `bound`.
  void improve(timeline<Graph>& best) {
    follow_cuts(best);
    anneal_with_restarts(best, effort_, [&](const auto& now) { return is_close(now); });
    // Cuts count each repeat once, so the tightest budgets need a search, which is then short.
    if (bound < 0.55 * best.extra_cost && is_far(best) && a_star<Graph>::takes(flow_)) {
      a_star exact{meter_, flow_, budget_};
      best = exact.find(best.extra_cost, few_positions).value_or(best);
      bound = std::max(bound, exact.bound);
    }
  }

  /// Gives a sequence that is within the budget an arena that is, at some more cost if need be.
  std::optional<placed_sequence<Graph>> fit_arena(const timeline<Graph>& plan) {
    return arena_fitter{search_, budget_, effort_, bound * (1 + options_.tolerance)}.fit(plan);
  }

  [[nodiscard]] double share_of_effort_spent() const {
    return static_cast<double>(search_.work()) / static_cast<double>(full_effort_);
  }

  double bound = 0;  ///< No schedule's extra cost is less.

 private:
  static constexpr std::size_t few_positions = 40'000;

  [[nodiscard]] bool is_close(const timeline<Graph>& plan) const {
    return plan.peak <= budget_ && plan.extra_cost <= bound * (1 + options_.tolerance);
  }

  /// Whether a better plan might save a three hundredth of the whole cost.
  [[nodiscard]] bool is_far(const timeline<Graph>& plan) const {
    return plan.extra_cost > bound + (flow_.whole_cost / 300);
  }

  void anneal_with_restarts(timeline<Graph>& best, std::uint64_t work, const auto& is_enough) {
    const std::uint64_t most_work = search_.work() + work;
    search_.anneal(best, budget_, work, is_enough);
    for (std::size_t restart = 0;
         restart < 5 && search_.work() < most_work && !is_enough(best) &&
         (best.peak > budget_ || is_far(best)) && best.size() <= search_.long_sequence;
         ++restart) {
      timeline next = orders_[restart % orders_.size()];
      search_.fit(next, budget_, search_.any_rule(), work / 8);
      search_.anneal(next, budget_, most_work - std::min(most_work, search_.work()), is_enough);
      keep_better(best, next, budget_);
    }
  }

  /// The tightest cut gives the bound, and often the best drops too.
  void follow_cuts(timeline<Graph>& best) {
    if (is_close(best)) {
      return;
    }
    cost_bound cuts{best, budget_, options_.tolerance};
    const std::uint64_t most_work = std::min(effort_ / 4, 4000 * std::uint64_t{best.size()});
    std::vector<drop> tried;
    for (std::uint64_t share = 16; share > 0 && !is_close(best); share /= 16) {
      bound = std::max(bound, cuts.raise(most_work / share));
      timeline next = cuts.unrepeated();
      const std::vector<drop> drops = cuts.drops();
      if (!is_close(best) && std::exchange(tried, drops) != drops && search_.apply(next, drops)) {
        search_.fit(next, budget_, {0.125, 1, 0}, effort_ / 4);
        keep_better(best, next, budget_);
      }
    }
  }

  work_meter& meter_;
  const std::vector<timeline<Graph>>& orders_;
  std::uint64_t budget_;
  heuristic_options options_;
  const dataflow<Graph>& flow_ = orders_[0].flow();
  annealer<Graph> search_{meter_, flow_};
  /// About half a second's worth, or more for a huge graph.
  std::uint64_t full_effort_ = std::max<std::uint64_t>(40'000'000, 400 * orders_[0].touches.size());
  std::uint64_t effort_ = full_effort_ / options_.haste;
};

}  // namespace memwall::pebbling::detail
