#pragma once

#include <array>
#include <cstdint>
#include <cstring>
#include <memwall/core/distributions.hpp>
#include <memwall/simd/vector.hpp>
#include <span>

namespace memwall::sampling::detail {

/// Eight histograms that take the bytes in turn, so that a run of equal bytes does not wait on one
/// counter. The padding keeps equal bytes from lying a multiple of 4 KiB apart.
using byte_tables = std::array<std::array<std::uint32_t, 256 + 16>, 8>;

}  // namespace memwall::sampling::detail

#define MEMWALL_DETAIL_KERNELS "memwall/sampling/detail/kernels.inl"
#include <memwall/simd/for_each_target.inl>

// Logarithms that give the same bits everywhere, so that a seed gives the same sample.
namespace memwall::sampling::detail {

using memwall::detail::fail;
using memwall::detail::require_within;
namespace simd = memwall::detail::simd;

/// Of a positive finite number.
inline double log_of(double value) noexcept {
  return simd::dispatch(simd::widest_isa(), [=](auto target) { return log_on(target, value); });
}

/// For a power from -700 to 700.
inline double exp_of(double power) noexcept {
  return simd::dispatch(simd::widest_isa(), [=](auto target) { return exp_on(target, power); });
}

inline void take_logs(std::span<double> values) noexcept {
  simd::dispatch(simd::widest_isa(), [=](auto target) { log_each(target, values); });
}

inline void take_exps(std::span<double> powers) noexcept {
  simd::dispatch(simd::widest_isa(), [=](auto target) { exp_each(target, powers); });
}

}  // namespace memwall::sampling::detail
