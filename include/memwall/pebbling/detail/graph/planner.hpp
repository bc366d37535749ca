#pragma once

#include <memwall/pebbling/detail/graph/a_star.hpp>
#include <memwall/pebbling/detail/graph/arena/early_loads.hpp>
#include <memwall/pebbling/detail/graph/heuristic.hpp>
#include <memwall/pebbling/detail/graph/moves.hpp>

namespace memwall::pebbling::detail {

template <std::same_as<graph> Graph>
class planner<Graph> {
 public:
  planner(const context& run, const Graph& problem)
      : meter_{run}, flow_{run.caller(), problem}, budget_{problem.budget.count()} {}

  graph_plan plan_store_all() { return spelt_out(storing_all(), 0); }

  graph_plan plan_quickly() {
    double bound = 0;
    const std::optional<placed> best = by_heuristic(budget_, bound);
    if (!best) {
      refuse(tightest().layout.size, " bytes for the heuristic");
    }
    return spelt_out(*best, bound);
  }

  graph_plan plan_exactly() {
    double bound = 0;
    std::optional<placed> best = by_heuristic(budget_, bound, {.tolerance = rounding});
    if (best && is_proved(best->plan, bound)) {
      return spelt_out(*best, bound);
    }
    if (!best && budget_ < memory_floor(orders()[0], placing_work)) {
      refuse(smallest(), " bytes for the planner");
    }
    if (!a_star<Graph>::takes(flow_)) {
      if (!best) {
        refuse(tightest().layout.size, " bytes for the heuristic");
      }
      fail<too_large>(meter_.run.caller(), ": the graph has ", flow_.values.size(),
                      " values, and exact search takes ", a_star<Graph>::most_values,
                      "; use pebbling::plan_heuristic");
    }
    a_star search{meter_, flow_, budget_};
    if (std::optional<timeline<Graph>> found =
            search.find(best ? best->plan.extra_cost : out_of_reach / 2)) {
      bound = found->extra_cost;
      graph_heuristic placer{meter_, orders(), budget_};
      placer.bound = bound;
      if (std::optional<placed> made = placer.fit_arena(*found);
          made && (!best || made->plan.extra_cost < best->plan.extra_cost)) {
        best = std::move(made);
      }
    } else if (search.has_given_up) {
      fail<too_large>(meter_.run.caller(), ": the graph of ", flow_.values.size(),
                      " values has too many positions to search; use pebbling::plan_heuristic");
    } else if (best) {
      bound = best->plan.extra_cost;
    }
    if (!best) {
      best = tightest_by_search();
      if (best->layout.size > budget_) {
        refuse(best->layout.size, " bytes");
      }
    }
    return spelt_out(*best, bound);
  }

  std::uint64_t smallest() { return tightest_by_search().layout.size; }

  std::vector<curve_point> cost_curve() {
    const graph_plan fullest = plan_quickly();
    const std::uint64_t least = std::min(tightest().layout.size, fullest.arena);
    std::vector<curve_point> points;
    for (std::uint64_t sixteenths = 0; sixteenths < 16; ++sixteenths) {
      const wide_count above = wide_count{fullest.arena - least} * sixteenths / 16;
      double bound = 0;
      if (const auto made =
              by_heuristic(least + static_cast<std::uint64_t>(above), bound, {.haste = 4})) {
        extend_curve(points, {made->layout.size, flow_.whole_cost + made->plan.extra_cost});
      }
    }
    extend_curve(points, {fullest.arena, fullest.cost});
    return points;
  }

 private:
  using placed = placed_sequence<Graph>;
  static constexpr double rounding = 1e-12;
  static constexpr std::uint64_t placing_work = 10'000'000;

  const std::vector<timeline<Graph>>& orders() {
    if (orders_.empty()) {
      orders_ = starting_orders(flow_);
    }
    return orders_;
  }

  static bool is_proved(const timeline<Graph>& plan, double bound) {
    return plan.extra_cost <= bound * (1 + rounding);
  }

  [[nodiscard]] graph_plan spelt_out(const placed& best, double bound) const {
    arena_layout layout = best.layout;
    load_placer{best.plan, layout}.place_all();
    graph_plan made = move_writer{best.plan, layout}.write();
    made.lower_bound = is_proved(best.plan, bound) ? made.cost : flow_.whole_cost + bound;
    return made;
  }

