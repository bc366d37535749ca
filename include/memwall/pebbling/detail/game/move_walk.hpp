#pragma once

#include <memwall/pebbling/detail/chain/schedule_walk.hpp>
#include <memwall/pebbling/detail/game/corners.hpp>

namespace memwall::pebbling::detail {

struct game_plan {
  game rules;
  std::vector<split_choice> splits{};  ///< Of the exact table, if it was needed.
  bool stores_first_node = false;
  std::array<std::uint64_t, 7> counts{};  ///< Of each `move_kind`.
  std::uint64_t size = 0;
  std::uint64_t peak_red = std::min(rules.red, pebbles_for_all(rules));

  // What the heuristic has instead of `splits`.
  std::vector<corner_plan> low_corners{};
  std::vector<corner_plan> high_corners{};
  std::size_t most_red = 0;
  sweep_layout sweep{};
  double gap = 0;  ///< The most energy that another plan could save.

  [[nodiscard]] constexpr corner_pairs corners() const {
    return {low_corners.data(), high_corners.data(), most_red};
  }
};

/// Turns the table's choices into moves, for a `walk_iterator`. A red pebble that the plan is done
/// with stays on its node until another node needs it, which saves the last deletions. The
/// heuristic's plan deletes it at once, so that its moves can be counted without making them.
template <class Game>
class move_walk {
 public:
  using value_type = game_move;

  move_walk() = default;

  /// `made` outlives the walk, but may be moved.
  constexpr explicit move_walk(const game_plan& made)
      : rules_{made.rules},
        stores_first_{made.stores_first_node},
        corners_{made.corners()},
        sweep_{made.sweep},
        sweep_splits_{sweep_.pinned + sweep_.pieces} {
    if (!made.splits.empty() || is_heuristic()) {
      is_tabled_ = true;
      splits_ = made.splits.data();
      pending_.push_back({.part = {edges_in(rules_), pebbles_in(rules_), stores_first_, {}}});
    }
  }

  constexpr game_move* write(game_move* out, const game_move* limit) {
    out_ = out;
    if (std::exchange(stores_first_, false)) {
      put(move_kind::store, 0);
    }
    // With a pebble for every node there is no table, and `node_` counts the moves.
    const std::uint64_t edges = edges_in(rules_);
    for (const auto last = edges + rules_.length; !is_tabled_ && out_ < limit && node_ <= last;
         ++node_) {
      *out_++ = node_ < edges ? game_move{move_kind::compute, node_ + 1}
                              : game_move{move_kind::gradient, last - node_};
    }
    while (out_ < limit && (node_ < goal_ || !pending_.empty())) {
      node_ < goal_ ? walk_on() : begin(pop(pending_));
    }
    return std::exchange(out_, nullptr);
  }

 private:
  struct task {
    std::uint64_t base = 0;
    segment part{};
    std::size_t depth = 0;
    bool loads_base = false;
  };

  [[nodiscard]] constexpr bool is_heuristic() const noexcept { return corners_.most_red > 0; }

  static constexpr auto pop(auto& stack) {
    const auto top = stack.back();
    stack.pop_back();
    return top;
  }

  constexpr void begin(task whole) {
    if (whole.loads_base) {
      place(move_kind::load, whole.base);
    }
    const segment& part = whole.part;
    if (part.edges == 1) {
      finish_edge(whole.base, part.top);
      return;
    }
    first_ = first_of(whole);
    if (first_.split == 0) {
      release(whole.base + part.edges);
      pending_.push_back({whole.base, without_red_top(part), whole.depth});
      return;
    }
    node_ = whole.base;
    goal_ = whole.base + first_.split;
    pending_.push_back({whole.base, below_split(part, first_), whole.depth + 1, first_.drops_base});
    pending_.push_back({goal_, above_split(part, first_), whole.depth});
  }

  constexpr long_split first_of(const task& whole) {
    if (!is_heuristic()) {
      const split_choice first = splits_[index_of(rules_, whole.part)];
      return {first.split, first.stores_split, first.drops_base};
    }
    return sweep_splits_ > 0 ? corners_.in_sweep(rules_, sweep_, --sweep_splits_, whole.part.edges)
                             : corners_.first_of(rules_, whole.part, whole.depth);
  }

  constexpr void walk_on() {
    const std::uint64_t from = node_++;
    const bool leaves = first_.drops_base || from + first_.split > goal_;
    const bool slides = leaves && rules_.sliding;
    if (!slides) {
      place(move_kind::compute, node_);
    }
    if (slides && !reuse(node_)) {
      put(move_kind::slide, node_);
    } else if (leaves) {
      release(from);
    }
    if (node_ == goal_ && first_.stores_split) {
      put(move_kind::store, goal_);
    }
  }

  constexpr void finish_edge(std::uint64_t base, top_state top) {
    if (top == top_state::blue && rules_.load < rules_.compute) {
      place(move_kind::load, base + 1);
    } else if (top == top_state::blue || top == top_state::absent) {
      place(move_kind::compute, base + 1);
    }
    if (base + 1 == rules_.length && !rules_.has_loss_node) {
      put(move_kind::gradient, base + 1);
    }
    put(move_kind::gradient, base);
    release(base + 1);
  }

  constexpr void release(std::uint64_t node) {
    if (is_heuristic()) {
      put(move_kind::delete_red, node);
      --placed_;
    } else {
      unneeded_.push_back(node);
    }
  }

  /// Whether `node` is still red. It is only where rounding hid a saving from the table.
  constexpr bool reuse(std::uint64_t node) {
    const auto found = std::ranges::find(unneeded_, node);
    if (found == unneeded_.end()) {
      return false;
    }
    *found = unneeded_.back();
    unneeded_.pop_back();
    return true;
  }

  constexpr void place(move_kind how, std::uint64_t node) {
    if (reuse(node)) {
      return;
    }
    if (placed_ < pebbles_in(rules_)) {
      ++placed_;
    } else {
      put(move_kind::delete_red, pop(unneeded_));
    }
    put(how, node);
  }

  constexpr void put(move_kind kind, std::uint64_t node) { *out_++ = {kind, node}; }

  Game rules_;
  bool stores_first_ = false;  ///< Until that move is written.
  corner_pairs corners_;
  sweep_layout sweep_;
  std::uint64_t sweep_splits_ = 0;  ///< Still to come.
  bool is_tabled_ = false;
  const split_choice* splits_ = nullptr;
  std::vector<task> pending_;
  std::vector<decltype(Game::length)> unneeded_;
  std::uint64_t placed_ = 1;
  long_split first_;  ///< Of the walk under way, from `node_` to `goal_`.
  std::uint64_t node_ = 0;
  std::uint64_t goal_ = 0;
  game_move* out_ = nullptr;
};

template <class Game, class Search>
constexpr game_plan solve_game(std::string_view caller, const Game& rules, const Search& search) {
  check_pebbles(caller, rules);
  game_plan made{rules};
  if (pebbles_in(rules) > edges_in(rules)) {
    made.counts[static_cast<unsigned>(move_kind::compute)] = edges_in(rules);
    made.counts[static_cast<unsigned>(move_kind::gradient)] = rules.length + 1;
    made.size = edges_in(rules) + rules.length + 1;
    return made;
  }
  game_table table{caller, rules, search};
  made.stores_first_node = table.stores_first_node;
  made.splits.swap(table.splits);
  for (walk_iterator moves{move_walk<Game>{made}}; !moves.is_done(); ++moves, ++made.size) {
    ++made.counts[static_cast<unsigned>((*moves).kind)];
  }
  return made;
}

}  // namespace memwall::pebbling::detail
