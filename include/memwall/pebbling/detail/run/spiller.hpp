#pragma once

#include <algorithm>
#include <memwall/pebbling/detail/run/arena.hpp>
#include <memwall/pebbling/detail/run/transfer_plan.hpp>
#include <memwall/pebbling/detail/run/transfer_queue.hpp>
#include <memwall/pebbling/graph_value.hpp>
#include <span>
#include <utility>
#include <vector>

namespace memwall::pebbling::detail {

/// Moves a graph's values between its arena and an open store. If the store `overlaps`, each
/// transfer starts on another thread as early as it may, and only an operation that needs its bytes
/// waits for it. Otherwise each is performed at its own move.
template <class Slots>
class spiller {
 public:
  spiller(Slots& open, std::vector<transfer> transfers, std::span<std::byte> whole,
          std::span<const std::uint64_t> sizes)
      : open_{open}, transfers_{std::move(transfers)}, arena_{whole}, sizes_{sizes} {
    if constexpr (requires { static_cast<bool>(open.overlaps); }) {
      overlaps_ = open.overlaps && !transfers_.empty() && queue_.start();
    }
    for (std::size_t number = 0; number < transfers_.size(); ++number) {
      starts_.emplace_back(overlaps_ ? transfers_[number].earliest : transfers_[number].due,
                           number);
    }
    std::ranges::sort(starts_);
  }

  /// Call it after each move.
  void advance(std::size_t move) {
    for (; started_ < starts_.size() && starts_[started_].first == move; ++started_) {
      const std::size_t number = starts_[started_].second;
      if (transfers_[number].fills_arena()) {
        arena_poison::allow(place_of(number));
      }
      if (overlaps_) {
        queue_.submit(number);
      } else {
        (*this)(number);
      }
    }
    if (overlaps_ && passed_ < transfers_.size() && transfers_[passed_].due == move) {
      overdue_.push_back(passed_++);
    }
  }

  /// Waits until the operation's inputs have arrived, and the bytes that it writes have left. Until
  /// its own move a transfer is in no operation's way.
  void make_way_for(const operation& next) {
    std::erase_if(overdue_, [&](std::size_t number) {
      const auto meets = [&](auto part) { return overlap(part, place_of(number)); };
      if (!queue_.is_done(number) &&
          (meets(next.workspace) || std::ranges::any_of(next.outputs, meets) ||
           (transfers_[number].fills_arena() && std::ranges::any_of(next.inputs, meets)))) {
        queue_.wait_for(number);
      }
      return queue_.is_done(number);
    });
  }

  /// Whether the other thread may still use any of these bytes, which have just been freed.
  [[nodiscard]] bool is_moving(std::span<const std::byte> part) const {
    return std::ranges::any_of(overdue_, [&](std::size_t number) {
      return !queue_.is_done(number) && overlap(part, place_of(number));
    });
  }

  void finish() {
    for (const std::size_t number : overdue_) {
      queue_.wait_for(number);
    }
  }

  /// Performs a transfer.
  void operator()(std::size_t number) const {
    const transfer& next = transfers_[number];
    graph_value value{next.node, place_of(number)};
    if (next.call == store_call::put) {
      open_.put(next.node, std::as_const(value));
    } else if (next.call == store_call::get) {
      open_.get(next.node, value);
    } else if (next.call == store_call::take) {
      open_.take(next.node, value);
    } else {
      open_.erase(next.node);
    }
  }

 private:
  [[nodiscard]] std::span<std::byte> place_of(std::size_t number) const {
    const transfer& one = transfers_[number];
    return arena_.subspan(one.offset, one.call == store_call::erase ? 0 : sizes_[one.node]);
  }

  Slots& open_;
  std::vector<transfer> transfers_;
  std::span<std::byte> arena_;
  std::span<const std::uint64_t> sizes_;
  bool overlaps_ = false;
  std::vector<std::pair<std::size_t, std::size_t>> starts_;  ///< A move, and a transfer.
  std::size_t started_ = 0;
  std::size_t passed_ = 0;            ///< The transfers whose own moves have been made.
  std::vector<std::size_t> overdue_;  ///< Those of them that may not be done.
  transfer_queue<spiller> queue_{*this, transfers_.size()};  ///< Last, so that it stops first.
};

}  // namespace memwall::pebbling::detail
