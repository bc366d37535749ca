#pragma once

// What a search or a network moves depends on its data: which rows it meets, and how soon again. So
// the ledger follows the pieces that the code touches, such as rows and packed panels, and reports
// each at its reuse distance: the bytes of all that was touched since its last use, with its own.

#include <array>
#include <bit>
#include <memwall/hardware/context.hpp>
#include <memwall/hashing/hasher.hpp>
#include <unordered_map>

namespace memwall::hashing::detail {

/// A stored piece belongs to data of which one call meets only a part, such as the weights.
enum class use : std::uint8_t { read, write, stored_read, stored_write };

/// The bytes of each pool of stored pieces, where calls use some pools more often than others.
using pool_sizes = std::array<std::uint64_t, 4>;

template <class...>
class reuse_trace {
 public:
  /// `size` is in bytes. A piece is one run of addresses, and pieces do not overlap.
  [[gnu::noinline]] void touch(std::uint64_t key, std::uint64_t size, use how,
                               std::size_t pool = 0) {
    size = memwall::detail::round_up(size, 64);
    piece& found = pieces_[key];
    std::size_t bin = how >= use::stored_read ? first_of_stored + pool : first_of_scratch;
    touched_[pool] += how >= use::stored_read && found.generation == 0 ? size : 0;
    if (found.generation != 0) {
      const auto newer = static_cast<double>(remove(found));
      const double distance = newer + static_cast<double>(size);
      const double spread = crowding[++turn_ % crowding.size()] * __builtin_sqrt(newer * distance);
      bin = bin_of(static_cast<std::uint64_t>(distance + spread));
    }
    recent_[bin].read += static_cast<double>(size);
    recent_[bin].reads += 1;
    // It was written back to wherever it had fallen since it was last written.
    found.farthest = std::max(found.farthest, bin);
    if (how == use::write || how == use::stored_write) {
      counts& back = recent_[std::exchange(found.farthest, 0)];
      back.written += static_cast<double>(size);
      back.writes += 1;
    }
    if (generations_.back().size + size > least_generation) {
      start_generation();
    }
    generations_.back().size += size;
    footprint_ += size - std::exchange(found.size, size);
    found.generation = generations_.back().first;
  }

  /// Reads whose distance is known without following them.
  void add(std::uint64_t distance, std::uint64_t size, std::uint64_t runs) {
    recent_[bin_of(distance)].read += static_cast<double>(size);
    recent_[bin_of(distance)].reads += static_cast<double>(runs);
    longest_added_ = std::max(longest_added_, distance);
  }

  /// What has come since the last call of this stands for `weight` times as much.
  [[gnu::noinline]] void settle(double weight) {
    for (std::size_t bin = 0; bin < bins; ++bin) {
      const auto [read, reads, written, writes] = std::exchange(recent_[bin], {});
      counts& sum = settled_[bin];
      sum = {sum.read + (weight * read), sum.reads + (weight * reads),
             sum.written + (weight * written), sum.writes + (weight * writes)};
    }
  }

  /// The first use of a piece is as far as all that the call touched. A stored one is farther, by
  /// as much of the other `stored` bytes as like calls have used since one of them used it.
  [[gnu::cold]] void report(const context& run, std::uint64_t stored,
                            const pool_sizes& pools) const {
    const std::uint64_t beyond = std::max(stored, footprint_) - footprint_;
    const std::uint64_t longest = std::max(footprint_ + beyond, longest_added_);
    for (std::size_t bin = 0; bin < first_of_scratch; ++bin) {
      report(run, std::min(std::uint64_t{(bin % 4) + 5} << (bin / 4), longest), settled_[bin], 1);
    }
    report(run, footprint_, settled_[first_of_scratch], 1);
    for (std::size_t pool = 0; pool < pools.size(); ++pool) {
      for (std::uint64_t sixteenths = 1; sixteenths < 16; sixteenths += 2) {
        const double share = share_used(pools, pool, static_cast<double>(sixteenths) / 16);
        const double distance =
            static_cast<double>(footprint_) + (share * static_cast<double>(beyond));
        for (const double excess : crowding) {
          report(run, std::min(static_cast<std::uint64_t>(distance * (1 + excess)), longest),
                 settled_[first_of_stored + pool], 8 * crowding.size());
        }
      }
    }
  }

