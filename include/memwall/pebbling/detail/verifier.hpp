#pragma once

// The rules that `verify` replays a schedule against. They share no code with the planners, beyond
// the checks of the problem.

#include <algorithm>
#include <concepts>
#include <memwall/pebbling/action.hpp>
#include <memwall/pebbling/detail/checks.hpp>
#include <set>

namespace memwall::pebbling::detail {

/// What each tier holds, and what has been paid. The first broken rule is the `fault`, and from
/// then on the cost and the peaks stay as they were.
struct replay_state {
  struct memory {
    std::uint64_t capacity = unlimited;
    std::uint64_t used = 0;
    std::uint64_t peak = 0;
    std::set<std::uint64_t> keys{};
  };

  std::uint64_t left = 0;  ///< Steps to reverse, gradients to take or nodes to compute.
  std::vector<memory> tiers{};
  const char* fault = nullptr;
  double cost = 0;

  bool require(bool is_legal, const char* otherwise) {
    fault = fault != nullptr || is_legal ? fault : otherwise;
    return fault == nullptr;
  }

  void pay(double amount) { cost += fault == nullptr ? amount : 0; }

  void require_room(auto& in, std::uint64_t size, const char* otherwise) {
    if (require(size <= in.capacity - in.used, otherwise)) {
      in.peak = std::max(in.peak, in.used + size);
    }
  }

  void add(auto& to, std::uint64_t key, std::uint64_t size, const char* if_held,
           const char* if_full) {
    require(to.keys.insert(key).second, if_held);
    require_room(to, size, if_full);
    to.used += size;
  }

  static void remove(auto& from, std::uint64_t key, std::uint64_t size) {
    from.used -= size * from.keys.erase(key);
  }
};

/// For a chain, in which every slot's worth counts 1 and running takes no room, or for layers.
template <class Problem>
class step_verifier : public replay_state {
  static constexpr bool is_chain = std::same_as<Problem, chain>;

 public:
  static constexpr const char* what_is_left = "steps not reversed";

  explicit step_verifier(const Problem& given) : problem_{given} {
    if constexpr (is_chain) {
      left = steps_ = given.steps;
      prices_ = given.tiers;
    } else {
      left = steps_ = given.steps.size();
      prices_ = {{given.budget.count()}};
    }
    for (const tier& one : prices_) {
      tiers.push_back({one.slots});
    }
  }

  void play(const action& next) {
    using enum action_kind;
    const auto [kind, tier, step, end] = next;
    if (!require(step < steps_, "there is no such step")) {
      return;
    }
    if (kind == reverse) {
      require(step + 1 == left--, "it is not the next step to reverse");
      require(tape_ == step, "its tape is not the current one");
      pay(layer_at(step).backward);
      working_ = tape_ = none;
    } else if (kind < store) {
      tape_ = kind == tape ? step : tape_;
      run(step, kind == tape ? step + 1 : end);
    } else if (require(tier < prices_.size(), "there is no such tier")) {
      transfer(kind, tier, step);
    }
  }

 private:
  static constexpr std::uint64_t none = unlimited;
  static constexpr const char* not_working = "the working state is not at that step";

  [[nodiscard]] layer layer_at(std::uint64_t step) const {
    if constexpr (is_chain) {
      return {problem_.forward, problem_.backward, bytes{1}, bytes{1}};
    } else {
      return problem_.steps[step];
    }
  }

  [[nodiscard]] std::uint64_t size_of(std::uint64_t step, bool is_tape) const {
    if constexpr (is_chain) {
      return 1;
    } else {
      return is_tape ? problem_.steps[step].tape.count() : state_size(problem_, step);
    }
  }

