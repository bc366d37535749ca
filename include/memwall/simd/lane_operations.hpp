#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memwall/simd/vector.hpp>

#ifdef __aarch64__
#include <arm_neon.h>
#endif

namespace memwall::detail::simd {

/// Whether AVX-512 here also multiplies pairs and accumulates in one instruction (VNNI).
inline bool has_fused_pairs() noexcept {
#ifdef __x86_64__
  return widest_isa() == isa::avx512 && __builtin_cpu_supports("avx512vnni");
#else
  return false;
#endif
}

/// For each mask of 8 bits: the numbers of its bits that are set, and how many those are.
struct set_bits {
  std::uint8_t numbers[256][8];  // NOLINT(modernize-avoid-c-arrays): far quicker to evaluate
  std::uint8_t counts[256];      // NOLINT(modernize-avoid-c-arrays)
};

inline constexpr set_bits bits_of_bytes = [] {
  set_bits all{};
  for (std::size_t mask = 0; mask < 256; ++mask) {
    for (std::uint8_t bit = 0; bit < 8; ++bit) {
      if ((mask >> bit) % 2 == 1) {
        all.numbers[mask][all.counts[mask]++] = bit;
      }
    }
  }
  return all;
}();

}  // namespace memwall::detail::simd

#define MEMWALL_DETAIL_KERNELS "memwall/simd/lane_operations.inl"
#include <memwall/simd/for_each_target.inl>
