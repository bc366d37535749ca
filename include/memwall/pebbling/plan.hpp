#pragma once

// What the planners share; the `plan_` headers have them. A planner throws `infeasible` if
// the budget is too small. Its optional argument is an observer, and if that cancels, it throws
// `cancelled`. A `cost_curve` runs from the smallest feasible budget up to the problem's own, and
// lists only the budgets at which the cost falls.

#include <concepts>
#include <memwall/hardware/context.hpp>
#include <memwall/pebbling/problems.hpp>
#include <memwall/pebbling/schedule.hpp>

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
graph_schedule plan_unrepeated(const context& run, const auto& problem);
std::vector<curve_point> curve_of(const context& run, const auto& problem);

}  // namespace detail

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
/// user. Reversing a node costs `backward_ratio` times its own cost. No gradient is recomputed,
/// and those of the nodes with no inputs are kept.
template <class Graph = graph>
graph with_gradients(graph forward, double backward_ratio = 2);

/// Places checkpoints in one tier while the number of steps is still unknown. With all slots full,
/// it gives up the state whose loss would cost least if the sweep ended now. A step takes time in
/// proportion to the slots.
class online_planner {
 public:
  MEMWALL_DECL explicit online_planner(std::uint64_t slots);

  /// The actions that take the working state one step further. They last until the next call.
  MEMWALL_LAZY_DECL std::span<const action> advance();

  [[nodiscard]] std::uint64_t steps() const noexcept { return steps_; }

  /// The actions that reverse all the steps so far, from the checkpoints now held. Its cost counts
  /// 1 for each step and each adjoint.
  MEMWALL_LAZY_DECL [[nodiscard]] schedule finish() const;

 private:
  /// With the advances that would reverse the stretch above it.
  struct checkpoint {
    std::uint64_t step = 0;
    double as_it_is = 0;
    double with_a_slot_more = 0;
    double with_the_next = 0;  ///< If the next checkpoint were lost.
  };

  MEMWALL_LAZY_DECL std::size_t cheapest_to_lose();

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
