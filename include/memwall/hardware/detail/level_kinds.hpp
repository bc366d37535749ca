#pragma once

// What a level is where it does not say, and which level is main memory.

#include <cstddef>
#include <memwall/core/units.hpp>
#include <memwall/hardware/level.hpp>
#include <span>

namespace memwall::detail {

/// Larger than any cache on a chip.
inline constexpr bytes least_sure_memory = 512_MiB;

constexpr bool may_be_memory(const level& traits) noexcept {
  return traits.kind != level_kind::cache && traits.associativity == 0;
}

/// Whether level `index` is stated to be storage or a network or, stating nothing, has a disk's
/// figures and lies behind a memory.
constexpr bool is_external(std::span<const level> levels, std::size_t index) noexcept {
  const level& traits = levels[index];
  if (traits.kind != level_kind::unstated) {
    return traits.kind == level_kind::storage || traits.kind == level_kind::network;
  }
  if (index == 0 || traits.compute || !may_be_memory(levels[index - 1])) {
    return false;
  }
  const bool has_sectors = traits.block_size >= 512_B;
  const bool is_distant = traits.read.latency >= 1_us;
  if (levels[index - 1].capacity < least_sure_memory) {
    return index > 1 && has_sectors && is_distant;
  }
  return has_sectors || is_distant || traits.read.bandwidth < 10_GB_per_s;
}

/// Never `unstated`.
constexpr level_kind kind_among(std::span<const level> levels, std::size_t index) noexcept {
  const level& traits = levels[index];
  if (traits.kind != level_kind::unstated) {
    return traits.kind;
  }
  for (std::size_t nearer = 0; nearer <= index; ++nearer) {
    if (!traits.compute && is_external(levels, nearer)) {
      return level_kind::storage;
    }
  }
  const bool is_farthest = index + 1 == levels.size() || is_external(levels, index + 1);
  const bool is_large = traits.capacity >= least_sure_memory;
  return may_be_memory(traits) && (is_farthest || is_large) ? level_kind::memory
                                                            : level_kind::cache;
}

/// See `machine::main_memory`.
constexpr std::size_t main_memory_among(std::span<const level> levels) noexcept {
  std::size_t found = 0;
  for (std::size_t index = 1; index < levels.size(); ++index) {
    const level_kind kind = kind_among(levels, index);
    const level_kind so_far = kind_among(levels, found);
    if (so_far == level_kind::cache ? kind != level_kind::network
                                    : kind == level_kind::memory && !levels[index].compute) {
      found = index;
    }
  }
  return found;
}

}  // namespace memwall::detail
