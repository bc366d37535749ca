#pragma once

// The dynamic program of the red-blue game.
//
// A segment has a red base, and must take the gradients of its edges from the top down and end
// with the base red. It walks to some split node, solves the part above that, then the part below,
// whose top is the split node. It may store the split node, and a base that is blue may give up
// its red pebble meanwhile and be loaded again.
//
// Red pebbles are deleted only when one is needed, so a schedule has one deletion for each
// placement, less a constant. Moves are therefore priced at 2 a placement, and 1 a store or a
// slide.

#include <algorithm>
#include <array>
#include <memwall/pebbling/detail/checks.hpp>

namespace memwall::pebbling::detail {

/// The other readings of the rules come to a longer chain, or a pebble that never leaves node 0.
constexpr std::uint64_t edges_in(const game& rules) noexcept {
  return rules.length + (rules.has_loss_node ? 1 : 0);
}
constexpr std::uint64_t pebbles_in(const game& rules) noexcept {
  return std::min(rules.red, edges_in(rules) + 1) + (rules.first_is_free ? 1 : 0);
}

/// The `red` that would cover every node, and the least that wins.
constexpr std::uint64_t pebbles_for_all(const game& rules) noexcept {
  return edges_in(rules) + (rules.first_is_free ? 0 : 1);
}
constexpr std::uint64_t fewest_pebbles(const game& rules) noexcept {
  return std::min<std::uint64_t>(pebbles_for_all(rules), 2);
}

constexpr void check_pebbles(std::string_view caller, const game& rules) {
  check(caller, rules);
  if (rules.red < fewest_pebbles(rules)) {
    refuse_budget(caller, "red", rules.red, fewest_pebbles(rules));
  }
}

/// What a plan costs: energy first, and moves to break ties. Both are doubles, to share lanes.
struct price {
  double energy = 0;
  double moves = 0;

  constexpr price operator+(price b) const noexcept { return {energy + b.energy, moves + b.moves}; }
  constexpr bool operator<(price b) const noexcept {
    return energy < b.energy || (energy == b.energy && moves < b.moves);
  }
};

/// Dearer than any legal plan, and still finite when added to itself.
inline constexpr price impossible{.energy = 1e300, .moves = 0};

/// A view of prices that lie in two arrays.
struct price_list {
  double* energy;
  double* moves;

  constexpr price operator[](std::size_t at) const { return {energy[at], moves[at]}; }
  constexpr void set(std::size_t at, price value) const {
    energy[at] = value.energy;
    moves[at] = value.moves;
  }
};

struct cheapest_pair {
  price sum;
  std::size_t index;
};

/// What the table calls in a constant expression. The planner has a faster one for run time.
struct scalar_search {
  /// The least of `a[i] + b[i]` for i below `count`; of equal ones, the first.
  static constexpr cheapest_pair find_cheapest(price_list a, price_list b, std::size_t count) {
    cheapest_pair best{a[0] + b[0], 0};
    for (std::size_t at = 1; at < count; ++at) {
      const price sum = a[at] + b[at];
      best = sum < best.sum ? cheapest_pair{sum, at} : best;
    }
    return best;
  }

  /// Follows each length of segment, for each number of pebbles.
  static constexpr void report(const progress& /*now*/) {}
};

/// The pebbles on a segment's top node when it begins.
enum class top_state : std::uint8_t { absent, blue, red, red_and_blue };

struct segment {
  std::uint64_t edges = 0;
  std::uint64_t red = 0;  ///< Pebbles it may use, counting the base's and the top's.
  bool base_is_blue = false;
  top_state top{};
};

/// How a segment best begins. A `split` of 0 on a segment of several edges gives up the top's red
/// pebble.
struct split_choice {
  std::uint16_t split = 0;  ///< Edges from the base to the split node.
  bool stores_split = false;
  bool drops_base = false;
};

/// A number below 8.
constexpr std::size_t ends_of(bool base_is_blue, top_state top) noexcept {
  return (base_is_blue ? 4U : 0U) + static_cast<std::size_t>(top);
}
constexpr std::size_t index_of(const game& rules, const segment& part) noexcept {
  return ((((part.red - 2) * edges_in(rules)) + part.edges - 1) * 8) +
         ends_of(part.base_is_blue, part.top);
}

template <class Search>
class game_table {
 public:
  /// Solves every segment, in time length^2 x red. The game has an edge, and at least 2 pebbles.
  constexpr game_table(std::string_view caller, const game& rules, const Search& search)
      : rules_{rules}, length_{edges_in(rules)}, search_{search} {
    constexpr std::uint64_t most_work = 4'000'000'000;  // So the length is below 2^16.
    const std::size_t pebbles = pebbles_in(rules);
    if (length_ > most_work / pebbles / length_) {
      fail<too_large>(caller, ": length is ", rules.length, " and red is ", rules.red,
                      "; length x length x red must be at most ", most_work,
                      ". Use pebbling::plan_heuristic");
    }
    splits.resize((pebbles - 1) * length_ * 8);
    energies_.assign(lists * stride(), impossible.energy);
    moves_.assign(lists * stride(), 0);  // Clang cannot evaluate the `resize` of GCC 12's library.
    for (std::size_t red = 2; red <= pebbles; ++red) {
      for (std::size_t edges = 1; edges <= length_; ++edges) {
        solve_segments(edges, red);
        search.report({"segments", ((red - 2) * length_) + edges, (pebbles - 1) * length_});
      }
      const price plain = prices({length_, red, false})[0];
      const price stored = store() + prices({length_, red, true})[0];
      stores_first_node = !rules_.first_is_free && stored < plain;
      least_energies.push_back((stores_first_node ? stored : plain).energy);
    }
  }

