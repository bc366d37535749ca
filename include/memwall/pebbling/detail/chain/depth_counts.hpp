#pragma once

// Describes a schedule of H-Revolve (Herrmann and Pallez 2020) by two numbers for each tier.
//
// The dearest tier's reads cut the chain into pieces, the next tier's reads cut those, and so on
// down to single steps. A piece's depth is the number of times that it is advanced over before its
// turn comes. Each read adds one piece. At any one depth, a tier adds at most one piece for each of
// its writes, and at most as many as its slots would in a binomial schedule. Filling the depths in
// order meets both limits, and shallower pieces are never worse. So the numbers of writes and of
// reads fix the best schedule.

#include <memwall/pebbling/detail/chain/costs.hpp>

namespace memwall::pebbling::detail {

/// How many pieces lie at each depth.
using depth_counts = buffer<std::uint64_t>;

inline constexpr std::size_t most_depth = std::size_t{1} << 21;

/// Replaces each entry by the sum, over it and those before it, of what a binomial schedule with
/// `slots` puts that much deeper. That is a running sum, taken `slots` times.
template <class Count>
void spread(const buffer<Count>& counts, std::uint64_t slots) {
  if (slots <= counts.size()) {
    for (std::uint64_t pass = 0; pass < slots; ++pass) {
      for (std::size_t at = 1; at < counts.size(); ++at) {
        counts[at] = add_times(counts[at], counts[at - 1], 1);
      }
    }
    return;
  }
  for (std::size_t at = counts.size(); at-- > 0;) {
    for (std::size_t gap = 1; gap <= at; ++gap) {
      counts[at] = add_times(counts[at], counts[at - gap], reach(slots - 1, gap));
    }
  }
}

/// All that is possible above `depth` is taken, and `count` at it.
struct depth_quota {
  std::uint64_t depth = 0;
  std::uint64_t count = 0;
};

/// A checkpoint's first read counts among the `writes`, and its later ones among the `rereads`.
struct tier_quotas {
  depth_quota writes{};
  depth_quota rereads{};
};

/// One tier's room for cutting the pieces that the dearer tiers leave.
template <class Chain>
class tier_room {
 public:
  /// `pieces` outlives this.
  tier_room(const Chain& problem, const depth_counts& pieces, std::uint64_t slots)
      : pieces_{pieces}, slots_{slots}, most_reads_{problem.steps}, room_(1) {
    for (const std::uint64_t count : pieces) {
      most_reads_ -= count;
    }
    most_writes_ = slots == 1 ? std::min(problem.steps - most_reads_, most_reads_) : most_reads_;
  }

  [[nodiscard]] const depth_counts& pieces() const noexcept { return pieces_; }
  /// They would leave only single steps.
  [[nodiscard]] std::uint64_t most_reads() const noexcept { return most_reads_; }

  [[nodiscard]] std::uint64_t most_writes() const noexcept { return most_writes_; }

  /// The most pieces that it can add at `depth`. That never falls as the depth rises.
  std::uint64_t at(std::size_t depth) {
    while (depth >= room_.size() && room_.end()[-1] < most_writes_) {
      widen();
    }
    return depth < room_.size() ? room_[depth] : most_writes_;
  }

  /// The pieces that it adds at each depth. Nothing, if they would lie deeper than `most_depth`.
  std::optional<depth_counts> added(std::uint64_t writes, std::uint64_t reads) {
    depth_counts counts(1);
    for (; reads > 0 && counts.size() < most_depth; reads -= counts.end()[-1]) {
      counts.push_back(std::min({writes, at(counts.size()), reads}));
    }
    return reads == 0 ? std::optional{std::move(counts)} : std::nullopt;
  }

 private:
  void widen() {
    depth_counts wider = pieces_;
    wider.resize((2 * room_.size()) + 2);
    spread(wider, slots_);
    for (std::size_t depth = 0; depth < wider.size(); ++depth) {
      const std::uint64_t own = depth < pieces_.size() ? pieces_[depth] : 0;
      wider[depth] = std::min(wider[depth] - own, most_writes_);
    }
    room_ = std::move(wider);
  }

  const depth_counts& pieces_;
  std::uint64_t slots_;
  std::uint64_t most_reads_;
  std::uint64_t most_writes_ = 0;
  depth_counts room_;
};

/// The quotas that add those pieces with the fewest writes.
inline tier_quotas quotas_for(const depth_counts& added) {
  tier_quotas quotas;
  for (std::size_t depth = 1; depth < added.size(); ++depth) {
    if (added[depth] > added[depth - 1]) {
      quotas.writes = {depth, added[depth] - added[depth - 1]};
    }
    quotas.rereads = {depth, std::min(added[depth], added[depth - 1])};
  }
  return quotas;
}

/// How a tier that is free to write shares the steps among pieces. A piece at depth d has what
/// `sweeps` - d reach. With tapes, the first sweep is free, and the last has only the groups of
/// `levels`. The `extra` steps go beyond that.
struct free_share {
  ranked_tier place{};
  std::uint64_t sweeps = 0;
  std::uint64_t levels = 0;
  std::uint64_t extra = 0;

  [[nodiscard]] std::uint64_t length_at(std::uint64_t depth) const {
    if (depth >= sweeps) {
      return 1;
    }
    const std::uint64_t own = sweeps - depth;
    if (!place.holds_tapes || own == 1) {
      return reach(place.slots, own);
    }
    return add_times(reach(place.slots, own - 1), steps_in_groups(levels, place.slots, own - 1), 1);
  }

  /// The share that the extra steps lead towards.
  [[nodiscard]] free_share next() const {
    return place.holds_tapes && levels < place.slots ? free_share{place, sweeps, levels + 1}
                                                     : free_share{place, sweeps + 1};
  }

  [[nodiscard]] std::uint64_t steps_of(const depth_counts& pieces) const {
    std::uint64_t steps = 0;
    for (std::size_t depth = 0; depth < pieces.size(); ++depth) {
      steps = add_times(steps, length_at(depth), pieces[depth]);
    }
    return steps;
  }
};

/// The best share. If `place` has no slots, the pieces are as many as the steps.
inline free_share share_steps(const ranked_tier& place, const depth_counts& pieces,
                              std::uint64_t steps) {
  free_share share{place};
  share.sweeps = last_where(place.slots == 0 ? 0 : steps, [&](std::uint64_t sweeps) {
    return free_share{place, sweeps}.steps_of(pieces) <= steps;
  });
  share.levels = last_where(place.holds_tapes ? place.slots : 0, [&](std::uint64_t levels) {
    return free_share{place, share.sweeps, levels}.steps_of(pieces) <= steps;
  });
  share.extra = steps - share.steps_of(pieces);
  return share;
}

}  // namespace memwall::pebbling::detail
