#pragma once

// Orders of the operations that take less memory, with nothing computed twice.

#include <memwall/pebbling/detail/graph/timeline.hpp>
#include <numeric>
#include <queue>

namespace memwall::pebbling::detail {

template <class Graph>
std::vector<id> listed_order(const dataflow<Graph>& flow) {
  std::vector<id> order(flow.finish() + 1);
  std::iota(order.begin(), order.end(), id{0});
  return order;
}

template <class Graph>
std::uint64_t output_bytes(const dataflow<Graph>& flow, id op) {
  std::uint64_t size = 0;
  for (id at = flow.operations[op].first_output; at < flow.operations[op].end_output; ++at) {
    size += flow.values[at].readers.empty() ? 0 : flow.values[at].size;
  }
  return size;
}

/// Follows `order`, but runs an operation as soon as it is ready if it frees as much as it makes.
template <class Graph>
std::vector<id> eager_order(const dataflow<Graph>& flow, const std::vector<id>& order) {
  struct progress {
    id place = 0;
    id waits = 0;
    std::uint64_t freed = 0;
    bool is_done = false;
  };
  std::vector<progress> ops(order.size());
  std::vector<id> readers_left;
  for (id at = 0; at < order.size(); ++at) {
    ops[order[at]] = {at, static_cast<id>(flow.operations[order[at]].before.size())};
  }
  for (const auto& value : flow.values) {
    readers_left.push_back(static_cast<id>(value.readers.size()));
    ops[value.readers.empty() ? 0 : value.readers[0]].freed +=
        value.readers.size() == 1 ? value.size : 0;
  }
  std::vector<id> result;
  std::priority_queue<id, std::vector<id>, std::greater<>> urgent;  // Places.
  const auto consider = [&](id op) {
    if (!ops[op].is_done && ops[op].waits == 0 && ops[op].freed >= output_bytes(flow, op)) {
      urgent.push(ops[op].place);
    }
  };
  for (id next = 0; next < order.size(); ++next) {
    for (urgent.push(next); !urgent.empty();) {
      const id op = order[urgent.top()];
      urgent.pop();
      if (std::exchange(ops[op].is_done, true)) {
        continue;
      }
      result.push_back(op);
      for (const id input : flow.operations[op].inputs) {
        const auto& readers = flow.values[input].readers;
        if (--readers_left[input] == 1) {
          const id last = *std::find_if(readers.begin(), readers.end(),
                                        [&](id reader) { return !ops[reader].is_done; });
          ops[last].freed += flow.values[input].size;
          consider(last);
        }
      }
      for (const id later : flow.operations[op].after) {
        --ops[later].waits;
        consider(later);
      }
    }
  }
  return result;
}

/// Puts an operation off until it is needed, if that holds no more than it would have made.
template <class Graph>
std::vector<id> lazy_order(const dataflow<Graph>& flow, const std::vector<id>& order) {
  std::vector<id> due(order.size());  // The place of the operation that each runs with.
  std::vector<id> last_use(flow.values.size());
  for (id at = 0; at < order.size(); ++at) {
    due[order[at]] = at;
    for (const id input : flow.operations[order[at]].inputs) {
      last_use[input] = at;
    }
  }
  for (auto op = order.rbegin() + 1; op < order.rend(); ++op) {
    const auto& own = flow.operations[*op];
    id needed = no_id;
    for (const id later : own.after) {
      needed = std::min(needed, due[later]);
    }
    std::uint64_t held = 0;
    for (const id input : own.inputs) {
      held += last_use[input] < needed ? flow.values[input].size : 0;
    }
    if (held < output_bytes(flow, *op)) {
      due[*op] = needed;
      for (const id input : own.inputs) {
        last_use[input] = std::max(last_use[input], needed);
      }
    }
  }
  std::vector<id> place(order.size());
  for (id at = 0; at < order.size(); ++at) {
    place[order[at]] = at;
  }
  std::vector<id> result = order;
  std::ranges::sort(result, {}, [&](id op) { return std::pair{due[op], place[op]}; });
  return result;
}

/// Each operation just before its first use, depth first from the results in their order.
template <class Graph>
std::vector<id> demand_order(const dataflow<Graph>& flow, bool is_latest_first) {
  std::vector<id> order;
  std::vector<id> visited(flow.finish() + 1);  // How many of those before each.
  std::vector<bool> is_met(flow.finish() + 1);
  for (std::vector<id> path{flow.finish()}; !path.empty();) {
    const id op = path.back();
    const std::vector<id>& before = flow.operations[op].before;
    if (visited[op] == before.size()) {
      order.push_back(op);
      path.pop_back();
      continue;
    }
    const id place = visited[op]++;
    const id next =
        before[is_latest_first && op != flow.finish() ? before.size() - 1 - place : place];
    if (!is_met[next]) {
      is_met[next] = true;
      path.push_back(next);
    }
  }
  return order;
}

/// The listed order and any others that are worth planning from, the lowest peak first.
template <class Graph>
std::vector<timeline<Graph>> starting_orders(const dataflow<Graph>& flow) {
  std::vector<timeline<Graph>> found(1, timeline{flow});
  found[0].assign(listed_order(flow));
  if (!flow.reorders) {
    return found;
  }
  for (std::vector<id> order : {listed_order(flow), demand_order(flow, true)}) {
    timeline best = found[0];
    timeline next{flow};
    for (int pass = 0; pass < 4; ++pass) {
      order = pass % 2 == 0 ? eager_order(flow, order) : lazy_order(flow, order);
      next.assign(order);
      if (pass == 0 || next.peak <= best.peak) {
        best = next;
      }
    }
    if (best.memory != found[0].memory && best.memory != found.back().memory) {
      const auto is_higher = [&](const timeline<Graph>& other) { return other.peak > best.peak; };
      found.insert(std::find_if(found.begin(), found.end(), is_higher), best);
    }
  }
  return found;
}

}  // namespace memwall::pebbling::detail
