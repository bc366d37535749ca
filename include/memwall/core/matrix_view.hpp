#pragma once

#include <concepts>
#include <cstddef>
#include <memwall/core/error.hpp>
#include <span>
#include <type_traits>
#include <utility>

namespace memwall {
namespace detail {

/// Eigen's matrices, arrays, maps, blocks and transposes, known by their members so that no
/// header of ours includes Eigen.
template <class Matrix>
concept eigen_dense = requires(Matrix& matrix) {
  *matrix.data();
  matrix.rows();
  matrix.cols();
  matrix.rowStride();
  matrix.colStride();
};

template <class Holder>
using pointee_of = std::remove_reference_t<decltype(*std::data(std::declval<Holder&>()))>;

/// Where an Eigen object itself finds an element. Its strides are not to be trusted: Eigen 5.0
/// misreports those of a slice such as `a(3, seq(0, 7, 2))`. An object that gives its elements only
/// by value, such as a constant map, finds them by its strides.
template <eigen_dense Matrix>
constexpr auto* address_in(Matrix& matrix, std::ptrdiff_t row, std::ptrdiff_t col) {
  if constexpr (requires { &matrix(row, col); }) {
    return &matrix(row, col);
  } else {
    return matrix.data() + (row * matrix.rowStride()) + (col * matrix.colStride());
  }
}

template <eigen_dense Matrix>
using eigen_element = std::remove_pointer_t<decltype(address_in(std::declval<Matrix&>(), 0, 0))>;

/// `From` is `To`, or `To` less its const.
template <class From, class To>
concept viewable_as = std::same_as<From, To> || std::same_as<const From, To>;

}  // namespace detail

/// Rows and columns of someone else's elements, which must outlive it, as for a `std::span`.
/// Strides count elements, not bytes.
template <class T>
class matrix_view {
 public:
  constexpr matrix_view() = default;

  /// Rows of `cols` elements, one after another.
  constexpr matrix_view(std::span<T> elements, std::size_t cols)
      : matrix_view(elements.data(), cols == 0 ? 0 : elements.size() / cols, cols, cols) {
    if (rows_ * cols != elements.size()) {
      detail::fail("matrix_view: cols is ", cols, "; it must divide the ", elements.size(),
                   " elements");
    }
  }

  constexpr matrix_view(T* data, std::size_t rows, std::size_t cols) noexcept
      : matrix_view(data, rows, cols, cols) {}

  constexpr matrix_view(T* data, std::size_t rows, std::size_t cols, std::size_t row_stride,
                        std::size_t col_stride = 1) noexcept
      : data_{data}, rows_{rows}, cols_{cols}, row_stride_{row_stride}, col_stride_{col_stride} {}

  template <detail::viewable_as<T> Mutable>
  constexpr matrix_view(const matrix_view<Mutable>& other) noexcept
      : matrix_view(other.data(), other.rows(), other.cols(), other.row_stride(),
                    other.col_stride()) {}

  template <detail::eigen_dense Matrix>
    requires detail::viewable_as<detail::eigen_element<Matrix>, T>
  constexpr matrix_view(Matrix&& matrix)
      : matrix_view(nullptr, static_cast<std::size_t>(matrix.rows()),
                    static_cast<std::size_t>(matrix.cols())) {
    if (rows_ == 0 || cols_ == 0) {
      return;
    }
    data_ = detail::address_in(matrix, 0, 0);
    const std::ptrdiff_t down =
        rows_ > 1 ? detail::address_in(matrix, 1, 0) - data_ : matrix.rowStride();
    const std::ptrdiff_t across =
        cols_ > 1 ? detail::address_in(matrix, 0, 1) - data_ : matrix.colStride();
    if ((rows_ > 1 && down < 0) || (cols_ > 1 && across < 0)) {
      detail::fail("matrix_view: the strides are ", down, " and ", across,
                   "; neither may be negative");
    }
    row_stride_ = down < 0 ? 0 : static_cast<std::size_t>(down);
    col_stride_ = across < 0 ? 0 : static_cast<std::size_t>(across);
    if (&(*this)(rows_ - 1, cols_ - 1) !=
        detail::address_in(matrix, matrix.rows() - 1, matrix.cols() - 1)) {
      detail::fail("matrix_view: the elements do not lie at even strides; pass a copy of them");
    }
  }

  [[nodiscard]] constexpr T* data() const noexcept { return data_; }
  [[nodiscard]] constexpr std::size_t rows() const noexcept { return rows_; }
  [[nodiscard]] constexpr std::size_t cols() const noexcept { return cols_; }
  [[nodiscard]] constexpr std::size_t row_stride() const noexcept { return row_stride_; }
  [[nodiscard]] constexpr std::size_t col_stride() const noexcept { return col_stride_; }

  /// Unchecked, as are the views below.
  constexpr T& operator()(std::size_t row, std::size_t col) const noexcept {
    return data_[(row * row_stride_) + (col * col_stride_)];
  }

  [[nodiscard]] constexpr matrix_view row_range(std::size_t first,
                                                std::size_t count) const noexcept {
    return {data_ + (first * row_stride_), count, cols_, row_stride_, col_stride_};
  }

  [[nodiscard]] constexpr matrix_view col_range(std::size_t first,
                                                std::size_t count) const noexcept {
    return {data_ + (first * col_stride_), rows_, count, row_stride_, col_stride_};
  }

  [[nodiscard]] constexpr matrix_view transposed() const noexcept {
    return {data_, cols_, rows_, col_stride_, row_stride_};
  }

 private:
  T* data_ = nullptr;
  std::size_t rows_ = 0;
  std::size_t cols_ = 0;
  std::size_t row_stride_ = 0;
  std::size_t col_stride_ = 1;
};

template <class Elements>
matrix_view(Elements&&, std::size_t) -> matrix_view<detail::pointee_of<Elements>>;

template <detail::eigen_dense Matrix>
matrix_view(Matrix&&) -> matrix_view<detail::eigen_element<Matrix>>;

/// A `matrix_view`, or an Eigen dense object whose elements lie in memory.
template <class Matrix>
concept dense_matrix = requires(const Matrix& matrix) { matrix_view{matrix}; };

namespace detail {

template <dense_matrix Matrix>
using element_of = std::remove_const_t<pointee_of<const Matrix>>;

}  // namespace detail
}  // namespace memwall
