#pragma once

// The lower bound of one branch of the search: the convex envelope at the chain's length, with the
// numbers of writes and reads that are chosen so far held fixed.

#include <memwall/pebbling/detail/chain/envelope.hpp>

namespace memwall::pebbling::detail {

template <class Stack>
class relaxation {
 public:
  using outcome = typename best_pieces<Stack>::outcome;

  /// The subproblem of one tier.
  struct branch {
    std::size_t rank;  ///< Among the costly tiers.
    tier_room<Stack>& room;
    double paid;  ///< For the writes and reads of the dearer tiers.
    std::optional<std::uint64_t> writes{};
    depth_counts added{};  ///< By the fewest reads that it may make.
    bool may_add = true;
  };

  /// A point on the envelope.
  struct relaxed {
    bundle whole{};
    double writes = 0;
    double reads = 0;
    double price = 0;
    outcome state = outcome::found;
  };

  explicit relaxation(const Stack& stack) : stack_{stack}, pieces_{stack} {}

  [[nodiscard]] std::uint64_t work() const noexcept { return pieces_.work; }

  /// The envelope at the chain's length, from the corners on either side. `price` is a guess at
  /// its slope. It may give a lower cost, if that still reaches `cutoff`.
  relaxed solve(const branch& at, double price, double cutoff) {
    const auto steps = static_cast<double>(stack_.steps);
    std::optional<relaxed> low;
    std::optional<relaxed> high;
    for (double stride = std::max(stack_.forward, price / 16);; stride *= 2) {
      const relaxed next = corner_at(at, price);
      const bool is_low = next.state == outcome::found && next.whole.steps <= steps;
      if (low && high && high->state == outcome::found &&
          (next.whole.steps <= low->whole.steps || next.whole.steps >= high->whole.steps)) {
        return between(*low, *high, price);
      }
      if (is_low && (next.whole.steps == steps || on_tangent(next).whole.cost >= cutoff)) {
        return on_tangent(next);
      }
      (is_low ? low : high) = next;
      if (!low && price == 0) {  // Only rounding makes the shortest pieces too long.
        return next;
      }
      if (!low || !high) {
        price = std::max(price + (is_low ? stride : -stride), 0.0);
      } else if (const std::optional<double> inner = price_between(*low, *high)) {
        price = *inner;
      } else {
        return on_tangent(*low, high->state);
      }
    }
  }

 private:
  relaxed corner_at(const branch& at, double price) {
    const tier& place = stack_.costly[at.rank];
    const depth_counts& given = at.room.pieces();
    const std::size_t depths = std::max(given.size(), at.added.size());
    relaxed found{.whole = {0, at.paid}, .price = price};
    found.state = pieces_.find(price, at.rank, depths, at.may_add ? place.read : never);
    if (found.state != outcome::found) {
      return found;
    }
    for (std::size_t depth = 0; depth < given.size(); ++depth) {
      found.whole = add_times(found.whole, pieces_[depth], given[depth]);
    }
    bundle tail;
    const std::uint64_t writes =
        at.writes ? *at.writes : at.room.at(pieces_.last_write(place, tail));
    const std::size_t filled = at.may_add ? pieces_.last_read(place) : 0;
    for (std::size_t depth = 1; depth <= filled || depth < at.added.size(); ++depth) {
      const std::uint64_t count =
          depth <= filled ? std::min(writes, at.room.at(depth)) : at.added[depth];
      found.whole = add_times(found.whole, pieces_[depth], count);
      found.reads += static_cast<double>(count);
    }
    found.writes = static_cast<double>(writes);
    found.whole.cost += (found.writes * place.write) + (found.reads * place.read);
    return found;
  }

  /// The slope of the chord or, if `high` is no corner, the middle. Nothing, if they are too close.
  static std::optional<double> price_between(const relaxed& low, const relaxed& high) {
    if (high.state == outcome::found) {
      return (high.whole.cost - low.whole.cost) / (high.whole.steps - low.whole.steps);
    }
    const double width = high.state == outcome::too_deep ? 0x1p-4 : 0x1p-51;
    return high.price - low.price > width * high.price ? std::optional{(low.price + high.price) / 2}
                                                       : std::nullopt;
  }

  [[nodiscard]] relaxed on_tangent(const relaxed& low, outcome state = outcome::found) const {
    const auto steps = static_cast<double>(stack_.steps);
    const double cost = low.whole.cost + (low.price * (steps - low.whole.steps));
    return {{steps, cost}, low.writes, low.reads, low.price, state};
  }

  [[nodiscard]] relaxed between(const relaxed& low, const relaxed& high, double price) const {
    const auto steps = static_cast<double>(stack_.steps);
    const double share = (steps - low.whole.steps) / (high.whole.steps - low.whole.steps);
    const auto mix = [&](double from, double to) { return from + (share * (to - from)); };
    return {{steps, mix(low.whole.cost, high.whole.cost)},
            mix(low.writes, high.writes),
            mix(low.reads, high.reads),
            price};
  }

  const Stack& stack_;
  best_pieces<Stack> pieces_;
};

}  // namespace memwall::pebbling::detail
