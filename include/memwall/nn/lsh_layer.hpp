#pragma once

#include <cstddef>
#include <memwall/hashing/families.hpp>
#include <memwall/nn/detail/standalone/entries.hpp>
#include <memwall/nn/standalone_layer.hpp>

namespace memwall::nn {

/// An `lsh` layer for a model and a loop of your own. A step reads the neurons that the tables find
/// and writes those that were active. Only a rebuild of the tables goes through them all.
class lsh_layer : public standalone_layer {
 public:
  /// `input_count` is from 1 to 2^24. `kind.width` is from 1 to 2^32 - 2.
  template <class...>
  lsh_layer(std::size_t input_count, const lsh& kind, const layer_options& settings = {})
      : standalone_layer{input_count, kind, settings} {}

  /// For each row of `samples`, the outputs of the `active` best neurons that the tables find, in
  /// no order. There may be fewer, and those that ReLU turns off are left out.
  template <float_rows Samples, work_argument... Optional>
  const sparse_batch& forward(const Samples& samples, Optional&&... optional) {
    return forward_on(samples, nullptr, context{"nn::lsh_layer::forward", optional...});
  }

  /// The same, but each row starts with the neurons that `forced` lists for it, in their order and
  /// without repeats. They come on top of the `active`. An output layer forces labels this way.
  template <float_rows Samples, label_rows Forced, work_argument... Optional>
  const sparse_batch& forward(const Samples& samples, const Forced& forced,
                              Optional&&... optional) {
    const context run{"nn::lsh_layer::forward", optional...};
    const sparse_batch listed = detail::entries_of(forced, width(), run.caller());
    return forward_on(samples, &listed, run);
  }

  /// Takes the gradient of each value that `forward` returned, in their order. Returns those of the
  /// inputs, with a row for each sample, or no rows unless the layer `sends_back`.
  template <float_rows Gradients, work_argument... Optional>
  matrix_view<const float> backward(const Gradients& gradients, Optional&&... optional) {
    return backward_on(gradients, context{"nn::lsh_layer::backward", optional...});
  }

  /// Brings the tables up to date with the weights now. The schedule goes on as it was.
  template <work_argument... Optional>
  void rebuild_tables(Optional&&... optional) {
    rebuild_on(context{"nn::lsh_layer::rebuild_tables", optional...});
  }

 private:
  MEMWALL_LAZY_DECL const sparse_batch& forward_on(const detail::given_rows& samples,
                                                   const sparse_batch* forced, const context& run);
  MEMWALL_LAZY_DECL matrix_view<const float> backward_on(const detail::given_rows& gradients,
                                                         const context& run);
  MEMWALL_LAZY_DECL void rebuild_on(const context& run);
};

}  // namespace memwall::nn

#ifndef MEMWALL_SEPARATE_COMPILATION
#include <memwall/nn/detail/standalone/lsh_layer.ipp>
#endif
