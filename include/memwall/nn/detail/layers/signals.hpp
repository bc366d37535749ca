#pragma once

// What flows through the layers, and the scratch that they share.

#include <array>
#include <cmath>
#include <memory>
#include <memwall/hashing/detail/index/searcher.hpp>
#include <memwall/nn/detail/model.hpp>
#include <memwall/nn/detail/sample_source.hpp>

namespace memwall::nn::detail {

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

struct adam_factors {
  float step;
  float first_share;   ///< 1 - beta1.
  float second_share;  ///< 1 - beta2.
  float epsilon;
};

/// The rows of weights fall into partitions, and one thread updates a partition.
inline constexpr std::size_t partitions = 16;

void set_zeros(auto& values, std::size_t rows, std::size_t cols, auto& done) {
  values.reshape(rows, cols);
  std::fill_n(values[0], rows * values.stride(), 0.0F);
  done.touch_rows(values, use::write);
  done.count_sums(rows * values.stride());
}

/// What passes through one layer.
struct layer_signals {
  padded_matrix<float> inputs;           ///< A sample to a row, and then a 1.
  padded_matrix<float> input_gradients;  ///< Of the same shape. Not for the first layer.
  ragged_rows<feature> sparse_inputs;    ///< For a sparse-input layer, and after an LSH layer.
  std::vector<active_neuron> active;     ///< For an LSH layer, and for the last.
  padded_matrix<float> dense_gradient;   ///< Of the weights, if a product gave it.
  /// The gradient of the weights, as terms that point into the signals of the same group.
  std::array<std::vector<term>, partitions> terms;
  /// If not 0, no sample has more `sparse_inputs`, and the layer reads only those. Its
  /// `input_gradients` then have a column for each of a sample's, in their order.
  std::size_t most_inputs = 0;
  /// Whether `inputs` has an LSH layer's outputs. They are wiped one by one before the next come.
  bool is_scattered = false;

  /// Of the input `id`, which is in place `at` of the sample's `sparse_inputs`.
  [[nodiscard]] std::size_t gradient_col(std::size_t at, std::uint32_t id) const noexcept {
    return most_inputs > 0 ? at : id;
  }

  void clear_input_gradients(std::size_t samples, std::size_t width, auto& done) {
    set_zeros(input_gradients, samples, most_inputs > 0 ? most_inputs : width + 1, done);
  }

  void clear_terms() noexcept {
    for (std::vector<term>& each : terms) {
      each.clear();
    }
  }

  /// Counts the adding of all its terms.
  void count_terms(auto& done) const {
    for (const std::vector<term>& each : terms) {
      done.touch_all(each, use::write);
      done.count_instructions(20 * each.size());
    }
  }

  /// Runs of 64 rows go together, so that threads do not share a cache line of per-row state.
  template <class...>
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

template <class...>
class passes;

/// What a kind of layer does, given its own signals and those of the next layer. `forward` sets the
/// next one's inputs, and `backward` reads their gradients.
struct layer_calls {
  void (*forward)(const layer_state&, layer_signals&, layer_signals&, passes<>&);
  void (*backward)(const layer_state&, layer_signals&, const layer_signals&, passes<>&);
  /// For LSH alone: see lsh.ipp.
  std::size_t (*refresh)(layer_state&, double, counted_context&) = nullptr;
  std::vector<std::uint32_t> (*retrieve)(const model&, const sample_source&,
                                         std::span<std::uint32_t>, search_request, bool,
                                         matrix_view<const float>, counted_context&) = nullptr;
};

}  // namespace memwall::nn::detail

#define MEMWALL_DETAIL_KERNELS "memwall/nn/detail/layers/row_kernels.inl"
#include <memwall/simd/for_each_target.inl>
