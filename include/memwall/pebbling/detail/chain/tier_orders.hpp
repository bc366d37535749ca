#pragma once

// H-Revolve keeps the dearer tiers outermost. That loses nothing where a tier that is dearer to
// write is no cheaper to read, and where tapes, if any, go into a cheapest tier that is free to
// write. Other chains get their lower bounds from such tiers with lower costs.

#include <memwall/pebbling/detail/chain/envelope.hpp>

namespace memwall::pebbling::detail {

/// Whether tapes are allowed anywhere else.
inline bool has_costly_tapes(const buffer<ranked_tier>& tiers) {
  return std::ranges::any_of(tiers, [&](const ranked_tier& one) {
    return one.holds_tapes && (&one != tiers.data() || one.write > 0);
  });
}

inline buffer<ranked_tier> without_tapes(buffer<ranked_tier> tiers) {
  for (ranked_tier& one : tiers) {
    one.holds_tapes = false;
  }
  return tiers;
}

/// One of `tiers` holds tapes. It goes first, and becomes free to write.
inline buffer<ranked_tier> with_free_tapes(buffer<ranked_tier> tiers) {
  sort_tiers(tiers, [](const ranked_tier& one) { return one.holds_tapes ? 0 : 1; });
  tiers[0].write = 0;
  return tiers;
}

/// Moves cost from reads to writes until no two tiers cross. A checkpoint that is read costs no
/// more.
inline buffer<ranked_tier> uncrossed(buffer<ranked_tier> tiers) {
  for (std::size_t at = tiers.size() - 1; at > 0; --at) {
    ranked_tier& cheaper = tiers[at - 1];
    const double read = std::min(cheaper.read, tiers[at].read);
    cheaper.write += cheaper.holds_tapes ? 0 : cheaper.read - read;
    cheaper.read = read;
  }
  for (std::size_t at = 1; at < tiers.size(); ++at) {
    const double write = std::max(tiers[at].write, tiers[at - 1].write);
    tiers[at].read = std::max(tiers[at].read - (write - tiers[at].write), tiers[at - 1].read);
    tiers[at].write = write;
  }
  return tiers;
}

/// Gives all that cost anything to write the costs of the cheapest of them. None cross.
inline buffer<ranked_tier> levelled(buffer<ranked_tier> tiers) {
  for (std::size_t at = 1; at < tiers.size(); ++at) {
    if (const ranked_tier& cheaper = tiers[at - 1]; cheaper.write > 0) {
      tiers[at].write = cheaper.write;
      tiers[at].read = cheaper.read;
    }
  }
  return tiers;
}

/// Takes slots from the costly tier that has most, unless they are few.
inline bool shrink_largest(buffer<ranked_tier>& tiers) {
  ranked_tier* largest = tiers.end() - 1;
  for (std::size_t at = tiers[0].write == 0 ? 1 : 0; at < tiers.size(); ++at) {
    largest = tiers[at].slots > largest->slots ? &tiers[at] : largest;
  }
  if (largest->slots < 1024) {
    return false;
  }
  largest->slots = std::min<std::uint64_t>(largest->slots / 8, 1 << 16);
  return true;
}

inline bool have_crossing_costs(const buffer<ranked_tier>& tiers) {
  return std::ranges::adjacent_find(tiers, [](const tier& one, const tier& next) {
           return next.write < one.write || next.read < one.read;
         }) != tiers.end();
}

/// Every adjoint but the first follows one read, so the least cost of a read is set aside. Costly
/// tiers that are alike are joined, or the search would try every way of sharing the work among
/// them.
inline tier_stack stack_of(const chain& problem, const buffer<ranked_tier>& tiers) {
  double least_read = most_cost;
  for (const ranked_tier& one : tiers) {
    least_read = std::min(least_read, one.read);
  }
  tier_stack stack{problem.steps, problem.forward,
                   fixed_cost(problem) + (static_cast<double>(problem.steps - 1) * least_read)};
  for (ranked_tier one : tiers) {
    one.read -= least_read;
    if (one.write == 0 && one.index == tiers[0].index) {
      stack.base = one;
      continue;
    }
    if (stack.costly.empty() || stack.costly.end()[-1].write != one.write ||
        stack.costly.end()[-1].read != one.read) {
      stack.costly.push_back({0, one.write, one.read});
    }
    std::uint64_t& slots = stack.costly.end()[-1].slots;
    stack.members.push_back({stack.costly.size() - 1, slots, one.index});
    slots = std::min(slots + one.slots, problem.steps - 1);
  }
  return stack;
}

}  // namespace memwall::pebbling::detail
