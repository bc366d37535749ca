#pragma once

// Passes over a batch of accesses that take a vector of them at a time.

#include <memwall/core/detail/buffer.hpp>
#include <memwall/hardware/detail/trace/lru_rings.hpp>
#include <memwall/hardware/detail/trace/runs.hpp>
#include <memwall/simd/lane_operations.hpp>

namespace memwall::detail::tracing {

struct batch_totals {
  std::uint64_t loaded = 0;  ///< Bytes.
  std::uint64_t stored = 0;
  bool has_strays = false;
};

/// What `list_followed` may write beyond its list.
inline constexpr std::size_t list_room = 16;

}  // namespace memwall::detail::tracing

#define MEMWALL_DETAIL_KERNELS "memwall/hardware/detail/trace/batches.inl"
#include <memwall/simd/for_each_target.inl>

namespace memwall::detail::tracing {

/// Gives each access its entry in a cache. Strays are the accesses outside `hull`.
inline batch_totals decode(std::span<const access> batch, extent hull, int block_bits,
                           cache_entry* entries, simd::isa set = simd::widest_isa()) {
  return simd::dispatch(
      set, [&](auto target) { return decode_accesses(target, batch, hull, block_bits, entries); });
}

/// Watches the lines that miss, as a prefetcher does. It knows them by their low 32 bits.
class stream_detector {
 public:
  /// For the first `count` of `missed`: 1 for each that is beside none of the `followed_streams`
  /// before it, and 0 for the others. It is good until the next call.
  const std::uint32_t* run_starts(const std::array<cache_entry, batch_size>& missed,
                                  std::size_t count, simd::isa set = simd::widest_isa()) {
    if (end_ + count > followed_streams + batch_size) {
      std::memmove(lines_.data(), &lines_[end_ - followed_streams],
                   followed_streams * sizeof(std::uint32_t));
      end_ = followed_streams;
    }
    std::uint32_t* const lines = &lines_[std::exchange(end_, end_ + count)];
    if (count == 1) {  // As the cache simulator has them. Vectors would wait for the last stores.
      *lines = static_cast<std::uint32_t>(missed[0] >> 1);
      const std::uint32_t* old = lines - 1;
      while (old != lines - followed_streams && !are_beside(*lines, *old)) {
        --old;
      }
      starts_[0] = are_beside(*lines, *old) ? 0 : 1;
    } else {
      simd::dispatch(set, [&](auto target) {
        mark_lone_lines(target, missed.data(), count, lines, starts_.data());
      });
    }
    return starts_.data();
  }

 private:
  static bool are_beside(std::uint32_t a, std::uint32_t b) noexcept {
    return ((a + 1 - b) & ~2U) == 0;
  }

  buffer<std::uint32_t> lines_{followed_streams + batch_size + simd::most_float_lanes, 1U << 31};
  std::size_t end_ = followed_streams;
  buffer<std::uint32_t> starts_{batch_size};
};

/// Lists the places in `batch` whose line has a Fibonacci hash of at most `highest`. Returns how
/// many there are.
inline std::size_t list_followed(std::span<const access> batch, int line_bits,
                                 std::uint64_t highest, std::uint32_t* listed,
                                 simd::isa set = simd::widest_isa()) {
  return simd::dispatch(
      set, [&](auto target) { return list_low_hashes(target, batch, line_bits, highest, listed); });
}

}  // namespace memwall::detail::tracing