  std::vector<split_choice> splits;    ///< At each `index_of`.
  std::vector<double> least_energies;  ///< From 2 pebbles up, without the energy of the gradients.
  bool stores_first_node = false;      ///< Whether the best plan does that before anything else.

 private:
  struct candidate {
    price cost = impossible;
    split_choice first{};
  };

  /// 8 for this number of pebbles, 8 for one less, and 4 for what lies below a split. Each has room
  /// after its last price for the widest vector load.
  static constexpr std::size_t lists = 20;
  [[nodiscard]] constexpr std::size_t stride() const { return length_ + 16; }
  constexpr price_list list_at(std::size_t at) { return {&energies_[at], &moves_[at]}; }

  /// From segments of `edges` down to those of 1, so that the part above a split runs forwards too.
  constexpr price_list prices(const segment& part) {
    const std::size_t list = (part.red % 2 * 8) + ends_of(part.base_is_blue, part.top);
    return list_at((list * stride()) + length_ - part.edges);
  }
  /// The walk to a split and all below it, shortest first.
  constexpr price_list below(bool base_is_blue, bool split_is_stored) {
    return list_at((16 + (base_is_blue ? 2U : 0U) + (split_is_stored ? 1U : 0U)) * stride());
  }

  [[nodiscard]] constexpr price store() const { return {.energy = rules_.store, .moves = 1}; }
  [[nodiscard]] constexpr price load() const { return {.energy = rules_.load, .moves = 2}; }
  [[nodiscard]] constexpr price walk(std::size_t edges) const {
    const auto count = static_cast<double>(edges);
    return {.energy = count * rules_.compute, .moves = rules_.sliding ? count + 1 : 2 * count};
  }

  constexpr void solve_segments(std::size_t edges, std::size_t red) {
    for (const bool blue : {false, true}) {
      const candidate absent = best_with_top({edges, red, blue, top_state::absent});
      const candidate stored = best_with_top({edges, red, blue, top_state::blue});
      const candidate kept = best_with_top({edges, red, blue, top_state::red});
      const auto keep_or_give_up = [&](const candidate& without) {
        return without.cost < kept.cost ? candidate{.cost = without.cost} : kept;
      };
      const std::array best{absent, stored, keep_or_give_up(absent), keep_or_give_up(stored)};
      for (std::size_t top = 0; top < best.size(); ++top) {
        const segment part{edges, red, blue, static_cast<top_state>(top)};
        prices(part).set(0, best[top].cost);
        splits[index_of(rules_, part)] = best[top].first;
      }
      below(blue, false).set(edges - 1, walk(edges) + best[2].cost);
      below(blue, true).set(edges - 1, store() + (walk(edges) + best[3].cost));
    }
  }

  /// The best plan that leaves the top's pebbles as they are for the first step.
  constexpr candidate best_with_top(const segment& part) {
    if (part.edges == 1) {
      const price fetch = part.top == top_state::blue ? std::min(load(), walk(1)) : walk(1);
      return {.cost = part.top == top_state::red ? price{} : fetch};
    }
    const std::size_t spare = part.red - (part.top == top_state::red ? 2 : 1);
    candidate best;
    for (const bool drops_base : {false, true}) {
      for (const bool stores_split : {false, true}) {
        if ((spare > 0 || (drops_base && rules_.sliding)) && (part.base_is_blue || !drops_base)) {
          const candidate next = best_split(part, spare, stores_split, drops_base);
          best = next.cost < best.cost ? next : best;
        }
      }
    }
    return best;
  }

  constexpr candidate best_split(const segment& part, std::size_t spare, bool stores_split,
                                 bool drops_base) {
    const price_list lower = below(part.base_is_blue, stores_split);
    const price_list upper =
        prices({part.edges - 1, drops_base ? part.red : part.red - 1, stores_split, part.top});
    // Without sliding, walking on takes two pebbles, leapfrogging.
    const bool can_walk = spare > 1 || drops_base || rules_.sliding;
    const auto [sum, index] = can_walk ? search_.find_cheapest(lower, upper, part.edges - 1)
                                       : cheapest_pair{lower[0] + upper[0], 0};
    const price reload = load() + price{.moves = rules_.sliding ? -1.0 : 0.0};
    return {sum + (drops_base ? reload : price{}),
            {static_cast<std::uint16_t>(index + 1), stores_split, drops_base}};
  }

  game rules_;
  std::size_t length_;
  Search search_;
  std::vector<double> energies_;
  std::vector<double> moves_;
};

}  // namespace memwall::pebbling::detail
