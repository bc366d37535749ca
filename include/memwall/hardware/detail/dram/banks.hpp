#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memwall/hardware/detail/dram/timers.hpp>
#include <optional>
#include <utility>
#include <vector>

namespace memwall::detail {

struct dram_request {
  std::uint64_t address;
  std::uint32_t row;
  std::uint16_t bank;  ///< Within its channel, rank by rank and then group by group.
  bool is_write;
};

struct dram_counts {
  std::array<std::uint64_t, 2> bursts{};  ///< Read, and written.
  std::uint64_t row_hits = 0;
  std::uint64_t activations = 0;
  std::uint64_t refreshes = 0;
  dram_cycle done_at = 0;
};

/// The banks of one channel, each with its open row and a queue of 8 requests. A request to the
/// open row goes first, but after four such the oldest request may close the row.
///
/// A precharge depends on no other bank, so it is booked as soon as it is wanted, and is no event.
/// A request to the open row that comes before its cycle calls it off.
class dram_banks {
 public:
  dram_banks(const dram_geometry& shape, const dram_timing& time)
      : time_{time},
        timers_{shape, time},
        rank_bits_{std::countr_zero(shape.bank_groups * shape.banks)},
        banks_(shape.ranks << rank_bits_),
        ranks_(shape.ranks) {}

  [[nodiscard]] const dram_counts& counts() const noexcept { return counts_; }
  [[nodiscard]] bool is_empty() const noexcept { return queued_ == 0; }
  /// A bit for each bank whose queue has no room.
  [[nodiscard]] std::uint64_t full() const noexcept { return full_; }

  /// Whether nothing but refreshes would ever happen.
  [[nodiscard]] bool is_at_rest() const noexcept {
    return is_empty() && std::ranges::all_of(ranks_, [](const rank& it) { return it.open == 0; });
  }

  /// Summed over the ranks, the cycles before `now` in which one had a row open.
  [[nodiscard]] double open_cycles(dram_cycle now) const noexcept {
    double sum = 0;
    for (const rank& each : ranks_) {
      sum += static_cast<double>(
          each.open_cycles + (each.open > 0 ? now : std::min<dram_cycle>(now - each.closed_at, 0)));
    }
    return sum;
  }

  /// Whether a queued request would serve `asked` too.
  [[nodiscard]] bool serves(const dram_request& asked) const noexcept {
    const bank& own = banks_[asked.bank];
    for (unsigned at = 0; at < own.size; ++at) {
      if (own.addresses[at] == asked.address &&
          (!asked.is_write || ((own.writes >> at) & 1U) != 0)) {
        return true;
      }
    }
    return false;
  }

  /// Its commands may issue from the next cycle.
  void add(const dram_request& asked, dram_cycle now) noexcept {
    wait_until(now + 1);
    bank& own = banks_[asked.bank];
    if (asked.row == own.closing_row && now < own.precharge_at) [[unlikely]] {
      open(asked.bank, asked.row, now);
      timers_.post(activating, asked.bank, false, now);
    }
    own.rows[own.size] = asked.row;
    own.addresses[own.size] = asked.address;
    own.writes |= (asked.is_write ? 1U : 0U) << own.size;
    full_ |= std::uint64_t{++own.size == depth ? 1U : 0U} << asked.bank;
    ++queued_;
    if (asked.row == own.open_row) {
      const unsigned alike = own.hits & (asked.is_write ? own.writes : ~own.writes);
      own.hits |= 1U << (own.size - 1);
      if (alike == 0) {
        post_bursts(asked.bank);
      }
    } else if (own.size == 1) {
      close(asked.bank, now + 1);
    }
  }

