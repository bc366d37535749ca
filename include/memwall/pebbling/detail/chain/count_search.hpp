#pragma once

// Finds each tier's numbers of writes and reads by branch and bound, the dearest tier first. The
// bound is convex in each number, so the search goes outwards from its least, and mostly stops
// after one on each side.

#include <memwall/pebbling/detail/chain/relaxation.hpp>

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
        relaxation_{stack},
        quotas_(stack.costly.size()),
        unit_{common_unit(stack.forward, stack.base.read)} {
    for (const tier& one : stack.costly) {
      unit_ = common_unit(common_unit(unit_, one.write), one.read);
    }
  }

  counted_plan run() {
    choose(stack_.costly.size(), depth_counts(1, 1), 0, stack_.forward);
    best_.lower_bound =
        (best_.lower_bound < cutoff() ? best_.lower_bound : best_.cost) + stack_.fixed;
    best_.cost += stack_.fixed;
    return std::move(best_);
  }

 private:
  using outcome = typename relaxation<Stack>::outcome;
  using branch = typename relaxation<Stack>::branch;
  using relaxed = typename relaxation<Stack>::relaxed;

  static double common_unit(double a, double b) {
    while (b > 0) {
      a = std::exchange(b, std::fmod(a, b));
    }
    return a;
  }

  /// The least bound that rules out a cheaper plan. Every plan costs a whole number of `unit_`.
  [[nodiscard]] double cutoff() const {
    const double noise = noise_in(best_.cost + stack_.fixed) / 2;
    return best_.cost - std::max(unit_ - noise, noise);
  }

  [[nodiscard]] std::uint64_t work() const noexcept { return relaxation_.work() + sharing_work_; }

  relaxed relax(const branch& at, double price) {
    meter_.report("bounds", 1, 0);
    ++bounds_;
    return relaxation_.solve(at, price, cutoff());
  }

  /// Whether to search a branch. If it is left for want of time or depth, its bound is kept.
  bool admits(const relaxed& bound) {
    if (bound.whole.cost >= cutoff()) {
      return false;
    }
    // However deep the pieces lie, there is time for a first plan and its nearest neighbours.
    const bool is_early = (best_.cost == never || bounds_ < 16) && work() < 100'000'000;
    if (bound.state != outcome::too_deep && (is_early || work() <= work_limit_)) {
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
      work_limit_ = limit - ((limit - std::min(work(), limit)) / 4);
      if (is_up && goes_up) {
        goes_up = attempt(up) && up < most;
        ++up;
      } else if (!is_up && goes_down) {
        goes_down = attempt(down) && down > least;
        --down;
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
    sharing_work_ += 8 * pieces.size();
    if (whole.cost < best_.cost) {
      best_ = {quotas_, share, whole.cost, best_.lower_bound};
    }
  }

  work_meter& meter_;
  const Stack& stack_;
  std::uint64_t bounds_ = 0;
  std::uint64_t sharing_work_ = 0;
  std::uint64_t work_limit_;  ///< For the branch in hand.
  relaxation<Stack> relaxation_;
  buffer<tier_quotas> quotas_;
  double unit_;
  counted_plan best_;
};

}  // namespace memwall::pebbling::detail
