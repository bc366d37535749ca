#include "remat_parts/node_order.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cstddef>
#include <functional>
#include <optional>
#include <queue>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

namespace remat_parts {
namespace {

/// For each node, those that must come before it.
using predecessor_lists = std::vector<std::vector<std::size_t>>;

/// Calls `visit(key, number)` for every node that `one` names.
void for_each_named(auto& one, const auto& visit) {
  for (const auto& [key, list] : {std::pair{"inputs", &one.inputs}, {"after", &one.after}}) {
    for (auto& number : *list) {
      visit(key, number);
    }
  }
  for (const auto& [key, number] : {std::pair{"view_of", &one.view_of},
                                    {"output_of", &one.output_of},
                                    {"overwrites", &one.overwrites}}) {
    if (*number) {
      visit(key, **number);
    }
  }
}

predecessor_lists predecessors_in(const named_graph& graph) {
  predecessor_lists before(graph.names.size());
  for (std::size_t node = 0; node < before.size(); ++node) {
    for_each_named(graph.problem.nodes[node], [&](const char* key, std::size_t named) {
      if (named >= before.size()) {
        throw std::invalid_argument{
            fmt::format("{}: \"{}\" names the unknown node {}; the nodes are 0 to {}",
                        node_called(node, graph.names[node]), key, named, before.size() - 1)};
      }
      before[node].push_back(named);
    });
  }
  return before;
}

/// Kahn's algorithm. It leaves out the nodes that are on a cycle, or after one.
std::vector<std::size_t> earliest_first_order(const predecessor_lists& before) {
  std::vector<std::vector<std::size_t>> successors(before.size());
  std::vector<std::size_t> awaited(before.size());
  std::priority_queue<std::size_t, std::vector<std::size_t>, std::greater<>> ready;
  for (std::size_t node = 0; node < before.size(); ++node) {
    awaited[node] = before[node].size();
    for (const std::size_t earlier : before[node]) {
      successors[earlier].push_back(node);
    }
    if (before[node].empty()) {
      ready.push(node);
    }
  }
  std::vector<std::size_t> order;
  while (!ready.empty()) {
    order.push_back(ready.top());
    ready.pop();
    for (const std::size_t later : successors[order.back()]) {
      if (--awaited[later] == 0) {
        ready.push(later);
      }
    }
  }
  return order;
}

/// Each node that `order` left out waits for another, so a walk along those must come round.
[[noreturn]] void refuse_cycle(const named_graph& graph, const predecessor_lists& before,
                               const std::vector<std::size_t>& order) {
  std::vector<bool> is_placed(before.size());
  for (const std::size_t node : order) {
    is_placed[node] = true;
  }
  std::vector<bool> is_walked(before.size());
  std::vector<std::size_t> walk;
  auto node = static_cast<std::size_t>(std::ranges::find(is_placed, false) - is_placed.begin());
  while (!is_walked[node]) {
    is_walked[node] = true;
    walk.push_back(node);
    node = *std::ranges::find_if(before[node], [&](std::size_t one) { return !is_placed[one]; });
  }
  walk.erase(walk.begin(), std::ranges::find(walk, node));

  // The earliest node of the cycle names a later one, which is the likely mistake.
  constexpr std::size_t most_shown = 4;
  std::ranges::rotate(walk, std::ranges::min_element(walk));
  const auto called = [&](std::size_t one) { return node_called(one, graph.names[one]); };
  std::string text = called(walk.front()) + " is on a cycle: it needs ";
  for (std::size_t at = 1; at < std::min(walk.size(), most_shown); ++at) {
    text += called(walk[at]) + ", which needs ";
  }
  if (walk.size() > most_shown) {
    text += fmt::format("{} more in turn, and then ", walk.size() - most_shown);
  }
  throw std::invalid_argument{text + (walk.size() == 1 ? "itself" : called(walk.front()))};
}

/// Makes whatever reads a value, or a view of it, precede the node that overwrites it.
void put_readers_before_overwriters(const std::vector<memwall::pebbling::node>& nodes,
                                    const std::vector<std::size_t>& order,
                                    predecessor_lists& before) {
  std::vector<std::size_t> owner(nodes.size());
  std::vector<std::optional<std::size_t>> overwriter(nodes.size());
  for (const std::size_t node : order) {
    const memwall::pebbling::node& one = nodes[node];
    owner[node] = one.view_of ? owner[*one.view_of] : node;
    if (one.overwrites) {
      overwriter[owner[*one.overwrites]] = node;
    }
  }
  for (const std::size_t node : order) {
    const auto precede_overwriter = [&](std::size_t value) {
      if (const auto writer = overwriter[owner[value]]; writer && *writer != node) {
        before[*writer].push_back(node);
      }
    };
    if (nodes[node].view_of) {
      precede_overwriter(node);
    } else if (is_operation(nodes[node])) {
      std::ranges::for_each(nodes[node].inputs, precede_overwriter);
    }
  }
}

void rearrange(named_graph& graph, const std::vector<std::size_t>& order) {
  std::vector<std::size_t> place(order.size());
  std::vector<memwall::pebbling::node> nodes;
  std::vector<std::string> names;
  for (const std::size_t node : order) {
    place[node] = nodes.size();
    names.push_back(std::move(graph.names[node]));
    for_each_named(nodes.emplace_back(std::move(graph.problem.nodes[node])),
                   [&](const char* /*key*/, std::size_t& named) { named = place[named]; });
  }
  graph.problem.nodes = std::move(nodes);
  graph.names = std::move(names);
  graph.numbers = order;
}

}  // namespace

void sort_topologically(named_graph& graph) {
  predecessor_lists before = predecessors_in(graph);
  const std::vector<std::size_t> order = earliest_first_order(before);
  if (order.size() < before.size()) {
    refuse_cycle(graph, before, order);
  }
  if (std::ranges::is_sorted(order)) {
    return;
  }
  // If no order lets every reader go first, the library names the one that comes too late.
  put_readers_before_overwriters(graph.problem.nodes, order, before);
  const std::vector<std::size_t> safe_order = earliest_first_order(before);
  rearrange(graph, safe_order.size() == order.size() ? safe_order : order);
}

}  // namespace remat_parts
