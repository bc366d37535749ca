#pragma once

// Rewrites a sequence so that some values are dropped, and brought back when they are next read.

#include <memwall/pebbling/detail/graph/timeline.hpp>

namespace memwall::pebbling::detail {

/// Gives up a value after the step `at`. Whatever is not dropped stays until its last use.
struct drop {
  id at = 0;
  id value = 0;
  id source = 0;  ///< The operation that will bring it back.
  /// The sequence brings it back already, and that repeat is to move up if it is needed sooner.
  bool is_hoisted = false;

  friend constexpr bool operator==(const drop&, const drop&) = default;
};

template <class Graph>
class rematerialiser {
 public:
  /// `flow` outlives this.
  explicit rematerialiser(const dataflow<Graph>& flow) : flow_{flow} {}

  /// `drops` are in the order of their steps. It also brings back what has been overwritten, and
  /// removes the repeats that nothing reads. Returns false, and leaves `plan` as it was, if a value
  /// cannot come back.
  [[nodiscard]] bool rewrite(timeline<Graph>& plan, std::span<const drop> drops = {}) {
    values_.assign(flow_.values.size(), {});
    out_.clear();
    auto next = drops.begin();
    for (id at = 0; at < plan.size(); ++at) {
      if (!has_moved_up(plan.steps[at]) && !perform(plan.steps[at])) {
        return false;
      }
      for (; next != drops.end() && next->at == at; ++next) {
        values_[next->value] = {next->source, false, next->is_hoisted};
      }
    }
    remove_unread();
    plan.steps.swap(out_);
    plan.analyse();
    work += plan.touches.size() + 32;
    return true;
  }

  std::uint64_t work = 0;  ///< The inputs and outputs of all the steps that it has written.

 private:
  struct value_state {
    id source = no_id;
    bool is_held = false;
    bool is_hoisted = false;
    bool is_wanted = false;
  };

  bool has_moved_up(step old) {
    if (!old.is_repeat) {
      return false;
    }
    const auto& op = flow_.operations[old.op];
    bool is_hoisted = false;
    bool is_held = true;
    for (id output = op.first_output; output < op.end_output; ++output) {
      is_hoisted = std::exchange(values_[output].is_hoisted, false) || is_hoisted;
      is_held = is_held && values_[output].is_held;
    }
    return is_hoisted && is_held;
  }

  /// Bringing one input back never overwrites another, because no node reads a value after the one
  /// that overwrites it.
  bool perform(step wanted) {
    pending_.assign(1, {wanted});
    while (!pending_.empty()) {
      auto& [now, ready] = pending_.back();
      const auto& op = flow_.operations[now.op];
      while (ready < op.inputs.size() && values_[op.inputs[ready]].is_held) {
        ++ready;
      }
      if (ready < op.inputs.size()) {
        const id lost = op.inputs[ready];
        const id chosen = values_[lost].source;
        const id source = chosen == no_id ? flow_.source_of(lost) : chosen;
        if (source == no_id) {
          return false;
        }
        pending_.push_back({{source, true}});
        continue;
      }
      out_.push_back(now);
      for (id output = op.first_output; output < op.end_output; ++output) {
        values_[output].is_held = true;
      }
      if (op.overwritten != no_id) {
        values_[op.overwritten].is_held = false;
      }
      pending_.pop_back();
    }
    return true;
  }

  void remove_unread() {
    auto kept = out_.end();
    for (std::size_t at = out_.size(); at-- > 0;) {
      const step one = out_[at];
      const auto& op = flow_.operations[one.op];
      bool is_wanted = !one.is_repeat;
      for (id output = op.first_output; output < op.end_output; ++output) {
        is_wanted = std::exchange(values_[output].is_wanted, false) || is_wanted;
      }
      if (is_wanted) {
        for (const id input : op.inputs) {
          values_[input].is_wanted = true;
        }
        *--kept = one;
      }
    }
    out_.erase(out_.begin(), kept);
  }

  struct request {
    step wanted;
    std::size_t inputs_ready = 0;
  };

  const dataflow<Graph>& flow_;
  std::vector<value_state> values_;
  std::vector<request> pending_;
  sequence out_;
};

}  // namespace memwall::pebbling::detail
