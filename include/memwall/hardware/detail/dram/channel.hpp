#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <memwall/hardware/detail/dram/banks.hpp>

namespace memwall::detail {

/// Up to 32 requests that wait, oldest first, for room at their banks.
class dram_queue {
 public:
  [[nodiscard]] std::size_t size() const noexcept { return size_; }
  [[nodiscard]] bool is_full() const noexcept { return size_ == capacity; }
  /// A bit for each bank that one waits for.
  [[nodiscard]] std::uint64_t banks() const noexcept { return banks_; }

  [[nodiscard]] bool holds(std::uint64_t address) const noexcept {
    for (std::size_t at = 0; at < size_; ++at) {
      if (ring_[(first_ + at) % capacity].address == address) {
        return true;
      }
    }
    return false;
  }

  void push(const dram_request& asked) noexcept {
    ring_[(first_ + size_++) % capacity] = asked;
    ++waiting_[asked.bank];
    banks_ |= std::uint64_t{1} << asked.bank;
  }

  /// The oldest whose bank is not among `full`. There must be one.
  dram_request pop(std::uint64_t full) noexcept {
    std::size_t at = first_;
    while (((full >> ring_[at % capacity].bank) & 1U) != 0) {
      ++at;
    }
    const dram_request found = ring_[at % capacity];
    for (; at > first_; --at) {
      ring_[at % capacity] = ring_[(at - 1) % capacity];
    }
    ++first_;
    --size_;
    banks_ ^= std::uint64_t{--waiting_[found.bank] == 0 ? 1U : 0U} << found.bank;
    return found;
  }

 private:
  static constexpr std::size_t capacity = 32;

  std::array<dram_request, capacity> ring_{};
  std::array<std::uint8_t, most_dram_banks> waiting_{};
  std::size_t first_ = 0;
  std::size_t size_ = 0;
  std::uint64_t banks_ = 0;
};

/// One channel and its controller. It goes from event to event, and only as far as it is asked to.
/// In a cycle, commands issue first, and then one waiting request may move to its bank.
class dram_channel {
 public:
  dram_channel(const dram_geometry& shape, const dram_timing& time)
      : banks_{shape, time},
        ranks_{shape.ranks},
        read_delay_{time.cl + time.burst},
        refresh_period_{time.refi / static_cast<dram_cycle>(shape.ranks)} {}

  [[nodiscard]] const dram_banks& banks() const noexcept { return banks_; }
  /// Summed, once all have been served.
  [[nodiscard]] std::uint64_t read_cycles() const noexcept { return read_cycles_; }

  /// Returns the cycle, from `now`, at which there was room for it.
  dram_cycle accept(const dram_request& asked, dram_cycle now) noexcept {
    dram_queue& queue = queues_[asked.is_write ? 1 : 0];
    while (step(queue.is_full() ? no_cycle : std::max(now, room_at(asked)))) {
    }
    now = std::max(now, room_at(asked));
    std::uint16_t& alike = pending_[filter_slot(asked.address)];
    if (alike > 0 && (banks_.serves(asked) || queues_[1].holds(asked.address) ||
                      (!asked.is_write && queue.holds(asked.address)))) {
      return now;
    }
    ++alike;
    queue.push(asked);
    move_at_ = std::max(move_at_, now);
    read_cycles_ -= asked.is_write ? 0 : static_cast<std::uint64_t>(now);
    return now;
  }

  /// Serves every request, given that none comes after `now`.
  void drain(dram_cycle now) noexcept {
    run_until(now);
    move_at_ = std::max(move_at_, now);
    few_writes_ = 0;
    while (!banks_.is_empty() || queues_[0].size() + queues_[1].size() > 0) {
      step(no_cycle);
    }
  }

  void run_until(dram_cycle end) noexcept {
    while (step(end)) {
    }
  }

 private:
  static constexpr int filter_bits = 12;

  static std::size_t filter_slot(std::uint64_t address) noexcept {
    return (address * 0x9E37'79B9'7F4A'7C15) >> (64 - filter_bits);
  }

  [[nodiscard]] dram_cycle room_at(const dram_request& asked) const noexcept {
    return room_at_[asked.is_write ? 1 : 0];
  }

  /// Writes wait until their queue is full, or holds more than a few while the banks are idle.
  /// Those then waiting all go before any read.
  [[nodiscard]] std::size_t writes_to_move() const noexcept {
    const dram_queue& writes = queues_[1];
    const bool starts = writes.is_full() || (writes.size() > few_writes_ && banks_.is_empty());
    return draining_ == 0 && starts ? writes.size() : draining_;
  }

  /// Does the next thing, unless that is at `end` or later.
  [[gnu::flatten]] bool step(dram_cycle end) noexcept {
    const dram_cycle command_at = banks_.next_time();
    const std::size_t writes = writes_to_move();
    const std::size_t side = writes > 0 ? 1 : 0;
    const dram_cycle move_at = (queues_[side].banks() & ~banks_.full()) != 0 ? move_at_ : no_cycle;
    const dram_cycle now = std::min({command_at, move_at, refresh_at_});
    if (now >= end) {
      return false;
    }
    if (now > move_at_ || now == move_at) {
      draining_ = writes;
    }
    if (now == refresh_at_) [[unlikely]] {
      refresh(move_at == no_cycle && end != no_cycle ? end : now);
    } else if (now == command_at) {
      move_at_ = std::max(move_at_, now);
      if (const auto done = banks_.issue()) {
        --pending_[filter_slot(done->address)];
        read_cycles_ += done->is_write ? 0 : static_cast<std::uint64_t>(now + read_delay_);
      }
    } else {
      move_at_ = now + 1;
      room_at_[side] = queues_[side].is_full() ? move_at_ : room_at_[side];
      draining_ -= side;
      banks_.add(queues_[side].pop(banks_.full()), now);
    }
    return true;
  }

  /// The ranks take turns. While the banks rest, all but the last rounds before `quiet_until` are
  /// only counted.
  void refresh(dram_cycle quiet_until) noexcept {
    const dram_cycle round = refresh_period_ * static_cast<dram_cycle>(ranks_);
    if (const dram_cycle rounds = ((quiet_until - refresh_at_) / round) - 1;
        rounds > 0 && banks_.is_at_rest()) {
      banks_.count_refreshes(static_cast<std::uint64_t>(rounds) * ranks_);
      refresh_at_ += rounds * round;
    }
    banks_.refresh(next_rank_, refresh_at_);
    next_rank_ = (next_rank_ + 1) % ranks_;
    refresh_at_ += refresh_period_;
  }

  dram_banks banks_;
  std::array<dram_queue, 2> queues_;     ///< Of reads, and of writes.
  std::array<dram_cycle, 2> room_at_{};  ///< When each last ceased to be full.
  dram_cycle move_at_ = 0;
  std::size_t draining_ = 0;
  std::size_t few_writes_ = 8;
  std::size_t ranks_;
  std::size_t next_rank_ = 0;
  dram_cycle read_delay_;
  dram_cycle refresh_period_;
  dram_cycle refresh_at_ = refresh_period_;
  std::uint64_t read_cycles_ = 0;
  /// Unserved requests, counted by a hash of their address, so that few are searched for.
  std::array<std::uint16_t, std::size_t{1} << filter_bits> pending_{};
};

}  // namespace memwall::detail
