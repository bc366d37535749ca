#pragma once

// The blocks of a packing, with their lives counted in moments instead of steps. A moment is a
// largest set of blocks that are live together, so far fewer need to be checked.

#include <memwall/pebbling/detail/graph/arena/skyline.hpp>

namespace memwall::pebbling::detail {

/// Parts that follow one another in time at one offset, each no larger than the one before.
using block_parts = std::vector<extent>;

/// Of a block's first part and all its time.
inline extent life_of(const block_parts& parts) {
  return {parts[0].first, parts.back().last, parts[0].size};
}

/// Rewrites the steps of some parts, which are below `steps`, and returns the number of moments.
id count_in_moments(auto& blocks, id steps) {
  struct events {
    bool has_birth = false;
    bool has_death = false;
    id ended = 0;  ///< The moments that are over before this step.
  };
  std::vector<events> at(steps + 1);
  for (const auto& block : blocks) {
    for (const extent& part : block.parts) {
      at[part.first].has_birth = at[part.last].has_death = true;
    }
  }
  bool is_open = false;
  for (id step = 0; step < steps; ++step) {  // A moment ends at the first death after a birth.
    is_open = is_open || at[step].has_birth;
    at[step + 1].ended =
        at[step].ended + (at[step].has_death && std::exchange(is_open, false) ? 1 : 0);
  }
  for (auto& block : blocks) {
    for (extent& part : block.parts) {
      part = {at[part.first].ended, at[part.last + 1].ended - 1, part.size};
    }
  }
  return at.back().ended;
}

}  // namespace memwall::pebbling::detail
