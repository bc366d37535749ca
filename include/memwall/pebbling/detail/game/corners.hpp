#pragma once

// The plan of a game that is too long for the exact table. It has the same choices, but only at two
// lengths of each kind of segment: neighbouring corners of the convex envelope of its energy. A
// segment's depth is the number of walks that pass over it.

#include <memwall/pebbling/detail/chain/revolve.hpp>
#include <memwall/pebbling/detail/game/dynamic_program.hpp>

namespace memwall::pebbling::detail {

/// As a `split_choice`, for any length.
struct long_split {
  std::uint64_t split = 0;
  bool stores_split = false;
  bool drops_base = false;
};

constexpr bool is_red(top_state top) noexcept { return top >= top_state::red; }

constexpr segment without_red_top(segment part) noexcept {
  part.top = part.top == top_state::red ? top_state::absent : top_state::blue;
  return part;
}
constexpr segment below_split(const segment& part, const long_split& first) noexcept {
  return {first.split, part.red, part.base_is_blue,
          first.stores_split ? top_state::red_and_blue : top_state::red};
}
constexpr segment above_split(const segment& part, const long_split& first) noexcept {
  return {part.edges - first.split, part.red - (first.drops_base ? 0 : 1), first.stores_split,
          part.top};
}

/// Without sliding, walking on takes two pebbles, leapfrogging.
constexpr bool can_walk(const game& rules, const segment& part, bool drops_base) noexcept {
  return drops_base || rules.sliding || part.red > (is_red(part.top) ? 3U : 2U);
}

/// The moves of a plan that deletes each red pebble as soon as it is done with it.
struct move_tally {
  std::uint64_t edges = 0;
  std::uint64_t computes = 0;
  std::uint64_t slides = 0;
  std::uint64_t stores = 0;
  std::uint64_t loads = 0;
  std::uint64_t peak = 0;

  /// `held` red pebbles lie elsewhere meanwhile.
  constexpr void add(const move_tally& part, std::uint64_t held = 0, std::uint64_t times = 1) {
    edges = add_times(edges, part.edges, times);
    computes = add_times(computes, part.computes, times);
    slides = add_times(slides, part.slides, times);
    stores = add_times(stores, part.stores, times);
    loads = add_times(loads, part.loads, times);
    peak = times == 0 ? peak : std::max(peak, held + part.peak);
  }

  [[nodiscard]] constexpr double energy(const game& rules) const {
    return (rules.compute * static_cast<double>(computes + slides)) +
           (rules.store * static_cast<double>(stores)) + (rules.load * static_cast<double>(loads));
  }
};

constexpr move_tally single_edge(const game& rules, top_state top) noexcept {
  const bool loads = top == top_state::blue && rules.load < rules.compute;
  return {
      .edges = 1, .computes = is_red(top) || loads ? 0U : 1U, .loads = loads ? 1U : 0U, .peak = 2};
}

/// The walk to the split node, its store, and the base's load. That covers no edges.
constexpr move_tally walk_to(const game& rules, top_state top, const long_split& first) noexcept {
  const std::uint64_t kept = first.drops_base ? 0 : 1;
  const std::uint64_t computes = rules.sliding ? kept : first.split;
  const bool leapfrogs = !rules.sliding && first.split > kept;
  return {.computes = computes,
          .slides = first.split - computes,
          .stores = first.stores_split ? 1U : 0U,
          .loads = 1 - kept,
          .peak = kept + (leapfrogs ? 2 : 1) + (is_red(top) ? 1 : 0)};
}

/// A kind of segment at one of its best lengths.
struct corner_plan {
  move_tally moves{};   ///< With no edges, if it has too few pebbles.
  bool splits = false;  ///< Else it is one edge, or gives up its top's red pebble.
  bool stores_split = false;
  bool drops_base = false;
};

/// The first sweep. It leaves red pebbles on the first `pinned` nodes, then cuts off `pieces` whose
/// bases it stores and gives up, and comes to the last part.
struct sweep_layout {
  std::uint64_t pinned = 0;
  std::uint64_t pieces = 0;
  bool is_blue = false;   ///< Whether it stores the node after the pinned ones.
  bool has_head = false;  ///< Node 0 alone is pinned, and that stored node may lie further on.

  [[nodiscard]] constexpr segment last_part(const game& rules) const {
    return {0, pebbles_in(rules) - pinned, is_blue, top_state::absent};
  }
  [[nodiscard]] static constexpr segment head(const game& rules) {
    return {0, pebbles_in(rules), false, top_state::red_and_blue};
  }
  [[nodiscard]] constexpr segment piece(const game& rules) const {
    return below_split(last_part(rules), {0, true, true});
  }
};

/// A view of the shorter and the longer corners.
struct corner_pairs {
  const corner_plan* low = nullptr;
  const corner_plan* high = nullptr;
  std::size_t most_red = 0;

  [[nodiscard]] constexpr std::size_t place_of(const segment& part, std::size_t depth) const {
    return (((depth * most_red) + part.red - 1) * 8) + ends_of(part.base_is_blue, part.top);
  }

  /// The edges for `part` out of `edges`, of which all else needs at least `others`.
  [[nodiscard]] constexpr std::uint64_t share_of(const segment& part, std::size_t depth,
                                                 std::uint64_t edges, std::uint64_t others) const {
    const std::size_t at = place_of(part, depth);
    return std::clamp(edges - std::min(edges, others), low[at].moves.edges, high[at].moves.edges);
  }

  /// `part` has several edges, and no more than its longer corner.
  [[nodiscard]] constexpr long_split first_of(const game& rules, const segment& part,
                                              std::size_t depth) const {
    const std::size_t at = place_of(part, depth);
    const corner_plan& like = part.edges <= low[at].moves.edges ? low[at] : high[at];
    long_split first{like.splits ? 1U : 0U, like.stores_split, like.drops_base};
    if (like.splits && can_walk(rules, part, like.drops_base)) {
      const std::uint64_t above = low[place_of(above_split(part, first), depth)].moves.edges;
      first.split = std::min(share_of(below_split(part, first), depth + 1, part.edges, above),
                             part.edges - 1);
    }
    return first;
  }

  /// The split of `sweep` that has `later` more after it. `edges` lie above its base.
  [[nodiscard]] constexpr long_split in_sweep(const game& rules, const sweep_layout& sweep,
                                              std::uint64_t later, std::uint64_t edges) const {
    if (later >= sweep.pieces && !sweep.has_head) {
      return {1, sweep.is_blue && later == sweep.pieces, false};
    }
    const std::uint64_t others = add_times(low[place_of(sweep.last_part(rules), 0)].moves.edges,
                                           low[place_of(sweep.piece(rules), 1)].moves.edges, later);
    const bool is_piece = later < sweep.pieces;
    const segment lower = is_piece ? sweep.piece(rules) : sweep_layout::head(rules);
    return {share_of(lower, 1, edges, others), true, is_piece};
  }
};

}  // namespace memwall::pebbling::detail
