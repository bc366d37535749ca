#pragma once

#include <memwall/nn/detail/layers/passes.hpp>

namespace memwall::nn::detail {

template <class...>
void forward_dense(const layer_state& layer, layer_signals& own, padded_matrix<float>& outputs,
                   passes<>& room) {
  multiply(own.inputs.view(), all_weights(layer.weights, room).transposed(),
           outputs.view().col_range(0, layer.shape.width), room);
}

template <class...>
void backward_dense(const layer_state& layer, layer_signals& own,
                    const padded_matrix<float>& padded, passes<>& room) {
  const auto gradients = padded.view().col_range(0, layer.shape.width);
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
