#pragma once

// The game's dynamic program at a price for each edge, instead of a length. Every kind of segment
// takes the length that profits most, so the table has a row for each depth, and not for each
// length. It leaves out a split that both drops its base and stores the next, which only repeats.

#include <memwall/pebbling/detail/game/corners.hpp>
#include <optional>

namespace memwall::pebbling::detail {

template <class Game>
class corner_table {
 public:
  /// `rules.compute` is above 0, and segments have up to `most_red` pebbles.
  corner_table(const Game& rules, std::size_t most_red) : rules_{rules}, most_red_{most_red} {}

  /// Past the last of them, no edge is worth its walks.
  [[nodiscard]] std::size_t depths_for(double price) const {
    return static_cast<std::size_t>(price / rules_.compute) + 2;
  }

  /// Where `shorter` is given, it has as many depths, and its plan is kept unless there is a
  /// longer.
  void fill(double price, std::size_t depths, const corner_plan* shorter = nullptr) {
    price_ = price;
    corners.assign(depths * most_red_ * 8, {});
    for (std::size_t depth = depths; depth-- > 0;) {
      for (std::size_t red = 2; red <= most_red_; ++red) {
        for (std::size_t ends = 0; ends < 8; ++ends) {
          const segment part{0, red, ends >= 4, static_cast<top_state>(ends % 4)};
          const std::size_t at = place_of(part, depth);
          corners[at] = depth + 1 == depths ? corner_plan{single_edge(rules_, part.top)}
                                            : best_of(part, depth);
          if (shorter != nullptr && shorter[at].moves.edges >= corners[at].moves.edges) {
            corners[at] = shorter[at];
          }
        }
      }
    }
  }

  [[nodiscard]] const move_tally& at(const segment& part, std::size_t depth) const {
    return corners[place_of(part, depth)].moves;
  }

  [[nodiscard]] double profit(const move_tally& moves, std::size_t depth) const {
    const double each = price_ - (static_cast<double>(depth) * rules_.compute);
    return (each * static_cast<double>(moves.edges)) - moves.energy(rules_);
  }

  std::vector<corner_plan> corners;

 private:
  [[nodiscard]] std::size_t place_of(const segment& part, std::size_t depth) const {
    return corner_pairs{.most_red = most_red_}.place_of(part, depth);
  }

  [[nodiscard]] corner_plan best_of(const segment& part, std::size_t depth) const {
    corner_plan best{single_edge(rules_, part.top)};
    double most = profit(best.moves, depth);
    const auto offer = [&](const corner_plan& next) {
      if (const double gain = profit(next.moves, depth); next.moves.edges > 1 && gain > most) {
        best = next;
        most = gain;
      }
    };
    if (is_red(part.top)) {
      offer({at(without_red_top(part), depth)});
    }
    const bool has_spare = part.red > 2 || !is_red(part.top);
    if (part.red > 2) {
      offer(split_of(part, depth, {0, false, false}));
      offer(split_of(part, depth, {0, true, false}));
    }
    if (part.base_is_blue && (has_spare || rules_.sliding)) {
      offer(split_of(part, depth, {0, false, true}));
    }
    return best;
  }

  [[nodiscard]] corner_plan split_of(const segment& part, std::size_t depth,
                                     long_split first) const {
    move_tally moves = can_walk(rules_, part, first.drops_base)
                           ? at(below_split(part, first), depth + 1)
                           : single_edge(rules_, top_state::red);
    first.split = moves.edges;
    moves.add(walk_to(rules_, part.top, first));
    moves.add(at(above_split(part, first), depth), first.drops_base ? 0 : 1);
    return {moves, true, first.stores_split, first.drops_base};
  }

  Game rules_;
  std::size_t most_red_;
  double price_ = 0;
};

/// The moves of `part`, as `corner_pairs::first_of` plans it. Of the two parts of any split, one is
/// a corner or a single edge, so this follows the other.
inline move_tally tally_of(const game& rules, const corner_pairs& pairs, segment part,
                           std::size_t depth) {
  const auto known = [&](const segment& one, std::size_t at_depth) -> std::optional<move_tally> {
    if (one.edges == 1) {
      return single_edge(rules, one.top);
    }
    for (const corner_plan* const corners : {pairs.low, pairs.high}) {
      if (const move_tally& moves = corners[pairs.place_of(one, at_depth)].moves;
          moves.edges == one.edges) {
        return moves;
      }
    }
    return std::nullopt;
  };
  move_tally whole;
  for (std::uint64_t held = 0;;) {
    if (const std::optional<move_tally> rest = known(part, depth)) {
      whole.add(*rest, held);
      return whole;
    }
    const long_split first = pairs.first_of(rules, part, depth);
    if (first.split == 0) {
      part = without_red_top(part);
      continue;
    }
    whole.add(walk_to(rules, part.top, first), held);
    const std::uint64_t held_above = held + (first.drops_base ? 0 : 1);
    if (const std::optional<move_tally> lower = known(below_split(part, first), depth + 1)) {
      whole.add(*lower, held);
      part = above_split(part, first);
      held = held_above;
    } else {
      whole.add(known(above_split(part, first), depth).value_or(move_tally{}), held_above);
      part = below_split(part, first);
      ++depth;
    }
  }
}

}  // namespace memwall::pebbling::detail
