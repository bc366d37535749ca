#pragma once

// The backward pass that `with_gradients` appends.

#include <memwall/pebbling/detail/graph/dataflow.hpp>

namespace memwall::pebbling::detail {

/// An adjoint reads its operation's inputs, or the output that has taken the place of one.
template <class Graph>
void append_gradients(Graph& problem, double backward_ratio) {
  const dataflow<Graph> flow{"pebbling::with_gradients", problem};
  const std::size_t count = problem.nodes.size();
  const auto gradient_of = [&](id value) { return (2 * count) - 1 - flow.values[value].node; };
  std::vector<id> survivors(flow.values.size());  // The node that last takes each value's place.
  for (id value = static_cast<id>(survivors.size()); value-- > 0;) {
    const std::vector<id>& readers = flow.values[value].readers;
    const bool is_lost = !readers.empty() && flow.operations[readers.back()].overwritten == value;
    survivors[value] =
        is_lost ? survivors[flow.operations[readers.back()].first_output] : flow.values[value].node;
  }
  problem.nodes.resize(2 * count, {.cost = 0, .size = bytes{0}, .is_recomputable = false});
  for (id value = 0; value < flow.values.size(); ++value) {
    const auto& own = flow.values[value];
    node& gradient = problem.nodes[gradient_of(value)];
    gradient.size = problem.nodes[own.node].size;
    gradient.is_kept = flow.operations[own.maker].inputs.empty();
    for (const id reader : own.readers) {
      const auto& user = flow.operations[reader];
      for (const id input : reader == flow.finish() ? std::vector<id>{} : user.inputs) {
        gradient.inputs.push_back(survivors[input]);
      }
      for (id output = user.first_output; output < user.end_output; ++output) {
        gradient.inputs.push_back(gradient_of(output));
      }
      gradient.cost += backward_ratio * user.cost / static_cast<double>(user.inputs.size());
    }
    if (gradient.inputs.empty()) {
      gradient.inputs.push_back(own.node);
    }
  }
}

}  // namespace memwall::pebbling::detail
