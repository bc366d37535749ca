#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memwall/hashing/detail/searcher.hpp>
#include <memwall/nn/detail/group.hpp>
#include <memwall/simd/matrix_product.hpp>
#include <numeric>
#include <span>
#include <vector>

namespace memwall::nn::detail {

/// Takes a group forward and back through the hidden layers. It is one worker's scratch.
class layer_passes {
 public:
  layer_passes(const model& net, worker& on) : net_{&net}, on_{&on} {}

  /// Returns the inputs of the last layer.
  const padded_matrix<float>& forward(const sample_source& source, row_numbers rows,
                                      group& samples) {
    samples.layers.resize(net_->layers.size());
    source.features(rows, samples.layers.front().sparse_inputs);
    start_forward(samples);
    return finish_forward(samples);
  }

  /// From the features to the sums of a sparse first layer, or else to dense inputs.
  void start_forward(group& samples, bool adds_biases = true) {
    const layer_state& layer = net_->layers.front();
    layer_signals& first = samples.layers.front();
    if (layer.shape.kind == layer_kind::sparse_input) {
      samples.layers[1].inputs.reshape(first.sparse_inputs.rows(), layer.shape.width + 1);
      forward_sparse(layer, first.sparse_inputs, samples.layers[1].inputs, adds_biases);
    } else {
      densify(first.sparse_inputs, first.inputs);
    }
  }

  const padded_matrix<float>& finish_forward(group& samples) {
    const std::size_t rows = samples.layers.front().sparse_inputs.rows();
    for (std::size_t number = 0; number + 1 < net_->layers.size(); ++number) {
      const layer_state& layer = net_->layers[number];
      layer_signals& own = samples.layers[number];
      padded_matrix<float>& outputs = samples.layers[number + 1].inputs;
      outputs.reshape(rows, layer.shape.width + 1);
      if (layer.shape.kind == layer_kind::dense) {
        forward_dense(layer, own, outputs);
      } else if (layer.shape.kind == layer_kind::lsh) {
        forward_lsh(layer, own, outputs);
      } else if (number > 0) {
        sparsify(own.inputs, own.sparse_inputs);
        forward_sparse(layer, own.sparse_inputs, outputs, true);
      }
      activate(layer, outputs, outputs);
      set_ones(outputs);
    }
    return samples.layers.back().inputs;
  }

  /// From the gradients of the last layer's outputs to its terms, and the gradients of its inputs.
  void start_backward(std::span<const link> outputs, group& samples) {
    for (layer_signals& each : samples.layers) {
      std::ranges::for_each(each.terms, [](auto& shard) { shard.clear(); });
    }
    backward_links(net_->layers.back(), outputs, samples.layers.back(), net_->layers.size() > 1);
  }

  /// From those to the terms of every other layer.
  void finish_backward(group& samples) {
    std::size_t number = net_->layers.size() - 1;
    while (number-- > 0) {
      const layer_state& layer = net_->layers[number];
      layer_signals& own = samples.layers[number];
      padded_matrix<float>& gradients = samples.layers[number + 1].input_gradients;
      activate(layer, samples.layers[number + 1].inputs, gradients);
      if (layer.shape.kind == layer_kind::dense) {
        backward_dense(layer, gradients.view().col_range(0, layer.shape.width), own, number > 0);
      } else if (layer.shape.kind == layer_kind::lsh) {
        for (link& each : own.active) {
          each.gradient = gradients.row(each.sample)[each.neuron];
        }
        backward_links(layer, own.active, own, number > 0);
      } else {
        backward_sparse(layer, gradients, own, number > 0);
      }
    }
  }

 private:
  static void set_zeros(padded_matrix<float>& values, std::size_t rows, std::size_t cols) {
    values.reshape(rows, cols);
    std::fill_n(values.row(0), rows * values.stride(), 0.0F);
  }

