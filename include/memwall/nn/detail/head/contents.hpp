#pragma once

// With m the mean row of the weights and c the mean input, a label's logit for the input x is
//
//   w.x + b  =  m.(x - c)  +  (w.c + b)  +  (w - m).(x - c)
//
// The first term is the same for every label, and the second, the label's prior, is the same for
// every input. Only the last is estimated, from the signs of w - m, once the two sides are
// balanced and rotated.

#include <memwall/hashing/detail/code/vector_list.hpp>
#include <memwall/nn/detail/head/stretch.hpp>

namespace memwall::nn::detail::head {

namespace simd = memwall::detail::simd;
using hashing::detail::any_matrix;
using hashing::detail::signs_section;
using hashing::detail::vectors_section;
using memwall::detail::aligned_vector;
using memwall::detail::fail;

/// Turns one side of the product into a point, which is then rotated. A column loses its mean and
/// is multiplied by its factor, and the stretches follow in turn.
struct point_map {
  std::vector<float> means;
  std::vector<double> factors;
  std::vector<stretch> stretches;

  /// Of the point before its stretches.
  [[nodiscard]] double length_of(const float* row) const noexcept {
    double square = 0;
    for (std::size_t col = 0; col < means.size(); ++col) {
      square += coordinate(row, col) * coordinate(row, col);
    }
    return std::sqrt(square);
  }

  /// Sets `point` in units of `unit`, which keep it within floats.
  void apply(simd::isa set, const float* row, double unit, std::span<float> point) const {
    const double per_unit = unit > 0 ? 1 / unit : 0;
    for (std::size_t col = 0; col < point.size(); ++col) {
      point[col] = col < means.size() ? static_cast<float>(coordinate(row, col) * per_unit) : 0;
    }
    for (const stretch& each : stretches) {
      each.apply(set, point.data());
    }
  }

  [[nodiscard]] double coordinate(const float* row, std::size_t col) const noexcept {
    return (double{row[col]} - means[col]) * factors[col];
  }

  [[nodiscard]] std::size_t size_in_bytes(std::size_t width) const noexcept {
    return (means.size() * (sizeof(float) + sizeof(double))) +
           (stretches.size() * width * sizeof(float));
  }
};

/// All that an `output_layer` holds.
struct contents {
  /// A code has at least so many bits, so that its error is about normal however few the columns.
  static constexpr std::size_t least_width = 64;
  /// The scan's sums would overflow beyond this, so a wider head has no codes.
  static constexpr std::size_t most_width = 16'384;

  std::size_t cols = 0;
  hashing::detail::element type = hashing::detail::element::float32;  ///< Of the kept weights.
  hashing::detail::list_format format;
  /// The weights and their signs. A code's bias is the label's prior less `best_prior`, rounded up.
  hashing::detail::vector_list rows;
  std::vector<float> biases;
  double best_prior = 0;
  point_map of_weights;
  point_map of_inputs;
  wht::rotation<float> rotation{{.dimensions = 1}};

  [[nodiscard]] std::size_t labels() const noexcept { return rows.size; }
  [[nodiscard]] std::size_t row_bytes() const noexcept { return format.units[vectors_section]; }
  [[nodiscard]] std::size_t code_bytes() const noexcept {
    return format.bytes_of(signs_section, labels());
  }
  [[nodiscard]] const char* row(std::size_t label) const noexcept {
    return rows.starts[vectors_section] + (label * row_bytes());
  }

  /// To balance a row, stretch it, and take it through three rounds of butterflies.
  [[nodiscard]] std::uint64_t operations_for_point() const noexcept {
    const auto levels = static_cast<std::size_t>(std::countr_zero(std::bit_floor(format.width)));
    return format.width * (8 + (4 * of_inputs.stretches.size()) + (3 * levels));
  }

  /// A label's weights as floats: where they lie, or else in `spare`.
  const float* weights_of(simd::isa set, std::size_t label, float* spare) const {
    return hashing::detail::as_floats(set, type, row(label), cols, spare);
  }

  /// `spare` has room for a row.
  double logit(simd::isa set, std::size_t label, const float* input, float* spare) const {
    return hashing::detail::precise_product(set, weights_of(set, label, spare), input, cols) +
           biases[label];
  }
};

}  // namespace memwall::nn::detail::head
