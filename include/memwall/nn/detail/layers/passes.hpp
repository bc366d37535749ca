#pragma once

// A group's way forward and back through the layers. Each way has two halves, between which the
// ranks of MPI add up their parts.

#include <memwall/nn/detail/input/read_samples.hpp>
#include <memwall/nn/detail/layers/sparse_input.hpp>

namespace memwall::nn::detail {

/// Counts the reading of `rows` into `batch`. A row's elements are found through one more line.
void count_reading(const auto& source, row_numbers rows, const auto& batch, auto& done) {
  for (std::size_t at = 0; done.is_tracing && at < rows.size(); ++at) {
    done.touch(source.rows, 64 + batch[at].size_bytes(), use::read, rows[at]);
  }
  done.touch_all(batch.values, use::write);
  done.count_instructions((80 * rows.size()) + (50 * batch.values.size()));
}

/// One worker's passes, with their scratch.
template <class...>
class passes {
 public:
  const model* net;
  worker* done;
  std::vector<std::uint32_t> ids;
  gathered_rows rows;
  std::vector<term> terms;
  simd::packed_factor packed;
  std::shared_ptr<searcher<>> search;  ///< Made by the first LSH layer that runs.

  passes(const model& given, worker& own) : net{&given}, done{&own} {}

  /// Whether a layer before it needs the gradients of its inputs.
  [[nodiscard]] bool sends_back(const layer_state& layer) const {
    return &layer != net->layers.data();
  }

  /// From the features to the sums of a sparse first layer, or else to dense inputs. Of the
  /// features of a sparse layer it takes those of `part`.
  void start_forward(const sample_source& source, row_numbers numbers, shard part, group& samples) {
    samples.layers.resize(net->layers.size());
    for (layer_signals& each : samples.layers) {
      std::for_each(each.terms.begin(), each.terms.end(), [](auto& some) { some.clear(); });
    }
    layer_signals& first = samples.layers.front();
    read_features(*net, source, numbers, first.sparse_inputs);
    count_reading(source.features, numbers, first.sparse_inputs, *done);
    if (const layer_state& layer = net->layers.front();
        layer.shape.kind == layer_kind::sparse_input) {
      if (part.ranks > 1) {
        first.sparse_inputs.edit_rows([part](feature* begin, feature* end) {
          return std::remove_if(begin, end, [part](feature each) { return !part.owns(each.id); });
        });
      }
      forward_sparse(layer, first, part.rank == 0, samples.layers[1].inputs, *this);
    } else {
      spread(first.sparse_inputs, net->features(), 1, first.inputs, *done);
    }
  }

  /// Returns the inputs of the last layer.
  padded_matrix<float>& finish_forward(group& samples) {
    const std::size_t count = samples.layers.front().sparse_inputs.rows();
    for (std::size_t number = 0; number + 1 < net->layers.size(); ++number) {
      const layer_state& layer = net->layers[number];
      layer_signals& own = samples.layers[number];
      padded_matrix<float>& outputs = samples.layers[number + 1].inputs;
      outputs.reshape(count, layer.shape.width + 1);
      if (layer.shape.kind != layer_kind::sparse_input) {
        layer.shape.calls->forward(layer, own, outputs, *this);
      } else if (number > 0) {
        own.sparse_inputs.clear();
        for (std::size_t row = 0; row < count; own.sparse_inputs.end_row(), ++row) {
          for (std::uint32_t col = 0; col < layer.shape.inputs; ++col) {
            if (own.inputs[row][col] != 0) {
              own.sparse_inputs.values.push_back({col, own.inputs[row][col]});
            }
          }
        }
        done->touch_rows(own.inputs);
        done->count_instructions(6 * count * layer.shape.inputs);
        forward_sparse(layer, own, true, outputs, *this);
      }
      activate(layer, outputs, outputs);
      for (std::size_t row = 0; row < count; ++row) {
        outputs[row][layer.shape.width] = 1;
      }
    }
    return samples.layers.back().inputs;
  }

  /// After `backward_active` on the last layer: the terms of every other.
  void finish_backward(group& samples) {
    for (std::size_t number = net->layers.size() - 1; number-- > 0;) {
      const layer_state& layer = net->layers[number];
      padded_matrix<float>& gradients = samples.layers[number + 1].input_gradients;
      activate(layer, samples.layers[number + 1].inputs, gradients);
      if (layer.shape.kind == layer_kind::sparse_input) {
        backward_sparse(layer, samples.layers[number], gradients, *this);
      } else {
        layer.shape.calls->backward(layer, samples.layers[number], gradients, *this);
      }
      samples.layers[number].count_terms(*done);
    }
  }

  /// From the gradients of a layer's active neurons to its terms, and the gradients of its inputs.
  void backward_active(const layer_state& layer, layer_signals& own) {
    if (sends_back(layer)) {
      set_zeros(own.input_gradients, own.inputs.rows(), own.inputs.cols(), *done);
      done->count_sums((layer.weights.is_bfloat16 ? 7 : 4) * own.active.size() *
                       layer.shape.inputs);
      done->count_instructions(30 * own.active.size());
    }
    const std::size_t size = memwall::detail::round_up(layer.shape.inputs, simd::most_float_lanes);
    rows.widened.reshape(1, layer.weights.cols());
    for (const active_neuron& each : own.active) {
      if (each.gradient == 0) {
        continue;
      }
      own.add_term(each.neuron, each.gradient, own.inputs[each.sample]);
      if (sends_back(layer)) {
        const float* const weights = layer.weights.read(each.neuron, rows.widened[0]);
        dispatch(done->set, [&](auto target) {
          add_scaled(target, weights, each.gradient, own.input_gradients[each.sample], size);
        });
      }
    }
    done->touch_all(own.active);
    for (std::size_t at = 0; done->is_tracing && sends_back(layer) && at < own.active.size();
         ++at) {
      if (const active_neuron& each = own.active[at]; each.gradient != 0) {
        layer.weights.touch(each.neuron, *done);
        done->touch(own.input_gradients[each.sample], size * sizeof(float), use::write);
      }
    }
  }

 private:
  /// ReLU and its derivative both keep `values` only where the `outputs` are positive.
  void activate(const layer_state& layer, const padded_matrix<float>& outputs,
                padded_matrix<float>& values) const {
    if (layer.shape.has_relu) {
      dispatch(done->set,
               [&](auto target) { gate(target, outputs[0], values[0], values.elements().size()); });
      done->touch_rows(outputs);
      if (&values != &outputs) {
        done->touch_rows(values, use::write);
      }
      done->count_sums(3 * values.elements().size());
    }
  }
};

}  // namespace memwall::nn::detail
