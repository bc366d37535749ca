#pragma once

// A graph as its planners see it: operations that read and write values, with the views folded
// into their owners.

#include <memwall/pebbling/detail/graph_checks.hpp>
#include <memwall/pebbling/detail/planner.hpp>

namespace memwall::pebbling::detail {

/// The number of an operation, a value or a step.
using id = std::uint32_t;
inline constexpr id no_id = ~id{0};

/// The cost of what cannot be done. Sums of many of them stay finite.
inline constexpr double out_of_reach = 1e280;

/// The graph's own operations come first, in its order. Then comes `finish()`, which reads the kept
/// values, and then, if there is a slow memory, an operation that loads each value.
template <class Graph>
class dataflow {
 public:
  struct operation {
    double cost = 0;
    std::uint64_t workspace = 0;
    std::uint64_t room = 0;  ///< All that it takes while it runs.
    id first_output = 0;
    id end_output = 0;
    id overwritten = no_id;
    bool is_recomputable = false;
    std::vector<id> inputs{};  ///< Ascending, each once. So are the lists below.
    std::vector<id> before{};  ///< Operations that first run before it, whatever the order.
    std::vector<id> after{};
  };

  struct value {
    std::uint64_t size = 0;
    id maker = 0;
    id node = 0;
    double write = out_of_reach;
    std::vector<id> readers{};
    std::vector<id> views{};  ///< As nodes.
  };

  /// Checks the graph.
  dataflow(std::string_view caller, const Graph& problem)
      : reorders{problem.reorders}, spills{problem.spill.has_value()} {
    check(caller, problem);
    const std::vector<id> value_of = add_values(problem);
    finish_ = static_cast<id>(operations.size());
    operations.emplace_back();
    for (std::size_t at = 0; at < problem.nodes.size(); ++at) {
      const node& one = problem.nodes[at];
      if (is_operation(one)) {
        link(one, values[value_of[at]].maker, value_of);
      }
      if (one.is_kept || at + 1 == problem.nodes.size()) {
        operations[finish_].inputs.push_back(value_of[at]);
      }
    }
    for (id op = 0; op <= finish_; ++op) {
      complete(op);
    }
    for (id at = 0; spills && at < values.size(); ++at) {
      const auto size = static_cast<double>(values[at].size);
      values[at].write = size * problem.spill->write;
      operations.push_back({size * problem.spill->read, 0, values[at].size, at, at + 1});
    }
  }

  [[nodiscard]] id finish() const noexcept { return finish_; }
  [[nodiscard]] id load_of(id held) const noexcept { return finish_ + 1 + held; }
  [[nodiscard]] bool is_load(id op) const noexcept { return op > finish_; }

  /// Of one write and one read.
  [[nodiscard]] double spill_cost(id held) const noexcept {
    return spills ? values[held].write + operations[load_of(held)].cost : out_of_reach;
  }

  /// The operation that brings a value back at the least cost of its own, if any can.
  [[nodiscard]] id source_of(id lost) const noexcept {
    const operation& maker = operations[values[lost].maker];
    if (maker.is_recomputable && maker.cost < spill_cost(lost)) {
      return values[lost].maker;
    }
    return spills ? load_of(lost) : no_id;
  }

  std::vector<operation> operations;
  std::vector<value> values;
  bool reorders;
  bool spills;
  double whole_cost = 0;         ///< Of running each operation once.
  std::uint64_t least_room = 0;  ///< The most that one takes. With a slow memory, it is enough.

 private:
  /// Returns the value that each node is, or is a view of.
  std::vector<id> add_values(const Graph& problem) {
    const auto& nodes = problem.nodes;
    std::vector<id> further(nodes.size());
    for (const node& one : nodes) {
      further[one.output_of.value_or(0)] += one.output_of ? 1U : 0U;
    }
    std::vector<id> value_of(nodes.size());
    for (id at = 0; at < nodes.size(); ++at) {
      const node& one = nodes[at];
      if (one.view_of) {
        value_of[at] = value_of[*one.view_of];
        values[value_of[at]].views.push_back(at);
        continue;
      }
      if (!one.output_of) {
        const auto first = static_cast<id>(values.size());
        values.resize(first + 1 + further[at], {.maker = static_cast<id>(operations.size())});
        operations.push_back({.cost = one.cost,
                              .workspace = aligned(problem, one.workspace),
                              .first_output = first,
                              .end_output = first,
                              .is_recomputable = one.is_recomputable});
      }
      operation& maker =
          one.output_of ? operations[values[value_of[*one.output_of]].maker] : operations.back();
      value_of[at] = maker.end_output++;
      values[value_of[at]].size = aligned(problem, one.size);
      values[value_of[at]].node = at;
    }
    return value_of;
  }

  void link(const node& given, id op, const std::vector<id>& value_of) {
    operation& own = operations[op];
    for (const std::size_t input : given.inputs) {
      own.inputs.push_back(value_of[input]);
    }
    for (const std::size_t earlier : given.after) {
      own.before.push_back(values[value_of[earlier]].maker);
    }
    own.overwritten = given.overwrites ? value_of[*given.overwrites] : no_id;
  }

  /// The operations before it are complete.
  void complete(id op) {
    operation& own = operations[op];
    sort_as_set(own.inputs);
    if (own.overwritten != no_id) {
      const std::vector<id>& readers = values[own.overwritten].readers;
      own.before.insert(own.before.end(), readers.begin(), readers.end());
    }
    own.room = own.workspace;
    for (const id input : own.inputs) {
      values[input].readers.push_back(op);
      own.before.push_back(values[input].maker);
      own.room += values[input].size;
    }
    for (id output = own.first_output; output < own.end_output; ++output) {
      own.room += output == own.first_output && own.overwritten != no_id ? 0 : values[output].size;
    }
    if (!reorders && op > 0) {
      own.before = {op - 1};
    }
    for (id other = 0; op == finish_ && other < op; ++other) {
      if (operations[other].after.empty()) {
        own.before.push_back(other);
      }
    }
    sort_as_set(own.before);
    for (const id earlier : own.before) {
      operations[earlier].after.push_back(op);
    }
    whole_cost += own.cost;
    least_room = std::max(least_room, own.room);
  }

  static void sort_as_set(std::vector<id>& some) {
    std::ranges::sort(some);
    some.erase(std::ranges::unique(some).begin(), some.end());
  }

  id finish_ = 0;
};

}  // namespace memwall::pebbling::detail
