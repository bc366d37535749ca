#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memwall/core/detail/buffer.hpp>
#include <memwall/core/error.hpp>
#include <memwall/hardware/detail/trace/lru_rings.hpp>
#include <memwall/hardware/level.hpp>
#include <optional>
#include <string_view>
#include <utility>
#include <vector>

namespace memwall::detail {

/// The tags of one cache. Blocks are below 2^62, and share a set if they agree modulo the sets.
class lru_cache {
 public:
  struct outcome {
    bool hit = false;
    std::optional<std::uint64_t> written_back{};  ///< The dirty block that had to leave.
  };

  /// Sets that a mask finds. Each starts a line, and is padded with zeros to 8 or 16 entries.
  struct plain_sets {
    cache_entry* entries;
    std::uint64_t mask;  ///< Leaves of an entry twice the number of its set.
    std::uint64_t ways;
  };

  /// If it `may_hash`, a large cache with no ways gets 16, and hashed sets. That is much quicker.
  lru_cache(std::string_view caller, const level& traits, bool may_hash = false)
      : blocks_{traits.capacity.count() / traits.block_size.count()},
        is_hashed_{may_hash && traits.associativity == 0 && blocks_ >= 1U << 16 &&
                   blocks_ <= most_blocks},
        ways_{is_hashed_ ? 16 : ways_of(traits)},
        sets_{blocks_ / ways_},
        is_masked_{!is_hashed_ && (sets_ & (sets_ - 1)) == 0},
        stride_{is_plain() ? (ways_ + 7) / 8 * 8 : ways_},
        rings_{is_wide() ? sets_ : 0, ways_} {
    if (sets_ > 1 && blocks_ > most_blocks) {
      fail(caller, ": level ", traits.name.view(), " has ", blocks_,
           " blocks; a set-associative cache may have at most ", most_blocks);
    }
    entries_.resize(is_wide() ? 0 : sets_ * stride_);
  }

  /// Makes `wanted` the most recent of its set. Returns the entry whose place it took: its own, on
  /// a hit.
  [[gnu::always_inline]] cache_entry exchange(cache_entry wanted) {
    const std::uint64_t set = set_of(block_in(wanted));
    return is_wide() ? rings_.exchange(set, wanted)
                     : exchange_in(entries_.data() + (set * stride_), ways_, wanted);
  }

  [[gnu::always_inline]] outcome touch(std::uint64_t block, bool dirties) {
    const cache_entry wanted = entry_of(block, dirties);
    const cache_entry displaced = exchange(wanted);
    if (is_same_block(displaced, wanted)) {
      return {.hit = true};
    }
    return {.written_back =
                is_dirty(displaced) ? std::optional{block_in(displaced)} : std::nullopt};
  }

  /// Removes the block of `wanted`, and returns its entry, or 0 if it was not here.
  [[gnu::always_inline]] cache_entry take(cache_entry wanted) {
    const std::uint64_t set = set_of(block_in(wanted));
    if (is_wide()) {
      return rings_.take(set, wanted);
    }
    cache_entry* const newest = entries_.data() + (set * stride_);
    cache_entry* const last = newest + ways_ - 1;
#pragma GCC unroll 4
    for (cache_entry* way = newest; way <= last; ++way) {
      if (const cache_entry held = *way; is_same_block(held, wanted)) {
        *std::copy(way + 1, last + 1, way) = 0;
        return held;
      }
    }
    return 0;
  }

  /// Empties the cache, and returns the blocks that were dirty, in ascending order.
  std::vector<std::uint64_t> drain() {
    std::vector<std::uint64_t> dirty;
    const auto keep = [&](cache_entry held) {
      if (is_dirty(held)) {
        dirty.push_back(block_in(held));
      }
    };
    rings_.for_each(keep);
    rings_ = {is_wide() ? sets_ : 0, ways_};
    for (cache_entry& held : entries_) {
      keep(std::exchange(held, 0));
    }
    std::sort(dirty.begin(), dirty.end());  // NOLINT(modernize-use-ranges): slower to compile
    return dirty;
  }

  [[nodiscard]] std::optional<plain_sets> as_plain_sets() noexcept {
    return is_plain() ? std::optional{plain_sets{entries_.data(), 2 * (sets_ - 1), ways_}}
                      : std::nullopt;
  }

  [[nodiscard]] std::uint64_t ways() const noexcept { return ways_; }

  /// Starts to load the set of `wanted`.
  void prefetch(cache_entry wanted) const noexcept {
    if (is_hashed_) {
      const cache_entry* const newest = entries_.data() + (set_of(block_in(wanted)) * stride_);
      __builtin_prefetch(newest);
      __builtin_prefetch(newest + 8);
    }
  }

  /// Whether `wanted` changes nothing in a set whose most recent entry is `newest`, as is usual.
  static constexpr bool is_unchanged_by(cache_entry newest, cache_entry wanted) noexcept {
    return (wanted | (newest & 1)) == newest;
  }

  /// `exchange`, in the set that starts at `newest`.
  [[gnu::always_inline]] static cache_entry exchange_in(cache_entry* newest, std::uint64_t ways,
                                                        cache_entry wanted) noexcept {
    cache_entry moving = *newest;
    if (is_unchanged_by(moving, wanted)) [[likely]] {
      return moving;
    }
    *newest = wanted;
#pragma GCC unroll 8
    for (std::uint64_t way = 1; way < ways; ++way) {
      if (is_same_block(moving, wanted)) {
        break;
      }
      std::swap(moving, newest[way]);
    }
    if (is_same_block(moving, wanted)) {
      *newest = wanted | moving;
    }
    return moving;
  }

 private:
  static constexpr std::uint64_t most_blocks = std::uint64_t{1} << 26;

  [[nodiscard]] std::uint64_t ways_of(const level& traits) const noexcept {
    const std::uint64_t ways = traits.associativity > 0 ? traits.associativity : blocks_;
    return ways > 0 ? ways : 1;
  }

  [[nodiscard]] bool is_wide() const noexcept { return ways_ > 32; }
  [[nodiscard]] bool is_plain() const noexcept { return is_masked_ && ways_ > 4 && ways_ <= 16; }

  [[nodiscard, gnu::always_inline]] std::uint64_t set_of(std::uint64_t block) const noexcept {
    if (is_masked_) {
      return (block + 1) & (sets_ - 1);  // As its entry has it.
    }
    if (!is_hashed_) {
      return block % sets_;
    }
    // Each 64 neighbours stay neighbours, so that simulating a stream reads a stream.
    const std::uint64_t set =
        (((block >> 6) * 0x9E3779B97F4A7C15 >> 32) * sets_ >> 32) + (block % 64);
    return set < sets_ ? set : set - sets_;
  }

  std::uint64_t blocks_;
  bool is_hashed_;
  std::uint64_t ways_;
  std::uint64_t sets_;
  bool is_masked_;
  std::uint64_t stride_;
  buffer<cache_entry> entries_;  ///< Set by set, newest first, unless the sets are wide.
  lru_rings rings_;
};

}  // namespace memwall::detail
