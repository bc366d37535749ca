#pragma once

// The transform by its definitions, with none of the library's code.

#include <Eigen/Core>
#include <algorithm>
#include <cstddef>
#include <cstring>
#include <span>
#include <type_traits>
#include <vector>

namespace reference {

/// Integers wrap.
template <class T>
void plain_loop(std::span<T> data) {
  using number = std::conditional_t<std::is_integral_v<T>, unsigned long long, T>;
  for (std::size_t half = 1; half < data.size(); half *= 2) {
    for (std::size_t low = 0; low < data.size(); ++low) {
      if ((low & half) == 0) {
        const auto a = static_cast<number>(data[low]);
        const auto b = static_cast<number>(data[low + half]);
        data[low] = static_cast<T>(a + b);
        data[low + half] = static_cast<T>(a - b);
      }
    }
  }
}

template <class T>
std::vector<T> transformed(std::vector<T> signal) {
  plain_loop(std::span{signal});
  return signal;
}

inline Eigen::MatrixXd sylvester(Eigen::Index size) {
  Eigen::MatrixXd matrix = Eigen::MatrixXd::Ones(1, 1);
  while (matrix.rows() < size) {
    const Eigen::Index next = 2 * matrix.rows();
    matrix = (Eigen::MatrixXd(next, next) << matrix, matrix, matrix, -matrix).finished();
  }
  return matrix;
}

/// The matrix of `map`, which changes a `std::vector<double>` of `size` in place.
template <class Map>
Eigen::MatrixXd matrix_of(std::size_t size, const Map& map) {
  const auto side = static_cast<Eigen::Index>(size);
  Eigen::MatrixXd matrix(side, side);
  for (std::size_t col = 0; col < size; ++col) {
    std::vector<double> unit(size);
    unit[col] = 1;
    map(unit);
    std::ranges::copy(unit, matrix.data() + (col * size));
  }
  return matrix;
}

template <class T>
bool same_bits(const std::vector<T>& a, const std::vector<T>& b) {
  return a.size() == b.size() &&
         (a.empty() || std::memcmp(a.data(), b.data(), a.size() * sizeof(T)) == 0);
}

}  // namespace reference
