#pragma once

// Making a model from options, and reading and setting its weights.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <memwall/nn/detail/model.hpp>
#include <memwall/nn/layers.hpp>
#include <vector>

namespace memwall::nn::detail {

/// Uniform weights, and biases of zero. The bound is He et al.'s (2015), but for the first layer:
/// that starts near zero, so that a rare feature adds little noise.
inline void draw_weights(model& net, std::size_t number, std::uint64_t stream) {
  layer_state& layer = net.layers[number];
  const bool is_sparse = layer.shape.kind == layer_kind::sparse_input;
  const double bound = number == 0 ? std::sqrt(0.04 / static_cast<double>(layer.shape.width))
                                   : std::sqrt(6 / static_cast<double>(layer.shape.inputs));
  const auto unit = static_cast<float>(bound / 32768);
  const std::size_t drawn = is_sparse ? layer.weights.cols() : layer.shape.inputs;
  random_engine engine{net.seed_for(purpose::weights, number), stream};
  std::vector<float> values(layer.weights.stride() + 4);
  for (std::size_t row = 0; row < (is_sparse ? layer.shape.inputs : layer.shape.width); ++row) {
    for (std::size_t col = 0; col < drawn; col += 4) {
      const std::uint64_t bits = engine();
#pragma GCC unroll 4
      for (std::size_t part = 0; part < 4; ++part) {
        values[col + part] =
            unit * static_cast<float>(static_cast<std::int16_t>(bits >> (16 * part)));
      }
    }
    std::fill_n(values.data() + drawn, 4, 0.0F);
    layer.weights.write({}, row, values.data(), 0);
  }
}

/// A hidden layer cannot run without its tables. The output layer's wait until they are needed.
inline void index_if_hidden(model& net, std::size_t number) {
  layer_state& changed = net.layers[number];
  if (changed.index && number + 1 < net.layers.size()) {
    auto run = context::from();
    changed.index->refresh(changed.weights, 0, run);
    static_cast<void>(changed.index->probes_for(changed.shape.how.probes));  // It may refuse them.
  }
}

inline std::vector<layer_shape> shapes_of(const network_options& settings) {
  std::vector<layer_shape> shapes;
  shapes.reserve(settings.layers.size());
  for (const any_layer& each : settings.layers) {
    shapes.push_back(detail_erased(each));
  }
  if (!shapes.empty() && (shapes.back().active != 0 || shapes.back().how != hashing::retrieval{})) {
    fail("nn::network: the last layer takes no active or retrieval; give those to lsh_negatives ",
         "and predict_by_tables");
  }
  complete_shapes(shapes, settings.features, settings.labels);
  check(settings.names, settings.features, settings.labels);
  return shapes;
}

/// Parts of one last layer draw their weights from different streams.
inline model build(const network_options& settings, const std::vector<layer_shape>& shapes,
                   std::uint64_t last_stream = 0) {
  model net{settings.seed, settings.unit_rows, {settings.bfloat16, settings.huge_pages}};
  net.names = settings.names;
  for (const layer_shape& shape : shapes) {
    net.add_layer(shape);
  }
  for (std::size_t number = 0; number < shapes.size(); ++number) {
    draw_weights(net, number, number + 1 == shapes.size() ? last_stream : 0);
    index_if_hidden(net, number);
  }
  return net;
}

inline std::vector<float> copy_weights(const vector_rows& weights) {
  std::vector<float> values(weights.rows() * weights.cols());
  std::vector<float> spare(weights.stride());
  for (std::size_t row = 0; row < weights.rows(); ++row) {
    std::copy_n(weights.read({}, row, spare.data()), weights.cols(), &values[row * weights.cols()]);
  }
  return values;
}

inline void set_weights(model& net, std::size_t number, matrix_view<const float> values) {
  layer_state& changed = net.layers[number];
  vector_rows& weights = changed.weights;
  if (values.rows() != weights.rows() || values.cols() != weights.cols()) {
    fail("nn::network::set_weights: values is ", values.rows(), " x ", values.cols(),
         "; it must be ", weights.rows(), " x ", weights.cols());
  }
  for (std::size_t at = 0; at < values.rows() * values.cols(); ++at) {
    require_within("nn::network::set_weights: a weight",
                   values(at / values.cols(), at % values.cols()), -1e15F, 1e15F);
  }
  const bool are_labels = number + 1 == net.layers.size() && !net.record.is_empty();
  std::vector<float> padded(weights.stride());
  std::vector<float> spare(weights.stride());
  for (std::size_t row = 0; row < values.rows(); ++row) {
    for (std::size_t col = 0; col < values.cols(); ++col) {
      padded[col] = values(row, col);
    }
    if (are_labels && !std::equal(padded.data(), padded.data() + values.cols(),
                                  weights.read({}, row, spare.data()))) {
      net.record.knows_label[row] = 1;
    }
    weights.write({}, row, padded.data(), 0);
    if (changed.index) {
      changed.index->mark_changed(row);
    }
  }
  index_if_hidden(net, number);
}

}  // namespace memwall::nn::detail
