#pragma once

// Plans a graph of any size: greedy eviction from several starts, then annealing, then the arena.
// Its effort is counted in work, not time, so a graph and a budget always give the same plan.

#include <memwall/pebbling/detail/graph/local_search.hpp>
#include <memwall/pebbling/detail/graph/lower_bound.hpp>
#include <memwall/pebbling/detail/graph/moves.hpp>
#include <memwall/pebbling/detail/graph/reordering.hpp>

namespace memwall::pebbling::detail {

template <class Graph>
struct placed_sequence {
  timeline<Graph> plan;
  arena_layout layout;
};

/// The smallest arena that some tries find. They stop at `enough`, and go on longer while it is
/// over `budget`.
template <class Graph>
arena_layout lay_out(const timeline<Graph>& plan, std::uint64_t budget, std::uint64_t most_work) {
  arena_packer packer{plan};
  const std::uint64_t tries = std::clamp<std::uint64_t>(most_work / packer.work_of_a_try(), 2, 200);
  packer.pack(plan.peak, std::min<std::uint64_t>(tries, 8));
  return packer.pack(std::min(budget, plan.peak + (plan.peak / 100)), tries);
}

/// For one budget.
template <class Graph>
class graph_heuristic {
 public:
  using placed = placed_sequence<Graph>;

  /// The meter and the orders, which are from `starting_orders`, outlive this.
  graph_heuristic(work_meter& meter, const std::vector<timeline<Graph>>& orders,
                  std::uint64_t budget)
      : meter_{meter}, orders_{orders}, flow_{orders[0].flow()}, budget_{budget}, search_{flow_} {}

  /// A sequence within the budget, or else the nearest found.
  timeline<Graph> first_fit() {
    constexpr std::array<eviction_rule, 6> rules{
        {{0.125, 1, 0}, {0.5, 1, 0.5}, {0, 0, 0}, {1, 2, 0}, {0.25, 1, 1}, {1, 1, 0.25}}};
    const timeline<Graph>* base = orders_.data();
    timeline best = *base;
    const auto offer = [&](const timeline<Graph>& order, const eviction_rule& rule) {
      if (search_.work() < effort_ / 2 && (best.peak > budget_ || best.extra_cost > 0)) {
        timeline next = order;
        search_.fit(next, budget_, rule, search_.work() + (2 * effort_));
        base = keep_better(best, next, budget_) ? &order : base;
        meter_.report("candidates", 1, 0);
      }
    };
    for (const timeline<Graph>& order : orders_) {
      offer(order, rules[0]);
    }
    for (const eviction_rule& rule : std::span{rules}.subspan(1)) {
      offer(*base, rule);
    }
    anneal(best, budget_, effort_ / 2, [&](const auto& now) { return now.peak <= budget_; });
    return best;
  }

  /// Improves a sequence that is within the budget, and sets `bound`.
  void improve(timeline<Graph>& best) {
    if (best.extra_cost == 0) {
      return;
    }
    cost_bound cuts{best, budget_};
    const auto is_close = [&](const timeline<Graph>& now) {
      return now.extra_cost <= cuts.value * (1 + 1e-3);
    };
    const std::uint64_t most_work = std::min(effort_ / 4, 4000 * std::uint64_t{best.size()});
    for (const std::uint64_t share : {16U, 1U}) {
      cuts.raise(best.extra_cost * (1 - 1e-3), most_work / share);
      timeline next = cuts.unrepeated();
      if (!is_close(best) && search_.apply(next, cuts.drops())) {
        search_.fit(next, budget_, {}, search_.work() + (effort_ / 4));
        keep_better(best, next, budget_);
      }
    }
    anneal(best, budget_, effort_, is_close);
    bound = cuts.value;
  }

