#pragma once

// Revolve: binomial checkpointing in closed form (Griewank and Walther 2000). The base is the state
// that a stretch of steps starts from, and its slot counts among the `slots`.

#include <algorithm>
#include <array>
#include <cstdint>
#include <memwall/pebbling/action.hpp>
#include <vector>

namespace memwall::pebbling::detail {

__extension__ using wide_count = unsigned __int128;

inline constexpr std::size_t tabled_reach = 32;
inline constexpr auto reach_table = [] {
  std::array<std::uint64_t, tabled_reach * tabled_reach> table{};
  for (std::size_t at = 0; at < table.size(); ++at) {
    const bool is_edge = at < tabled_reach || at % tabled_reach == 0;
    table[at] = is_edge ? 1 : table[at - 1] + table[at - tabled_reach];
  }
  return table;
}();

/// The most steps that `slots` reverse if none is advanced over more than `sweeps` times. That is
/// slots + sweeps choose slots, or 2^62 if it is more.
constexpr std::uint64_t reach(std::uint64_t slots, std::uint64_t sweeps) noexcept {
  if ((slots | sweeps) < tabled_reach) {
    return reach_table[(slots * tabled_reach) + sweeps];
  }
  constexpr std::uint64_t most = std::uint64_t{1} << 62;
  const std::uint64_t few = std::min(slots, sweeps);
  const std::uint64_t many = std::max(slots, sweeps);
  wide_count steps = few == 0 ? 1 : many + 1;
  for (std::uint64_t factor = 2; factor <= few && steps < most; ++factor) {
    steps = steps * (many + factor) / factor;
  }
  return steps < most ? static_cast<std::uint64_t>(steps) : most;
}

/// The fewest sweeps that reach `length`. `slots` is from 1 to 2^60.
constexpr std::uint64_t sweeps_for(std::uint64_t length, std::uint64_t slots) noexcept {
  std::uint64_t enough = 1;
  while (reach(slots, enough) < length) {
    enough *= 2;
  }
  for (std::uint64_t stride = enough / 2; stride > 0; stride /= 2) {
    enough -= reach(slots, enough - stride) >= length ? stride : 0;
  }
  return enough;
}

/// How far the first advance goes, for the fewest advances and then the fewest stores. `length` is
/// at least 2, and `sweeps` is `sweeps_for` it.
constexpr std::uint64_t binomial_split(std::uint64_t length, std::uint64_t slots,
                                       std::uint64_t sweeps) noexcept {
  if (slots == 1 || sweeps == 1) {
    return slots == 1 ? length - 1 : 1;
  }
  const std::uint64_t above = reach(slots - 1, sweeps - 1) + reach(slots - 2, sweeps - 1);
  return std::clamp(length - std::min(length, above), reach(slots, sweeps - 2),
                    reach(slots, sweeps - 1));
}

struct binomial_counts {
  wide_count advances;
  std::uint64_t stores;
};

/// `length` is at least 2.
constexpr binomial_counts count_binomial(std::uint64_t length, std::uint64_t slots) noexcept {
  const std::uint64_t sweeps = sweeps_for(length, slots);
  const std::uint64_t within_fewer = reach(slots, sweeps - 1);
  const wide_count saved = static_cast<wide_count>(within_fewer) * (slots + sweeps) / (slots + 1);
  return {.advances = (static_cast<wide_count>(sweeps) * length) - saved,
          .stores = std::max(reach(slots - 1, sweeps - 1), length - within_fewer)};
}

/// Writes out a binomial schedule, a few actions at a time.
class revolve_walk {
 public:
  /// The most that one turn of `write` adds.
  static constexpr std::ptrdiff_t most_at_once = 3;

  void start(std::uint64_t base, std::uint64_t length, std::uint64_t slots, std::uint32_t tier) {
    tier_ = tier;
    pending_.resize(std::max<std::size_t>(pending_.size(), 1));
    pending_[0] = {base, length, slots, sweeps_for(length, slots), false};
    depth_ = 1;
  }

  [[nodiscard]] bool is_done() const noexcept { return depth_ == 0; }

  /// Writes from `out` until it is done or passes `limit`, and returns the new end.
  action* write(action* out, const action* limit) {
    using enum action_kind;
    const std::uint32_t tier = tier_;
    pending_.resize(
        std::max(pending_.size(), depth_ + static_cast<std::size_t>((limit - out + 1) / 2)));
    segment* const bottom = pending_.data();
    segment* top = bottom + depth_ - 1;
    segment now = *top;
    while (out < limit) {
      if (now.length > 1) {
        const std::uint64_t split = now.split();
        *out++ = {now.is_stored ? load : store, tier, now.base};
        *out++ = {advance, 0, now.base, now.base + split};
        *top++ = {now.base, split, now.slots, now.sweeps, true};
        now = {now.base + split, now.length - split, now.slots - 1, now.sweeps, false};
        continue;
      }
      *out = {take, tier, now.base};
      out += now.is_stored ? 1 : 0;
      *out++ = {tape, 0, now.base};
      *out++ = {reverse, 0, now.base};
      if (top == bottom) {
        depth_ = 0;
        return out;
      }
      now = *--top;
    }
    *top = now;
    depth_ = static_cast<std::size_t>(top - bottom) + 1;
    return out;
  }

 private:
  struct segment {
    std::uint64_t base;
    std::uint64_t length;
    std::uint64_t slots;
    std::uint64_t sweeps;  ///< Enough, and perhaps a few more.
    bool is_stored;

    std::uint64_t split() noexcept {
      if (slots == 1 || length <= slots + 1) {
        return slots == 1 ? length - 1 : 1;
      }
      while (reach(slots, sweeps - 1) >= length) {
        --sweeps;
      }
      return binomial_split(length, slots, sweeps);
    }
  };

  std::uint32_t tier_ = 0;
  std::vector<segment> pending_;  ///< A stack, with room for all that one `write` adds.
  std::size_t depth_ = 0;
};

}  // namespace memwall::pebbling::detail
