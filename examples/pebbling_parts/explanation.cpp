#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <map>
#include <memwall/pebbling.hpp>
#include <set>
#include <string>
#include <vector>

#include "pebbling_parts/any_size.hpp"
#include "pebbling_parts/strategy.hpp"

namespace examples {
namespace {

using memwall::pebbling::game_schedule;
using memwall::pebbling::move_kind;

/// The board at the first gradient, and how often each node is computed in all.
struct game_history {
  std::set<std::uint64_t> red{0};
  std::set<std::uint64_t> blue{};
  std::vector<std::uint64_t> computes;

  explicit game_history(const game_schedule& moves) : computes(moves.rules().length + 2) {
    bool is_first_sweep = true;
    for (const auto [kind, node] : moves) {
      const bool is_computed = kind == move_kind::compute || kind == move_kind::slide;
      computes[node] += is_computed ? 1 : 0;
      is_first_sweep = is_first_sweep && kind != move_kind::gradient;
      if (is_first_sweep && (kind == move_kind::slide || kind == move_kind::delete_red)) {
        red.erase(is_computed ? node - 1 : node);
      }
      if (is_first_sweep && kind != move_kind::delete_red) {
        (kind == move_kind::store ? blue : red).insert(node);
      }
    }
  }
};

template <class Numbers>
std::string listed(const Numbers& numbers) {
  const std::vector<std::uint64_t> all(numbers.begin(), numbers.end());
  if (all.size() <= 16) {
    return fmt::format("{}", fmt::join(all, ", "));
  }
  return fmt::format("{}, ... {} ({} in all)", fmt::join(all.begin(), all.begin() + 8, ", "),
                     fmt::join(all.end() - 4, all.end(), ", "), all.size());
}

std::string first_sweep(const game_history& history) {
  const auto nodes = [](const auto& set) {
    return (set.size() == 1 ? "node " : "nodes ") + listed(set);
  };
  return fmt::format("The first sweep {}ends with red pebbles on {}.",
                     history.blue.empty() ? "" : "stores " + nodes(history.blue) + ", and ",
                     nodes(history.red));
}

std::string spacing(const game_history& history) {
  std::set<std::uint64_t> kept = history.red;
  kept.insert(history.blue.begin(), history.blue.end());
  std::vector<std::uint64_t> gaps;
  for (auto next = std::next(kept.begin()); next != kept.end(); ++next) {
    gaps.push_back(*next - *std::prev(next));
  }
  return fmt::format(
      "The gaps between those checkpoints are {}. The top gap is reversed first, and each is then "
      "pebbled in the same way from the checkpoint below it. A lower gap can be wider, because the "
      "pebbles above it are free by then.",
      listed(gaps));
}

std::string repetitions(const game_history& history) {
  std::map<std::uint64_t, std::uint64_t> nodes;
  for (const std::uint64_t times : history.computes) {
    nodes[times] += 1;
  }
  nodes.erase(0);
  if (nodes.size() > 6) {
    return fmt::format("Nodes are computed from {} to {} times.", nodes.begin()->first,
                       nodes.rbegin()->first);
  }
  std::vector<std::string> parts;
  parts.reserve(nodes.size());
  for (const auto& [times, count] : nodes) {
    const std::string often = times == 2 ? "twice" : fmt::format("{} times", times);
    parts.push_back(
        fmt::format("{} node{} {}", count, count == 1 ? "" : "s", times == 1 ? "once" : often));
  }
  return fmt::format("It computes {}.", fmt::join(parts, ", "));
}

std::string why_blue(const game_schedule& moves) {
  memwall::pebbling::game rules = moves.rules();
  if (moves.peak_blue() == 0 && !moves.is_optimal()) {
    return "It uses no blue pebble.";
  }
  if (moves.peak_blue() == 0) {
    return fmt::format(
        "It uses no blue pebble: a store and a load cost {}, and none would save more than it "
        "costs.",
        rules.store + rules.load);
  }
  std::string price =
      fmt::format("Its stores and loads cost {}.",
                  (static_cast<double>(moves.count(move_kind::store)) * rules.store) +
                      (static_cast<double>(moves.count(move_kind::load)) * rules.load));
  if (rules.red == 2 && !rules.first_is_free) {
    return price + " Without blue pebbles it cannot be won.";
  }
  rules.store = 1e100;
  const game_schedule red_only = plan_any_size(rules);
  if (red_only.peak_blue() > 0) {
    return price;
  }
  return fmt::format("{} Without blue pebbles the least energy would be {}{}.", price,
                     red_only.is_optimal() ? "" : "about ", red_only.cost());
}

}  // namespace

std::vector<std::string> explain(const game_schedule& moves) {
  const auto& rules = moves.rules();
  if (rules.red + (rules.first_is_free ? 1 : 0) > rules.length + (rules.has_loss_node ? 1 : 0)) {
    return {"There is a red pebble for every node, so each is computed once and kept."};
  }
  const game_history history{moves};
  return {first_sweep(history), spacing(history), repetitions(history), why_blue(moves)};
}

}  // namespace examples
