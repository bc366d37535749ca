#pragma once

#include <bit>
#include <memwall/core/detail/padded_matrix.hpp>
#include <memwall/core/detail/prefetch.hpp>
#include <memwall/core/detail/system/huge_pages.hpp>
#include <memwall/hashing/detail/index/best_lists.hpp>
#include <memwall/hashing/detail/index/worker.hpp>
#include <memwall/simd/dot_product.hpp>
#include <memwall/simd/lane_operations.hpp>

#define MEMWALL_DETAIL_KERNELS "memwall/hashing/detail/index/kernels.inl"
#include <memwall/simd/for_each_target.inl>

namespace memwall::hashing::detail {

using memwall::detail::padded_matrix;

/// Some row numbers: those that are `listed`, or else all below `count`.
struct selection {
  std::size_t count;
  const std::uint32_t* listed = nullptr;

  /// Up to `most` of them, from place `first`. They may be written into `room`.
  std::span<const std::uint32_t> part(std::size_t first, std::size_t most, auto& room) const {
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

/// Vectors of float or of bfloat16, zero at first, or else someone else's. A matrix that is not
/// used has no rows.
struct vector_rows {
  /// Gives a row as floats, with finite padding: where it lies, or else in the spare.
  using lender = std::function<const float*(std::size_t, float*)>;

  bool is_bfloat16;
  padded_matrix<float> floats;
  padded_matrix<std::uint16_t, simd::most_float_lanes> halves;
  simd::isa set = simd::widest_isa();  ///< Every one converts to the same bits.

  lender borrow{};
  std::size_t borrowed_rows = 0;
  const void* const* borrowed_starts = nullptr;  ///< What `borrow` gives, if it needs no spare.

  vector_rows(std::size_t rows, std::size_t cols, std::invocable<std::size_t, float*> auto lend)
      : is_bfloat16{false}, floats{0, cols}, borrow{std::move(lend)}, borrowed_rows{rows} {}

  template <class...>
  vector_rows(std::size_t rows, std::size_t cols, bool as_bfloat16 = false, bool huge_pages = true)
      : is_bfloat16{as_bfloat16},
        floats{zeros<float>(as_bfloat16 ? 0 : rows, cols, huge_pages)},
        halves{zeros<std::uint16_t>(as_bfloat16 ? rows : 0, cols, huge_pages)} {}

  [[nodiscard]] std::size_t rows() const noexcept {
    return floats.rows() + halves.rows() + borrowed_rows;
  }
  /// Whether `floats` has them.
  [[nodiscard]] bool is_plain() const noexcept { return !is_bfloat16 && !borrow; }
  [[nodiscard]] std::size_t cols() const noexcept { return floats.cols(); }
  [[nodiscard]] std::size_t stride() const noexcept { return floats.stride(); }
  /// Without the padding.
  [[nodiscard]] std::size_t row_bytes() const noexcept { return cols() * (is_bfloat16 ? 2 : 4); }
  /// With it.
  [[nodiscard]] std::size_t stored_bytes() const noexcept {
    return stride() * (is_bfloat16 ? 2 : 4);
  }

  void prefetch(std::size_t row) const noexcept {
    memwall::detail::prefetch_bytes(start_of(row), stored_bytes());
  }

  /// Counts a use of a stored row.
  void touch(std::size_t row, auto& done, use how = use::stored_read) const {
    if (!borrow) {
      done.touch(start_of(row), stored_bytes(), how);
    } else if (row % 4 ==
               0) {  // They have no padding, so one stands for four that fill whole lines.
      done.touch(this, 4 * row_bytes(), how, row);
    }
  }

  /// Counts a use of `count` rows that `gather` gave, from the `first`.
  [[gnu::noinline]] void touch(const gathered_rows& some, std::size_t first, std::size_t count,
                               auto& done) const {
    for (std::size_t at = first; done.is_tracing && at < first + count; ++at) {
      const bool is_copy = some.widened.rows() > 0 && some.starts[at] == some.widened[at];
      if (is_copy) {
        done.touch(some.starts[at], stride() * sizeof(float));
      } else {
        done.touch_row(some.starts[at], is_plain() ? stored_bytes() : row_bytes());
      }
    }
  }

  /// A row where it lies, or else widened into `spare`.
  const float* read(std::size_t row, float* spare) const {
    if (!is_bfloat16) {
      return borrow ? borrow(row, spare) : floats[row];
    }
    dispatch(set, [&](auto target) { widen_bfloat16(target, halves[row], spare, stride()); });
    return spare;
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

  void gather(std::span<const std::uint32_t> ids, gathered_rows& into, auto& done) const {
    into.starts.resize(ids.size());
    done.touch(&into, ids.size() * (sizeof(float*) + sizeof(ids[0])), use::write);
    done.count_sums(is_bfloat16 ? 4 * ids.size() * stride() : 0);
    const bool is_in_place = is_plain() || borrowed_starts != nullptr;
    into.widened.reshape(is_in_place ? 0 : ids.size(), cols());
    if (is_in_place) {
      std::ranges::transform(ids, into.starts.begin(), [&](std::uint32_t id) {
        return borrowed_starts != nullptr ? static_cast<const float*>(borrowed_starts[id])
                                          : floats[id];
      });
      for (std::size_t at = 0; done.is_tracing && borrowed_starts != nullptr && at < ids.size();
           ++at) {
        done.touch_row(static_cast<const void*>(&borrowed_starts[ids[at]]), sizeof(void*));
      }
      return;
    }
    for (std::size_t at = 0; at < ids.size(); ++at) {
      if (is_bfloat16) {
        prefetch(ids[std::min(at + (2 * rows_ahead), ids.size() - 1)]);
      }
      into.starts[at] = read(ids[at], into.widened[at]);
      if (into.starts[at] == into.widened[at]) {
        touch(ids[at], done);
        done.touch(into.widened[at], stride() * sizeof(float), use::write);
      }
    }
  }

  /// The rows `ids`, one after another.
  padded_matrix<float> copy(std::span<const std::uint32_t> ids, auto& done) const {
    padded_matrix<float> some{ids.size(), cols()};
    done.touch_rows(some, use::write);
    for (std::size_t at = 0; at < ids.size(); ++at) {
      std::memmove(some[at], read(ids[at], some[at]), stride() * sizeof(float));
      touch(ids[at], done);
    }
    done.count_sums(ids.size() * stride());
    done.touch_rows(some, use::write);
    return some;
  }

 private:
  [[nodiscard]] const void* start_of(std::size_t row) const noexcept {
    return is_bfloat16 ? static_cast<const void*>(halves[row]) : floats[row];
  }

  template <class T, class Matrix = padded_matrix<T, simd::most_float_lanes>>
  static Matrix zeros(std::size_t rows, std::size_t cols, bool huge_pages) {
    memwall::detail::aligned_vector<T> values;
    allocate_zeros(values, rows * round_up(cols, simd::most_float_lanes), huge_pages);
    return {rows, cols, std::move(values)};
  }
};

}  // namespace memwall::hashing::detail
