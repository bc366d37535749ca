#pragma once

// The vector types and kernels of simd/ are private. This is the one thing that it publishes.

#include <memwall/core/detail/hide_macros.inl>

#include <memwall/simd/dispatch.hpp>
#include <string_view>

namespace memwall {

/// The instruction set that the kernels use on this CPU: "AVX-512", "AVX2+FMA", "SSE2" or "NEON".
inline std::string_view instruction_set() noexcept {
  return detail::simd::name_of(detail::simd::widest_isa());
}

}  // namespace memwall

#include <memwall/core/detail/restore_macros.inl>
