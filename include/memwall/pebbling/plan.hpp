#pragma once

// The planners. Each throws `infeasible` if the budget is too small. The optional argument is an
// observer, and if that cancels, the planner throws `cancelled`.

#include <array>
#include <concepts>
#include <cstdint>
#include <memwall/hardware/context.hpp>
#include <memwall/pebbling/problems.hpp>
#include <memwall/pebbling/schedule.hpp>
#include <span>
#include <type_traits>
#include <vector>

namespace memwall::pebbling {
namespace detail {

template <class Argument>
concept plan_argument = observer<Argument> || memwall::detail::isa_override<Argument>;
template <class Problem>
concept chain_or_layers = std::same_as<Problem, chain> || std::same_as<Problem, layers>;

// plan.ipp defines these. They are templates so that a program compiles only those that it calls.
template <class Schedule>
Schedule plan_exactly(const context& run, const auto& problem);
template <class Schedule>
Schedule plan_quickly(const context& run, const auto& problem);
/// A `period` of 0 stands for the root of the number of steps.
schedule plan_periodic(const context& run, const auto& problem, std::uint64_t period);
std::vector<curve_point> curve_of(const context& run, const auto& problem);

}  // namespace detail

/// The schedule of least cost. Whole-number costs are compared exactly, while the total is below
/// 2^45, and others to within rounding. A request that would take over 512 MiB or a few seconds is
/// refused.
schedule plan(const chain& problem, detail::plan_argument auto&&... optional) {
  return detail::plan_exactly<schedule>(context{"pebbling::plan", optional...}, problem);
}

/// The schedule of least cost, to float's precision. It is proved optimal unless sizes had to be
/// rounded up to the planner's unit, or `planner_memory` ran out.
schedule plan(const layers& problem, detail::plan_argument auto&&... optional) {
  return detail::plan_exactly<schedule>(context{"pebbling::plan", optional...}, problem);
}

/// The schedule of least cost, by a search that takes up to 64 nodes and 2^19 positions. A larger
/// graph is refused, unless the heuristic meets its lower bound.
graph_schedule plan(const graph& problem, detail::plan_argument auto&&... optional) {
  return detail::plan_exactly<graph_schedule>(context{"pebbling::plan", optional...}, problem);
}

/// The schedule that wins `rules` with the least energy and, among those, the fewest moves. Costs
/// that are whole numbers are compared exactly, others to within rounding. Where `std::vector` is
/// constexpr, a small game may be planned and played in a constant expression.
constexpr game_schedule plan(const game& rules, detail::plan_argument auto&&... optional) {
  if (std::is_constant_evaluated()) {
    return game_schedule{detail::solve_game("pebbling::plan", rules, detail::scalar_search{})};
  }
  return detail::plan_exactly<game_schedule>(context{"pebbling::plan", optional...}, rules);
}

/// A good schedule for a chain of any size, from binomial and periodic ones.
schedule plan_heuristic(const chain& problem, detail::plan_argument auto&&... optional) {
  return detail::plan_quickly<schedule>(context{"pebbling::plan_heuristic", optional...}, problem);
}

/// The best binomial or periodic schedule that fits, for more layers than `plan` takes.
schedule plan_heuristic(const layers& problem, detail::plan_argument auto&&... optional) {
  return detail::plan_quickly<schedule>(context{"pebbling::plan_heuristic", optional...}, problem);
}

/// A good schedule, with a lower bound, for up to 20,000 nodes.
graph_schedule plan_heuristic(const graph& problem, detail::plan_argument auto&&... optional) {
  const context run{"pebbling::plan_heuristic", optional...};
  return detail::plan_quickly<graph_schedule>(run, problem);
}

// Three baselines: the schedules that people write themselves. They use one tier, the first that
// has slots. Between checkpoints they hold tapes, if the problem allows it, and otherwise states.

/// Holds something for every step.
template <detail::chain_or_layers Problem = chain>
schedule plan_store_all(const Problem& problem) {
  return detail::plan_periodic(context{"pebbling::plan_store_all"}, problem, unlimited);
}

/// A checkpoint every `period` steps. Each stretch is then run again, and held whole.
template <detail::chain_or_layers Problem = chain>
schedule plan_uniform(const Problem& problem, std::uint64_t period) {
  memwall::detail::require_within("pebbling::plan_uniform: period", period, 1, unlimited);
  return detail::plan_periodic(context{"pebbling::plan_uniform"}, problem, period);
}

/// The same, with the root of the number of steps as the period (Chen, Xu, Zhang and Guestrin
/// 2016).
template <detail::chain_or_layers Problem = chain>
schedule plan_square_root(const Problem& problem) {
  return detail::plan_periodic(context{"pebbling::plan_square_root"}, problem, 0);
}

// A curve runs from the smallest feasible budget up to the problem's own. It lists only the budgets
// at which the cost falls.

/// Against the slots of tier 0, with the other tiers as they are. Past 64 slots it is sampled.
std::vector<curve_point> cost_curve(const chain& problem,
                                    detail::plan_argument auto&&... optional) {
  return detail::curve_of(context{"pebbling::cost_curve", optional...}, problem);
}

/// Against bytes, all from one table.
std::vector<curve_point> cost_curve(const layers& problem,
                                    detail::plan_argument auto&&... optional) {
  return detail::curve_of(context{"pebbling::cost_curve", optional...}, problem);
}

/// Against bytes: what `plan_heuristic` reaches at 17 evenly spaced budgets.
std::vector<curve_point> cost_curve(const graph& problem,
                                    detail::plan_argument auto&&... optional) {
  return detail::curve_of(context{"pebbling::cost_curve", optional...}, problem);
}

/// Against red pebbles.
std::vector<curve_point> cost_curve(const game& rules, detail::plan_argument auto&&... optional) {
  return detail::curve_of(context{"pebbling::cost_curve", optional...}, rules);
}

/// Slots, in all the tiers together.
inline std::uint64_t smallest_budget(const chain& problem) { return problem.steps < 2 ? 0 : 1; }

/// Exact, whatever the `memory_units`.
template <class Layers = layers>
bytes smallest_budget(const layers& problem);

/// Exact if the graph can be searched. Otherwise it is the least for which a schedule was found.
template <class Graph = graph>
bytes smallest_budget(const graph& problem);

/// Red pebbles.
constexpr std::uint64_t smallest_budget(const game& rules) noexcept {
  return detail::fewest_pebbles(rules);
}

/// Appends the backward pass of a graph of n nodes. Node 2n - 1 - i is the gradient of node i, and
/// has its size. It is made from each user's gradient and inputs, or from node i if that has no
/// user. Reversing a node costs `backward_ratio` times its own cost. No gradient is recomputed.
template <class Graph = graph>
graph with_gradients(graph forward, double backward_ratio = 2);

/// Places checkpoints in one tier while the number of steps is still unknown. With all slots full,
/// it gives up the state whose loss would cost least if the sweep ended now. A step takes time in
/// proportion to the slots.
class online_planner {
 public:
  MEMWALL_DECL explicit online_planner(std::uint64_t slots);

  /// The actions that take the working state one step further. They last until the next call.
  MEMWALL_DECL std::span<const action> advance();

  [[nodiscard]] std::uint64_t steps() const noexcept { return steps_; }

  /// The actions that reverse all the steps so far, from the checkpoints now held. Its cost counts
  /// 1 for each step and each adjoint.
  [[nodiscard]] MEMWALL_DECL schedule finish() const;

 private:
  /// With the advances that would reverse the stretch above it.
  struct checkpoint {
    std::uint64_t step = 0;
    double as_it_is = 0;
    double with_a_slot_more = 0;
    double with_the_next = 0;  ///< If the next checkpoint were lost.
  };

  MEMWALL_DECL std::size_t cheapest_to_lose();

  std::uint64_t slots_;
  std::uint64_t steps_ = 0;
  std::vector<checkpoint> held_;
  std::size_t priced_ = 0;  ///< The checkpoints before this have their figures up to date.
  std::array<action, 3> next_{};
};

}  // namespace memwall::pebbling

#ifndef MEMWALL_SEPARATE_COMPILATION
#include <memwall/pebbling/detail/plan.ipp>
#endif
