#pragma once

// The rules of a graph, which `verify` replays moves against.

#include <map>
#include <memwall/pebbling/detail/graph_checks.hpp>
#include <memwall/pebbling/detail/verifier.hpp>

namespace memwall::pebbling::detail {

/// Tier 0 holds the red pebbles, and tier 1 the blue. Offsets are checked where moves have them.
template <class Graph>
class graph_verifier : public replay_state {
 public:
  static constexpr auto what_is_left = "nodes not computed, or kept but not red";

  explicit graph_verifier(const Graph& given) : problem_{given}, states_(given.nodes.size()) {
    tiers = {{given.budget.count()}, {}};
    for (std::size_t at = 0; at < states_.size(); ++at) {
      const node& own = given.nodes[at];
      states_[at].owner = own.view_of ? states_[*own.view_of].owner : at;
      if (own.view_of) {
        states_[states_[at].owner].views.push_back(at);
      } else if (own.output_of) {
        states_[*own.output_of].outputs.push_back(at);
      }
      for (const std::size_t input : is_operation(own) ? own.inputs : std::vector<std::size_t>{}) {
        states_[states_[input].owner].readers.push_back(at);
      }
    }
    left = states_.size();
  }

  void play(const game_move& move) { play(move.kind, move.node, nullptr); }
  void play(const placed_move& move) { play(move.kind, move.node, &move); }

 private:
  struct node_state {
    std::size_t owner = 0;  ///< Itself, unless it is a view.
    std::vector<std::size_t> views{};
    std::vector<std::size_t> outputs{};
    std::vector<std::size_t> readers{};
    std::uint64_t offset = 0;
    bool is_computed = false;
    bool is_settled = false;  ///< It is computed, and red if it is kept.
  };

  void play(move_kind kind, std::uint64_t at, const placed_move* place) {
    using enum move_kind;
    if (!require(at < states_.size(), "there is no such node")) {
      return;
    }
    const node& own = problem_.nodes[at];
    require(kind < gradient && (kind != store || problem_.spill), "this graph has no such move");
    require(due_.empty() ? kind != compute || !own.output_of : kind == compute && at == due_.back(),
            "further outputs come straight after their operation, in order");
    require(!own.view_of || kind == compute || kind == delete_red, "a view is not stored");
    if (fault == nullptr && kind == compute) {
      make(at, place);
    } else if (fault == nullptr) {
      transfer(kind, at, place);
    }
    settle(at);
  }

  void make(std::size_t at, const placed_move* place) {
    const node& own = problem_.nodes[at];
    if (own.view_of) {
      require(is_red(states_[at].owner), "the node that it is a view of is not red");
      require(place == nullptr || place->offset == states_[states_[at].owner].offset,
              "a view lies at its owner's offset");
    } else if (own.output_of) {
      due_.pop_back();
    } else {
      start(at, place);
    }
    make_red(at, place);
    states_[at].is_computed = true;
    if (due_.empty()) {
      tiers[0].used -= std::exchange(passing_, 0);
      for (const std::uint64_t offset : std::exchange(passing_offsets_, {})) {
        taken_.erase(offset);
      }
    }
    pay(is_operation(own) ? own.cost : 0);
  }

  void start(std::size_t at, const placed_move* place) {
    const node& own = problem_.nodes[at];
    if (states_[at].is_computed) {
      require(own.is_recomputable, "it cannot be recomputed");
    } else {
      check_order(at);
    }
    for (const std::size_t input : own.inputs) {
      require(is_red(input), "an input is not red");
    }
    due_.assign(states_[at].outputs.rbegin(), states_[at].outputs.rend());
    if (own.overwrites && fault == nullptr) {
      const std::size_t lost = states_[*own.overwrites].owner;
      require(place == nullptr || place->offset == states_[lost].offset,
              "it does not lie on the value that it overwrites");
      delete_red(lost);
      hold_while_running(place, states_[lost].offset + size_of(at), size_of(lost) - size_of(at));
    }
    hold_while_running(place, place == nullptr ? 0 : place->workspace,
                       aligned(problem_, own.workspace));
  }