  /// Gives a sequence that is within the budget an arena that is, at some more cost if need be.
  std::optional<placed> fit_arena(timeline<Graph> plan) {
    std::uint64_t limit = budget_;
    for (int round = 0; round < 24 && plan.peak <= limit; ++round) {
      arena_layout layout = lay_out(plan, budget_, effort_ / (round == 0 ? 4 : 16));
      if (layout.size <= budget_) {
        placed made{std::move(plan), std::move(layout)};
        if (round > 0) {
          improve_placed(made);
        }
        return made;
      }
      meter_.report("candidates", 1, 0);
      if (placed same{plan, std::move(layout)}; round == 0 && improve_placed(same)) {
        return same;
      }
      limit = plan.peak - std::min(plan.peak, std::max((layout.size - budget_),
                                                       (plan.peak >> 12) << (round / 2)));
      search_.fit(plan, limit, {}, search_.work() + effort_);
      anneal(plan, limit, effort_ / 32, [](const auto& /*now*/) { return false; });
    }
    return std::nullopt;
  }

  double bound = 0;  ///< No schedule's extra cost is less.

 private:
  [[nodiscard]] static auto rank_of(const timeline<Graph>& plan, std::uint64_t limit) {
    return std::tuple{std::max(plan.peak, limit), plan.extra_cost, plan.peak};
  }

  static bool keep_better(timeline<Graph>& best, const timeline<Graph>& next, std::uint64_t limit) {
    const bool is_better = rank_of(next, limit) < rank_of(best, limit);
    if (is_better) {
      best = next;
    }
    return is_better;
  }

  /// Walks from `start`, and shows `visit` each sequence that it comes to. That returns whether it
  /// is a gain. The walk ends when `is_done()`, or when gains or work run out.
  void walk(timeline<Graph> now, std::uint64_t limit, std::uint64_t work, const auto& visit,
            const auto& is_done) {
    const std::uint64_t most_work = search_.work() + spent_placing_ + work;
    const std::uint64_t patience = 6 * std::uint64_t{now.size()};
    timeline next{flow_};
    for (std::uint64_t idle = 0, tried = 1;
         idle < patience && search_.work() + spent_placing_ < most_work && !is_done();
         ++idle, ++tried) {
      if (tried % 64 == 0) {
        meter_.report("candidates", 64, 0);
      }
      if (!search_.vary(now, next, limit) || next.peak > std::max(now.peak, limit)) {
        continue;
      }
      const double repeats = now.size() - flow_.finish();
      const double slack = 0.3 * search_.chance() * search_.chance() * now.extra_cost / repeats;
      if (now.peak > std::max(next.peak, limit) || next.extra_cost <= now.extra_cost + slack) {
        std::swap(now, next);
        idle = visit(now) ? 0 : idle;
      }
    }
  }

  void anneal(timeline<Graph>& best, std::uint64_t limit, std::uint64_t work,
              const auto& is_enough) {
    const auto visit = [&](const timeline<Graph>& now) {
      const bool is_gain =
          best.peak > std::max(now.peak, limit) || now.extra_cost < best.extra_cost * 0.999;
      return keep_better(best, now, limit) && is_gain;
    };
    walk(best, limit, work, visit, [&] { return is_enough(best); });
  }

  /// Looks nearby for a sequence that has an arena within the budget, and is cheaper if `best` has
  /// one too. Returns whether it then has.
  bool improve_placed(placed& best) {
    const auto visit = [&](const timeline<Graph>& now) {
      if (best.layout.size <= budget_ && now.extra_cost >= best.plan.extra_cost) {
        return false;
      }
      arena_packer packer{now};
      const bool fits = packer.pack(budget_, 12).size <= budget_;
      spent_placing_ += packer.work();
      if (fits) {
        best = {now, lay_out(now, budget_, effort_ / 64)};
      }
      return fits;
    };
    if (12 * arena_packer{best.plan}.work_of_a_try() < effort_ / 32) {
      walk(best.plan, budget_, effort_ / 8, visit, [&] {
        return best.layout.size <= budget_ && best.plan.extra_cost <= bound * (1 + 1e-3);
      });
    }
    return best.layout.size <= budget_;
  }

  work_meter& meter_;
  const std::vector<timeline<Graph>>& orders_;
  const dataflow<Graph>& flow_;
  std::uint64_t budget_;
  local_search<Graph> search_;
  /// About half a second's worth, or more for a huge graph.
  std::uint64_t effort_ = std::max<std::uint64_t>(40'000'000, 400 * orders_[0].touches.size());
  std::uint64_t spent_placing_ = 0;
};

}  // namespace memwall::pebbling::detail
