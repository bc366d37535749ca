#pragma once

#include <memwall/nn/detail/layers/signals.hpp>

namespace memwall::nn::detail {

template <class...>
matrix_view<const float> all_weights(const vector_rows& weights, layer_scratch& room) {
  weights.gather(selection{weights.rows()}.part(0, none, room.ids), room.rows, *room.done);
  return {room.rows.starts[0], weights.rows(), weights.cols(), weights.stride()};
}

template <class...>
void multiply(matrix_view<const float> left, matrix_view<const float> right,
              matrix_view<float> result, layer_scratch& room) {
  room.packed.pack(room.set, right);
  room.packed.multiply(left, result);
  count_product(*room.done, left.rows(), left.cols(), right.cols());
}

template <class...>
void forward_dense(const layer_state& layer, layer_signals& own, padded_matrix<float>& outputs,
                   layer_scratch& room) {
  multiply(own.inputs.view(), all_weights(layer.weights, room).transposed(),
           outputs.view().col_range(0, layer.shape.width), room);
}

template <class...>
void backward_dense(const layer_state& layer, layer_signals& own,
                    const padded_matrix<float>& padded, layer_scratch& room) {
  const auto gradients = padded.view().col_range(0, layer.shape.width);
  own.dense_gradient.reshape(layer.weights.rows(), layer.weights.cols());
  multiply(gradients.transposed(), own.inputs.view(), own.dense_gradient.view(), room);
  for (std::uint32_t neuron = 0; neuron < layer.shape.width; ++neuron) {
    own.add_term(neuron, 1, own.dense_gradient[neuron]);
  }
  if (own.sends_back) {
    own.input_gradients.reshape(own.inputs.rows(), own.inputs.cols());
    multiply(gradients, all_weights(layer.weights, room), own.input_gradients.view(), room);
  }
}

MEMWALL_LAZY_DECL const layer_calls& dense_calls() {
  static constexpr layer_calls calls{forward_dense, backward_dense};
  return calls;
}

}  // namespace memwall::nn::detail
