#pragma once

// What the layers that stand alone take.

#include <concepts>
#include <cstdint>
#include <memwall/core/matrix_view.hpp>
#include <memwall/nn/training.hpp>
#include <span>

namespace memwall::nn {

/// A sample to a row: a `matrix_view` or an Eigen dense object, or a contiguous range that has the
/// rows one after another. An Eigen column vector may stand for one row.
template <class Rows>
concept float_rows = std::convertible_to<const Rows&, matrix_view<const float>> ||
                     std::convertible_to<const Rows&, std::span<const float>>;

namespace detail {

/// Any `float_rows`, whose shape is yet to be checked.
struct given_rows {
  template <float_rows Rows>
  given_rows(const Rows& rows) {
    if constexpr (std::convertible_to<const Rows&, matrix_view<const float>>) {
      matrix = rows;
    } else {
      range = rows;
      is_range = true;
    }
  }

  matrix_view<const float> matrix;
  std::span<const float> range;
  bool is_range = false;
};

}  // namespace detail

struct layer_options {
  any_optimiser optimiser = adagrad_or_adam{};
  /// What an optimiser suits its rate to, unless you give it one.
  layer_role role = layer_role::hidden;
  /// Of an LSH layer's tables, in updates. A layer counts as hidden unless neurons are forced.
  any_rebuild_schedule rebuilds{};
  std::uint64_t seed = 0;  ///< Of the first weights and the hash functions.
  /// Whether `backward` works out the gradients of the inputs. A first layer can do without.
  bool sends_back = true;
  bool bfloat16 = false;  ///< Stores the weights in half the room. Arithmetic stays in float.
};

}  // namespace memwall::nn
