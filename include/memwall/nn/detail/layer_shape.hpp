#pragma once

#include <cmath>
#include <memwall/core/detail/config.hpp>
#include <memwall/hashing/retrieval.hpp>

namespace memwall::nn::detail {

using namespace hashing::detail;  // The layers are built on the index, and share its private names.
using hashing::none;

struct model;
struct layer_calls;

/// The code of the kinds of layer that the default network does without.
MEMWALL_LAZY_DECL const layer_calls& dense_calls();
MEMWALL_LAZY_DECL const layer_calls& lsh_calls();

enum class layer_kind : std::uint8_t { sparse_input, dense, lsh };

struct layer_shape {
  layer_kind kind = layer_kind::sparse_input;
  std::size_t width = 0;
  bool has_relu = false;
  const layer_calls* calls = nullptr;  ///< A hidden layer has them, unless it is sparse.
  std::size_t inputs = 0;
  std::size_t active = 0;  ///< This and the rest are for an LSH layer.
  hashing::retrieval how{};
  hashing::index_options tables{};
  bool has_relu_if_table = false;  ///< Only the first layer's counts, and the model keeps that.

  /// The biases are the weights of one more input, which is always 1.
  [[nodiscard]] std::size_t rows() const noexcept {
    return kind == layer_kind::sparse_input ? inputs + 1 : width;
  }
  [[nodiscard]] std::size_t cols() const noexcept {
    return kind == layer_kind::sparse_input ? width : inputs + 1;
  }

  /// Of a hidden layer's neurons, those that one sample uses.
  [[nodiscard]] double active_share() const noexcept {
    return kind == layer_kind::lsh ? static_cast<double>(active) / static_cast<double>(width) : 1;
  }
};

/// The share of its neurons that must have changed for a learned hasher to learn again.
inline constexpr double drift_before_learning = 0.25;

/// Fills in what a new LSH layer leaves open, unless it is a network's last. Learned buckets hold
/// half the root of the width each, and ReLU needs only so many that it can fill its list.
inline void choose_activity(layer_shape& shape) {
  const std::size_t usual = std::min<std::size_t>(memwall::detail::divide_up(shape.width, 4), 128);
  shape.active = shape.active == 0 ? usual : shape.active;
  if (shape.has_relu && !shape.tables.hasher.has_value() && shape.how.probes == 0) {
    const double probes = 3 * static_cast<double>(std::max(shape.active, usual)) /
                          std::sqrt(static_cast<double>(shape.width) + 1);
    shape.how.probes = static_cast<std::size_t>(std::clamp(probes, 4.0, 4096.0));
  }
}

}  // namespace memwall::nn::detail
