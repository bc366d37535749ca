#include "pebbling/exhaustive.hpp"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memwall/pebbling/problems.hpp>
#include <optional>
#include <set>
#include <utility>
#include <vector>

namespace support {
namespace {

/// `moves(position, go)` calls `go(next, price)` for each move, and returns whether it has won.
template <class Position, class Moves>
std::optional<double> cheapest_win(const Position& start, const Moves& moves) {
  std::set<std::pair<double, Position>> frontier{{0, start}};
  std::set<Position> settled;
  while (!frontier.empty()) {
    const auto now = frontier.extract(frontier.begin()).value();
    const auto go = [&](const Position& next, double price) {
      if (!settled.contains(next)) {
        frontier.emplace(now.first + price, next);
      }
    };
    if (settled.insert(now.second).second && moves(now.second, go)) {
      return now.first;
    }
  }
  return std::nullopt;
}

/// Up to 3 tiers. In a chain, whatever is held has size 1 and running takes no room.
class step_search {
 public:
  explicit step_search(const memwall::pebbling::chain& problem)
      : tiers_{problem.tiers},
        steps_(problem.steps, {problem.forward, problem.backward, 1, 1, 0, 0}),
        holds_tapes_{problem.holds_tapes} {}

  explicit step_search(const memwall::pebbling::layers& problem)
      : tiers_{{problem.budget.count()}}, holds_tapes_{problem.holds_tapes} {
    std::uint64_t input = problem.input.count();
    for (const auto& one : problem.steps) {
      const std::uint64_t both = input + one.output.count();
      steps_.push_back(
          {one.forward, one.backward, input, one.tape.count(), both, both + one.tape.count()});
      input = one.output.count();
    }
  }

  [[nodiscard]] std::optional<double> least_cost() const {
    return cheapest_win(position{steps_.size()}, [&](const position& now, const auto& go) {
      if (now.left > 0) {
        run_steps(now, go);
        use_slots(now, go);
      }
      return now.left == 0;
    });
  }

 private:
  static constexpr std::size_t spent = 99;

  struct step {
    double forward, backward;
    std::uint64_t state, tape, to_pass, to_tape;
  };

  struct position {
    std::size_t left = 0;
    std::size_t working = 0;
    std::array<unsigned, 3> states{};
    unsigned tapes = 0;

    friend auto operator<=>(const position&, const position&) = default;
  };

  [[nodiscard]] bool fits(const position& now, std::size_t tier, std::uint64_t more) const {
    for (std::size_t at = 0; at < steps_.size(); ++at) {
      more += ((now.states.at(tier) >> at) % 2 * steps_[at].state) +
              (tier == 0 ? (now.tapes >> at) % 2 * steps_[at].tape : 0);
    }
    return more <= tiers_[tier].slots;
  }

  static position reversed(position now) {
    const unsigned below = (1U << --now.left) - 1;
    return {now.left,
            spent,
            {now.states[0] & below, now.states[1] & below, now.states[2] & below},
            now.tapes & below};
  }

  void run_steps(const position& now, const auto& go) const {
    if ((now.tapes >> (now.left - 1)) % 2 == 1) {
      go(reversed(now), tiers_[0].read + steps_[now.left - 1].backward);
    }
    if (now.working >= now.left) {
      return;
    }
    const step& one = steps_[now.working];
    position next = now;
    ++next.working;
    if (fits(now, 0, one.to_pass)) {
      go(next, one.forward);
    }
    if (fits(now, 0, one.to_tape)) {
      if (next.working == now.left) {
        go(reversed(now), one.forward + one.backward);
      }
      next.tapes |= 1U << now.working;
      if (holds_tapes_ && fits(next, 0, 0)) {
        go(next, one.forward + tiers_[0].write);
      }
    }
  }

  void use_slots(const position& now, const auto& go) const {
    for (std::size_t tier = 0; tier < tiers_.size(); ++tier) {
      for (std::size_t at = 0; at < now.left; ++at) {
        position flipped = now;
        flipped.states.at(tier) ^= 1U << at;
        if ((now.states.at(tier) >> at) % 2 == 1) {
          position loaded = now;
          loaded.working = at;
          go(loaded, tiers_[tier].read);
          go(flipped, 0);
        } else if (at == now.working && fits(flipped, tier, 0)) {
          go(flipped, tiers_[tier].write);
        }
      }
    }
  }

  std::vector<memwall::pebbling::tier> tiers_;
  std::vector<step> steps_;
  bool holds_tapes_;
};

/// It counts live bytes. Sets hold the nodes that own memory, and a view stands for its owner.
class graph_search {
 public:
  explicit graph_search(const memwall::pebbling::graph& problem) : problem_{problem} {
    for (unsigned at = 0; at < problem.nodes.size(); ++at) {
      const auto& own = problem.nodes[at];
      owners_.push_back(own.view_of ? owners_[*own.view_of] : 1U << at);
      kept_ |= own.is_kept || at + 1 == problem.nodes.size() ? owners_[at] : 0;
      if (own.output_of) {
        operations_.at(*own.output_of).writes |= 1U << at;
      } else if (!own.view_of) {
        add_operation(at);
      }
    }
  }