  [[noreturn]] void refuse(std::uint64_t enough, std::string_view unit) {
    const std::uint64_t floor = memory_floor(tightest().plan, placing_work);
    const std::string remark = join_text({unit, ", and no schedule takes under ", floor});
    refuse_budget(meter_.run.caller(), "budget", budget_, enough,
                  enough == floor ? " bytes" : remark.c_str());
  }

  [[nodiscard]] placed storing_all() const {
    timeline plan{flow_};
    plan.assign(listed_order(flow_));
    arena_layout layout = lay_out(plan, unlimited, placing_work);
    return {std::move(plan), std::move(layout)};
  }

  /// It succeeds wherever the `tightest` plan fits, and is free wherever storing everything does.
  std::optional<placed> by_heuristic(std::uint64_t budget, double& bound,
                                     heuristic_options options = {}) {
    graph_heuristic heuristic{meter_, orders(), budget, options};
    std::optional<placed> best;
    if (budget >= flow_.least_room) {
      if (timeline plan = heuristic.first_fit(); plan.peak <= budget) {
        heuristic.improve(plan);
        best = heuristic.fit_arena(plan);
      }
    }
    if ((!best || best->plan.extra_cost > 0) && orders()[0].peak <= budget) {
      if (placed all = storing_all(); all.layout.size <= budget) {
        best = std::move(all);
      }
    }
    if (!best && tightest().layout.size <= budget) {
      timeline plan = tightest().plan;
      heuristic.improve(plan);
      best = heuristic.fit_arena(plan);
      if (!best || best->plan.extra_cost > tightest().plan.extra_cost) {
        best = tightest();
      }
    }
    bound = heuristic.bound;
    return best;
  }

  /// Each operation's inputs are loaded just for it, so that only its own room is taken.
  [[nodiscard]] timeline<Graph> spilling_all() const {
    timeline plan{flow_};
    for (id op = 0; op <= flow_.finish(); ++op) {
      for (const id input : flow_.operations[op].inputs) {
        plan.steps.push_back({flow_.load_of(input), true});
      }
      plan.steps.push_back({op});
    }
    plan.analyse();
    return plan;
  }

  /// The plan with the smallest arena that the heuristic finds, whatever the budget. It halves the
  /// range of live bytes, by ratio, down to 1% or for a few plans' worth of work.
  const placed& tightest() {
    if (tightest_) {
      return *tightest_;
    }
    const timeline<Graph> first = flow_.spills ? spilling_all() : orders()[0];
    placed best{first, lay_out(first, unlimited, placing_work)};
    std::uint64_t least = memory_floor(first, placing_work);
    std::uint64_t enough = first.peak;
    double spent = 0;
    for (std::uint64_t aim = least; enough > least + (enough / 100) && spent < 6;) {
      graph_heuristic heuristic{meter_, orders(), aim, {.haste = 2}};
      timeline plan = heuristic.first_fit();
      spent += heuristic.share_of_effort_spent();
      least = std::max(plan.peak > aim ? aim + 1 : least, memory_floor(plan, placing_work / 8));
      enough = std::min(enough, plan.peak);
      if (plan.peak < best.layout.size) {
        arena_layout layout = lay_out(plan, plan.peak + (plan.peak / 16), placing_work);
        spent += 0.25;
        if (layout.size < best.layout.size) {
          best = {std::move(plan), std::move(layout)};
        }
      }
      const double ratio = static_cast<double>(enough) / static_cast<double>(least + 1);
      aim = std::max(
          least, static_cast<std::uint64_t>(static_cast<double>(least) * __builtin_sqrt(ratio)));
    }
    return tightest_.emplace(std::move(best));
  }

  /// Exact for a graph that can be searched, but for what the arena wastes.
  placed tightest_by_search() {
    placed best = tightest();
    const std::uint64_t floor = memory_floor(best.plan, placing_work);
    for (std::uint64_t below = best.layout.size; a_star<Graph>::takes(flow_) && below > floor;) {
      std::optional<timeline<Graph>> found = a_star{meter_, flow_, below - 1}.find_any();
      if (!found) {
        break;
      }
      below = found->peak;
      if (arena_layout layout = lay_out(*found, below, placing_work);
          layout.size < best.layout.size) {
        best = {std::move(*found), std::move(layout)};
      }
    }
    return best;
  }

  work_meter meter_;
  dataflow<Graph> flow_;
  std::uint64_t budget_;
  std::vector<timeline<Graph>> orders_;
  std::optional<placed> tightest_;
};

}  // namespace memwall::pebbling::detail
