#pragma once

// The rules of the red-blue game, written apart from the planner.

#include <cstdint>
#include <memwall/pebbling/action.hpp>
#include <memwall/pebbling/problems.hpp>
#include <optional>
#include <set>
#include <tuple>
#include <utility>

namespace support {

namespace pebbling = memwall::pebbling;

/// Energy, then moves.
using score = std::pair<double, std::uint64_t>;

struct board {
  std::set<std::uint64_t> red{0};
  std::set<std::uint64_t> blue{};
  std::uint64_t gradients = 0;

  friend bool operator<(const board& a, const board& b) {
    return std::tie(a.gradients, a.red, a.blue) < std::tie(b.gradients, b.red, b.blue);
  }

  /// Makes the move and adds it to `total`, or returns false and leaves the board spoilt.
  bool play(const pebbling::game& rules, pebbling::game_move move, score& total) {
    using enum pebbling::move_kind;
    const std::uint64_t node = move.node;
    ++total.second;
    const std::uint64_t last = rules.length + (rules.has_loss_node ? 1 : 0);
    const std::uint64_t room = rules.red + (rules.first_is_free ? 1 : 0);
    const auto lift = [&](std::uint64_t from) {
      return (from > 0 || !rules.first_is_free) && red.erase(from) == 1;
    };
    switch (move.kind) {
      case compute:
        total.first += rules.compute;
        return node <= last && red.contains(node - 1) && red.insert(node).second &&
               red.size() <= room;
      case slide:
        total.first += rules.compute;
        return rules.sliding && node <= last && lift(node - 1) && red.insert(node).second;
      case load:
        total.first += rules.load;
        return blue.contains(node) && red.insert(node).second && red.size() <= room;
      case store:
        total.first += rules.store;
        return red.contains(node) && blue.insert(node).second;
      case delete_red:
        return lift(node);
      case delete_blue:
        return blue.erase(node) == 1;
      case gradient:
        total.first += rules.gradient;
        return node + gradients++ == rules.length && red.contains(node) &&
               (node == last || red.contains(node + 1));
    }
    return false;
  }
};

/// The score of `moves`, if they are legal and win.
template <class Moves>
std::optional<score> replay(const pebbling::game& rules, const Moves& moves) {
  board now;
  score total{};
  for (const pebbling::game_move move : moves) {
    if (!now.play(rules, move, total)) {
      return std::nullopt;
    }
  }
  return now.gradients == rules.length + 1 ? std::optional{total} : std::nullopt;
}

}  // namespace support
