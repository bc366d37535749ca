#pragma once

// The layer with a row of weights for each input. It sums the rows of a sample's inputs, or runs as
// matrix products if a group's inputs are mostly there. `room` is a `passes`.

#include <memwall/nn/detail/layers/products.hpp>

namespace memwall::nn::detail {

/// A term costs about three multiply-adds of a product, and to pack the weights costs about as much
/// as to multiply eight samples.
inline bool runs_as_products(const layer_state& layer, const layer_signals& own) noexcept {
  const ragged_rows<feature>& inputs = own.sparse_inputs;
  return own.most_inputs == 0 &&
         3 * inputs.values.size() >= (inputs.rows() + 8) * layer.shape.inputs;
}

void sum_input_rows(const layer_state& layer, const ragged_rows<feature>& inputs, float bias_input,
                    padded_matrix<float>& outputs, auto& room) {
  constexpr std::size_t ahead = 8;
  worker& done = *room.done;
  std::size_t fetched = 0;
  for (std::size_t row = 0; row < inputs.rows(); ++row) {
    for (; fetched < std::min(inputs.starts[row + 1] + ahead, inputs.values.size()); ++fetched) {
      layer.weights.prefetch(inputs.values[fetched].id);
    }
    const std::span<const feature> own = inputs[row];
    room.ids.clear();
    for (const feature each : own) {
      room.ids.push_back(each.id);
    }
    room.ids.push_back(static_cast<std::uint32_t>(layer.shape.inputs));
    layer.weights.gather(room.ids, room.rows, done);
    room.terms.resize(own.size() + 1);
    for (std::size_t at = 0; at < own.size(); ++at) {
      room.terms[at] = {room.rows.starts[at], own[at].value, 0};
    }
    room.terms.back() = {room.rows.starts.back(), bias_input, 0};
    dispatch(done.set, [&](auto target) {
      sum_terms(target, room.terms, outputs[row], layer.weights.stride());
    });
    layer.weights.touch(room.rows, 0, room.ids.size(), done);
    done.touch(outputs[row], outputs.stride() * sizeof(float), use::write);
    done.count_sums(room.terms.size() * layer.shape.width);
    done.count_instructions(room.terms.size() * (50 + (layer.weights.stride() / 4)));
  }
}

/// From `own.sparse_inputs` to the sums. Only rank 0 of several `adds_biases`.
void forward_sparse(const layer_state& layer, layer_signals& own, bool adds_biases,
                    padded_matrix<float>& outputs, auto& room) {
  const float bias_input = adds_biases ? 1 : 0;
  outputs.reshape(own.sparse_inputs.rows(), layer.shape.width + 1);
  if (!runs_as_products(layer, own)) {
    sum_input_rows(layer, own.sparse_inputs, bias_input, outputs, room);
    return;
  }
  const auto set_bias_inputs = [&](float value) {
    for (std::size_t row = 0; row < outputs.rows(); ++row) {
      own.inputs[row][layer.shape.inputs] = value;
    }
  };
  spread_inputs(own, layer.shape.inputs, *room.done);
  set_bias_inputs(bias_input);
  multiply(own.inputs.view(), all_weights(layer.weights, room),
           outputs.view().col_range(0, layer.shape.width), room);
  set_bias_inputs(1);  // Every rank trains the biases.
}

/// Only the inputs that some sample has get a term, so an optimiser sees the same rows either way.
void add_product_terms(const layer_state& layer, layer_signals& own,
                       matrix_view<const float> gradients, auto& room) {
  own.dense_gradient.reshape(layer.weights.rows(), layer.weights.cols());
  multiply(own.inputs.view().transposed(), gradients, own.dense_gradient.view(), room);
  std::vector<std::uint32_t>& is_used = room.ids;
  is_used.assign(layer.weights.rows(), 0);
  is_used.back() = 1;
  for (const feature each : own.sparse_inputs.values) {
    is_used[each.id] = 1;
  }
  room.done->touch_all(own.sparse_inputs.values);
  room.done->count_instructions(4 * own.sparse_inputs.values.size());
  for (std::uint32_t row = 0; row < is_used.size(); ++row) {
    if (is_used[row] != 0) {
      own.add_term(row, 1, own.dense_gradient[row]);
    }
  }
}

void send_back_by_rows(const layer_state& layer, layer_signals& own,
                       const padded_matrix<float>& gradients, auto& room) {
  worker& done = *room.done;
  own.clear_input_gradients(gradients.rows(), layer.shape.inputs, done);
  done.count_sums(own.sparse_inputs.values.size() * layer.shape.width);
  room.rows.widened.reshape(1, layer.weights.cols());
  dispatch(done.set, [&](auto target) {
    for (std::size_t row = 0; row < gradients.rows(); ++row) {
      for (std::size_t at = 0; const feature each : own.sparse_inputs[row]) {
        const float* const weights = layer.weights.read(each.id, room.rows.widened[0]);
        layer.weights.touch(each.id, done);
        own.input_gradients[row][own.gradient_col(at++, each.id)] =
            dot_product(target, weights, gradients[row], layer.weights.stride());
      }
    }
  });
}

void backward_sparse(const layer_state& layer, layer_signals& own,
                     const padded_matrix<float>& padded, auto& room) {
  if (runs_as_products(layer, own)) {
    const auto gradients = padded.view().col_range(0, layer.shape.width);
    add_product_terms(layer, own, gradients, room);
    if (room.sends_back(layer)) {
      own.input_gradients.reshape(own.inputs.rows(), own.inputs.cols());
      multiply(gradients, all_weights(layer.weights, room).transposed(), own.input_gradients.view(),
               room);
    }
    return;
  }
  for (std::size_t row = 0; row < padded.rows(); ++row) {
    own.add_term(static_cast<std::uint32_t>(layer.shape.inputs), 1, padded[row]);
    for (const feature each : own.sparse_inputs[row]) {
      own.add_term(each.id, each.value, padded[row]);
    }
  }
  if (room.sends_back(layer)) {
    send_back_by_rows(layer, own, padded, room);
  }
}

}  // namespace memwall::nn::detail
