#pragma once

// The reverse of eviction: holds values on where there is room, so that their repeats can go.

#include <memwall/pebbling/detail/graph/timeline.hpp>

namespace memwall::pebbling::detail {

template <class Graph>
class retainer {
 public:
  /// Erases the repeats that save most for their size, and those of `last` only after the rest.
  /// Returns whether it erased any. The plan must then be rewritten.
  bool erase_repeats(timeline<Graph>& plan, std::uint64_t limit, id last) {
    rank(plan, last);
    bool has_erased = false;
    for (const auto& [order, at] : ranked_) {
      if (hold_outputs(plan, at, limit)) {
        plan.steps[at].op = no_id;
        has_erased = true;
      }
    }
    std::erase_if(plan.steps, [](step one) { return one.op == no_id; });
    return has_erased;
  }

  std::uint64_t work = 0;

 private:
  [[nodiscard]] static auto outputs_of(const timeline<Graph>& plan, id at) {
    const auto& op = plan.operation_at(at);
    return std::span{plan.copies}.subspan(plan.first_copy[at], op.end_output - op.first_output);
  }

  void rank(const timeline<Graph>& plan, id last) {
    ranked_.clear();
    savings_.assign(plan.size(), 0);
    for (id at = 0; at < plan.size(); ++at) {
      if (!plan.steps[at].is_repeat) {
        continue;
      }
      const auto& op = plan.operation_at(at);
      savings_[at] = plan.flow().is_load(plan.steps[at].op)
                         ? plan.flow().spill_cost(op.first_output)
                         : op.cost;
      for (id input = 0; input < op.inputs.size(); ++input) {
        const auto& read = plan.copies[plan.touches[plan.first_touch[at] + input].copy];
        savings_[at] += read.readers == 1 ? savings_[read.start] : 0;
      }
      std::uint64_t size = 1;
      for (const auto& made : outputs_of(plan, at)) {
        size += made.readers > 0 ? plan.flow().values[made.value].size : 0;
      }
      const double worth = savings_[at] / static_cast<double>(size);
      ranked_.emplace_back(plan.steps[at].op == last ? 1 : -worth, at);
    }
    std::ranges::sort(ranked_);
    work += ranked_.size();
  }

  /// Adds the earlier copies' longer lives to the plan's memory, if they all fit.
  bool hold_outputs(timeline<Graph>& plan, id at, std::uint64_t limit) {
    const auto outputs = outputs_of(plan, at);
    const auto added_at = [&](id when) {
      std::uint64_t size = 0;
      for (const auto& made : outputs) {
        const bool is_longer = made.readers > 0 && plan.copies[made.earlier].end < when;
        size += is_longer ? plan.flow().values[made.value].size : 0;
      }
      return size;
    };
    if (tightest_ < at && plan.memory[tightest_] + added_at(tightest_) > limit) {
      return false;
    }
    id first = at;
    for (const auto& made : outputs) {
      if (made.readers > 0 && plan.copies[made.earlier].is_overwritten) {
        return false;
      }
      first = std::min(first, made.readers > 0 ? plan.copies[made.earlier].end + 1 : at);
    }
    for (id when = at; when-- > first;) {
      if (plan.memory[when] + added_at(when) > limit) {
        tightest_ = when;
        work += (at - when) / 8;
        return false;
      }
    }
    for (id when = first; when < at; ++when) {
      plan.memory[when] += added_at(when);
    }
    // Should the next repeat go too, an output that nothing reads must stay from its earlier copy.
    for (const auto& made : outputs) {
      if (made.readers == 0 && made.later != no_id) {
        plan.copies[made.later].earlier = made.earlier;
      }
    }
    work += (at - first) / 4;
    return true;
  }

  std::vector<double> savings_;  ///< Of each repeat, with those that serve it alone.
  std::vector<std::pair<double, id>> ranked_;
  id tightest_ = 0;  ///< The step that last had no room, and so is tried first.
};

}  // namespace memwall::pebbling::detail