 private:
  static constexpr std::size_t first_of_scratch = 182;
  static constexpr std::size_t first_of_stored = first_of_scratch + 1;
  static constexpr std::size_t bins = first_of_stored + pool_sizes{}.size();
  static constexpr std::uint64_t least_generation = 1024;

  /// Pieces fall into a cache's sets at random, so a line is evicted from 8 ways once a Poisson
  /// number reaches 8. That is as if its distance were multiplied by 8 / Gamma(8), whose quartiles
  /// have these medians, less 1. Its own piece fills the sets evenly, and adds no variance.
  static constexpr std::array<double, 4> crowding{-0.29, -0.07, 0.18, 0.62};

  struct piece {
    std::uint64_t generation = 0;
    std::uint64_t size = 0;
    std::size_t farthest = 0;  ///< The bin of its longest distance since it was last written.
  };

  /// The pieces that were last used from generation `first` up to the next.
  struct generation {
    std::uint64_t first;
    std::uint64_t size;
  };

  struct counts {
    double read = 0;
    double reads = 0;
    double written = 0;
    double writes = 0;
  };

  [[gnu::noinline]] static void report(const context& run, std::uint64_t distance,
                                       const counts& all, double parts) {
    const auto part = [parts](double count) {
      return static_cast<std::uint64_t>(__builtin_round(count / parts));
    };
    if (all.read + all.written > 0) {
      run.read(place::in_working_set(bytes{distance}), bytes{part(all.read)}, part(all.reads));
      run.write(place::in_working_set(bytes{distance}), bytes{part(all.written)}, part(all.writes));
    }
  }

  /// The share of all that this call has not touched which other calls use, while they use that
  /// `share` of pool `own`. Each takes as much of a pool as this one did, anywhere in it.
  [[nodiscard]] double share_used(const pool_sizes& pools, std::size_t own, double share) const {
    const auto rate = [&](std::size_t pool) {
      const auto taken = static_cast<double>(touched_[pool]) / static_cast<double>(pools[pool] + 1);
      return -__builtin_log1p(-std::clamp(taken, 1e-12, 0.999));
    };
    double used = 0;
    double left = 0;
    for (std::size_t pool = 0; pool < pools.size(); ++pool) {
      const auto size = static_cast<double>(pools[pool] - std::min(pools[pool], touched_[pool]));
      used += size * (1 - __builtin_pow(1 - share, rate(pool) / rate(own)));
      left += size;
    }
    return left > 0 ? used / left : share;
  }

  /// Four to a doubling, as `traffic` has them.
  static std::size_t bin_of(std::uint64_t distance) noexcept {
    const std::uint64_t below = std::max<std::uint64_t>(distance, 64) - 1;
    const auto shift = static_cast<std::size_t>(61 - std::countl_zero(below));
    return std::min<std::size_t>((4 * shift) + (below >> shift) - 4, first_of_scratch - 1);
  }

  /// Returns the bytes that are newer. Of those in its own generation, half are taken to be.
  std::uint64_t remove(const piece& old) noexcept {
    std::uint64_t newer = 0;
    generation* at = &generations_.back();
    for (; at->first > old.generation; --at) {
      newer += at->size;
    }
    at->size -= old.size;
    return newer + (at->size / 2);
  }

  /// Old generations merge, but none grows beyond an eighth of its distance.
  void start_generation() {
    if (generations_.size() >= merge_at_) {
      generation* kept = &generations_.back();
      std::uint64_t newer = 0;
      for (std::size_t at = generations_.size() - 1; at-- > 0;) {
        const generation older = generations_[at];
        if (kept->size + older.size <= std::max(newer / 8, least_generation)) {
          *kept = {older.first, kept->size + older.size};
        } else {
          newer += kept->size;
          *--kept = older;
        }
      }
      generations_.erase(generations_.begin(), generations_.begin() + (kept - generations_.data()));
      merge_at_ = generations_.size() + 32;
    }
    generations_.push_back({++started_, 0});
  }

  std::unordered_map<std::uint64_t, piece> pieces_;
  std::vector<generation> generations_{{1, 0}};  ///< The oldest first.
  std::uint64_t started_ = 1;
  std::size_t turn_ = 0;
  std::size_t merge_at_ = 32;
  std::uint64_t footprint_ = 0;
  pool_sizes touched_{};
  std::uint64_t longest_added_ = 0;
  std::array<counts, bins> recent_{};
  std::array<counts, bins> settled_{};
};

}  // namespace memwall::hashing::detail
