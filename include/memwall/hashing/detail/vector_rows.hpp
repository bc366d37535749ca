#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memwall/core/detail/aligned_vector.hpp>
#include <memwall/core/detail/padded_matrix.hpp>
#include <memwall/core/detail/system/huge_pages.hpp>
#include <memwall/core/random_engine.hpp>
#include <memwall/hashing/detail/context.hpp>
#include <memwall/hashing/detail/kernels.hpp>
#include <span>
#include <vector>

namespace memwall::hashing::detail {

using memwall::detail::aligned_vector;
using memwall::detail::padded_matrix;

/// Some rows as floats, wherever those lie.
struct gathered_rows {
  std::vector<const float*> starts;
  padded_matrix<float> widened;
};

struct storage_choice {
  bool is_bfloat16 = false;
  bool wants_huge_pages = true;
};

/// Vectors of float or bfloat16, each padded with zeros to a multiple of `most_float_lanes`.
class vector_rows {
 public:
  vector_rows(std::size_t rows, std::size_t cols, storage_choice storage = {})
      : rows_{rows},
        cols_{cols},
        stride_{round_up(cols, simd::most_float_lanes)},
        is_bfloat16_{storage.is_bfloat16} {
    if (is_bfloat16_) {
      allocate_zeros(halves_, rows * stride_, storage.wants_huge_pages);
    } else {
      allocate_zeros(floats_, rows * stride_, storage.wants_huge_pages);
    }
  }

  explicit vector_rows(matrix_view<const float> vectors)
      : vector_rows{vectors.rows(), vectors.cols()} {
    for (std::size_t row = 0; row < rows_; ++row) {
      for (std::size_t col = 0; col < cols_; ++col) {
        floats_[(row * stride_) + col] = vectors(row, col);
      }
    }
  }

  [[nodiscard]] std::size_t rows() const noexcept { return rows_; }
  [[nodiscard]] std::size_t cols() const noexcept { return cols_; }
  [[nodiscard]] std::size_t stride() const noexcept { return stride_; }
  [[nodiscard]] bool is_bfloat16() const noexcept { return is_bfloat16_; }
  /// Without the padding.
  [[nodiscard]] std::size_t row_bytes() const noexcept { return cols_ * (is_bfloat16_ ? 2 : 4); }

  /// The stored elements of a row. Ask for the type that is stored.
  [[nodiscard]] std::span<float> floats(std::size_t row) noexcept {
    return {floats_.data() + (row * stride_), cols_};
  }
  [[nodiscard]] std::span<const float> floats(std::size_t row) const noexcept {
    return {floats_.data() + (row * stride_), cols_};
  }
  [[nodiscard]] std::span<std::uint16_t> halves(std::size_t row) noexcept {
    return {halves_.data() + (row * stride_), cols_};
  }
  [[nodiscard]] std::span<const std::uint16_t> halves(std::size_t row) const noexcept {
    return {halves_.data() + (row * stride_), cols_};
  }

  void prefetch(std::size_t row) const noexcept {
    if (is_bfloat16_) {
      memwall::detail::prefetch_bytes(halves_.data() + (row * stride_), stride_ * 2);
    } else {
      memwall::detail::prefetch_bytes(floats_.data() + (row * stride_), stride_ * 4);
    }
  }

  /// A row where it lies, or else widened into `spare`.
  const float* read(const worker& on, std::size_t row, float* spare) const {
    if (!is_bfloat16_) {
      return floats_.data() + (row * stride_);
    }
    on.run([&](auto target) { widen_bfloat16(target, halves(row).data(), spare, stride_); });
    return spare;
  }

  /// The same, to be changed and then given to `write`.
  float* open(const worker& on, std::size_t row, float* spare) {
    return read(on, row, spare) == spare ? spare : floats(row).data();
  }

  /// `values` is padded. `seed` decides how bfloat16 rounds.
  void write(const worker& on, std::size_t row, const float* values, std::uint64_t seed) {
    if (is_bfloat16_) {
      const auto noise = static_cast<std::uint32_t>(memwall::detail::splitmix64(row, seed));
      on.run([&](auto target) {
        narrow_to_bfloat16(target, values, halves(row).data(), stride_, noise);
      });
    } else if (values != floats(row).data()) {
      std::copy_n(values, cols_, floats(row).data());
    }
  }

  void gather(worker& on, std::span<const std::uint32_t> ids, gathered_rows& into) const {
    on.add_reads(ids.size(), row_bytes());
    into.starts.resize(ids.size());
    if (!is_bfloat16_) {
      std::ranges::transform(ids, into.starts.begin(),
                             [&](std::uint32_t id) { return floats_.data() + (id * stride_); });
      return;
    }
    into.widened.reshape(ids.size(), cols_);
    for (std::size_t at = 0; at < ids.size(); ++at) {
      prefetch(ids[std::min(at + (2 * simd::rows_ahead), ids.size() - 1)]);
      into.starts[at] = read(on, ids[at], into.widened.row(at));
    }
  }

  /// The rows `ids`, one after another.
  void copy(worker& on, std::span<const std::uint32_t> ids, padded_matrix<float>& into) const {
    on.add_reads(ids.size(), row_bytes());
    into.reshape(ids.size(), cols_);
    for (std::size_t at = 0; at < ids.size(); ++at) {
      if (const float* const row = read(on, ids[at], into.row(at)); row != into.row(at)) {
        std::copy_n(row, stride_, into.row(at));
      }
    }
  }

 private:
  std::size_t rows_;
  std::size_t cols_;
  std::size_t stride_;
  bool is_bfloat16_;
  aligned_vector<float> floats_;
  aligned_vector<std::uint16_t> halves_;
};

}  // namespace memwall::hashing::detail
