#pragma once

// What flows through the layers, and the scratch that they share.

#include <array>
#include <cmath>
#include <memory>
#include <memwall/hashing/detail/index/searcher.hpp>
#include <memwall/nn/detail/model.hpp>
#include <memwall/nn/detail/sample_source.hpp>
#include <span>
#include <vector>

namespace memwall::nn::detail {

using hashing::detail::count_product;
using hashing::detail::count_sums;
using hashing::detail::search_request;
using hashing::detail::selection;

/// `weight` times the vector at `source`: a part of the sum that belongs to `row`.
struct term {
  const float* source;
  float weight;
  std::uint32_t row;
};

/// One sample's use of one neuron, and the gradient of its output.
struct active_neuron {
  std::uint32_t neuron;
  std::uint32_t sample;
  float gradient;
};

/// The rows of weights fall into partitions, and one thread updates a partition.
inline constexpr std::size_t partitions = 16;

/// What passes through one layer.
struct layer_signals {
  padded_matrix<float> inputs;           ///< A sample to a row, and then a 1. Not for the features.
  padded_matrix<float> input_gradients;  ///< Of the same shape.
  bool sends_back = false;               ///< Whether a layer before this one needs those.
  ragged_rows<feature> sparse_inputs;    ///< For a sparse-input layer.
  std::vector<active_neuron> active;     ///< For an LSH layer, and for the last.
  padded_matrix<float> dense_gradient;   ///< For a dense layer: that of its weights.
  /// The gradient of the weights, as terms that point into the signals of the same group.
  std::array<std::vector<term>, partitions> terms;

  /// Runs of 64 rows go together, so that threads do not share a cache line of per-row state.
  void add_term(std::uint32_t row, float weight, const float* source) {
    terms[row / 64 % partitions].push_back({source, weight, row});
  }
};

/// Samples that go through the network together, on one thread.
struct alignas(64) group {
  std::vector<layer_signals> layers;
  ragged_rows<std::uint32_t> labels;      ///< As rows of the last layer.
  std::vector<std::size_t> label_counts;  ///< Each sample's, over all ranks.
  std::vector<double> losses;
};

/// One worker's.
struct layer_scratch {
  simd::isa set{};
  work_counts* done = nullptr;
  std::vector<std::uint32_t> ids;
  std::vector<term> terms;
  hashing::detail::gathered_rows rows;
  simd::packed_factor packed;
  std::shared_ptr<hashing::detail::searcher> search;  ///< Made by the first LSH layer that runs.

  void start(const context& run, work_counts& own) noexcept {
    set = run.detail_isa();
    done = &own;
  }

  /// Room for one row of `weights` as floats.
  float* spare_row(const vector_rows& weights) {
    rows.widened.reshape(1, weights.cols());
    return rows.widened[0];
  }
};

/// What a kind of layer does. `backward` is given the gradients of what `forward` put out.
struct layer_calls {
  void (*forward)(const layer_state&, layer_signals&, padded_matrix<float>&, layer_scratch&);
  void (*backward)(const layer_state&, layer_signals&, const padded_matrix<float>&, layer_scratch&);
  /// For LSH alone: see lsh.ipp.
  std::size_t (*refresh)(layer_state&, double, const context&, std::vector<work_counts>&) = nullptr;
  std::vector<std::uint32_t> (*retrieve)(const model&, const sample_source&,
                                         std::span<std::uint32_t>, const search_request&, bool,
                                         matrix_view<const float>, const context&,
                                         std::vector<work_counts>&) = nullptr;
};

inline void set_zeros(padded_matrix<float>& values, std::size_t rows, std::size_t cols) {
  values.reshape(rows, cols);
  std::fill_n(values[0], rows * values.stride(), 0.0F);
}

}  // namespace memwall::nn::detail

#define MEMWALL_DETAIL_KERNELS "memwall/nn/detail/layers/row_kernels.inl"
#include <memwall/simd/for_each_target.inl>
