#pragma once

// Revolve: binomial checkpointing in closed form (Griewank and Walther 2000). The base is the state
// that a stretch of steps starts from, and its slot counts among the `slots`.

#include <algorithm>
#include <cstdint>

namespace memwall::pebbling::detail {

__extension__ using wide_count = unsigned __int128;

/// Counts stop here, which is more steps than any chain has.
inline constexpr std::uint64_t most_reach = std::uint64_t{1} << 62;

constexpr std::uint64_t add_times(std::uint64_t sum, std::uint64_t each,
                                  std::uint64_t times) noexcept {
  const wide_count total = sum + (wide_count{each} * times);
  return total < most_reach ? static_cast<std::uint64_t>(total) : most_reach;
}

/// The last number up to `most` that `holds` for. It holds from 0 up to there, and for no other.
constexpr std::uint64_t last_where(std::uint64_t most, const auto& holds) {
  std::uint64_t found = 0;
  std::uint64_t stride = 1;
  for (; stride <= most - found && holds(found + stride); stride *= 2) {
    found += stride;
  }
  for (stride /= 2; stride > 0; stride /= 2) {
    found += stride <= most - found && holds(found + stride) ? stride : 0;
  }
  return found;
}

inline constexpr std::size_t tabled_reach = 32;
struct pascal_table {
  // NOLINTNEXTLINE(modernize-avoid-c-arrays): far quicker to evaluate
  std::uint64_t at[tabled_reach][tabled_reach];
};
inline constexpr pascal_table reach_table = [] {
  pascal_table table{};
  for (std::size_t row = 0; row < tabled_reach; ++row) {
    for (std::size_t col = 0; col < tabled_reach; ++col) {
      table.at[row][col] = row * col == 0 ? 1 : table.at[row - 1][col] + table.at[row][col - 1];
    }
  }
  return table;
}();

/// The most steps that `slots` reverse if none is advanced over more than `sweeps` times. That is
/// slots + sweeps choose slots, or `most_reach` if it is more.
constexpr std::uint64_t reach(std::uint64_t slots, std::uint64_t sweeps) noexcept {
  if ((slots | sweeps) < tabled_reach) {
    return reach_table.at[slots][sweeps];
  }
  const std::uint64_t few = std::min(slots, sweeps);
  const std::uint64_t many = std::max(slots, sweeps);
  wide_count steps = few == 0 ? 1 : many + 1;
  for (std::uint64_t factor = 2; factor <= few && steps < most_reach; ++factor) {
    steps = steps * (many + factor) / factor;
  }
  return steps < most_reach ? static_cast<std::uint64_t>(steps) : most_reach;
}

/// The fewest sweeps that reach `length`. `slots` is from 1 to 2^60.
constexpr std::uint64_t sweeps_for(std::uint64_t length, std::uint64_t slots) noexcept {
  const auto falls_short = [&](std::uint64_t sweeps) { return reach(slots, sweeps) < length; };
  return last_where(length, falls_short) + 1;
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

}  // namespace memwall::pebbling::detail
