#pragma once

// Replays any range of actions or moves against the rules of a problem.

#include <memwall/pebbling/detail/graph_verifier.hpp>
#include <span>  // For the range concepts: all of <ranges> is slow to compile.

namespace memwall::pebbling {

struct verdict {
  /// Empty if the schedule is legal and complete. Otherwise it names the first illegal action, and
  /// why it is.
  std::string fault{};
  std::uint64_t legal_actions = 0;  ///< So also the index of that action.
  double cost = 0;                  ///< Of the legal actions.
  /// For each tier, in the problem's own unit. For a game or a graph, red and then blue.
  std::vector<std::uint64_t> peaks{};

  explicit operator bool() const noexcept { return fault.empty(); }
};

namespace detail {

template <class Range, class Action>
concept range_of =
    std::ranges::input_range<Range> && std::same_as<std::ranges::range_value_t<Range>, Action>;

template <template <class> class Verifier, class Problem>
verdict replay(const Problem& problem, auto& actions) {
  check("pebbling::verify", problem);
  Verifier<Problem> rules{problem};
  verdict found;
  for (const auto next : actions) {
    rules.play(next);
    if (rules.fault != nullptr) {
      found.fault =
          join_text({"action ", found.legal_actions, ", ", to_string(next), ": ", rules.fault});
      break;
    }
    ++found.legal_actions;
  }
  if (found && rules.left > 0) {
    found.fault = join_text({"it ends with ", rules.left, " ", Verifier<Problem>::what_is_left});
  }
  found.cost = rules.cost;
  for (const auto& one : rules.tiers) {
    found.peaks.push_back(one.peak);
  }
  return found;
}

}  // namespace detail

verdict verify(const chain& problem, detail::range_of<action> auto&& actions) {
  return detail::replay<detail::step_verifier>(problem, actions);
}

verdict verify(const layers& problem, detail::range_of<action> auto&& actions) {
  return detail::replay<detail::step_verifier>(problem, actions);
}

verdict verify(const game& rules, detail::range_of<game_move> auto&& moves) {
  return detail::replay<detail::game_verifier>(rules, moves);
}

verdict verify(const graph& problem, detail::range_of<game_move> auto&& moves) {
  return detail::replay<detail::graph_verifier>(problem, moves);
}

/// It also checks that the values lie apart, aligned and within the budget.
verdict verify(const graph& problem, detail::range_of<placed_move> auto&& moves) {
  return detail::replay<detail::graph_verifier>(problem, moves);
}

}  // namespace memwall::pebbling
