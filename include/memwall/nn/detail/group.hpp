#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <memwall/nn/detail/kernels.hpp>
#include <memwall/nn/detail/sample_source.hpp>
#include <vector>

namespace memwall::nn::detail {

/// One sample's use of one neuron, and the gradient of its output.
struct link {
  std::uint32_t neuron;
  std::uint32_t sample;
  float gradient;
};

/// Rows of weights are dealt into shards, and one thread updates a shard.
inline constexpr std::size_t shards = 16;

/// What passes through one layer.
struct layer_signals {
  padded_matrix<float> inputs;           ///< A sample to a row, and then a 1. Not for the features.
  padded_matrix<float> input_gradients;  ///< Of the same shape.
  feature_batch sparse_inputs;           ///< For a sparse-input layer.
  std::vector<link> active;              ///< For an LSH layer.
  padded_matrix<float> dense_gradient;   ///< For a dense layer: that of its weights.
  /// The gradient of the weights, as terms that point into the signals of the same group.
  std::array<std::vector<term>, shards> terms;

  /// Runs of 64 rows go together, so that threads do not share a cache line of per-row state.
  void add_term(std::uint32_t row, float weight, const float* source) {
    terms[row / 64 % shards].push_back({source, weight, row});
  }
};

/// Samples that go through the network together, on one thread.
struct alignas(64) group {
  std::vector<layer_signals> layers;
  label_batch labels;
  std::vector<double> losses;
};

}  // namespace memwall::nn::detail
