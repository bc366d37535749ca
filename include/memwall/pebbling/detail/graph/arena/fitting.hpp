#pragma once

// A sequence whose live bytes are within the budget may have no arena that is. This changes it, at
// as little cost as it can, until it has.

#include <memwall/pebbling/detail/graph/arena/packer.hpp>
#include <memwall/pebbling/detail/graph/search/annealing.hpp>

namespace memwall::pebbling::detail {

template <class Graph>
struct placed_sequence {
  timeline<Graph> plan;
  arena_layout layout;
};

template <class Graph>
class arena_fitter {
 public:
  using placed = placed_sequence<Graph>;

  /// `search` outlives this. It does about `effort` of work, and seeks no cost below `enough`.
  arena_fitter(annealer<Graph>& search, std::uint64_t budget, std::uint64_t effort, double enough)
      : search_{search}, budget_{budget}, effort_{effort}, enough_{enough} {}

  std::optional<placed> fit(const timeline<Graph>& plan) {
    placed best{plan, lay_out(plan, budget_, effort_ / (is_searchable(plan) ? 2 : 10))};
    if (best.layout.size <= budget_) {
      return best;
    }
    set_bytes_aside(best);
    if (plan.size() <= search_.long_sequence) {
      for (const timeline<Graph>& from : {plan, best.plan}) {
        look_near(from, best);
      }
    }
    return best.layout.size <= budget_ ? std::optional{std::move(best)} : std::nullopt;
  }

 private:
  /// Reserves bytes where blocks reach past the budget, and fits the plan again, until none does.
  void set_bytes_aside(placed& now) {
    std::vector<std::uint64_t> reserves(now.plan.flow().finish() + 1);
    timeline plan = now.plan;
    plan.reserves = &reserves;
    const std::uint64_t start = search_.work();
    for (std::uint64_t round = 1, failures = 0; now.layout.size > budget_ && failures < 3;
         ++round) {
      // A search wastes far less than the skyline that stands in for a failed one.
      const std::uint64_t notch = (budget_ / (plan.size() > search_.long_sequence ? 40 : 100)) + 1;
      const std::uint64_t most = is_searchable(plan) ? notch * round : unlimited;
      // As work runs out, ever more is reserved everywhere, which is sure to end.
      const std::uint64_t quarters =
          std::min<std::uint64_t>(4, (round / 4) + (8 * (search_.work() - start) / effort_));
      const std::uint64_t everywhere =
          ((std::min(now.layout.size - budget_, most) / 4) + 1) * quarters;
      const std::vector<std::uint64_t> local = shortfalls(plan, now.layout);
      for (std::size_t op = 0; op < reserves.size() && failures == 0; ++op) {
        reserves[op] += std::max(std::min(local[op], most), everywhere);
      }
      plan.analyse();
      search_.fit(plan, budget_, failures == 0 ? eviction_rule{} : search_.any_rule(), effort_);
      search_.anneal(plan, budget_, effort_ / 64, [](const auto& /*now*/) { return false; });
      failures = plan.peak > budget_ ? failures + 1 : 0;
      now.plan.steps = plan.steps;
      now.plan.analyse();
      now.layout = lay_out(now.plan, budget_, effort_ / (is_searchable(plan) ? 5 : 16));
      search_.add_work(effort_ / 16);
    }
  }

  /// For each operation, what to reserve for the blocks that reach too far and are most crowded
  /// there.
  [[nodiscard]] std::vector<std::uint64_t> shortfalls(const timeline<Graph>& plan,
                                                      const arena_layout& layout) const {
    std::vector<std::uint64_t> needed(plan.reserves->size());
    const auto* const memory = plan.memory.data();
    for (const auto [first, last, reach] : layout.reaches) {
      if (reach > budget_) {
        auto at = static_cast<id>(std::max_element(memory + first, memory + last + 1) - memory);
        const std::uint64_t over =
            std::min(reach - std::min(reach, memory[at]), 2 * (reach - budget_));
        while (plan.steps[at].is_repeat) {
          ++at;
        }
        needed[plan.steps[at].op] = std::max(needed[plan.steps[at].op], over);
      }
    }
    return needed;
  }

  /// For a sequence that has an arena within the budget, and is cheaper if `best` has one too.
  void look_near(const timeline<Graph>& from, placed& best) {
    const auto visit = [&](const timeline<Graph>& now) {
      if (now.peak > budget_ ||
          (best.layout.size <= budget_ && now.extra_cost >= best.plan.extra_cost)) {
        return false;
      }
      arena_packer packer{now};
      const bool fits =
          packer.pack(budget_, std::min(effort_ / 32, 2 * search_work(now))).size <= budget_;
      if (fits) {
        best = {now, packer.pack(now.peak + (now.peak / 50), effort_ / 64)};
      }
      search_.add_work(packer.work());
      return fits;
    };
    search_.walk(from, budget_, effort_ / 8, visit,
                 [&] { return best.layout.size <= budget_ && best.plan.extra_cost <= enough_; });
  }

  annealer<Graph>& search_;
  std::uint64_t budget_;
  std::uint64_t effort_;
  double enough_;
};

}  // namespace memwall::pebbling::detail