  /// Closes the rank's rows, and refreshes it when the last has closed.
  void refresh(std::size_t number, dram_cycle now) noexcept {
    wait_until(now);
    const std::size_t first = number << rank_bits_;
    const std::size_t end = (number + 1) << rank_bits_;
    dram_cycle start = now;
    for (std::size_t at = first; at < end; ++at) {
      close(at, now);
      start = std::max(start, banks_[at].activate_at);
    }
    for (std::size_t at = first; at < end; ++at) {
      banks_[at].activate_at = start + time_.rfc;
      banks_[at].closing_row = closed;
      post_bursts(at);
      timers_.post(activating, at, banks_[at].size > 0, start + time_.rfc);
    }
    ++counts_.refreshes;
  }

  void count_refreshes(std::uint64_t count) noexcept { counts_.refreshes += count; }

  /// When `issue` should next be called.
  dram_cycle next_time() noexcept {
    if (is_stale_) {
      is_stale_ = false;
      next_ = is_empty() ? dram_timers::choice{} : timers_.next(row_bus_, column_bus_, last_bank_);
    }
    return next_.time;
  }

  /// Gives the next command. If that is a read or a write, returns its request.
  std::optional<dram_request> issue() noexcept {
    const auto [now, number, is_command] = next_;
    wait_until(now);
    is_stale_ = true;
    if (!is_command) {
      return std::nullopt;
    }
    last_bank_ = number;
    const bank& own = banks_[number];
    if (own.open_row == closed) {
      row_bus_ = now + 1;
      column_bus_ = time_.has_row_bus ? column_bus_ : row_bus_;
      activate(number, now);
      return std::nullopt;
    }
    if ((own.hits & 1U) == 0 && own.served == hits_before_yielding && own.precharge_at <= now) {
      close(number, now - time_.rp);  // It was due before this burst.
      post_bursts(number);
      return std::nullopt;
    }
    column_bus_ = now + 1;
    row_bus_ = time_.has_row_bus ? row_bus_ : column_bus_;
    return burst(number, now);
  }

 private:
  static constexpr unsigned depth = 8;
  static constexpr unsigned hits_before_yielding = 4;
  static constexpr std::uint32_t closed = 0xFFFF'FFFF;

  struct bank {
    // Twice the depth, so that the requests after any one can be moved down as a fixed block.
    std::array<std::uint32_t, std::size_t{2} * depth> rows{};
    std::array<std::uint64_t, std::size_t{2} * depth> addresses{};
    unsigned size = 0;
    unsigned writes = 0;  ///< A bit for each request.
    unsigned hits = 0;    ///< A bit for each request to the open row.
    std::uint32_t open_row = closed;
    std::uint32_t served = 0;  ///< From the open row, counted up to `hits_before_yielding`.
    std::uint32_t closing_row = closed;  ///< That whose precharge was last booked.
    dram_cycle activate_at = 0;
    dram_cycle burst_at = 0;
    dram_cycle precharge_at = 0;
  };

  struct rank {
    std::array<dram_cycle, 4> window_ends{};  ///< Of the last four activations.
    std::size_t activations = 0;
    std::size_t open = 0;        ///< Banks.
    dram_cycle open_cycles = 0;  ///< Less the cycle of opening, while any bank is open.
    dram_cycle closed_at = 0;    ///< Of the latest precharge booked.
  };

  void post_bursts(std::size_t number) noexcept {
    const bank& own = banks_[number];
    timers_.post(reading, number, (own.hits & ~own.writes) != 0, own.burst_at);
    timers_.post(writing, number, (own.hits & own.writes) != 0, own.burst_at);
    is_stale_ = true;
  }

  void wait_until(dram_cycle now) noexcept {
    timers_.keep_up_with(now);
    row_bus_ = std::max(row_bus_, now);
    column_bus_ = std::max(column_bus_, now);
  }

  void open(std::size_t number, std::uint32_t row, dram_cycle now) noexcept {
    bank& own = banks_[number];
    own.open_row = row;
    own.closing_row = closed;
    unsigned hits = 0;
#pragma GCC unroll 8
    for (unsigned at = 0; at < depth; ++at) {
      hits |= (own.rows[at] == row ? 1U : 0U) << at;
    }
    own.hits = hits & ((1U << own.size) - 1);
    post_bursts(number);
    rank& whole = ranks_[number >> rank_bits_];
    whole.open_cycles -= whole.open++ == 0 ? std::max(now, whole.closed_at) : 0;
  }