  void check_order(std::size_t at) {
    const node& own = problem_.nodes[at];
    const auto has_run = [&](std::size_t other) {
      return states_[states_[other].owner].is_computed;
    };
    while (!is_operation(problem_.nodes[next_]) || has_run(next_)) {
      ++next_;
    }
    require(problem_.reorders || at == next_, "an earlier node has not been computed");
    require(std::all_of(own.after.begin(), own.after.end(), has_run),
            "a node that it comes after has not been computed");
    if (own.overwrites) {
      for (const std::size_t reader : states_[states_[*own.overwrites].owner].readers) {
        require(reader == at || has_run(reader), "another node has yet to read what it overwrites");
      }
    }
  }

  void transfer(move_kind kind, std::size_t at, const placed_move* place) {
    using enum move_kind;
    const bool needs_blue = kind == load || kind == delete_blue;
    if (!require(tiers[needs_blue ? 1 : 0].keys.contains(at),
                 needs_blue ? "it is not blue" : "it is not red")) {
      return;
    }
    require(needs_blue || place == nullptr || place->offset == states_[at].offset,
            "it does not lie at that offset");
    const auto size = static_cast<double>(size_of(at));
    const slow_memory each = problem_.spill.value_or(slow_memory{});
    if (kind == load) {
      make_red(at, place);
      pay(size * each.read);
    } else if (kind == store) {
      add(tiers[1], at, size_of(at), "it is blue already", "there is no room for it");
      pay(size * each.write);
    } else if (kind == delete_blue) {
      remove(tiers[1], at, size_of(at));
    } else {
      this->delete_red(at);
    }
  }

  [[nodiscard]] bool is_red(std::size_t at) const { return tiers[0].keys.contains(at); }

  [[nodiscard]] std::uint64_t size_of(std::size_t at) const {
    return problem_.nodes[at].view_of ? 0 : aligned(problem_, problem_.nodes[at].size);
  }

  void make_red(std::size_t at, const placed_move* place) {
    add(tiers[0], at, size_of(at), "it is red already", "there is no room for it");
    if (place != nullptr) {
      occupy(states_[at].offset = place->offset, size_of(at));
    }
  }

  /// Its views go with it.
  void delete_red(std::size_t at) {
    remove(tiers[0], at, size_of(at));
    if (size_of(at) > 0) {
      taken_.erase(states_[at].offset);
    }
    for (const std::size_t view : states_[at].views) {
      remove(tiers[0], view, 0);
      settle(view);
    }
  }

  void hold_while_running(const placed_move* place, std::uint64_t offset, std::uint64_t size) {
    require_room(tiers[0], size, "there is no room for it");
    tiers[0].used += size;
    passing_ += size;
    if (place != nullptr && size > 0) {
      occupy(offset, size);
      passing_offsets_.push_back(offset);
    }
  }

  void occupy(std::uint64_t offset, std::uint64_t size) {
    const std::uint64_t budget = problem_.budget.count();
    require(offset <= budget && size <= budget - offset, "it does not lie within the budget");
    require(offset % problem_.alignment.count() == 0, "its offset is not aligned");
    if (size > 0) {
      const auto next = taken_.lower_bound(offset + size);
      require(next == taken_.begin() || std::prev(next)->second <= offset,
              "it overlaps another value");
      taken_.emplace(offset, offset + size);
    }
  }

  void settle(std::size_t at) {
    node_state& own = states_[at];
    const bool was_settled = std::exchange(
        own.is_settled, own.is_computed && (!problem_.nodes[at].is_kept || is_red(at)));
    left = left + (was_settled ? 1 : 0) - (own.is_settled ? 1 : 0);
  }

  const Graph& problem_;
  std::vector<node_state> states_;
  std::size_t next_ = 0;          ///< No operation before this one has yet to run.
  std::vector<std::size_t> due_;  ///< The outputs still to come of the one that is running.
  std::uint64_t passing_ = 0;     ///< Its workspace, and the rest of what it overwrites.
  std::vector<std::uint64_t> passing_offsets_;
  std::map<std::uint64_t, std::uint64_t> taken_;  ///< From each offset to its end.
};

}  // namespace memwall::pebbling::detail
