#pragma once

// Some neurons of a layer that has a row of weights for each. `room` is a `passes`.

#include <memwall/nn/detail/layers/signals.hpp>

namespace memwall::nn::detail {

/// Counts a use of a gathered row at `entries` scattered places.
void touch_entries(const vector_rows& weights, const float* row, std::size_t entries, auto& done) {
  const std::size_t size = weights.stride() * sizeof(float);
  done.touch(row, std::min(size, 64 * entries), weights.is_plain() ? use::stored_read : use::read);
}

/// Sets `outputs(neuron, sample)` for each neuron of `room.rows`, from `own.sparse_inputs`.
void score_sparse_inputs(const layer_state& layer, const layer_signals& own,
                         matrix_view<float> outputs, auto& room) {
  const ragged_rows<feature>& inputs = own.sparse_inputs;
  const std::span<const float* const> starts = room.rows.starts;
  for (std::size_t first = 0; first < starts.size(); first += 4) {
    // Four sums at once hide the latency of each. A short block repeats its last neuron.
    const auto neuron = [&](std::size_t at) { return std::min(first + at, starts.size() - 1); };
    const std::array rows{starts[neuron(0)], starts[neuron(1)], starts[neuron(2)],
                          starts[neuron(3)]};
    for (std::size_t sample = 0; sample < inputs.rows(); ++sample) {
      std::array<float, 4> sums{};
      for (const feature each : inputs[sample]) {
#pragma GCC unroll 4
        for (std::size_t at = 0; at < 4; ++at) {
          sums[at] += each.value * rows[at][each.id];
        }
      }
#pragma GCC unroll 4
      for (std::size_t at = 0; at < 4; ++at) {
        outputs(neuron(at), sample) = sums[at] + rows[at][layer.shape.inputs];
      }
    }
    room.done->touch_all(inputs.values);
  }
  for (const float* const row : starts) {
    touch_entries(layer.weights, row, inputs.values.size() + 1, *room.done);
  }
  room.done->count_instructions(4 * starts.size() * (inputs.values.size() + inputs.rows()));
}

/// `outputs` has a row for each neuron of `room.rows`, and a column for each sample.
void score_gathered(const layer_state& layer, const layer_signals& own,
                    padded_matrix<float>& outputs, auto& room) {
  worker& done = *room.done;
  if (own.most_inputs > 0) {
    score_sparse_inputs(layer, own, outputs.view(), room);
    done.touch_rows(outputs, use::write);
    return;
  }
  const padded_matrix<float>& inputs = own.inputs;
  room.packed.pack(done.set, inputs.view().transposed());
  room.packed.multiply(room.rows.starts, outputs.view());
  done.touch_rows(inputs);
  done.count_packing(&room.packed, inputs.cols(), inputs.rows());
  done.count_product(&room.packed, outputs.rows(), inputs.cols(), inputs.rows(),
                     [&](std::size_t first, std::size_t count) {
                       layer.weights.touch(room.rows, first, count, done);
                       for (std::size_t row = first; row < first + count; ++row) {
                         done.touch(outputs[row], outputs.stride() * sizeof(float), use::write);
                       }
                     });
}

/// Sets `own.active` to an LSH layer's outputs, each with `gradient_of(sample, place, output)`.
void list_active(layer_signals& own, const layer_signals& next, auto& room,
                 const auto& gradient_of) {
  const ragged_rows<feature>& outputs = next.sparse_inputs;
  own.active.resize(outputs.values.size());
  active_neuron* listed = own.active.data();
  for (std::uint32_t row = 0; row < outputs.rows(); ++row) {
    for (std::size_t at = 0; const feature each : outputs[row]) {
      *listed++ = {each.id, row, gradient_of(row, at++, each)};
    }
  }
  room.done->touch_all(outputs.values);
  room.done->count_instructions(12 * own.active.size());
}

/// An optimiser takes whole rows, so each neuron's gradient is spread over one, once for the group.
void backward_to_sparse_inputs(const layer_state& layer, layer_signals& own, auto& room) {
  worker& done = *room.done;
  room.distinct.reset(std::min(own.active.size(), layer.shape.width));
  for (const active_neuron& each : own.active) {
    room.distinct.add(each.neuron);
  }
  const row_numbers neurons = room.distinct.ids();
  layer.weights.gather(neurons, room.rows, done);
  set_zeros(own.dense_gradient, neurons.size(), layer.weights.cols(), done);
  own.clear_input_gradients(own.sparse_inputs.rows(), layer.shape.inputs, done);
  for (const active_neuron each : own.active) {
    const std::size_t slot = room.distinct.find(each.neuron);
    const float* const weights = room.rows.starts[slot];
    float* const gradient = own.dense_gradient[slot];
    float* back = own.input_gradients[each.sample];
    for (const feature input : own.sparse_inputs[each.sample]) {
      gradient[input.id] += each.gradient * input.value;
      *back++ += each.gradient * weights[input.id];
    }
    gradient[layer.shape.inputs] += each.gradient;
    done.count_instructions(40 + (10 * own.sparse_inputs[each.sample].size()));
  }
  for (std::size_t slot = 0; slot < neurons.size(); ++slot) {
    own.add_term(neurons[slot], 1, own.dense_gradient[slot]);
    touch_entries(layer.weights, room.rows.starts[slot],
                  own.active.size() * own.most_inputs / neurons.size(), done);
  }
  done.touch_all(own.sparse_inputs.values);
}

/// Adds to a sample's input gradients the rows of the `run` of neurons, which are all its own. One
/// sum in registers is several times as fast as adding each row to memory.
void send_back_run(auto target, const layer_state& layer, std::span<const active_neuron> run,
                   float* gradients, auto& room) {
  const std::size_t size = memwall::detail::round_up(layer.shape.inputs, simd::most_float_lanes);
  if (run.size() < 4 || !layer.weights.is_plain()) {
    for (const active_neuron& each : run) {
      add_scaled(target, layer.weights.read(each.neuron, room.rows.widened[0]), each.gradient,
                 gradients, size);
    }
    room.done->count_sums((layer.weights.is_bfloat16 ? 7 : 4) * run.size() * layer.shape.inputs);
    return;
  }
  room.terms.resize(run.size() + 1);
  std::ranges::transform(run, room.terms.begin(), [&](const active_neuron& each) {
    return term{layer.weights.floats[each.neuron], each.gradient, 0};
  });
  room.terms.back() = {gradients, 1, 0};
  sum_terms(target, room.terms, gradients, size);
  room.done->count_sums((run.size() + 4) * layer.shape.inputs);
}

void backward_to_dense_inputs(const layer_state& layer, layer_signals& own, auto& room) {
  worker& done = *room.done;
  for (const active_neuron& each : own.active) {
    own.add_term(each.neuron, each.gradient, own.inputs[each.sample]);
  }
  if (!room.sends_back(layer)) {
    return;
  }
  own.clear_input_gradients(own.inputs.rows(), layer.shape.inputs, done);
  room.rows.widened.reshape(1, layer.weights.cols());
  const std::span<const active_neuron> all = own.active;
  dispatch(done.set, [&](auto target) {
    for (std::size_t first = 0, last = 0; first < all.size(); first = last) {
      while (last < all.size() && all[last].sample == all[first].sample) {
        ++last;
      }
      send_back_run(target, layer, all.subspan(first, last - first),
                    own.input_gradients[all[first].sample], room);
    }
  });
  done.count_instructions(30 * all.size());
  for (std::size_t at = 0; done.is_tracing && at < all.size(); ++at) {
    layer.weights.touch(all[at].neuron, done);
    done.touch(own.input_gradients[all[at].sample], layer.shape.inputs * sizeof(float), use::write);
  }
}

}  // namespace memwall::nn::detail
