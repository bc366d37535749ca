#pragma once

// Disk-Revolve, for a dearest tier with no limit. That tier is written only in the first sweep
// (Aupy, Herrmann, Hovland and Robert 2016), which cuts the chain into pieces and a last part. The
// order of the pieces does not matter, so choosing them is an unbounded knapsack.
//
// Pieces and last parts are tabled up to a length that grows until longer ones are proved useless.
// Cut any schedule for the cheaper tiers in two, and the halves cost no more than the whole, plus
// one write to each of those tiers. So if pieces beat it by that much at every length in the
// table's upper half, they beat it at every greater length.

#include <memwall/pebbling/detail/chain/h_revolve.hpp>

namespace memwall::pebbling::detail {

/// The least cost of covering each length with pieces.
template <class Chain>
class piece_knapsack {
 public:
  /// `pieces` has the cost of a single piece of each length. All but one piece of some best cover
  /// are at corners of it, and no cheaper as two.
  piece_knapsack(work_meter& meter, curve pieces)
      : meter_{meter},
        pieces_{std::move(pieces)},
        backwards_(pieces_.rbegin(), pieces_.rend()),
        covers_(1) {}

  /// Works out the lengths up to `length`, or until they repeat. Returns false if that is too much.
  [[nodiscard]] bool extend(std::uint64_t length) {
    constexpr std::size_t stretch = 1 << 14;
    covers_.reserve(std::min<std::size_t>(length + 1, 4 * pieces_.size()));
    while (covers_.size() <= length && !repeats()) {
      append();
      if (covers_.size() % stretch == 0) {
        meter_.report("segments", stretch,
                      length - std::min<std::uint64_t>(length, covers_.size()));
        meter_.additions += static_cast<double>(work() * stretch);
        if (covers_.size() > most_lengths || meter_.additions > work_meter::limit) {
          return false;
        }
      }
    }
    return true;
  }

  [[nodiscard]] double cost(std::uint64_t length) const {
    const std::uint64_t count = repeats_in(length);
    return covers_[length - (count * best_)] + (static_cast<double>(count) * pieces_[best_]);
  }

  /// How many pieces of each length make that cover.
  [[nodiscard]] std::vector<std::size_t> cover(std::uint64_t length) const {
    std::vector<std::size_t> counts(pieces_.size());
    counts[best_] = repeats_in(length);
    length -= counts[best_] * best_;
    while (length > 0) {
      std::size_t piece = length;
      double least = length < pieces_.size() ? pieces_[length] : never;
      for (const std::size_t other : useful_) {
        if (other < length && pieces_[other] + covers_[length - other] < least) {
          least = pieces_[other] + covers_[length - other];
          piece = other;
        }
      }
      ++counts[piece];
      length -= piece;
    }
    return counts;
  }

 private:
  static constexpr std::size_t most_lengths = std::size_t{1} << 24;

  [[nodiscard]] std::size_t longest() const noexcept {
    return useful_.empty() ? 0 : useful_.back();
  }
  [[nodiscard]] std::size_t work() const noexcept {
    return std::min(corner_list::work_of_one * corners_.size(), longest());
  }

  /// Once a whole window is the one before it plus the best piece, so is all that follows.
  [[nodiscard]] bool repeats() const noexcept { return streak_ > longest(); }

  [[nodiscard]] std::uint64_t repeats_in(std::uint64_t length) const noexcept {
    return length < covers_.size() ? 0 : ((length - covers_.size()) / best_) + 1;
  }

  void append() {
    const std::size_t length = covers_.size();
    const double several =
        longest() > 0 && work() == longest()
            ? least_sum(meter_.run.detail_isa(), &backwards_[pieces_.size() - 1 - longest()],
                        &covers_[length - longest()], longest())
            : corners_.least_with(covers_.data(), length);
    const double single = length < pieces_.size() ? pieces_[length] : never;
    covers_.push_back(std::min(single, several));
    if (single + noise_in(single) < several && length < pieces_.size() &&
        (length == 1 || length + 1 == pieces_.size() || is_corner(pieces_, length))) {
      corners_.add(length, single);
      useful_.push_back(length);
      const bool is_best =
          single * static_cast<double>(best_) < pieces_[best_] * static_cast<double>(length);
      best_ = is_best ? length : best_;
    }
    const bool is_repeat = length >= pieces_.size() &&
                           covers_[length - best_] + pieces_[best_] <= several + noise_in(several);
    streak_ = is_repeat ? streak_ + 1 : 0;
  }

