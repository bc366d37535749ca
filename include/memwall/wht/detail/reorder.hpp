#pragma once

// From natural order to the others, in place, with two blocks on the stack.

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstring>
#include <memwall/core/matrix_view.hpp>
#include <memwall/hardware/detail/parallel_blocks.hpp>
#include <memwall/wht/detail/index_codes.hpp>
#include <memwall/wht/detail/kernels.hpp>
#include <memwall/wht/options.hpp>
#include <utility>

#define MEMWALL_DETAIL_KERNELS "memwall/wht/detail/reorder.inl"
#include <memwall/simd/for_each_target.inl>

namespace memwall::wht::detail {

template <class T>
class reorderer {
 public:
  reorderer(simd::isa set, unsigned bits, ordering order) noexcept
      : set_{set}, bits_{bits}, order_{order} {}

  /// One contiguous signal.
  template <class Execution>
  void operator()(T* signal, Execution& execution, std::size_t workers) const {
    if (bits_ <= block_bits) {
      reorder_block(signal);
      return;
    }
    const auto each_block = [&](void (reorderer::*move)(T*, std::size_t) const) {
      memwall::detail::parallel_blocks(execution, workers, std::size_t{1} << (bits_ - block_bits),
                                       4, [&](memwall::detail::block part) {
                                         for (std::size_t at = part.first; at < part.end(); ++at) {
                                           (this->*move)(signal, at);
                                         }
                                       });
    };
    each_block(&reorderer::reverse_tiles);
    if (order_ == ordering::sequency) {
      each_block(&reorderer::rotate_gray_cycle);
    }
  }

  /// `width` signals that lie side by side, their elements `stride` apart.
  void operator()(T* first, std::size_t stride, std::size_t width) const {
    const auto swap_rows = [&](std::size_t a, std::size_t b) {
      constexpr std::size_t chunk = 16 / sizeof(T);
      T* const one = first + (a * stride);
      T* const other = first + (b * stride);
      std::size_t at = 0;
      for (std::array<T, chunk> held; at + chunk <= width; at += chunk) {
        std::memcpy(held.data(), one + at, sizeof held);
        std::memcpy(one + at, other + at, sizeof held);
        std::memcpy(other + at, held.data(), sizeof held);
      }
      std::swap_ranges(one + at, one + width, other + at);
    };
    const std::size_t length = std::size_t{1} << bits_;
    for (std::size_t row = 0; row < length; ++row) {
      if (row < reversed(row, bits_)) {
        swap_rows(row, reversed(row, bits_));
      }
    }
    for (std::size_t leader = 0; order_ == ordering::sequency && leader < length; ++leader) {
      if (leads_gray_cycle(leader)) {
        for (std::size_t row = leader; gray(row) != leader; row = gray(row)) {
          swap_rows(row, gray(row));
        }
      }
    }
  }

 private:
  /// A tile is a square of rows, each at least two cache lines long.
  static constexpr unsigned side_bits = sizeof(T) == 8 ? 5 : 6;
  static constexpr unsigned block_bits = 2 * side_bits;
  static constexpr std::size_t side = std::size_t{1} << side_bits;
  struct alignas(64) block : std::array<T, side * side> {};

  void reverse(const T* from, T* to, unsigned bits) const {
    // A short signal may still fill the square of a narrower vector.
    const std::size_t side_bytes = sizeof(T) << (bits / 2);
    simd::isa set = side_bytes < 32 ? simd::isa::baseline : set_;
    if (side_bytes == 32 && set == simd::isa::avx512) {
      set = simd::isa::avx2;
    }
    simd::dispatch(set, [&](auto target) { copy_reversed(target, from, to, bits); });
  }

  void ungray(const T* from, T* to, std::size_t size, bool flips) const {
    simd::dispatch(set_,
                   [&](auto target) { copy_gray(target, from, to, size, flips ? size / 2 : 0); });
  }

  void reorder_block(T* signal) const {
    block held;
    reverse(signal, held.data(), bits_);
    if (order_ == ordering::sequency) {
      ungray(held.data(), signal, std::size_t{1} << bits_, false);
    } else {
      std::memcpy(signal, held.data(), sizeof(T) << bits_);
    }
  }

  static void copy_tile(const T* from, std::size_t from_stride, T* to, std::size_t to_stride) {
    for (std::size_t row = 0; row < side; ++row) {
      std::memcpy(to + (row * to_stride), from + (row * from_stride), side * sizeof(T));
    }
  }

  /// Reversing an index sends a tile to the one whose middle bits are the reverse of its own.
  void reverse_tiles(T* signal, std::size_t middle) const {
    const std::size_t mirror = reversed(middle, bits_ - block_bits);
    if (mirror < middle) {
      return;
    }
    const std::size_t stride = std::size_t{1} << (bits_ - side_bits);
    block read;
    block turned;
    copy_tile(signal + (middle * side), stride, read.data(), side);
    reverse(read.data(), turned.data(), block_bits);
    copy_tile(signal + (mirror * side), stride, read.data(), side);
    copy_tile(turned.data(), side, signal + (mirror * side), stride);
    if (mirror != middle) {
      reverse(read.data(), turned.data(), block_bits);
      copy_tile(turned.data(), side, signal + (middle * side), stride);
    }
  }

  /// Block k takes its elements from block gray(k).
  void rotate_gray_cycle(T* signal, std::size_t leader) const {
    if (!leads_gray_cycle(leader)) {
      return;
    }
    const auto at = [&](std::size_t index) { return signal + (index << block_bits); };
    block held;
    std::memcpy(held.data(), at(leader), sizeof held);
    std::size_t index = leader;
    for (; gray(index) != leader; index = gray(index)) {
      ungray(at(gray(index)), at(index), held.size(), index % 2 == 1);
    }
    ungray(held.data(), at(index), held.size(), index % 2 == 1);
  }

  simd::isa set_;
  unsigned bits_;
  ordering order_;
};

}  // namespace memwall::wht::detail
