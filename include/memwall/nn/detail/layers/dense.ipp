#pragma once

#include <memwall/nn/detail/layers/passes.hpp>

namespace memwall::nn::detail {

template <class...>
void forward_dense(const layer_state& layer, layer_signals& own, layer_signals& next,
                   passes<>& room) {
  next.inputs.reshape(own.inputs.rows(), layer.shape.width + 1);
  const auto outputs = next.inputs.view().col_range(0, layer.shape.width);
  const auto weights = all_weights(layer.weights, room);
  if (own.most_inputs > 0) {
    score_sparse_inputs(layer, own, outputs.transposed(), room);
    room.done->touch_rows(next.inputs, use::write);
  } else {
    multiply(own.inputs.view(), weights.transposed(), outputs, room);
  }
}

template <class...>
void backward_dense(const layer_state& layer, layer_signals& own, const layer_signals& next,
                    passes<>& room) {
  const auto gradients = next.input_gradients.view().col_range(0, layer.shape.width);
  if (own.most_inputs > 0) {
    own.active.clear();
    for (std::uint32_t neuron = 0; neuron < gradients.cols(); ++neuron) {
      for (std::uint32_t sample = 0; sample < gradients.rows(); ++sample) {
        own.active.push_back({neuron, sample, gradients(sample, neuron)});
      }
    }
    room.done->touch_rows(next.input_gradients);
    room.backward_active(layer, own);
    return;
  }
  own.dense_gradient.reshape(layer.weights.rows(), layer.weights.cols());
  multiply(gradients.transposed(), own.inputs.view(), own.dense_gradient.view(), room);
  for (std::uint32_t neuron = 0; neuron < layer.shape.width; ++neuron) {
    own.add_term(neuron, 1, own.dense_gradient[neuron]);
  }
  if (room.sends_back(layer)) {
    own.input_gradients.reshape(own.inputs.rows(), own.inputs.cols());
    multiply(gradients, all_weights(layer.weights, room), own.input_gradients.view(), room);
  }
}

MEMWALL_LAZY_DECL const layer_calls& dense_calls() {
  static constexpr layer_calls calls{forward_dense, backward_dense};
  return calls;
}

}  // namespace memwall::nn::detail