  static void set_ones(padded_matrix<float>& values) {
    for (std::size_t row = 0; row < values.rows(); ++row) {
      values.row(row)[values.cols() - 1] = 1;
    }
  }

  void densify(const feature_batch& features, padded_matrix<float>& values) const {
    set_zeros(values, features.rows(), net_->features() + 1);
    for (std::size_t row = 0; row < features.rows(); ++row) {
      for (const feature each : features[row]) {
        values.row(row)[each.id] = each.value;
      }
    }
    set_ones(values);
  }

  static void sparsify(const padded_matrix<float>& values, feature_batch& features) {
    features.clear();
    for (std::size_t row = 0; row < values.rows(); ++row) {
      for (std::uint32_t col = 0; col + 1 < values.cols(); ++col) {
        if (values.row(row)[col] != 0) {
          features.values.push_back({col, values.row(row)[col]});
        }
      }
      features.end_row();
    }
  }

  /// ReLU and its derivative both keep `values` only where the `outputs` are positive.
  void activate(const layer_state& layer, const padded_matrix<float>& outputs,
                padded_matrix<float>& values) const {
    if (layer.shape.then == activation::relu) {
      on_->run([&](auto target) {
        gate(target, outputs.row(0), values.row(0), values.rows() * values.stride());
      });
    }
  }

  float* spare_row(const vector_rows& weights) {
    spare_.resize(std::max(spare_.size(), weights.stride()));
    return spare_.data();
  }

  void forward_sparse(const layer_state& layer, const feature_batch& inputs,
                      padded_matrix<float>& outputs, bool adds_biases) {
    constexpr std::size_t ahead = 8;
    const auto& all = inputs.values;
    std::size_t fetched = 0;
    for (std::size_t row = 0; row < inputs.rows(); ++row) {
      for (; fetched < std::min(inputs.starts[row + 1] + ahead, all.size()); ++fetched) {
        layer.weights.prefetch(all[fetched].id);
      }
      ids_.clear();
      terms_.clear();
      for (const feature each : inputs[row]) {
        ids_.push_back(each.id);
        terms_.push_back({nullptr, each.value, 0});
      }
      ids_.push_back(static_cast<std::uint32_t>(layer.shape.inputs));
      terms_.push_back({nullptr, adds_biases ? 1.0F : 0.0F, 0});
      layer.weights.gather(*on_, ids_, rows_);
      for (std::size_t at = 0; at < terms_.size(); ++at) {
        terms_[at].source = rows_.starts[at];
      }
      on_->run([&](auto target) {
        sum_terms(target, terms_, outputs.row(row), layer.weights.stride());
      });
      on_->add_sums(terms_.size() * layer.shape.width);
    }
  }

  void backward_sparse(const layer_state& layer, const padded_matrix<float>& gradients,
                       layer_signals& own, bool goes_on) {
    if (goes_on) {
      set_zeros(own.input_gradients, own.inputs.rows(), own.inputs.cols());
      on_->add_sums(own.sparse_inputs.values.size() * layer.shape.width);
    }
    float* const spare = spare_row(layer.weights);
    for (std::size_t row = 0; row < gradients.rows(); ++row) {
      own.add_term(static_cast<std::uint32_t>(layer.shape.inputs), 1, gradients.row(row));
      for (const feature each : own.sparse_inputs[row]) {
        own.add_term(each.id, each.value, gradients.row(row));
        if (goes_on) {
          const float* const weights = layer.weights.read(*on_, each.id, spare);
          own.input_gradients.row(row)[each.id] = on_->run([&](auto target) {
            return dot_product(target, weights, gradients.row(row), layer.weights.stride());
          });
        }
      }
    }
  }

  matrix_view<const float> all_weights(const vector_rows& weights) {
    ids_.resize(weights.rows());
    std::iota(ids_.begin(), ids_.end(), 0U);
    weights.gather(*on_, ids_, rows_);
    return {rows_.starts[0], weights.rows(), weights.cols(), weights.stride()};
  }

