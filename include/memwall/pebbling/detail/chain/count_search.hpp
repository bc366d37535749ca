#pragma once

// Finds each tier's numbers of writes and reads by branch and bound, the dearest tier first. The
// bound is the convex envelope, with the numbers that are chosen so far held fixed. It is convex in
// each of them, so the search goes outwards from its least, and mostly stops after one on each
// side.

#include <memwall/pebbling/detail/chain/envelope.hpp>

namespace memwall::pebbling::detail {

struct counted_plan {
  buffer<tier_quotas> quotas{};  ///< For each costly tier.
  free_share share{};
  double cost = never;  ///< That, if none was found.
  double lower_bound = never;
};

template <class Stack>
class count_search {
 public:
  /// Once it has a plan, it stops after `most_work` pieces.
  count_search(work_meter& meter, const Stack& stack, std::uint64_t most_work)
      : meter_{meter},
        stack_{stack},
        work_limit_{most_work},
        pieces_{stack},
        quotas_(stack.costly.size()),
        unit_{common_unit(stack.forward, stack.base.read)} {
    for (const tier& one : stack.costly) {
      unit_ = common_unit(common_unit(unit_, one.write), one.read);
    }
  }

  counted_plan run() {
    choose(stack_.costly.size(), depth_counts(1, 1), 0, stack_.forward);
    best_.lower_bound =
        (may_improve(best_.lower_bound) ? best_.lower_bound : best_.cost) + stack_.fixed;
    best_.cost += stack_.fixed;
    return std::move(best_);
  }

 private:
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

  static double common_unit(double a, double b) {
    while (b > 0) {
      a = std::exchange(b, std::fmod(a, b));
    }
    return a;
  }

  /// Every plan costs a whole number of `unit_`.
  [[nodiscard]] bool may_improve(double bound) const {
    const double noise = noise_in(best_.cost + stack_.fixed) / 2;
    return bound < best_.cost - std::max(unit_ - noise, noise);
  }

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

