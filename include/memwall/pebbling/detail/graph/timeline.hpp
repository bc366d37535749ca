#pragma once

// A plan is a sequence of operations, some of them repeated. All else follows from that: a step
// reads the latest copy of each input, and a copy is freed at its last use.

#include <memwall/pebbling/detail/graph/dataflow.hpp>
#include <numeric>

namespace memwall::pebbling::detail {

struct step {
  id op = 0;
  bool is_repeat = false;  ///< A recomputation or a load.
};

using sequence = std::vector<step>;

/// A sequence, with the life of each copy and the memory at each step.
template <class Graph>
class timeline {
 public:
  struct copy {
    id value = 0;
    id start = 0;        ///< The step that makes it.
    id end = 0;          ///< Its last use, or `start`.
    id earlier = no_id;  ///< The copies of the same value on either side.
    id later = no_id;
    id readers = 0;
    bool is_overwritten = false;
  };

  /// `graph` outlives this.
  explicit timeline(const dataflow<Graph>& graph) : flow_{&graph} {}

  [[nodiscard]] const dataflow<Graph>& flow() const noexcept { return *flow_; }
  [[nodiscard]] id size() const noexcept { return static_cast<id>(steps.size()); }
  [[nodiscard]] const auto& operation_at(id at) const noexcept {
    return flow_->operations[steps[at].op];
  }

  /// Whether some step loads the value.
  [[nodiscard]] bool is_written(id value) const noexcept { return latest_[value].is_written; }

  /// Each operation once, in this order.
  void assign(const std::vector<id>& order) {
    steps.clear();
    for (const id op : order) {
      steps.push_back({op});
    }
    analyse();
  }

  /// Brings the rest up to date with `steps`, which read nothing that has been overwritten.
  void analyse() {
    latest_.assign(flow_->values.size(), {});
    copies.clear();
    touches.clear();
    first_copy.resize(steps.size());
    first_touch.resize(steps.size());
    memory.assign(steps.size() + 1, 0);
    extra_cost = 0;
    for (id at = 0; at < size(); ++at) {
      add_step(at);
    }
    for (const copy& one : copies) {
      memory[one.end + 1] -= flow_->values[one.value].size;
    }
    memory.pop_back();
    std::partial_sum(memory.begin(), memory.end(), memory.begin());
    std::uint64_t reserve = 0;
    for (id at = size(); reserves != nullptr && at-- > 0;) {
      reserve = steps[at].is_repeat ? reserve : (*reserves)[steps[at].op];
      memory[at] += reserve;
    }
    peak = std::ranges::max(memory);
  }

  /// A step's use of a copy: each of its inputs, and then each of its outputs.
  struct touch {
    id copy = 0;
    id next_use = no_id;
  };

  sequence steps;
  /// If any, bytes that count as taken at each operation's first run, and at the repeats before it.
  const std::vector<std::uint64_t>* reserves = nullptr;
  std::vector<copy> copies;  ///< In the order of their making.
  std::vector<touch> touches;
  std::vector<id> first_copy;  ///< For each step, as are the next two.
  std::vector<id> first_touch;
  std::vector<std::uint64_t> memory;
  std::uint64_t peak = 0;
  double extra_cost = 0;  ///< Of the repeats, and of one write for each value that is loaded.

 private:
  struct value_state {
    id touch = no_id;
    bool is_written = false;
  };

  /// `memory` holds changes, modulo 2^64.
  void add_step(id at) {
    const auto& op = operation_at(at);
    first_copy[at] = static_cast<id>(copies.size());
    first_touch[at] = static_cast<id>(touches.size());
    for (const id input : op.inputs) {
      touch& last = touches[std::exchange(latest_[input].touch, static_cast<id>(touches.size()))];
      last.next_use = at;
      copy& read = copies[last.copy];
      read.end = at;
      ++read.readers;
      read.is_overwritten = input == op.overwritten;
      touches.push_back({last.copy});
    }
    for (id output = op.first_output; output < op.end_output; ++output) {
      const id last = std::exchange(latest_[output].touch, static_cast<id>(touches.size()));
      const id earlier = last == no_id ? no_id : touches[last].copy;
      if (earlier != no_id) {
        copies[earlier].later = static_cast<id>(copies.size());
      }
      touches.push_back({static_cast<id>(copies.size())});
      copies.push_back({output, at, at, earlier});
      memory[at] += flow_->values[output].size;
    }
    const std::uint64_t shared = op.overwritten == no_id ? 0 : flow_->values[op.first_output].size;
    memory[at] += op.workspace - shared;
    memory[at + 1] -= op.workspace - shared;
    extra_cost += steps[at].is_repeat ? op.cost : 0;
    if (flow_->is_load(steps[at].op) && !std::exchange(latest_[op.first_output].is_written, true)) {
      extra_cost += flow_->values[op.first_output].write;
    }
  }

  const dataflow<Graph>* flow_;
  std::vector<value_state> latest_;
};

}  // namespace memwall::pebbling::detail