  void multiply(matrix_view<const float> left, matrix_view<const float> right,
                matrix_view<float> result) {
    packed_.pack(on_->set, right);
    packed_.multiply(left, result);
    on_->add_product(left.rows(), left.cols(), right.cols());
  }

  void forward_dense(const layer_state& layer, const layer_signals& own,
                     padded_matrix<float>& outputs) {
    multiply(own.inputs.view(), all_weights(layer.weights).transposed(),
             outputs.view().col_range(0, layer.shape.width));
  }

  void backward_dense(const layer_state& layer, matrix_view<const float> gradients,
                      layer_signals& own, bool goes_on) {
    own.dense_gradient.reshape(layer.weights.rows(), layer.weights.cols());
    multiply(gradients.transposed(), own.inputs.view(), own.dense_gradient.view());
    for (std::uint32_t neuron = 0; neuron < layer.shape.width; ++neuron) {
      own.add_term(neuron, 1, own.dense_gradient.row(neuron));
    }
    if (goes_on) {
      own.input_gradients.reshape(own.inputs.rows(), own.inputs.cols());
      multiply(gradients, all_weights(layer.weights), own.input_gradients.view());
    }
  }

  void forward_lsh(const layer_state& layer, layer_signals& own, padded_matrix<float>& outputs) {
    const bool uses_tables = layer.index && layer.shape.active < layer.shape.width;
    const auto& best = searcher_.find(*on_,
                                      {&layer.weights, uses_tables ? &*layer.index : nullptr,
                                       layer.shape.active, layer.shape.how},
                                      own.inputs.view());
    set_zeros(outputs, outputs.rows(), outputs.cols());
    own.active.clear();
    for (std::uint32_t row = 0; row < outputs.rows(); ++row) {
      for (const auto [score, neuron] : best[row]) {
        outputs.row(row)[neuron] = score;
        own.active.push_back({neuron, row, 0});
      }
    }
  }

  void backward_links(const layer_state& layer, std::span<const link> links, layer_signals& own,
                      bool goes_on) {
    if (goes_on) {
      set_zeros(own.input_gradients, own.inputs.rows(), own.inputs.cols());
      on_->add_sums(links.size() * layer.shape.inputs);
    }
    const std::size_t size = memwall::detail::round_up(layer.shape.inputs, simd::most_float_lanes);
    float* const spare = spare_row(layer.weights);
    for (const link& each : links) {
      if (each.gradient == 0) {
        continue;
      }
      own.add_term(each.neuron, each.gradient, own.inputs.row(each.sample));
      if (goes_on) {
        const float* const weights = layer.weights.read(*on_, each.neuron, spare);
        on_->run([&](auto target) {
          add_scaled(target, weights, each.gradient, own.input_gradients.row(each.sample), size);
        });
      }
    }
  }

  const model* net_;
  worker* on_;
  std::vector<std::uint32_t> ids_;
  std::vector<term> terms_;
  hashing::detail::gathered_rows rows_;
  memwall::detail::aligned_vector<float> spare_;
  simd::packed_factor packed_;
  hashing::detail::searcher searcher_;
};

/// The inputs of the last layer, for many samples. It is one worker's scratch.
class embedder {
 public:
  embedder(const model& net, worker& on) : passes_{net, on} {}

  /// They last until the next call.
  matrix_view<const float> operator()(const sample_source& source, row_numbers rows) {
    constexpr std::size_t most_rows = 256;
    for (std::size_t first = 0; first < rows.size(); first += most_rows) {
      const auto some = rows.subspan(first, std::min(most_rows, rows.size() - first));
      const padded_matrix<float>& found = passes_.forward(source, some, samples_);
      all_.reshape(rows.size(), found.cols());
      std::copy_n(found.row(0), found.rows() * found.stride(), all_.row(first));
    }
    return all_.view();
  }

 private:
  group samples_;
  padded_matrix<float> all_;
  layer_passes passes_;
};

}  // namespace memwall::nn::detail