  /// Books a precharge, if a row is open, and the activation for the oldest request.
  void close(std::size_t number, dram_cycle earliest) noexcept {
    bank& own = banks_[number];
    if (own.open_row != closed) {
      own.closing_row = std::exchange(own.open_row, closed);
      own.hits = 0;
      own.precharge_at = std::max(own.precharge_at, earliest);
      own.activate_at = own.precharge_at + time_.rp;
      rank& whole = ranks_[number >> rank_bits_];
      whole.closed_at = std::max(whole.closed_at, own.precharge_at);
      whole.open_cycles += --whole.open == 0 ? whole.closed_at : 0;
    }
    timers_.post(activating, number, own.size > 0, own.activate_at);
    is_stale_ = true;
  }

  void activate(std::size_t number, dram_cycle now) noexcept {
    bank& own = banks_[number];
    own.served = 0;
    own.burst_at = now + time_.rcd;
    own.precharge_at = now + time_.ras;
    open(number, own.rows[0], now);
    timers_.post(activating, number, false, now);
    rank& whole = ranks_[number >> rank_bits_];
    whole.window_ends[whole.activations++ % 4] = now + time_.faw;
    timers_.after_activation(number, now, whole.window_ends[whole.activations % 4]);
    ++counts_.activations;
  }

  dram_request burst(std::size_t number, dram_cycle now) noexcept {
    bank& own = banks_[number];
    const unsigned due = (timers_.is_due(reading, number, now) ? ~own.writes : 0) |
                         (timers_.is_due(writing, number, now) ? own.writes : 0);
    const auto at = static_cast<unsigned>(std::countr_zero(own.hits & due));
    const dram_request done{own.addresses[at], own.open_row, static_cast<std::uint16_t>(number),
                            ((own.writes >> at) & 1U) != 0};
    remove(own, at);
    full_ &= ~(std::uint64_t{1} << number);
    --queued_;

    const dram_cycle end = now + (done.is_write ? time_.cwl : time_.cl) + time_.burst;
    own.precharge_at = std::max(own.precharge_at, done.is_write ? end + time_.wr : now + time_.rtp);
    counts_.done_at = std::max(counts_.done_at, end);
    ++counts_.bursts[done.is_write ? 1 : 0];
    counts_.row_hits += own.served > 0 ? 1 : 0;
    own.served = std::min(own.served + 1, hits_before_yielding);
    timers_.after_burst(number, done.is_write, now);
    post_bursts(number);
    if (own.hits == 0 && own.size > 0) {
      close(number, now);
    }
    return done;
  }

  static void remove(bank& own, unsigned at) noexcept {
    const auto close_gap = [at]<class T, std::size_t Size>(std::array<T, Size>& values) {
      std::array<T, depth> later;
      std::copy_n(values.begin() + at + 1, depth, later.begin());
      std::memcpy(&values[at], later.data(), sizeof later);
    };
    close_gap(own.rows);
    close_gap(own.addresses);
    const unsigned below = (1U << at) - 1;
    own.writes = (own.writes & below) | ((own.writes >> 1) & ~below);
    own.hits = (own.hits & below) | ((own.hits >> 1) & ~below);
    --own.size;
  }

  dram_timing time_;
  dram_timers timers_;
  int rank_bits_;
  std::vector<bank> banks_;
  std::vector<rank> ranks_;
  std::uint64_t full_ = 0;
  std::size_t queued_ = 0;
  dram_cycle row_bus_ = 0;
  dram_cycle column_bus_ = 0;
  std::size_t last_bank_ = 0;
  dram_timers::choice next_;
  bool is_stale_ = false;
  dram_counts counts_;
};

}  // namespace memwall::detail