  /// The envelope at the chain's length, from the corners on either side. `price` is a guess at
  /// its slope. It may give a lower cost, if that is enough to rule the branch out.
  relaxed relax(const branch& at, double price) {
    meter_.report("bounds", 1, 0);
    ++bounds_;
    const auto steps = static_cast<double>(stack_.steps);
    std::optional<relaxed> low;
    std::optional<relaxed> high;
    const auto on_tangent = [&](outcome state) {
      const double cost = low->whole.cost + (low->price * (steps - low->whole.steps));
      return relaxed{{steps, cost}, low->writes, low->reads, low->price, state};
    };
    for (double stride = std::max(stack_.forward, price / 16);; stride *= 2) {
      const relaxed next = corner_at(at, price);
      const bool is_low = next.state == outcome::found && next.whole.steps <= steps;
      if (low && high && high->state == outcome::found &&
          (next.whole.steps <= low->whole.steps || next.whole.steps >= high->whole.steps)) {
        return between(*low, *high, price);
      }
      (is_low ? low : high) = next;
      if (is_low && (next.whole.steps == steps || !may_improve(on_tangent({}).whole.cost))) {
        return on_tangent(outcome::found);
      }
      if (!low && price == 0) {  // Only rounding makes the shortest pieces too long.
        return next;
      }
      if (!low || !high) {
        price = std::max(is_low ? price + stride : price - stride, 0.0);
      } else if (high->state == outcome::found) {
        price = (high->whole.cost - low->whole.cost) / (high->whole.steps - low->whole.steps);
      } else {
        const double width = high->state == outcome::too_deep ? 0x1p-4 : 0x1p-51;
        if (high->price - low->price <= width * high->price) {
          return on_tangent(high->state);
        }
        price = (low->price + high->price) / 2;
      }
    }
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

  /// Whether to search a branch. If it is left for want of time or depth, its bound is kept.
  bool admits(const relaxed& bound) {
    if (!may_improve(bound.whole.cost)) {
      return false;
    }
    // However deep the pieces lie, there is time for a first plan and its nearest neighbours.
    const bool is_early = (best_.cost == never || bounds_ < 16) && pieces_.work < 100'000'000;
    if (bound.state != outcome::too_deep && (is_early || pieces_.work <= work_limit_)) {
      return true;
    }
    best_.lower_bound = std::min(best_.lower_bound, bound.whole.cost);
    return false;
  }

  /// Tries the numbers from `least` to `most`, outwards from `middle`, until `attempt` returns
  /// false on each side. No one attempt gets all the work that is left.
  void scan(double middle, std::uint64_t least, std::uint64_t most,
            memwall::detail::function_ref<bool(std::uint64_t)> attempt) {
    const double floor = std::floor(std::min(middle, 0x1p62));
    std::uint64_t down = std::clamp(static_cast<std::uint64_t>(floor), least, most);
    std::uint64_t up = down + 1;
    const std::uint64_t limit = work_limit_;
    bool goes_down = true;
    bool goes_up = up <= most;
    for (bool is_up = middle - floor > 0.5; goes_down || goes_up; is_up = !is_up) {
      work_limit_ = limit - ((limit - std::min(pieces_.work, limit)) / 4);
      if (is_up && goes_up) {
        goes_up = attempt(up) && ++up <= most;
      } else if (!is_up && goes_down) {
        goes_down = attempt(down) && down-- > least;
      }
    }
    work_limit_ = limit;
  }

  /// Chooses for the first `tiers` costly tiers, and the base.
  void choose(std::size_t tiers, const depth_counts& pieces, double paid, double price) {
    if (tiers == 0) {
      finish(pieces, paid);
      return;
    }
    const tier& place = stack_.costly[tiers - 1];
    tier_room room{stack_, pieces, place.slots};
    const branch open{tiers - 1, room, paid};
    const relaxed bound = relax(open, price);
    if (!admits(bound)) {
      return;
    }
    const std::uint64_t fewest = is_last(open) ? std::min<std::uint64_t>(room.most_reads(), 1) : 0;
    scan(bound.writes, place.write == 0 ? room.most_writes() : fewest, room.most_writes(),
         [&](std::uint64_t writes) { return try_writes(open, writes, bound); });
  }

  /// Whether the tier must cut its pieces down to single steps.
  [[nodiscard]] bool is_last(const branch& at) const {
    return at.rank == 0 && stack_.base.slots == 0;
  }

  /// Narrows a branch to at least `reads`, and `bound` with it. Returns whether to search it.
  bool narrow(branch& at, std::uint64_t reads, relaxed& bound) {
    if (std::optional<depth_counts> added = at.room.added(at.writes.value_or(0), reads)) {
      at.added = std::move(*added);
      bound = is_last(at) && !at.may_add ? bound : relax(at, bound.price);
    } else {
      bound.state = outcome::too_deep;
    }
    return admits(bound);
  }

  bool try_writes(branch at, std::uint64_t writes, relaxed bound) {
    // A write that is paid for is read. Free ones are all allowed, and need not be made.
    const std::uint64_t fewest = stack_.costly[at.rank].write == 0 ? 0 : writes;
    const std::uint64_t most = writes == 0 ? 0 : at.room.most_reads();
    at.writes = writes;
    at.may_add = writes > 0;
    if (!narrow(at, fewest, bound)) {
      return false;
    }
    at.may_add = false;
    scan(bound.reads, is_last(at) ? most : fewest, most,
         [&](std::uint64_t reads) { return try_reads(at, reads, bound); });
    return true;
  }

  bool try_reads(branch at, std::uint64_t reads, relaxed bound) {
    if (!narrow(at, reads, bound)) {
      return false;
    }
    quotas_[at.rank] = quotas_for(at.added);
    const depth_counts& given = at.room.pieces();
    depth_counts& pieces = at.added;
    pieces.resize(std::max(pieces.size(), given.size()));
    for (std::size_t depth = 0; depth < given.size(); ++depth) {
      pieces[depth] += given[depth];
    }
    const tier& place = stack_.costly[at.rank];
    const double traffic = (static_cast<double>(at.writes.value_or(0)) * place.write) +
                           (static_cast<double>(reads) * place.read);
    choose(at.rank, pieces, at.paid + traffic, bound.price);
    return true;
  }

  void finish(const depth_counts& pieces, double paid) {
    const ranked_tier& base = stack_.base;
    const free_share share = share_steps(base, pieces, stack_.steps);
    bundle whole{0, paid};
    const auto add = [&](std::uint64_t length, std::size_t depth, std::uint64_t count) {
      const wide_count advances =
          count > 0 ? least_advances(length, base.slots, base.holds_tapes) : 0;
      whole = add_times(whole, stack_.piece(length, static_cast<double>(advances), depth), count);
    };
    std::uint64_t extra = share.extra;
    for (std::size_t depth = 0; depth < pieces.size(); ++depth) {
      const std::uint64_t length = share.length_at(depth);
      const std::uint64_t room = share.next().length_at(depth) - length;
      const std::uint64_t full = room == 0 ? pieces[depth] : std::min(pieces[depth], extra / room);
      add(length + room, depth, full);
      extra -= full * room;
      if (full < pieces[depth]) {
        add(length + std::exchange(extra, 0), depth, 1);
        add(length, depth, pieces[depth] - full - 1);
      }
    }
    pieces_.work += 8 * pieces.size();
    if (whole.cost < best_.cost) {
      best_ = {quotas_, share, whole.cost, best_.lower_bound};
    }
  }

  work_meter& meter_;
  const Stack& stack_;
  std::uint64_t bounds_ = 0;
  std::uint64_t work_limit_;  ///< For the branch in hand.
  best_pieces<Stack> pieces_;
  buffer<tier_quotas> quotas_;
  double unit_;
  counted_plan best_;
};

}  // namespace memwall::pebbling::detail
