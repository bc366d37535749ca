#pragma once

#include <algorithm>
#include <bit>
#include <memwall/core/detail/padded_matrix.hpp>
#include <memwall/core/detail/prefetch.hpp>
#include <memwall/core/detail/system/huge_pages.hpp>
#include <memwall/hardware/detail/work_counts.hpp>
#include <memwall/hashing/detail/index/best_lists.hpp>
#include <memwall/simd/dot_product.hpp>
#include <memwall/simd/lane_operations.hpp>
#include <span>
#include <vector>

namespace memwall::detail::simd {

/// How many rows before its use a scattered row is prefetched.
inline constexpr std::size_t rows_ahead = 4;

}  // namespace memwall::detail::simd

#define MEMWALL_DETAIL_KERNELS "memwall/hashing/detail/index/kernels.inl"
#include <memwall/simd/for_each_target.inl>

namespace memwall::hashing::detail {

using memwall::detail::divide_up;
using memwall::detail::padded_matrix;
using memwall::detail::round_up;
using memwall::detail::work_counts;
namespace simd = memwall::detail::simd;

/// Multiply-adds that each load a float.
inline void count_sums(work_counts& done, std::uint64_t count) noexcept {
  done.reread += count * sizeof(float);
  done.operations += 2 * count;
}

/// Counts the loads of a 6 x 16 tile, so that modelled figures do not depend on the host.
inline void count_product(work_counts& done, std::size_t rows, std::size_t depth,
                          std::size_t cols) {
  done.reread += divide_up(rows, 6) * divide_up(cols, 16) * depth * (6 + 16) * sizeof(float);
  done.operations += 2 * rows * depth * cols;
}

/// Tells the ledger what all workers have done. `stored` is the size of the vectors that they drew
/// on; the operands of their products come from a panel of 32 KiB.
inline void report(const context& run, const std::vector<work_counts>& tallies,
                   std::uint64_t stored) {
  work_counts all;
  for (const work_counts& done : tallies) {
    all.add(done);
  }
  all.report(run, stored, 32'768);
}

/// Some row numbers: those that are `listed`, or else all below `count`.
struct selection {
  std::size_t count;
  const std::uint32_t* listed = nullptr;

  /// Up to `most` of them, from place `first`. They may be written into `room`.
  std::span<const std::uint32_t> part(std::size_t first, std::size_t most,
                                      std::vector<std::uint32_t>& room) const {
    const std::size_t size = std::min(most, count - first);
    room.resize(listed == nullptr ? size : 0);
    for (std::size_t at = 0; at < room.size(); ++at) {
      room[at] = static_cast<std::uint32_t>(first + at);
    }
    return {listed == nullptr ? room.data() : listed + first, size};
  }
};

/// Some rows as floats, wherever those lie.
struct gathered_rows {
  std::vector<const float*> starts;
  padded_matrix<float> widened;
};

/// Vectors of float or of bfloat16, zero at first. The matrix of the other type has no rows.
struct vector_rows {
  bool is_bfloat16;
  padded_matrix<float> floats;
  padded_matrix<std::uint16_t, simd::most_float_lanes> halves;
  simd::isa set = simd::widest_isa();  ///< Every one converts to the same bits.

  vector_rows(std::size_t rows, std::size_t cols, bool as_bfloat16 = false, bool huge_pages = true)
      : is_bfloat16{as_bfloat16},
        floats{zeros<float>(as_bfloat16 ? 0 : rows, cols, huge_pages)},
        halves{zeros<std::uint16_t>(as_bfloat16 ? rows : 0, cols, huge_pages)} {}

  [[nodiscard]] std::size_t rows() const noexcept { return floats.rows() + halves.rows(); }
  [[nodiscard]] std::size_t cols() const noexcept { return floats.cols(); }
  [[nodiscard]] std::size_t stride() const noexcept { return floats.stride(); }
  /// Without the padding.
  [[nodiscard]] std::size_t row_bytes() const noexcept { return cols() * (is_bfloat16 ? 2 : 4); }

  void prefetch(std::size_t row) const noexcept {
    if (is_bfloat16) {
      memwall::detail::prefetch_bytes(halves[row], stride() * 2);
    } else {
      memwall::detail::prefetch_bytes(floats[row], stride() * 4);
    }
  }

  /// A row where it lies, or else widened into `spare`.
  const float* read(std::size_t row, float* spare) const {
    if (!is_bfloat16) {
      return floats[row];
    }
    dispatch(set, [&](auto target) { widen_bfloat16(target, halves[row], spare, stride()); });
    return spare;
  }

  /// The same, to be changed and then given to `write`.
  float* open(std::size_t row, float* spare) {
    return read(row, spare) == spare ? spare : floats[row];
  }

  /// `values` is padded. `seed` decides how bfloat16 rounds.
  void write(std::size_t row, const float* values, std::uint64_t seed) {
    if (is_bfloat16) {
      const auto noise = static_cast<std::uint32_t>(memwall::detail::splitmix64(row, seed));
      dispatch(set, [&](auto target) {
        narrow_to_bfloat16(target, values, halves[row], stride(), noise);
      });
    } else if (values != floats[row]) {
      std::copy_n(values, cols(), floats[row]);
    }
  }

  void gather(std::span<const std::uint32_t> ids, gathered_rows& into, work_counts& done) const {
    done.add_read(ids.size() * row_bytes(), ids.size());
    into.starts.resize(ids.size());
    if (!is_bfloat16) {
      for (std::size_t at = 0; at < ids.size(); ++at) {
        into.starts[at] = floats[ids[at]];
      }
      return;
    }
    into.widened.reshape(ids.size(), cols());
    for (std::size_t at = 0; at < ids.size(); ++at) {
      prefetch(ids[std::min(at + (2 * simd::rows_ahead), ids.size() - 1)]);
      into.starts[at] = read(ids[at], into.widened[at]);
    }
  }

  /// The rows `ids`, one after another.
  padded_matrix<float> copy(std::span<const std::uint32_t> ids, work_counts& done) const {
    done.add_read(ids.size() * row_bytes(), ids.size());
    padded_matrix<float> some{ids.size(), cols()};
    for (std::size_t at = 0; at < ids.size(); ++at) {
      std::memmove(some[at], read(ids[at], some[at]), stride() * sizeof(float));
    }
    return some;
  }

 private:
  template <class T, class Matrix = padded_matrix<T, simd::most_float_lanes>>
  static Matrix zeros(std::size_t rows, std::size_t cols, bool huge_pages) {
    memwall::detail::aligned_vector<T> values;
    allocate_zeros(values, rows * round_up(cols, simd::most_float_lanes), huge_pages);
    return {rows, cols, std::move(values)};
  }
};

}  // namespace memwall::hashing::detail
