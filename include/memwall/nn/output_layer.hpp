#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <memwall/hardware/context.hpp>
#include <memwall/hashing/detail/code/any_matrix.hpp>
#include <memwall/nn/metrics.hpp>
#include <span>

namespace memwall::nn {

/// Of float, double (rounded to float), a 16-bit float, int16, uint8 or int8.
template <class Matrix>
concept head_matrix =
    dense_matrix<Matrix> && hashing::detail::vector_element<memwall::detail::element_of<Matrix>>;

/// The layer keeps no reference to these.
struct output_layer_options {
  std::span<const float> biases{};  ///< One for each label, or none.
  /// Inputs like those to come, one a row. They decide the speed, and not the agreement.
  matrix_view<const float> samples{};
  std::uint64_t seed = 0;  ///< Of the rotation.
};

struct agreement_options {
  /// The least share of the true top labels to find, on average: above 0, and at most 1. With 1,
  /// every logit is computed.
  double agreement = 0.99;
};

namespace detail::head {

struct contents;

}  // namespace detail::head

/// The last layer of a trained model, for the labels with the greatest logits. It bounds every
/// logit from one bit for each weight, and computes only those that may be among the best.
///
/// It never changes, so any number of threads may use it at once, and copies share their memory.
/// The optional arguments of each call are an execution policy, a ledger, and an observer, whose
/// cancelling throws `cancelled`. Threads change no result.
class output_layer {
 public:
  /// Copies `weights`, which has a row for each label. Every value given must be finite.
  template <head_matrix Weights, run_argument... Optional>
  explicit output_layer(const Weights& weights, const output_layer_options& settings = {},
                        Optional&&... optional) {
    build(hashing::detail::erase_matrix(weights), settings,
          context{"nn::output_layer", optional...});
  }

  [[nodiscard]] MEMWALL_DECL std::size_t labels() const noexcept;
  /// The length of an input.
  [[nodiscard]] MEMWALL_DECL std::size_t dimensions() const noexcept;
  [[nodiscard]] MEMWALL_DECL bytes memory() const noexcept;

  /// The `top` best labels of each row of `inputs`, or all if there are fewer. Their logits are
  /// summed and ranked in double. One that a float cannot hold throws `numeric_error`.
  template <head_matrix Inputs, run_argument... Optional>
  [[nodiscard]] ranking predict(const Inputs& inputs, std::size_t top = 1,
                                const agreement_options& settings = {},
                                Optional&&... optional) const {
    return rank(hashing::detail::erase_matrix(inputs), top, settings,
                context{"nn::output_layer::predict", optional...});
  }

  /// The same, for one input.
  template <run_argument... Optional>
  [[nodiscard]] ranking predict(std::span<const float> input, std::size_t top = 1,
                                const agreement_options& settings = {},
                                Optional&&... optional) const {
    return predict(matrix_view<const float>{input.data(), 1, input.size()}, top, settings,
                   optional...);
  }

 private:
  MEMWALL_LAZY_DECL void build(const hashing::detail::any_matrix& weights,
                               const output_layer_options& settings, const context& run);
  MEMWALL_LAZY_DECL [[nodiscard]] ranking rank(const hashing::detail::any_matrix& inputs,
                                               std::size_t top, const agreement_options& settings,
                                               const context& run) const;

  std::shared_ptr<const detail::head::contents> contents_;
};

}  // namespace memwall::nn

#ifndef MEMWALL_SEPARATE_COMPILATION
#include <memwall/nn/detail/head/output_layer.ipp>
#endif
