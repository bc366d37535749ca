#pragma once

// Runs a graph's schedule on the user's callback, in one arena. An exception from the callback, the
// store or its codec passes through, and all that the run holds is freed.

#include <algorithm>
#include <memwall/pebbling/detail/run/executor.hpp>
#include <memwall/pebbling/detail/run/graph_executor.hpp>
#include <memwall/pebbling/graph_value.hpp>
#include <memwall/pebbling/store.hpp>
#include <memwall/pebbling/verify.hpp>
#include <span>
#include <utility>
#include <vector>

namespace memwall::pebbling {

/// The kept nodes and the last one, where a run left them. It owns the arena, unless that was the
/// caller's: the values then last until the caller uses that again.
class kept_values {
 public:
  kept_values(detail::arena memory, std::vector<detail::kept_value> values)
      : memory_{std::move(memory)}, values_{std::move(values)} {}

  /// Throws if that node was not kept.
  [[nodiscard]] std::span<std::byte> operator[](std::size_t node) const& {
    const auto found = std::ranges::lower_bound(values_, node, {}, &detail::kept_value::node);
    if (found == values_.end() || found->node != node) {
      detail::fail("pebbling::run: node ", node,
                   " was not kept; only the last node and those with is_kept can be read");
    }
    return found->data;
  }

  /// Throws also if the bytes are misaligned, or are no whole number of elements.
  template <detail::arena_element T>
  [[nodiscard]] std::span<T> as(std::size_t node) const& {
    return detail::typed_span<T>((*this)[node], "node ", node);
  }

  // A span would outlive the arena.
  void operator[](std::size_t node) const&& = delete;
  template <class T>
  void as(std::size_t node) const&& = delete;

 private:
  detail::arena memory_;
  std::vector<detail::kept_value> values_;
};

namespace detail {

template <class Argument>
using is_arena = std::is_convertible<Argument&, std::span<std::byte>>;

/// An optional last argument of a graph's run. An arena that owns its bytes cannot be a temporary.
template <class Argument>
concept graph_run_option = observer<Argument> || store<Argument, graph_value> || ledger<Argument> ||
                           std::convertible_to<Argument, std::span<std::byte>>;

/// The moves must be legal in an arena of just their own size, whatever the graph's budget.
template <class Graph>
void require_runnable(const Graph& problem, const graph_schedule& moves, bool has_store) {
  check("pebbling::run", problem);
  Graph within = problem;
  within.budget = moves.arena();
  if (const verdict found = verify(within, moves.placed()); !found) {
    fail("pebbling::run: the schedule is not one for this graph: ", found.fault);
  }
  if (!has_store && std::ranges::count(moves.placed(), move_kind::store, &placed_move::kind) > 0) {
    fail("pebbling::run: the schedule spills, so it needs a store, such as in_files{folder}");
  }
}

template <class... Optional>
arena arena_for(const graph& problem, const graph_schedule& moves, Optional&... optional) {
  if constexpr ((is_arena<Optional>::value || ...)) {
    return {moves.arena().count(), problem.alignment.count(),
            memwall::detail::pick<is_arena>(problem, optional...)};
  } else {
    return {moves.arena().count(), problem.alignment.count()};
  }
}

}  // namespace detail

/// Calls `compute(operation)` for each operation in turn, on this thread, but not for a view or a
/// further output. A repeat must give the same bytes as the first run.
///
/// The optional arguments are a store, which a schedule that spills needs; an arena of the
/// caller's, as a `std::span<std::byte>` of at least `moves.arena()` bytes that starts at a
/// multiple of the graph's `alignment`; a ledger; and an observer, whose unit is "operations".
template <std::invocable<const operation&> Compute, detail::graph_run_option... Optional>
kept_values run(const graph& problem, const graph_schedule& moves, Compute&& compute,
                Optional&&... optional) {
  constexpr std::size_t stores = (std::size_t{store<Optional, graph_value>} + ... + 0U);
  static_assert(stores <= 1, "a graph has one slow memory, so its run takes at most one store");
  detail::require_runnable(problem, moves, stores > 0);
  const context call{"pebbling::run", optional...};
  detail::arena memory = detail::arena_for(problem, moves, optional...);
  detail::graph_executor runner{call, problem, moves, compute, memory.data()};
  detail::with_stores(
      graph_value{}, [&](auto& open, auto&... /*refused*/) { runner.execute(open); }, optional...,
      in_ram{});
  return {std::move(memory), runner.kept()};
}

}  // namespace memwall::pebbling
