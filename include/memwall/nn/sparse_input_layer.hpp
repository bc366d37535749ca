#pragma once

#include <cstddef>
#include <memwall/nn/detail/standalone/entries.hpp>
#include <memwall/nn/standalone_layer.hpp>
#include <span>

namespace memwall::nn {

/// A `sparse_input` layer for a model and a loop of your own. It takes sparse features, or the
/// outputs of an `lsh_layer`, and reads and writes only the rows of weights that those name.
class sparse_input_layer : public standalone_layer {
 public:
  /// `input_count` is from 1 to 2^32 - 2. `kind.width` is from 1 to 2^24.
  template <class...>
  sparse_input_layer(std::size_t input_count, const sparse_input& kind,
                     const layer_options& settings = {})
      : standalone_layer{input_count, kind, settings} {}

  /// Returns `width()` outputs for each row. The values of a repeated id add up.
  template <work_argument... Optional>
  matrix_view<const float> forward(const sparse_batch& samples, Optional&&... optional) {
    return forward_on(samples, context{"nn::sparse_input_layer::forward", optional...});
  }
  template <feature_rows Features, work_argument... Optional>
  matrix_view<const float> forward(const Features& samples, Optional&&... optional) {
    return forward(detail::entries_of(samples, inputs(), "nn::sparse_input_layer::forward"),
                   optional...);
  }

  /// Takes the gradients of those outputs. Returns that of each value that `forward` was given, in
  /// their order, or none unless the layer `sends_back`.
  template <float_rows Gradients, work_argument... Optional>
  std::span<const float> backward(const Gradients& gradients, Optional&&... optional) {
    return backward_on(gradients, context{"nn::sparse_input_layer::backward", optional...});
  }

 private:
  MEMWALL_LAZY_DECL matrix_view<const float> forward_on(const sparse_batch& samples,
                                                        const context& run);
  MEMWALL_LAZY_DECL std::span<const float> backward_on(const detail::given_rows& gradients,
                                                       const context& run);
};

}  // namespace memwall::nn

#ifndef MEMWALL_SEPARATE_COMPILATION
#include <memwall/nn/detail/standalone/sparse_input_layer.ipp>
#endif