  work_meter& meter_;
  curve pieces_;
  curve backwards_;
  curve covers_;
  corner_list corners_;
  std::vector<std::size_t> useful_;  ///< The lengths of those corners.
  std::size_t best_ = 1;             ///< The piece that costs least for each step.
  std::size_t streak_ = 0;
};

template <class Chain>
class disk_revolve {
 public:
  /// The last of `tiers` is taken to have no limit.
  disk_revolve(work_meter& meter, const Chain& problem, std::span<const ranked_tier> tiers)
      : meter_{meter}, problem_{problem}, tiers_(tiers.begin(), tiers.end()) {
    tiers_.back().slots = 1;
  }

  /// Nothing, if it is too much work.
  [[nodiscard]] std::optional<compressed_schedule> plan() const {
    constexpr std::uint64_t most_tabled = 1 << 22;
    const std::uint64_t steps = problem_.steps;
    for (std::uint64_t wanted = 256;; wanted *= 4) {
      const std::uint64_t tabled = wanted < steps / 2 ? wanted : steps;
      h_revolve_table table{meter_, problem_};
      if (tabled > most_tabled || !table.solve(tiers_, tabled)) {
        return std::nullopt;
      }
      const curve& uncut = table.stored(table.last_column());
      piece_knapsack<Chain> covers{meter_, as_pieces(uncut)};
      if (!covers.extend(tabled)) {
        return std::nullopt;
      }
      if (tabled == steps || is_long_enough(uncut, covers)) {
        return covers.extend(steps) ? std::optional{write(table, covers)} : std::nullopt;
      }
    }
  }

 private:
  /// Adds what the first sweep pays for a piece: its checkpoint, and the advance over it.
  [[nodiscard]] curve as_pieces(curve costs) const {
    const ranked_tier& last = tiers_.back();
    for (std::size_t length = 1; length < costs.size(); ++length) {
      const std::size_t advanced = length == 1 && last.holds_tapes ? 0 : length;
      costs[length] += last.write + last.read + (static_cast<double>(advanced) * problem_.forward);
    }
    return costs;
  }

  [[nodiscard]] bool is_long_enough(const curve& uncut, const piece_knapsack<Chain>& covers) const {
    double writes = 0;
    for (std::size_t cheaper = 0; cheaper + 1 < tiers_.size(); ++cheaper) {
      writes += tiers_[cheaper].write;
    }
    for (std::size_t length = (uncut.size() - 1) / 2; length < uncut.size(); ++length) {
      if (uncut[length] < covers.cost(length) + writes) {
        return false;
      }
    }
    return true;
  }

  [[nodiscard]] compressed_schedule write(const h_revolve_table<Chain>& table,
                                          const piece_knapsack<Chain>& covers) const {
    const std::size_t column = table.last_column();
    const curve& last_parts = table.fresh(column - 1);
    std::uint64_t covered = 0;  // By pieces.
    double least = never;
    for (std::uint64_t length = last_parts.size() - 1; length > 0; --length) {
      const double cost = last_parts[length] + covers.cost(problem_.steps - length);
      covered = cost < least ? problem_.steps - length : covered;
      least = std::min(least, cost);
    }

    // The pieces of each length wrap the longer ones, and the last part lies innermost.
    backtracker rules{problem_};
    rule_id inner = rules.rule_for({problem_.steps - covered, column - 1}, table);
    const std::vector<std::size_t> counts = covers.cover(covered);
    for (std::size_t length = counts.size() - 1; length > 0; --length) {
      if (counts[length] > 0 && length == 1 && tiers_.back().holds_tapes) {
        inner = rules.out.holding_tapes(counts[1], inner);
      } else if (counts[length] > 0) {
        const rule_id up = rules.out.checkpoint_rule(length, tiers_.back().index);
        const rule_id down = rules.rule_for({length, column, true}, table);
        inner = rules.out.around({up, down}, counts[length], length, inner);
      }
    }
    return std::move(rules.out);
  }

  work_meter& meter_;
  const Chain& problem_;
  std::vector<ranked_tier> tiers_;
};

}  // namespace memwall::pebbling::detail
