#pragma once

#include <cstddef>
#include <cstring>
#include <memwall/core/detail/aligned_vector.hpp>
#include <memwall/core/detail/numeric.hpp>
#include <memwall/core/matrix_view.hpp>
#include <span>
#include <utility>

namespace memwall::detail {

/// Rows that are each padded to whole cache lines, so that a vector loop has no tail at any
/// width. A new matrix is zero throughout. Elements that are widened as they are read may be padded
/// to a smaller `Multiple`.
template <class T, std::size_t Multiple = 64 / sizeof(T)>
class padded_matrix {
 public:
  padded_matrix() = default;
  /// `zeros` is storage that the caller has placed, such as on huge pages.
  padded_matrix(std::size_t rows, std::size_t cols, aligned_vector<T> zeros = {})
      : values_{std::move(zeros)} {
    reshape(rows, cols);
  }

  /// Reuses the storage. The padding stays zero only while `cols` stays the same.
  void reshape(std::size_t rows, std::size_t cols) {
    rows_ = rows;
    cols_ = cols;
    stride_ = round_up(cols, Multiple);
    if (values_.size() < rows * stride_) {
      values_.resize(rows * stride_);
    }
  }

  [[nodiscard]] std::size_t rows() const noexcept { return rows_; }
  [[nodiscard]] std::size_t cols() const noexcept { return cols_; }
  [[nodiscard]] std::size_t stride() const noexcept { return stride_; }
  [[nodiscard]] std::size_t size_in_bytes() const noexcept { return rows_ * cols_ * sizeof(T); }

  T* operator[](std::size_t row) noexcept { return values_.data() + (row * stride_); }
  const T* operator[](std::size_t row) const noexcept { return values_.data() + (row * stride_); }

  /// Sets the first rows and columns, of which there must be enough.
  void copy_from(matrix_view<const T> source) noexcept {
    for (std::size_t row = 0; row < source.rows(); ++row) {
      T* const to = (*this)[row];
      if (source.col_stride() == 1) {
        std::memcpy(to, &source(row, 0), source.cols() * sizeof(T));
        continue;
      }
      for (std::size_t col = 0; col < source.cols(); ++col) {
        to[col] = source(row, col);
      }
    }
  }

  /// Of every row, with its padding.
  [[nodiscard]] std::span<T> elements() noexcept { return {values_.data(), rows_ * stride_}; }

  [[nodiscard]] matrix_view<T> view() noexcept { return {values_.data(), rows_, cols_, stride_}; }
  [[nodiscard]] matrix_view<const T> view() const noexcept {
    return {values_.data(), rows_, cols_, stride_};
  }

 private:
  aligned_vector<T> values_;
  std::size_t rows_ = 0;
  std::size_t cols_ = 0;
  std::size_t stride_ = 0;
};

}  // namespace memwall::detail
