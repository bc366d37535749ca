#pragma once

// Loops that one resource bounds, on the vectors that the library's kernels use on this CPU.

#include <array>
#include <cstddef>
#include <cstdint>
#include <memwall/simd.hpp>
#include <string_view>

namespace probe_parts {

enum class loop : std::uint8_t { read, write, multiply };

/// Reads or writes `count` floats, a multiple of 8 vectors. Or it does `count` rounds of twelve
/// chains of multiply-adds, which fill two pipes, and returns their operations.
template <class Vector>
[[gnu::always_inline]] inline std::size_t run_loop(loop kind, float* values, std::size_t count) {
  constexpr std::size_t lanes = sizeof(Vector) / sizeof(float);
  auto* const vectors = reinterpret_cast<volatile Vector*>(values);
  if (kind == loop::multiply) {
    const Vector half = vectors[0] / 2;
    std::array<Vector, 12> sums;
    for (std::size_t chain = 0; chain < sums.size(); ++chain) {
      sums[chain] = vectors[chain];
    }
    for (std::size_t round = 0; round < count; ++round) {
#pragma GCC unroll 12
      for (std::size_t chain = 0; chain < 12; ++chain) {
        sums[chain] = (sums[chain] * half) + half;
      }
    }
    for (std::size_t chain = 0; chain < sums.size(); ++chain) {
      vectors[chain] = sums[chain];
    }
    return 2 * count * sums.size() * lanes;
  }
  volatile Vector* const end = vectors + (count / lanes);
  for (volatile Vector* at = vectors; kind == loop::read && at != end; at += 8) {
#pragma GCC unroll 8
    for (std::size_t part = 0; part < 8; ++part) {
      [[maybe_unused]] const Vector loaded = at[part];
    }
  }
  for (volatile Vector* at = vectors; kind == loop::write && at != end; at += 8) {
#pragma GCC unroll 8
    for (std::size_t part = 0; part < 8; ++part) {
      at[part] = Vector{} + 1;
    }
  }
  return 0;
}

using floats_128 = float __attribute__((vector_size(16)));
using floats_256 = float __attribute__((vector_size(32)));
using floats_512 = float __attribute__((vector_size(64)));

#ifdef __x86_64__
[[gnu::target("avx2,fma")]] inline std::size_t run_avx2(loop kind, float* values,
                                                        std::size_t count) {
  return run_loop<floats_256>(kind, values, count);
}
[[gnu::target("avx512f")]] inline std::size_t run_avx512(loop kind, float* values,
                                                         std::size_t count) {
  return run_loop<floats_512>(kind, values, count);
}
#endif

/// `values` starts on a cache line, and holds ones.
inline std::size_t run_widest(loop kind, float* values, std::size_t count) {
#ifdef __x86_64__
  static const std::string_view set = memwall::instruction_set();
  if (set.starts_with("AVX")) {
    return (set == "AVX-512" ? run_avx512 : run_avx2)(kind, values, count);
  }
#endif
  return run_loop<floats_128>(kind, values, count);
}

}  // namespace probe_parts
