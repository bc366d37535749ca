// The output layer behind C functions, for head.py to time.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <memwall/nn/output_layer.hpp>
#include <span>

namespace nn = memwall::nn;

/// `free_layer` frees it.
extern "C" nn::output_layer* build_layer(const float* weights, std::size_t labels, std::size_t cols,
                                         const float* samples, std::size_t sample_count) {
  const nn::output_layer_options settings{.samples = {samples, sample_count, cols}};
  return std::make_unique<nn::output_layer>(memwall::matrix_view{weights, labels, cols}, settings)
      .release();
}

extern "C" void free_layer(nn::output_layer* layer) { delete layer; }

extern "C" void predict_one(const nn::output_layer* layer, const float* input, std::size_t top,
                            std::uint32_t* labels) {
  std::ranges::copy(layer->predict(std::span{input, layer->dimensions()}, top).labels, labels);
}