  void run(std::uint64_t from, std::uint64_t to) {
    require(working_ == from, not_working);
    require(from < to && to <= steps_, "it must end after its start, and within the chain");
    double sum = is_chain ? static_cast<double>(to - from) * layer_at(from).forward : 0;
    for (std::size_t step = from; !is_chain && step < to && fault == nullptr; ++step) {
      const std::uint64_t taped = tape_ == none ? 0 : size_of(tape_, true);
      require_room(tiers[0], size_of(step, false) + size_of(step + 1, false) + taped,
                   "running it would pass the budget");
      sum += layer_at(step).forward;
    }
    pay(sum);
    working_ = to;
  }

  void transfer(action_kind kind, std::size_t tier, std::uint64_t step) {
    using enum action_kind;
    const bool is_tape = kind == store_tape || kind == take_tape;
    const std::uint64_t key = (2 * step) + (is_tape ? 1 : 0);
    std::uint64_t& current = is_tape ? tape_ : working_;
    auto& held = tiers[tier];
    if (kind == store || kind == store_tape) {
      require(!is_tape || (problem_.holds_tapes && tier == 0), "that tier holds no tapes");
      require(current == step, is_tape ? "that tape is not the current one" : not_working);
      add(held, key, size_of(step, is_tape), "it is there already", "the tier is full");
      pay(prices_[tier].write);
      tape_ = is_tape ? none : tape_;
      return;
    }
    require(held.keys.contains(key), "the tier does not hold it");
    if (kind != load) {
      remove(held, key, size_of(step, is_tape));
    }
    if (kind != discard) {
      current = step;
      pay(prices_[tier].read);
    }
  }

  const Problem& problem_;
  std::uint64_t steps_ = 0;
  std::vector<tier> prices_;
  std::uint64_t working_ = 0;
  std::uint64_t tape_ = none;  ///< The step whose tape is the current one.
};

/// Tier 0 holds the red pebbles, and tier 1 the blue.
template <class Game>
class game_verifier : public replay_state {
 public:
  static constexpr auto what_is_left = "gradients not taken";

  explicit game_verifier(const Game& given) : problem_{given} {
    left = given.length + 1;
    tiers = {{given.red}, {}};
    make_red(0, given.first_is_free ? 0 : 1, 0);
  }

  void play(const game_move& move) {
    using enum move_kind;
    const auto [kind, at] = move;
    const std::uint64_t last = problem_.length + (problem_.has_loss_node ? 1 : 0);
    const bool lifts_first = (kind == delete_red && at == 0) || (kind == slide && at == 1);
    require(at <= last, "there is no such node");
    require(kind != slide || problem_.sliding, "these rules have no sliding");
    require(!lifts_first || !problem_.first_is_free, "node 0 has no pebble to give up");
    if (kind == gradient) {
      require(at + 1 == left--, "it is not the next gradient");
      require(is_red(at) && (at == last || is_red(at + 1)),
              "it needs its node and the next one red");
      pay(problem_.gradient);
    } else if (kind == compute || kind == slide) {
      if (require(at > 0 && is_red(at - 1), "the node before it is not red") && kind == slide) {
        remove(tiers[0], at - 1, 1);
      }
      make_red(at, 1, problem_.compute);
    } else {
      transfer(move);
    }
  }

 private:
  [[nodiscard]] bool is_red(std::uint64_t at) const { return tiers[0].keys.contains(at); }

  void make_red(std::uint64_t at, std::uint64_t size, double amount) {
    add(tiers[0], at, size, "it is red already", "there is no room for it");
    pay(amount);
  }

  /// A store, a load or a deletion.
  void transfer(const game_move& move) {
    const bool needs_blue = move.kind == move_kind::load || move.kind == move_kind::delete_blue;
    auto& source = tiers[needs_blue ? 1 : 0];
    require(source.keys.contains(move.node), needs_blue ? "it is not blue" : "it is not red");
    if (move.kind == move_kind::load) {
      make_red(move.node, 1, problem_.load);
    } else if (move.kind == move_kind::store) {
      add(tiers[1], move.node, 1, "it is blue already", "there is no room for it");
      pay(problem_.store);
    } else {
      remove(source, move.node, 1);
    }
  }

  const Game& problem_;
};

}  // namespace memwall::pebbling::detail
