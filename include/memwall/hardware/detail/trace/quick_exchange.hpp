#pragma once

#include <memwall/hardware/detail/lru_cache.hpp>
#include <memwall/simd/lane_operations.hpp>
#include <span>

namespace memwall::detail {

/// For a cache of any shape.
struct any_exchanger {
  lru_cache& cache;

  /// True only if exchanging `wanted` would hit, and change nothing.
  static bool is_idle(cache_entry /*wanted*/) noexcept { return false; }

  /// Returns whether it hit, and else sets `victim`.
  bool operator()(cache_entry wanted, cache_entry& victim) const {
    victim = cache.exchange(wanted);
    return is_same_block(victim, wanted);
  }

  /// Goes on from `at`, over whole turns that are like the one before.
  static std::size_t after_repeats(std::span<const cache_entry> batch, std::size_t at,
                                   std::size_t period) noexcept {
    for (; at + period <= batch.size(); at += period) {
      cache_entry changed = 0;
#pragma GCC unroll 2
      for (std::size_t next = at; next < at + period; ++next) {
        changed |= batch[next] ^ batch[next - period];
      }
      if (changed != 0) {
        break;
      }
    }
    return at;
  }
};

}  // namespace memwall::detail

#define MEMWALL_DETAIL_KERNELS "memwall/hardware/detail/trace/quick_exchange.inl"
#include <memwall/simd/for_each_target.inl>

namespace memwall::detail {

/// Returns `body(exchange)`, for the quickest thing that acts as an `any_exchanger`. For speed,
/// `body` should be always inlined.
template <class Body>
auto with_exchange(lru_cache& cache, const Body& body, simd::isa set = simd::widest_isa()) {
  if (const std::optional sets = cache.as_plain_sets()) {
    return simd::dispatch(set, [&](auto target) { return with_sets(target, *sets, body); });
  }
  return body(any_exchanger{cache});
}

}  // namespace memwall::detail
