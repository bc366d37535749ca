#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memwall/pebbling/plan_chain.hpp>
#include <memwall/pebbling/plan_game.hpp>
#include <memwall/pebbling/plan_graph.hpp>
#include <memwall/pebbling/plan_layers.hpp>
#include <vector>

namespace memwall::pebbling {

/// A curve runs from the smallest feasible budget up to the problem's own. It lists only the
/// budgets at which the cost falls.
struct curve_point {
  std::uint64_t memory = 0;  ///< In the problem's own unit.
  double cost = 0;

  friend constexpr bool operator==(const curve_point&, const curve_point&) = default;
};

namespace detail {

/// Keeps the curve falling as its memory rises.
inline void extend(std::vector<curve_point>& points, curve_point next) {
  if (points.empty() || next.cost < points.back().cost) {
    std::erase_if(points, [&](const curve_point& old) { return old.memory >= next.memory; });
    points.push_back(next);
  }
}

/// Every amount up to 64, and then steps of 3%, ending at `most`.
inline std::uint64_t next_amount(std::uint64_t amount, std::uint64_t most) {
  return amount == most ? most + 1
                        : std::min(amount + std::max<std::uint64_t>(amount / 32, 1), most);
}

/// Where a formula gives the cost, no schedule is made: one might have too many steps to count.
inline double optimal_cost(effort& run, const chain& problem) {
  check(run.caller, problem);
  const std::vector<ranked_tier> tiers = rank_tiers(problem);
  const auto joins_pool = [&](const ranked_tier& one) {
    return one.read == tiers[0].read && one.is_binomial_alone();
  };
  const bool has_one_slot = tiers.size() == 1 && tiers[0].slots == 1 && !tiers[0].holds_tapes;
  const bool is_binomial =
      has_one_slot || (!tiers.empty() && std::ranges::all_of(tiers, joins_pool));
  return is_binomial
             ? least_cost(chain{problem.steps, problem.tiers, problem.forward, problem.backward})
             : plan_chain(run, problem).cost;
}

}  // namespace detail

/// Against red pebbles.
template <detail::plan_argument... Optional>
std::vector<curve_point> cost_curve(const game& rules, Optional&&... optional) {
  using namespace detail;
  check_budget("pebbling::cost_curve", rules);
  const std::uint64_t least = smallest_budget(rules);
  if (edges_in(rules) == 0) {
    return {{least, rules.gradient}};
  }
  game_table table{rules};
  solve_game("pebbling::cost_curve", table, optional...);
  const std::uint64_t free = rules.first_is_free ? 1 : 0;
  const double gradients = rules.gradient * static_cast<double>(rules.length + 1);
  std::vector<curve_point> points;
  for (std::uint64_t red = least; red + free <= pebbles_in(rules); ++red) {
    extend(points, {red, table.energy_with(red + free) + gradients});
  }
  return points;
}

/// Against the slots of tier 0, with the other tiers as they are. Past 64 slots it is sampled.
template <detail::plan_argument... Optional>
std::vector<curve_point> cost_curve(const chain& problem, Optional&&... optional) {
  using namespace detail;
  effort run{"pebbling::cost_curve", optional...};
  const double fullest = optimal_cost(run, problem);
  if (problem.steps < 2) {
    return {{0, fullest}};
  }
  chain fewer = problem;
  const std::uint64_t most = std::min(problem.tiers[0].slots, problem.steps - 1);
  std::uint64_t& slots = fewer.tiers[0].slots;
  slots = 0;
  std::vector<curve_point> points;
  for (slots = total_slots(fewer) == 0 ? 1 : 0; slots <= most; slots = next_amount(slots, most)) {
    extend(points, {slots, slots == most ? fullest : optimal_cost(run, fewer)});
  }
  return points;
}

/// Against bytes, all from one table.
template <detail::plan_argument... Optional>
std::vector<curve_point> cost_curve(const layers& problem, Optional&&... optional) {
  using namespace detail;
  effort run{"pebbling::cost_curve", optional...};
  std::vector<curve_point> points;
  const auto add = [&](const planned& made) { extend(points, {made.tiers[0].peak, made.cost}); };
  const leanest_plan lean = check_budget(run, problem);
  const planned all = plan_holding_all(problem);
  if (lean.peak < all.tiers[0].peak) {
    add(priced(write_leanest(problem, lean), problem));
    const layer_shape shape =
        shape_within(run, problem, std::min(problem.budget.count(), all.tiers[0].peak));
    const layer_table table{run, problem, shape};
    for (std::size_t memory = 0; memory <= shape.units(); ++memory) {
      if (table.fits_in(memory) &&
          (memory == 0 || table.cost_in(memory) < table.cost_in(memory - 1))) {
        add(priced(table.write(memory), problem));
      }
    }
    add(plan_layers_quickly(run, problem));
  }
  if (all.tiers[0].peak <= problem.budget.count()) {
    add(all);
  }
  return points;
}

/// Against bytes: what `plan_heuristic` reaches at 17 evenly spaced budgets.
template <detail::plan_argument... Optional>
std::vector<curve_point> cost_curve(const graph& problem, Optional&&... optional) {
  using namespace detail;
  effort run{"pebbling::cost_curve", optional...};
  const graph_planner planner{run, problem};
  const graph_plan fullest = planner.plan_quickly();
  const std::uint64_t least = std::min(planner.smallest_by_eviction(), fullest.peak);
  std::vector<curve_point> points;
  for (std::uint64_t sixteenths = 0; sixteenths < 16; ++sixteenths) {
    const auto above = static_cast<wide_count>(fullest.peak - least) * sixteenths / 16;
    if (const auto made = planner.by_eviction(least + static_cast<std::uint64_t>(above), false)) {
      extend(points, {made->peak, made->cost});
    }
  }
  extend(points, {fullest.peak, fullest.cost});
  return points;
}

}  // namespace memwall::pebbling