  [[nodiscard]] std::optional<double> least_cost() const {
    return cheapest_win(position{}, [&](const position& now, const auto& go) {
      bool has_won = (now.red & kept_) == kept_;
      for (const auto& [at, one] : operations_) {
        compute(now, at, one, go);
        has_won = has_won && (now.made & one.writes) != 0;
      }
      for (unsigned own = 1; own <= now.made; own *= 2) {
        transfer(now, own, go);
      }
      return has_won;
    });
  }

 private:
  struct position {
    unsigned made = 0;
    unsigned red = 0;
    unsigned blue = 0;

    friend auto operator<=>(const position&, const position&) = default;
  };

  struct operation {
    unsigned writes = 0;
    unsigned reads = 0;
    unsigned uses_up = 0;
    unsigned follows = 0;
  };

  void add_operation(unsigned at) {
    const auto& own = problem_.nodes[at];
    operation one{1U << at, 0, own.overwrites ? owners_[*own.overwrites] : 0};
    for (const std::size_t input : own.inputs) {
      one.reads |= owners_[input];
    }
    for (const std::size_t earlier : own.after) {
      one.follows |= owners_[earlier];
    }
    for (const auto& [earlier, other] : operations_) {
      one.follows |= !problem_.reorders || (other.reads & one.uses_up) != 0 ? 1U << earlier : 0;
    }
    operations_[at] = one;
  }

  [[nodiscard]] std::uint64_t size_of(unsigned set) const {
    std::uint64_t size = 0;
    for (unsigned at = 0; at < problem_.nodes.size(); ++at) {
      size += (set >> at) % 2 * problem_.nodes[at].size.count();
    }
    return size;
  }

  void compute(const position& now, std::size_t at, const operation& one, const auto& go) const {
    const auto& own = problem_.nodes[at];
    const bool may_run =
        (now.made & one.writes) != 0 ? own.is_recomputable : (one.follows & ~now.made) == 0;
    const std::uint64_t used = size_of(now.red | one.writes) + own.workspace.count() -
                               (own.overwrites ? own.size.count() : 0);
    if (may_run && (one.reads & ~now.red) == 0 && (one.writes & now.red) == 0 &&
        used <= problem_.budget.count()) {
      go({now.made | one.writes, (now.red & ~one.uses_up) | one.writes, now.blue}, own.cost);
    }
  }

  void transfer(const position& now, unsigned own, const auto& go) const {
    const auto size = static_cast<double>(size_of(own));
    if ((now.red & own) != 0) {
      go({now.made, now.red ^ own, now.blue}, 0);
      if (problem_.spill) {
        go({now.made, now.red, now.blue | own}, size * problem_.spill->write);
      }
    } else if (problem_.spill && (now.blue & own) != 0 &&
               size_of(now.red | own) <= problem_.budget.count()) {
      go({now.made, now.red | own, now.blue}, size * problem_.spill->read);
    }
  }

  const memwall::pebbling::graph& problem_;
  std::vector<unsigned> owners_;
  std::map<std::size_t, operation> operations_;
  unsigned kept_ = 0;
};

}  // namespace

std::optional<double> least_cost(const pebbling::chain& problem) {
  return step_search{problem}.least_cost();
}

std::optional<double> least_cost(const pebbling::layers& problem) {
  return step_search{problem}.least_cost();
}

std::optional<double> least_cost(const pebbling::graph& problem) {
  return graph_search{problem}.least_cost();
}

double plain_recurrence(const pebbling::chain& problem) {
  const std::size_t steps = problem.steps;
  std::vector<double> cheaper(steps + 1, 1e200);
  cheaper[1] = 0;
  for (const auto& [slots, write, read] : problem.tiers) {
    std::vector<double> fewer = cheaper;
    for (std::size_t count = 0; count < std::min<std::size_t>(slots, steps); ++count) {
      std::vector<double> stored = cheaper;
      for (std::size_t length = 2; length <= steps; ++length) {
        for (std::size_t split = 1; split < length; ++split) {
          stored[length] =
              std::min(stored[length], (static_cast<double>(split) * problem.forward) +
                                           fewer[length - split] + read + stored[split]);
        }
      }
      for (std::size_t length = 2; length <= steps; ++length) {
        fewer[length] = std::min(cheaper[length], write + stored[length]);
      }
    }
    cheaper = fewer;
  }
  return cheaper[steps] + (static_cast<double>(steps) * (problem.forward + problem.backward));
}

// Deleting a blue pebble never helps, so it is not tried.
std::optional<score> search(const pebbling::game& rules) {
  using enum pebbling::move_kind;
  std::multimap<score, board> frontier{{score{}, board{}}};
  std::set<board> settled;
  while (!frontier.empty()) {
    const auto node = frontier.extract(frontier.begin());
    if (node.mapped().gradients > rules.length) {
      return node.key();
    }
    if (!settled.insert(node.mapped()).second) {
      continue;
    }
    for (const auto kind : {compute, slide, load, store, delete_red, gradient}) {
      for (std::uint64_t at = 0; at <= rules.length + 1; ++at) {
        board next = node.mapped();
        score total = node.key();
        if (next.play(rules, {.kind = kind, .node = at}, total) && !settled.contains(next)) {
          frontier.emplace(total, std::move(next));
        }
      }
    }
  }
  return std::nullopt;
}

}  // namespace support
