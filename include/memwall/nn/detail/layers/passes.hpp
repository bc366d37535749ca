#pragma once

// A group's way forward and back through the layers. Each way has two halves, between which the
// ranks of MPI add up their parts.

#include <memwall/nn/detail/input/read_samples.hpp>
#include <memwall/nn/detail/layers/active_neurons.hpp>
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
  id_slots<> distinct;
  gathered_rows rows;
  std::vector<term> terms;
  simd::packed_factor packed;
  std::shared_ptr<searcher<>> search;  ///< Made by the first LSH layer that runs.
  bool first_sends_back = false;       ///< For a layer that stands alone.

  passes(const model& given, worker& own) : net{&given}, done{&own} {}

  /// Whether a layer before it needs the gradients of its inputs.
  [[nodiscard]] bool sends_back(const layer_state& layer) const {
    return first_sends_back || &layer != net->layers.data();
  }

  /// From the features to the sums of a sparse first layer, or else to dense inputs. Of the
  /// features of a sparse layer it takes those of `part`.
  void start_forward(const sample_source& source, row_numbers numbers, shard part, group& samples) {
    samples.layers.resize(net->layers.size());
    for (layer_signals& each : samples.layers) {
      each.clear_terms();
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
      spread_inputs(first, net->features(), *done);
    }
  }

  /// Returns the inputs of the last layer. After an LSH layer they may have only their shape,
  /// unless the caller `reads_inputs` itself.
  padded_matrix<float>& finish_forward(group& samples, bool reads_inputs = true) {
    for (std::size_t number = 0; number + 1 < net->layers.size(); ++number) {
      const layer_state& layer = net->layers[number];
      layer_signals& own = samples.layers[number];
      layer_signals& next = samples.layers[number + 1];
      if (layer.shape.kind == layer_kind::lsh) {
        forward_active(number, own, next, reads_inputs);
        continue;
      }
      if (layer.shape.kind == layer_kind::dense) {
        layer.shape.calls->forward(layer, own, next, *this);
      } else if (number > 0) {
        if (net->layers[number - 1].shape.kind != layer_kind::lsh) {
          list_inputs(own, *done);
        }
        forward_sparse(layer, own, true, next.inputs, *this);
      }
      activate(layer, next.inputs, next.inputs);
      for (std::size_t row = 0; row < next.inputs.rows(); ++row) {
        next.inputs[row][layer.shape.width] = 1;
      }
    }
    return samples.layers.back().inputs;
  }

  /// After `backward_active` on the last layer: the terms of every other.
  void finish_backward(group& samples) {
    for (std::size_t number = net->layers.size() - 1; number-- > 0;) {
      const layer_state& layer = net->layers[number];
      layer_signals& own = samples.layers[number];
      layer_signals& next = samples.layers[number + 1];
      if (layer.shape.kind != layer_kind::lsh) {
        activate(layer, next.inputs, next.input_gradients);
      }
      if (layer.shape.kind == layer_kind::sparse_input) {
        backward_sparse(layer, own, next.input_gradients, *this);
      } else {
        layer.shape.calls->backward(layer, own, next, *this);
      }
      own.count_terms(*done);
    }
  }

  /// From the gradients of a layer's active neurons to its terms, and the gradients of its inputs.
  void backward_active(const layer_state& layer, layer_signals& own) {
    done->touch_all(own.active);
    std::erase_if(own.active, [](const active_neuron& each) { return each.gradient == 0; });
    if (own.most_inputs > 0) {
      backward_to_sparse_inputs(layer, own, *this);
    } else {
      backward_to_dense_inputs(layer, own, *this);
    }
  }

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

 private:
  /// Runs LSH layer `number`. The next layer reads only the active neurons, unless they are so many
  /// that whole vectors are faster, or it must hash its inputs.
  void forward_active(std::size_t number, layer_signals& own, layer_signals& next,
                      bool last_is_read) {
    const layer_state& layer = net->layers[number];
    const layer_kind next_kind = net->layers[number + 1].shape.kind;
    const bool is_last = number + 2 == net->layers.size();
    const bool is_sparse = layer.shape.active <= divide_up(layer.shape.width, 16) &&
                           (is_last || next_kind != layer_kind::lsh);
    next.most_inputs = is_sparse ? layer.shape.active : 0;
    if (std::exchange(next.is_scattered, false)) {
      scatter(next.sparse_inputs, 0, next.inputs, *done);
    }
    layer.shape.calls->forward(layer, own, next, *this);
    if (next_kind == layer_kind::sparse_input) {
      return;
    }
    next.inputs.reshape(own.inputs.rows(), layer.shape.width + 1);
    if (!is_sparse || (is_last && last_is_read)) {
      scatter(next.sparse_inputs, 1, next.inputs, *done);
      next.is_scattered = true;
      // The wiping too, so that the count does not depend on which worker has the next group.
      done->count_instructions(10 * next.sparse_inputs.values.size());
    }
  }
};

}  // namespace memwall::nn::detail
