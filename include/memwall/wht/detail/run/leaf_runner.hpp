#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <memwall/wht/detail/kernels/kernel_set.hpp>
#include <memwall/wht/detail/run/views.hpp>

namespace memwall::wht::detail {

/// Runs the kernel that `pick` takes from a `column_kernels` on all the columns of `where`: the
/// widest on most, and narrower ones at the edges.
template <class T, class Pick>
[[gnu::always_inline]] inline void run_columns(const kernel_set<T>& kernels, T* data, call where,
                                               const fused<T>& also, const Pick& pick) {
  const auto take = [&](const column_kernels<T>& set, std::size_t most) {
    const std::size_t left = where.width;
    where.width = most & ~(set.lanes - 1);
    if (where.width > 0) {
      pick(set)(data, where, also);
    }
    where.offset += where.width;
    where.width = left - where.width;
  };
  // A store that straddles two vectors' places costs as much as two. An allocator's 16-byte
  // alignment is made good where the rows are long enough to repay two more calls.
  const std::size_t lanes = kernels.columns[0]->lanes;
  const std::size_t head_bytes = (0 - address_of(data + where.offset)) & ((lanes * sizeof(T)) - 1);
  if (head_bytes != 0 && head_bytes % 16 == 0 && where.width >= 8 * lanes &&
      where.width * where.blocks >= 16 * lanes && (where.stride & (lanes - 1)) == 0) {
    take(*kernels.columns[1], head_bytes / sizeof(T));
  }
  take(*kernels.columns[0], where.width);
  if (where.width > 0) {
    take(*kernels.columns[1], where.width);
    take(*kernels.columns[2], where.width);
  }
}

/// What is to be transformed.
template <class T>
struct operands {
  const T* from = nullptr;  ///< Null where the signals are interleaved in `to`.
  T* to = nullptr;
  std::size_t readable = 0;  ///< Elements of `from` that will be read, now or soon.
  const T* signs = nullptr;  ///< Multiply the elements of `from`.
  T factor = 1;              ///< Multiplies the results.
};

/// Whether `length` is a power of two from the widest vector up to one group. For such a signal
/// walking a tree would be much of the time.
template <class T>
constexpr bool is_small(std::size_t length) noexcept {
  return (length & (length - 1)) == 0 && length >= 64 / sizeof(T) &&
         length <= group_bytes / sizeof(T);
}

template <class T>
[[gnu::noinline]] void run_small_split(const kernel_set<T>& kernels, const T* from, T* to,
                                       unsigned bits, const fused<T>& also) {
  const std::size_t length = std::size_t{1} << bits;
  const fused<T> unscaled{.ahead = also.ahead, .signs = also.signs};
  unsigned done = bits - pass_bits;
  while (done > kernels.first_bits) {
    done -= pass_bits;
  }
  kernels.leaves[0][done](from, to, length, unscaled);
  for (; done < bits; done += pass_bits) {
    const std::size_t stride = std::size_t{1} << done;
    run_columns(kernels, to, {0, stride, stride, length >> done >> pass_bits, stride << pass_bits},
                done + pass_bits == bits ? also : unscaled,
                [](const column_kernels<T>& set) { return set.passes[pass_bits]; });
  }
}

/// The default formula, on one signal of 2^bits elements that `is_small`.
template <class T>
[[gnu::always_inline]] inline void run_small(const kernel_set<T>& kernels, const operands<T>& data,
                                             unsigned bits) {
  const fused<T> also{address_of(data.from), data.signs, data.factor, data.factor != 1};
  if (bits <= kernels.first_bits) {
    kernels.leaves[0][bits](data.from, data.to, std::size_t{1} << bits, also);
  } else {
    run_small_split(kernels, data.from, data.to, bits, also);
  }
}

/// The visitor of `walk` that computes. The first leaf of a formula of `bits` reads `from`, and the
/// last scales.
template <class T>
class leaf_runner {
 public:
  leaf_runner(const kernel_set<T>& kernels, unsigned bits, const operands<T>& data) noexcept
      : kernels_{&kernels}, data_{data}, bits_{bits} {}

