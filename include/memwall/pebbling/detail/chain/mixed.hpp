#pragma once

// Mixed schedules, in which a slot holds a state or a tape (Maddison 2024), in closed form.
//
// The last use of any checkpoint can be a tape, which saves one advance. So take the binomial
// schedule that `sweeps` fill. Further steps come in groups: a tape at level l, which is under l
// other checkpoints, becomes a state, and that makes room for slots - l steps. A group costs
// `sweeps` advances a step, and one more. Taking the largest groups first follows the convex
// envelope of the cost, and ends less than one advance above it. So it is optimal.

#include <memwall/pebbling/detail/chain/revolve.hpp>

namespace memwall::pebbling::detail {

/// How many groups the first `levels` have.
constexpr std::uint64_t groups_in(std::uint64_t levels, std::uint64_t sweeps) noexcept {
  return levels == 0 ? 0 : reach(levels - 1, sweeps);
}

/// The steps of those groups, or `most_reach` if they are more.
constexpr std::uint64_t steps_in_groups(std::uint64_t levels, std::uint64_t slots,
                                        std::uint64_t sweeps) noexcept {
  return add_times(groups_in(levels, sweeps + 1), groups_in(levels, sweeps), slots - levels);
}

/// Where a length lies among the groups. It is more than `slots` + 1, so tapes alone will not do.
struct mixed_shape {
  std::uint64_t slots;
  std::uint64_t sweeps;
  std::uint64_t extra;   ///< Steps over the reach of those sweeps.
  std::uint64_t levels;  ///< Whose groups are all taken, before the last level that has any.

  constexpr mixed_shape(std::uint64_t length, std::uint64_t given_slots) noexcept
      : slots{given_slots},
        sweeps{sweeps_for(length, slots) - 1},
        extra{length - reach(slots, sweeps)},
        levels{last_where(slots - 1, [this](std::uint64_t tried) {
          return steps_in_groups(tried, slots, sweeps) < extra;
        })} {}

  /// How far the first advance goes. Of the last level's groups, the lower part takes all it can.
  [[nodiscard]] constexpr std::uint64_t split() const noexcept {
    const std::uint64_t above = levels == 0 ? 0 : steps_in_groups(levels - 1, slots - 1, sweeps);
    return reach(slots, sweeps - 1) +
           std::min(steps_in_groups(levels + 1, slots, sweeps - 1), extra - above);
  }

  [[nodiscard]] constexpr std::uint64_t last_groups() const noexcept {
    return ((extra - steps_in_groups(levels, slots, sweeps) - 1) / (slots - levels)) + 1;
  }
  [[nodiscard]] constexpr std::uint64_t groups() const noexcept {
    return groups_in(levels, sweeps) + last_groups();
  }
  [[nodiscard]] constexpr std::uint64_t tapes() const noexcept {
    return reach(slots - 1, sweeps) + extra - groups();
  }

  [[nodiscard]] constexpr wide_count advances() const noexcept {
    return count_binomial(reach(slots, sweeps) + extra, slots).advances - tapes();
  }

  /// Of states. A group adds one, unless it lengthens the life of a state that is stored anyway.
  [[nodiscard]] constexpr std::uint64_t stores() const noexcept {
    if (sweeps == 1) {
      return groups();
    }
    std::uint64_t count =
        reach(slots - 1, sweeps - 1) + groups_in(levels, sweeps) - groups_in(levels, sweeps - 1);
    // Follows the splits down to the last group that is taken.
    std::uint64_t left = last_groups();
    for (std::uint64_t level = levels, turns = sweeps - 1; left > 0 && level > 0;) {
      if (turns == 0) {
        return count + 1;
      }
      if (const std::uint64_t below = reach(level, turns - 1); left < below) {
        --turns;
      } else {
        left -= below;
        count += reach(--level, turns - 1);
      }
    }
    return count;
  }
};

/// The fewest that reverse `length` steps. For more than one step, there is a slot.
constexpr wide_count least_advances(std::uint64_t length, std::uint64_t slots,
                                    bool holds_tapes) noexcept {
  if (length <= (holds_tapes ? slots + 1 : 1)) {
    return 0;
  }
  return holds_tapes ? mixed_shape{length, slots}.advances()
                     : count_binomial(length, slots).advances;
}

}  // namespace memwall::pebbling::detail
