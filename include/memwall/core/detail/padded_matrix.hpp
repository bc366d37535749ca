#pragma once

#include <cstddef>
#include <memwall/core/detail/aligned_vector.hpp>
#include <memwall/core/detail/numeric.hpp>
#include <memwall/core/matrix_view.hpp>

namespace memwall::detail {

/// Rows that are each padded to whole cache lines, so that a vector loop has no tail at any
/// width. A new matrix is zero throughout.
template <class T>
class padded_matrix {
 public:
  padded_matrix() = default;
  padded_matrix(std::size_t rows, std::size_t cols) { reshape(rows, cols); }

  /// Reuses the storage. The padding stays zero only while `cols` stays the same.
  void reshape(std::size_t rows, std::size_t cols) {
    rows_ = rows;
    cols_ = cols;
    stride_ = round_up(cols, 64 / sizeof(T));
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

  [[nodiscard]] T* row(std::size_t index) noexcept { return values_.data() + (index * stride_); }
  [[nodiscard]] const T* row(std::size_t index) const noexcept {
    return values_.data() + (index * stride_);
  }

  [[nodiscard]] matrix_view<T> view() noexcept { return {row(0), rows_, cols_, stride_}; }
  [[nodiscard]] matrix_view<const T> view() const noexcept {
    return {row(0), rows_, cols_, stride_};
  }

 private:
  aligned_vector<T> values_;
  std::size_t rows_ = 0;
  std::size_t cols_ = 0;
  std::size_t stride_ = 0;
};

}  // namespace memwall::detail
