#pragma once

#include <memwall/core/detail/aligned_vector.hpp>
#include <memwall/simd/dot_product.hpp>

#define MEMWALL_DETAIL_KERNELS "memwall/nn/detail/head/stretch.inl"
#include <memwall/simd/for_each_target.inl>

namespace memwall::nn::detail::head {

/// Multiplies the part of a point that lies along one direction. If the other side of a product
/// gets the inverse factor, the product stays the same.
struct stretch {
  memwall::detail::aligned_vector<float> direction;  ///< Of unit length, and as wide as a point.
  float factor;

  void apply(memwall::detail::simd::isa set, float* point) const {
    dispatch(set, [&](auto target) {
      add_projection(target, direction.data(), point, factor - 1, point, direction.size());
    });
  }
};

}  // namespace memwall::nn::detail::head
