#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memwall/core/error.hpp>
#include <memwall/hardware/level.hpp>
#include <optional>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

namespace memwall::detail {

/// The tags of one cache. Block b lies in set b modulo the number of sets.
class lru_cache {
 public:
  struct outcome {
    bool hit = false;
    std::optional<std::uint64_t> written_back{};  ///< The dirty block that had to leave.
  };

  lru_cache(std::string_view caller, const level& traits)
      : blocks_{traits.capacity.count() / traits.block_size.count()},
        ways_{traits.associativity == 0 ? blocks_ : traits.associativity},
        sets_{blocks_ / ways_} {
    if (sets_ > 1 && blocks_ > most_blocks) {
      fail(caller, ": level ", traits.name.view(), " has ", blocks_,
           " blocks; a set-associative cache may have at most ", most_blocks);
    }
    clear();
  }

  /// Makes `block`, which is below 2^62, the most recent of its set.
  [[gnu::always_inline]] outcome touch(std::uint64_t block, bool dirties) {
    const std::uint64_t set = (sets_ & (sets_ - 1)) == 0 ? block & (sets_ - 1) : block % sets_;
    const entry wanted = ((block + 1) << 1) | (dirties ? 1 : 0);
    const entry displaced = is_wide() ? touch_list(set, wanted) : touch_array(set, wanted);
    if (is_same_block(displaced, wanted)) {
      return {.hit = true};
    }
    return {.written_back = displaced % 2 == 1 ? std::optional{block_of(displaced)} : std::nullopt};
  }

  /// Empties the cache, and returns the blocks that were dirty, in ascending order.
  std::vector<std::uint64_t> drain() {
    std::vector<std::uint64_t> dirty;
    for (const entry held : entries_) {
      if (held % 2 == 1) {
        dirty.push_back(block_of(held));
      }
    }
    clear();
    std::sort(dirty.begin(), dirty.end());  // NOLINT(modernize-use-ranges): slower to compile
    return dirty;
  }

 private:
  /// The block plus one, and below that a bit for dirty. 0 is an empty way.
  using entry = std::uint64_t;

  struct link {
    std::size_t newer;
    std::size_t older;
  };

  static constexpr std::uint64_t most_blocks = std::uint64_t{1} << 26;

  static bool is_same_block(entry a, entry b) noexcept { return (a ^ b) < 2; }
  static std::uint64_t block_of(entry held) noexcept { return (held >> 1) - 1; }

  /// Whether sets are too large to search.
  [[nodiscard]] bool is_wide() const noexcept { return ways_ > 32; }

  void clear() {
    entries_.assign(is_wide() ? sets_ : blocks_, 0);
    links_.clear();
    while (is_wide() && links_.size() < sets_) {
      links_.push_back({links_.size(), links_.size()});
    }
    places_.clear();
  }

  /// Both return the entry whose place `wanted` took: its own, on a hit.
  entry touch_array(std::uint64_t set, entry wanted) noexcept {
    entry* const newest = entries_.data() + (set * ways_);
    entry* const end = newest + ways_;
    entry moving = wanted;
    for (entry* way = newest; way != end; ++way) {
      std::swap(moving, *way);
      if (is_same_block(moving, wanted)) {
        *newest |= moving;
        break;
      }
    }
    return moving;
  }

  entry touch_list(std::uint64_t set, entry wanted) {
    const auto [place, is_new] = places_.try_emplace(block_of(wanted), links_.size());
    if (is_new && entries_[set] == 2 * ways_) {
      place->second = links_[set].newer;
      places_.erase(block_of(entries_[place->second]));
    } else if (is_new) {
      entries_[set] += 2;
      entries_.push_back(0);
      links_.push_back({place->second, place->second});
    }
    const std::size_t at = place->second;
    links_[links_[at].newer].older = links_[at].older;
    links_[links_[at].older].newer = links_[at].newer;
    links_[at] = {set, links_[set].older};
    links_[links_[at].older].newer = links_[set].older = at;
    return std::exchange(entries_[at], is_new ? wanted : entries_[at] | wanted);
  }

  std::uint64_t blocks_;
  std::uint64_t ways_;
  std::uint64_t sets_;
  /// Set by set, newest first. A wide set is instead a ring of `links_` that grows as it fills. Its
  /// head lies at the set's number, and has twice the count of blocks in place of an entry.
  std::vector<entry> entries_;
  std::vector<link> links_;
  std::unordered_map<std::uint64_t, std::size_t> places_;  ///< Of the blocks of wide sets.
};

}  // namespace memwall::detail
