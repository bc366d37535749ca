#pragma once

// The convex envelope of cost against steps. Pay a price for each step reversed, and let every
// piece take the length that profits most. The pieces are then independent, so that takes one pass
// over the depths for each tier, and gives a corner of the envelope. No schedule lies below it.

#include <cmath>
#include <memwall/pebbling/detail/chain/depth_counts.hpp>

namespace memwall::pebbling::detail {

/// Some pieces together. Their cost includes the advances that their depth stands for.
struct bundle {
  double steps = 0;
  double cost = 0;

  [[nodiscard]] double profit(double price) const { return (price * steps) - cost; }
};

inline bundle add_times(bundle sum, bundle each, std::uint64_t times) {
  const auto count = static_cast<double>(times);
  return {sum.steps + (count * each.steps), sum.cost + (count * each.cost)};
}

/// A chain as the search takes it. `forward` is above 0.
struct tier_stack {
  /// A tier of the problem, within a costly one. Its slots come after those of earlier members.
  struct member {
    std::size_t costly;
    std::uint64_t slots_before;
    std::size_t index;
  };

  std::uint64_t steps = 0;
  double forward = 1;
  double fixed = 0;       ///< What every schedule pays, and the other costs leave out.
  ranked_tier base{};     ///< The cheapest, if it is free to write. Else it has no slots.
  buffer<tier> costly{};  ///< The others.
  buffer<member> members{};

  /// The member that has the last of so many slots.
  [[nodiscard]] member member_at(std::size_t tier, std::uint64_t slots) const {
    const member* found = members.end() - 1;
    while (found->costly != tier || found->slots_before >= slots) {
      --found;
    }
    return *found;
  }

  /// A piece that the base reverses.
  [[nodiscard]] bundle piece(std::uint64_t length, double advances, std::size_t depth) const {
    const auto count = static_cast<double>(length);
    return {count, ((advances + (static_cast<double>(depth) * count)) * forward) +
                       ((count - 1) * base.read)};
  }
};

/// The best piece at each depth, for one price.
template <class Stack>
class best_pieces {
 public:
  enum class outcome : std::uint8_t { found, too_long, too_deep };

  explicit best_pieces(const Stack& stack) : stack_{stack} {}

  /// With the base and the first `tiers` costly ones. Covers `depths` at least, and goes on until
  /// a piece is not worth a read that costs `read`.
  outcome find(double price, std::size_t tiers, std::size_t depths, double read) {
    set_price(price);
    for (std::size_t at = 0; at < tiers; ++at) {
      read = std::min(read, stack_.costly[at].read);
    }
    if (share_.length_at(0) == most_reach) {
      return outcome::too_long;
    }
    if (stack_.steps > most_depth && base_piece(most_depth).profit(price) > read) {
      return outcome::too_deep;
    }
    pieces_.clear();
    while (pieces_.size() < depths ||
           (pieces_.size() < stack_.steps && pieces_.end()[-1].profit(price) > read)) {
      pieces_.push_back(base_piece(pieces_.size()));
    }
    work += pieces_.size() * (tiers + 1);
    for (std::size_t at = 0; at < tiers; ++at) {
      if (!add_tier(stack_.costly[at])) {
        return outcome::too_long;
      }
    }
    return outcome::found;
  }

  const bundle& operator[](std::size_t depth) const { return pieces_[depth]; }

  /// The last depth at which a piece is worth a read of `place`, or 0.
  [[nodiscard]] std::size_t last_read(const tier& place) const {
    return last_where(pieces_.size() - 1, [&](std::uint64_t depth) {
      return pieces_[depth].profit(price_) > place.read;
    });
  }

  /// The last depth from which such reads repay a write, or 0. `tail` gets that write and them.
  std::size_t last_write(const tier& place, bundle& tail) const {
    tail = {0, place.write};
    std::size_t depth = last_read(place);
    for (; depth > 0; --depth) {
      tail = add_times(tail, {pieces_[depth].steps, pieces_[depth].cost + place.read}, 1);
      if (tail.profit(price_) > 0) {
        break;
      }
    }
    return depth;
  }

  std::uint64_t work = 0;  ///< Pieces worked out so far.

 private:
  void set_price(double price) {
    price_ = price;
    const ranked_tier& base = stack_.base;
    const double sweeps = std::clamp((price - base.read) / stack_.forward, 0.0, 0x1p61);
    const double whole = std::max(std::ceil(sweeps) - 1, 0.0);
    share_ = {base, base.slots == 0 ? 0 : static_cast<std::uint64_t>(whole)};
    if (base.holds_tapes && sweeps > whole) {
      ++share_.sweeps;
      // A group is worth its one more advance if it has more steps than this.
      const auto even = static_cast<std::uint64_t>(std::min(1 / (sweeps - whole), 0x1p61));
      share_.levels = base.slots - std::min(even, base.slots);
    }
  }

  [[nodiscard]] bundle base_piece(std::size_t depth) const {
    const std::uint64_t slots = stack_.base.slots;
    const bool has_tapes = stack_.base.holds_tapes;
    if (depth + (has_tapes ? 1 : 0) >= share_.sweeps) {
      return stack_.piece(share_.length_at(depth), 0, depth);
    }
    const std::uint64_t sweeps = share_.sweeps - depth - (has_tapes ? 1 : 0);
    const std::uint64_t filled = reach(slots, sweeps);
    double advances = static_cast<double>(filled) * static_cast<double>(sweeps) *
                      static_cast<double>(slots) / static_cast<double>(slots + 1);
    const std::uint64_t grouped = steps_in_groups(share_.levels, slots, sweeps);
    if (has_tapes) {
      advances += (static_cast<double>(grouped) * static_cast<double>(sweeps)) +
                  static_cast<double>(groups_in(share_.levels, sweeps)) -
                  static_cast<double>(reach(slots - 1, sweeps));
    }
    return stack_.piece(filled + grouped, advances, depth);
  }

  /// Returns false if a piece is far longer than any chain.
  bool add_tier(const tier& place) {
    bundle tail;
    const std::size_t last = last_write(place, tail);
    if (reach(place.slots, last) == most_reach) {
      return false;
    }
    added_.clear();  // From the last depth up.
    added_.push_back(tail);
    for (std::size_t depth = last; depth-- > 0;) {
      added_.push_back({pieces_[depth].steps, pieces_[depth].cost + place.read});
    }
    spread(added_, place.slots);
    work += last * std::min<std::uint64_t>(last, place.slots);
    for (std::size_t depth = 0; depth < last; ++depth) {
      pieces_[depth] = {added_[last - depth].steps, added_[last - depth].cost - place.read};
    }
    return pieces_[0].steps < 0x1p200;
  }

  const Stack& stack_;
  double price_ = 0;
  free_share share_;
  buffer<bundle> pieces_;
  buffer<bundle> added_;
};

}  // namespace memwall::pebbling::detail
