#pragma once

// Spells a placed sequence out as moves on the graph's own nodes.

#include <memwall/pebbling/detail/graph/arena/packer.hpp>

namespace memwall::pebbling::detail {

template <class Graph>
class move_writer {
 public:
  /// Both outlive this.
  move_writer(const timeline<Graph>& plan, const arena_layout& layout)
      : plan_{plan}, flow_{plan.flow()}, layout_{layout}, loads_left_(flow_.values.size()) {}

  graph_plan write() {
    for (const step one : plan_.steps) {
      if (flow_.is_load(one.op)) {
        ++loads_left_[flow_.operations[one.op].first_output];
      }
    }
    for (id at = 0; at + 1 < plan_.size(); ++at) {
      write_step(at);
    }
    made_.cost = flow_.whole_cost + plan_.extra_cost;
    made_.peak = plan_.peak;
    made_.arena = layout_.size;
    return std::move(made_);
  }

 private:
  void add(move_kind kind, id node, std::uint64_t offset, std::uint64_t workspace = 0) {
    made_.moves.push_back({kind, node});
    made_.placed.push_back({kind, node, offset, workspace});
  }

  void write_step(id at) {
    const bool is_load = flow_.is_load(plan_.steps[at].op);
    const auto& op = plan_.operation_at(at);
    const id first = plan_.first_copy[at];
    const id end = plan_.first_copy[at + 1];
    for (id copy = first; copy < end; ++copy) {
      add(is_load ? move_kind::load : move_kind::compute, value_of(copy).node,
          layout_.offsets[copy], copy == first ? layout_.workspaces[at] : 0);
    }
    const auto views = static_cast<std::ptrdiff_t>(made_.moves.size());
    for (id copy = first; copy < end; ++copy) {
      for (const id view : value_of(copy).views) {
        add(move_kind::compute, view, layout_.offsets[copy]);
      }
    }
    const auto by_node = [](const auto& a, const auto& b) { return a.node < b.node; };
    std::sort(made_.moves.begin() + views, made_.moves.end(), by_node);
    std::sort(made_.placed.begin() + views, made_.placed.end(), by_node);
    for (id copy = first; copy < end; ++copy) {
      const id value = plan_.copies[copy].value;
      if (!plan_.steps[at].is_repeat && loads_left_[value] > 0) {
        add(move_kind::store, value_of(copy).node, layout_.offsets[copy]);
        made_.spilled_peak = std::max(made_.spilled_peak, spilled_ += value_of(copy).size);
      }
    }
    if (is_load && --loads_left_[op.first_output] == 0) {
      add(move_kind::delete_blue, value_of(first).node, 0);
      spilled_ -= value_of(first).size;
    }
    for (id touch = plan_.first_touch[at]; touch < plan_.first_touch[at + 1]; ++touch) {
      const id copy = plan_.touches[touch].copy;
      if (plan_.copies[copy].end == at && !plan_.copies[copy].is_overwritten) {
        for (const id view : value_of(copy).views) {
          add(move_kind::delete_red, view, layout_.offsets[copy]);
        }
        add(move_kind::delete_red, value_of(copy).node, layout_.offsets[copy]);
      }
    }
  }

  [[nodiscard]] const auto& value_of(id copy) const {
    return flow_.values[plan_.copies[copy].value];
  }

  const timeline<Graph>& plan_;
  const dataflow<Graph>& flow_;
  const arena_layout& layout_;
  std::vector<id> loads_left_;
  std::uint64_t spilled_ = 0;
  graph_plan made_;
};

}  // namespace memwall::pebbling::detail
