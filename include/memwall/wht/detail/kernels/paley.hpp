#pragma once

// Paley's second construction (1933). From the quadratic character of the field of q elements, with
// q = 1 mod 4, comes a symmetric conference matrix C of order q + 1, and from it the Hadamard
// matrix
//
//   C (x) [1 1; 1 -1] + I (x) [1 -1; -1 -1],
//
// whose second row and column we negate, so that the first are all ones. It is symmetric, like
// Sylvester's, so a transform of any allowed length is its own inverse up to scale. The
// fields of 5, 9 and 13 elements give the orders 12, 20 and 28.

#include <array>
#include <cstddef>

namespace memwall::wht::detail {

/// Whether `a - b` is a non-zero square. Element x + 3y of the field of 9 is x + iy, modulo 3.
constexpr bool differ_by_square(std::size_t q, std::size_t a, std::size_t b) noexcept {
  const std::size_t p = q == 9 ? 3 : q;
  for (std::size_t root = 1; root < q; ++root) {
    const std::size_t x = root % p;
    const std::size_t y = root / p;
    const std::size_t real = (b + (x * x) + ((p - 1) * y * y)) % p;
    const std::size_t imaginary = ((b / p) + (2 * x * y)) % p;
    if (a == real + (p * imaginary)) {
      return true;
    }
  }
  return false;
}

template <std::size_t Size>
inline constexpr auto conference_matrix = [] {
  std::array<std::array<int, Size>, Size> matrix{};
  for (std::size_t row = 0; row < Size; ++row) {
    for (std::size_t col = 0; col < row; ++col) {
      const bool is_positive = col == 0 || differ_by_square(Size - 1, row - 1, col - 1);
      matrix[row][col] = matrix[col][row] = is_positive ? 1 : -1;
    }
  }
  return matrix;
}();

template <std::size_t Order>
constexpr int paley_entry(std::size_t row, std::size_t col) noexcept {
  const int block = conference_matrix<Order / 2>[row / 2][col / 2];
  const int on_diagonal = row % 2 == 0 && col % 2 == 0 ? 1 : -1;
  const int off_diagonal = row % 2 == 1 && col % 2 == 1 ? -block : block;
  const int entry = block == 0 ? on_diagonal : off_diagonal;
  return (row == 1) == (col == 1) ? entry : -entry;
}

}  // namespace memwall::wht::detail
