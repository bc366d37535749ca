#pragma once

// H-Revolve: the dynamic program for tiers with costs (Herrmann and Pallez 2020), with tapes in
// slots (Maddison 2024). It fills a column for each slot, and a row for each number of steps. Its
// costs leave out what every schedule pays: one taping and one adjoint for each step.

#include <memwall/pebbling/detail/chain/backtracking.hpp>
#include <memwall/pebbling/detail/chain/min_plus.hpp>

namespace memwall::pebbling::detail {

template <class Chain>
class h_revolve_table {
 public:
  /// 512 MiB of pairs.
  static constexpr std::uint64_t most_entries = std::uint64_t{1} << 25;

  h_revolve_table(work_meter& meter, const Chain& problem)
      : meter_{meter}, forward_{problem.forward} {}

  /// For every length up to `length`, which is at least 2. Returns false, early, if that is too
  /// much work or memory.
  [[nodiscard]] bool solve(const buffer<ranked_tier>& tiers, std::uint64_t length) {
    const auto columns_of = [&](const ranked_tier& one) {
      return &one == tiers.data() && one.is_binomial_alone() ? 1 : std::min(one.slots, length);
    };
    for (const ranked_tier& one : tiers) {
      left_ += columns_of(one) * length;
      if (length > most_entries || left_ > most_entries) {
        return false;
      }
    }
    length_ = length;
    columns_.push_back({.fresh = curve(2)});  // With no slot, only a single step can be reversed.
    for (const ranked_tier& one : tiers) {
      const std::uint64_t left_after = left_ - (columns_of(one) * length);
      if (&one == tiers.data() && one.is_binomial_alone()) {
        add_binomial(one);
      } else if (!add_tier(one)) {
        return false;
      }
      left_ = left_after;
    }
    return true;
  }

  [[nodiscard]] std::size_t last_column() const noexcept { return columns_.size() - 1; }
  /// Given that the base is the working state, and in no slot.
  [[nodiscard]] const curve& fresh(std::size_t column) const { return columns_[column].fresh; }
  /// Given that the base has just been read from the column's slot.
  [[nodiscard]] const curve& stored(std::size_t column) const { return columns_[column].stored; }

  /// The choice that gave a subproblem its cost.
  choice operator()(const subproblem& whole) const {
    const slot& at = columns_[whole.column];
    const std::size_t length = whole.length;
    if (length == 1 || at.stored.empty()) {
      return {choice_kind::binomial, at.place.slots, at.place.index};
    }
    choice best{choice_kind::descend, at.floor, at.place.index};
    double least = without_tier(at, length);
    const auto offer = [&](double cost, choice_kind kind, std::uint64_t amount) {
      if (cost < least) {
        least = cost;
        best = {kind, amount, at.place.index};
      }
    };
    const curve& upper = fresh(whole.column - 1);
    offer(with_tape(at, upper, length), choice_kind::tape, 1);
    for (std::size_t split = length - std::min(length, upper.size()) + 1; split < length; ++split) {
      offer((below(at, split) + upper[length - split]) + (whole.is_stored ? 0 : at.place.write),
            choice_kind::split, split);
    }
    return best;
  }

 private:
  struct slot {
    ranked_tier place{};
    std::size_t floor = 0;  ///< The last column of the cheaper tiers.
    curve fresh{};
    curve stored{};  ///< Empty in a column that stands for a whole binomial tier.
  };

  void add_binomial(const ranked_tier& place) {
    curve costs(length_ + 1);
    std::uint64_t advances = 0;
    std::uint64_t sweeps = 0;
    for (std::uint64_t length = 2, reached = 1; length <= length_; ++length) {
      reached = length > reached ? reach(place.slots, ++sweeps) : reached;
      advances += sweeps;
      costs[length] = (static_cast<double>(advances) * forward_) +
                      (static_cast<double>(length - 1) * place.read);
    }
    columns_.push_back({.place = place, .fresh = std::move(costs)});
  }

  [[nodiscard]] bool add_tier(const ranked_tier& place) {
    const std::size_t floor = last_column();
    std::size_t settled = 1;  // Up to this length, another slot gains nothing.
    for (std::uint64_t count = 0; count < place.slots && settled < length_; ++count) {
      slot next =
          count == 0 ? slot{place, floor, curve(length_ + 1), curve(length_ + 1)} : columns_.back();
      if (!fill(next, settled)) {
        return false;
      }
      const curve& before = columns_.back().fresh;
      const auto differs = std::mismatch(before.begin(), before.end(), next.fresh.begin()).first;
      settled = static_cast<std::size_t>(differs - before.begin());
      columns_.push_back(std::move(next));
    }
    return true;
  }

  [[nodiscard]] bool fill(slot& next, std::size_t settled) {
    constexpr std::size_t stretch = 1024;
    const curve& upper = columns_.back().fresh;
    split_search search{meter_.run.detail_isa(), upper, length_};
    for (std::size_t first = 1; first < length_; first += stretch) {
      const std::size_t end = std::min(first + stretch, length_);
      for (std::size_t length = first + 1; length <= end; ++length) {
        search.append(below(next, length - 1));
        if (length > settled) {
          const double other = std::min(without_tier(next, length), with_tape(next, upper, length));
          const double split = search.least();
          next.stored[length] = std::min(other, split);
          next.fresh[length] = std::min(other, split + next.place.write);
        }
      }
      left_ -= end - first;
      meter_.report("segments", end - first, left_);
      const auto each = static_cast<double>(end > settled ? search.work() : 0);
      meter_.additions += each * static_cast<double>(end - first);
      // The first columns are the slowest, so they are not taken to speak for the rest.
      const auto foreseen = meter_.additions < work_meter::limit / 10 ? length_ - end : left_;
      if (meter_.additions + (each * static_cast<double>(foreseen)) > work_meter::limit) {
        return false;
      }
    }
    return true;
  }

  [[nodiscard]] double without_tier(const slot& at, std::size_t length) const {
    const curve& cheaper = fresh(at.floor);
    return length < cheaper.size() ? cheaper[length] : never;
  }

  static double with_tape(const slot& at, const curve& upper, std::size_t length) {
    return at.place.holds_tapes && length <= upper.size()
               ? at.place.write + at.place.read + upper[length - 1]
               : never;
  }

  /// The advance over `length` steps, and their reversal from the stored base.
  [[nodiscard]] double below(const slot& at, std::size_t length) const {
    return (static_cast<double>(length) * forward_) + at.place.read + at.stored[length];
  }

  work_meter& meter_;
  double forward_;
  std::size_t length_ = 0;
  std::uint64_t left_ = 0;  ///< Entries still to be filled.
  std::vector<slot> columns_;
};

}  // namespace memwall::pebbling::detail