  [[gnu::always_inline]] void operator()(unsigned level, unsigned bits, const call& where) {
    const unsigned lane_bits = kernels_->lane_bits;
    if (data_.from == nullptr || level >= lane_bits) {
      run_pass(level, bits, where);
    } else if (level == 0 || level + bits <= lane_bits) {
      run_leaves(level, level + bits, where.offset, where.blocks * where.step);
    } else {
      run_straddling(level, bits, where);
    }
  }

 private:
  /// A kernel that is to prefetch `bytes` does so in the next block, or else idly in its own data.
  fused<T> fuse(unsigned end_level, std::size_t offset, std::size_t bytes) {
    fused<T> also{.ahead = address_of(data_.to + offset),
                  .factor = data_.factor,
                  .scales = end_level == bits_ && data_.factor != 1};
    if (ahead_ + bytes <= ahead_end_) {
      also.ahead = ahead_;
      ahead_ += bytes;
    }
    return also;
  }

  [[gnu::always_inline]] void run_pass(unsigned level, unsigned bits, const call& where) {
    const std::size_t bytes = (where.blocks * where.width * sizeof(T)) << bits;
    run_columns(*kernels_, data_.to, where,
                fuse(level + bits, where.offset, bytes / passes_fetch_one_in),
                [bits](const column_kernels<T>& set) { return set.passes[bits]; });
  }

  [[gnu::always_inline]] void run_leaves(unsigned first, unsigned last, std::size_t offset,
                                         std::size_t size) {
    const T* const from = (first == 0 ? data_.from : data_.to) + offset;
    if (first == 0) {
      const std::size_t next = std::min(size, data_.readable - offset - size);
      ahead_ = address_of(from + size);
      ahead_end_ = address_of(from + size + next);
    }
    fused<T> also = fuse(last, offset, size * sizeof(T) / leaves_fetch_one_in);
    also.signs = first == 0 && data_.signs != nullptr ? data_.signs + offset : nullptr;
    const leaves_kernel<T> kernel = kernels_->leaves[first][last];
    const std::size_t whole = size >> kernels_->lane_bits << kernels_->lane_bits;
    kernel(from, data_.to + offset, whole, also);
    if (whole < size) {
      also.signs = also.signs == nullptr ? nullptr : also.signs + whole;
      run_short(kernel, from + whole, data_.to + offset + whole, size - whole, also);
    }
  }

  /// Less than a vector goes through a padded one.
  [[gnu::noinline]] void run_short(leaves_kernel<T> kernel, const T* from, T* to, std::size_t size,
                                   fused<T> also) const {
    std::array<T, 64 / sizeof(T)> values{};
    for (std::size_t at = 0; at < size; ++at) {
      values[at] = also.signs == nullptr ? from[at] : static_cast<T>(from[at] * also.signs[at]);
    }
    also.signs = nullptr;
    kernel(values.data(), values.data(), std::size_t{1} << kernels_->lane_bits, also);
    std::memcpy(to, values.data(), size * sizeof(T));
  }

  /// A leaf that starts inside a vector and ends outside it runs as two.
  [[gnu::noinline]] void run_straddling(unsigned level, unsigned bits, const call& where) {
    const unsigned lane_bits = kernels_->lane_bits;
    const std::size_t lanes = std::size_t{1} << lane_bits;
    run_leaves(level, lane_bits, where.offset, where.blocks * where.step);
    run_pass(lane_bits, level + bits - lane_bits,
             {where.offset, lanes, lanes, where.blocks, where.step});
  }

  const kernel_set<T>* kernels_;
  operands<T> data_;
  unsigned bits_;
  std::uintptr_t ahead_ = 0;
  std::uintptr_t ahead_end_ = 0;
};

/// Any formula, on one signal that `is_small`. There `walk` calls each leaf once, on all of it.
template <class T>
[[gnu::noinline]] void run_small(const kernel_set<T>& kernels, const operands<T>& data,
                                 const formula& tree) {
  leaf_runner<T> leaves{kernels, tree.bits(), data};
  unsigned done = 0;
  for (const node* at = root_of(tree); done < tree.bits(); ++at) {
    if (at->is_leaf()) {
      const std::size_t stride = std::size_t{1} << done;
      leaves(done, at->bits,
             {0, stride, stride, tree.length() >> done >> at->bits, stride << at->bits});
      done += at->bits;
    }
  }
}

}  // namespace memwall::wht::detail
