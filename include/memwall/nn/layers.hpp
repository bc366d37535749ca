#pragma once

#include <cstddef>
#include <cstdint>
#include <memwall/io/vocabulary.hpp>
#include <memwall/nn/detail/layer_shape.hpp>
#include <memwall/nn/scaling.hpp>
#include <vector>

namespace memwall::nn {

enum class activation : std::uint8_t {
  linear,
  relu,
  automatic,  ///< ReLU in a first layer whose features prove to be a table, and otherwise linear.
};

/// Has a row of weights for each input, and touches only those of the inputs that are not zero.
struct sparse_input {
  std::size_t width = 128;
  activation then = activation::automatic;
};

/// Has a row of weights for each neuron, and computes them all.
struct dense {
  std::size_t width = 0;
  activation then = activation::relu;
};

/// Has a row of weights for each neuron, kept in hash tables. As a hidden layer it computes, for
/// each sample, the `active` best of the neurons that `retrieval` finds; the rest give zero.
struct lsh {
  std::size_t width = 0;
  activation then = activation::relu;
  hashing::any_hasher hasher{};  ///< `hashing::learned_buckets{}` unless you give one.
  /// 0 takes 128, or a quarter of the width if that is less. The whole width bypasses the tables.
  std::size_t active = 0;
  /// With ReLU and no `hasher` given, 0 `probes` takes a few more buckets than `active` would fill.
  hashing::retrieval retrieval{};
  std::size_t capacity = 0;  ///< Neurons in a bucket. 0 sets no limit.
  hashing::overflow when_full = hashing::overflow::reservoir;
};

/// A copy of any of the three, which converts to it. A program compiles only the kinds that it
/// names.
struct any_layer {
  any_layer(const sparse_input& given) : any_layer{given, detail::layer_kind::sparse_input} {}
  template <class...>
  any_layer(const dense& given)
      : any_layer{given, detail::layer_kind::dense, &detail::dense_calls()} {}
  template <class...>
  any_layer(const lsh& given) : any_layer{given, detail::layer_kind::lsh, &detail::lsh_calls()} {
    detail_shape.active = given.active;
    detail_shape.how = given.retrieval;
    detail_shape.tables = {given.hasher, given.capacity, given.when_full};
  }

  // Not for users. A last layer needs no `calls`: whatever uses its tables compiles them.
  any_layer(const auto& given, detail::layer_kind kind, const detail::layer_calls* calls = nullptr)
      : detail_shape{kind, given.width, given.then == activation::relu, calls} {
    detail_shape.has_relu_if_table = given.then == activation::automatic;
  }
  detail::layer_shape detail_shape;
};

/// A copy of a layer's weights. A sparse-input layer has a row for each input, and then one of
/// biases. The others have a row for each neuron, which ends in its bias.
struct layer_weights {
  std::size_t cols = 0;
  std::vector<float> values{};
  feature_scaling scaling{};  ///< For the first layer: that of the features which it takes.

  [[nodiscard]] matrix_view<const float> matrix() const& { return {values, cols}; }
  void matrix() const&& = delete;  // The view would outlive them.
};

struct network_options {
  std::size_t features = 0;  ///< Feature ids are below this. From 1 to 2^32 - 2.
  std::size_t labels = 0;    ///< Label ids are below this. From 1 to 2^32 - 2.
  /// From 1 to 64. The last is the softmax: it is `dense` or `lsh`, its width is 0 or `labels`, and
  /// `train_options::negatives` picks its active neurons. The others are from 1 to 2^24 wide.
  std::vector<any_layer> layers{sparse_input{}, any_layer{lsh{}, detail::layer_kind::lsh}};
  std::uint64_t seed = 0;  ///< Of the first weights, the hash functions and all sampling.
  bool unit_rows = true;   ///< Learns a `feature_scaling`. If not, takes the features as they are.
  bool bfloat16 = false;   ///< Stores the weights in half the room. Arithmetic stays in float.
  bool huge_pages = true;  ///< Asks for them. A system that has none is no error.
  io::vocabulary names{};  ///< Of the samples that `io::read_sparse` gave, to be saved with it.
};

}  // namespace memwall::nn

#ifndef MEMWALL_SEPARATE_COMPILATION
#include <memwall/nn/detail/layers/dense.ipp>
#include <memwall/nn/detail/layers/lsh.ipp>
#endif
