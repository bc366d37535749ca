#pragma once

#include <cmath>
#include <memwall/hashing/detail/code/any_matrix.hpp>
#include <memwall/hashing/detail/code/kernels.hpp>
#include <memwall/hashing/detail/index/worker.hpp>
#include <memwall/hashing/search_options.hpp>
#include <memwall/wht/rotation.hpp>

namespace memwall::hashing::detail {

using memwall::detail::aligned_vector;
using memwall::detail::is_finite;

/// `size` elements as floats: where they lie, or else in `spare`.
inline const float* as_floats(simd::isa set, element type, const char* from, std::size_t size,
                              float* spare) {
  if (type == element::float32) {
    return reinterpret_cast<const float*>(from);
  }
  visit_element(type, [&](auto value) {
    dispatch(set, [&](auto target) { widen_elements(target, value, from, spare, size); });
  });
  return spare;
}

/// Infinite, or NaN, if any value is.
inline float greatest_magnitude(simd::isa set, const float* values, std::size_t size) {
  return std::bit_cast<float>(
      dispatch(set, [&](auto target) { return greatest_bits(target, values, size); }));
}

inline double precise_product(simd::isa set, const float* a, const float* b, std::size_t size) {
  return dispatch(set, [&](auto target) { return exact_product(target, a, b, size); });
}

/// Maps the user's vectors to points, which are what the codes describe. A point is the vector (at
/// unit length, for the cosine), less the mean, scaled to about unit length, and rotated. So no
/// offset or unit of the data costs the codes any precision.
struct vector_space {
  /// No coordinate of a point is larger, so sums of their squares are finite.
  static constexpr float most_coordinate = 0x1p48F;

  hashing::metric metric = hashing::metric::euclidean;
  element type = element::float32;  ///< Of the vectors as they are kept.
  std::size_t cols = 0;
  float scale = 1;                ///< A power of 2.
  aligned_vector<float> shift{};  ///< The mean, times `scale`. It has `width()` elements.
  aligned_vector<float> rotated_shift{};
  wht::rotation<float> rotation{{.dimensions = 1}};

  /// Of a point: the columns, padded with zeros.
  [[nodiscard]] std::size_t width() const noexcept {
    return round_up(cols, simd::most_float_lanes);
  }

  /// Once `shift` is set.
  template <class...>
  void draw_rotation(std::uint64_t seed) {
    rotation = wht::rotation<float>{{width(), seed, 1}};
    rotated_shift = shift;
    rotate(simd::widest_isa(), rotated_shift.data());
  }

  template <class...>
  void rotate(simd::isa set, float* point) const {
    rotation.apply(std::span{point, width()}, set);
  }

  /// The point before its rotation. Returns whether this is a vector of zeros, under the cosine.
  bool centre(simd::isa set, const float* vector, float* point) const {
    if (metric != hashing::metric::cosine) {
      multiply(set, vector, scale, shift.data(), point);
      return false;
    }
    const double length = std::sqrt(precise_product(set, vector, vector, cols));
    multiply(set, vector, length == 0 ? 0 : scale / length, shift.data(), point);
    return length == 0;
  }

  /// `point` = `factor` x `vector` - `less`.
  void multiply(simd::isa set, const float* vector, double factor, const float* less,
                float* point) const {
    if (factor > 1e-37 && factor < 1e38) {
      dispatch(set, [&](auto target) {
        scale_and_shift(target, vector, static_cast<float>(factor), less, point, cols);
      });
    } else {
      for (std::size_t col = 0; col < cols; ++col) {
        point[col] = static_cast<float>(vector[col] * factor) - less[col];
      }
    }
    std::fill(point + cols, point + width(), 0.0F);
  }

  /// Turns a point back into its vector.
  template <class...>
  void restore(simd::isa set, float* point) const {
    rotation.inverse(std::span{point, width()}, set);
    dispatch(set, [&](auto target) { unshift(target, point, shift.data(), 1 / scale, width()); });
    if (metric == hashing::metric::cosine && precise_product(set, point, point, cols) < 0.25) {
      std::fill_n(point, cols, 0.0F);
    }
  }
};

}  // namespace memwall::hashing::detail
