#pragma once

#include <array>
#include <cstdint>
#include <memwall/pebbling/detail/chain/compressed_schedule.hpp>
#include <utility>
#include <vector>

namespace memwall::pebbling::detail {

/// Expands a compressed schedule, a few actions at a time. It keeps a frame for each checkpoint.
class schedule_walk {
 public:
  schedule_walk() = default;

  /// `whole` outlives the walk, but may be moved.
  explicit schedule_walk(const compressed_schedule& whole)
      : items_{whole.items().data()}, rules_{whole.rules().data()} {
    enter(whole.whole(), {.count = 1}, 0);
    refill();
  }

  [[nodiscard]] action current() const noexcept { return ready_[at_]; }

  void next() {
    if (++at_ == end_) {
      refill();
    }
  }

 private:
  struct frame {
    std::size_t at;
    std::size_t first;
    std::size_t end;
    std::uint64_t base;
    std::uint64_t stride;
    std::uint64_t repeats;
  };

  void enter(const rule& callee, const item& call, std::uint64_t base) {
    if (callee.first < callee.end) {
      frames_.push_back({callee.first, callee.first, callee.end, base, call.length, call.count});
    }
  }

  void refill() {
    action* out = ready_.data();
    const action* const limit = out + (std::ssize(ready_) - revolve_walk::most_at_once);
    while (out < limit && !(binomial_.is_done() && frames_.empty())) {
      out = binomial_.is_done() ? write_item(out) : binomial_.write(out, limit);
    }
    at_ = 0;
    end_ = static_cast<std::size_t>(out - ready_.data());
  }

  action* write_item(action* out) {
    frame& now = frames_.back();
    const item& next = items_[now.at++];
    const std::uint64_t step = now.base + next.offset;
    if (now.at == now.end) {  // Before any call, so that a last call takes no frame.
      now.at = now.first;
      now.base += now.stride;
      if (--now.repeats == 0) {
        frames_.pop_back();
      }
    }
    if (next.kind == item_kind::action) {
      *out++ = {next.does, next.target, step, next.length == 0 ? 0 : step + next.length};
    } else if (next.kind == item_kind::binomial) {
      binomial_.start(step, next.length, next.count, next.target);
    } else {
      enter(rules_[next.target], next, step);
    }
    return out;
  }

  const item* items_ = nullptr;
  const rule* rules_ = nullptr;
  std::vector<frame> frames_;
  revolve_walk binomial_;
  std::array<action, 64> ready_{};
  std::size_t at_ = 0;
  std::size_t end_ = 0;
};

/// A forward iterator over a `Walk`, which has `current()` and `next()`. Copying one copies the
/// walk.
template <class Walk>
class walk_iterator {
 public:
  using value_type = decltype(std::declval<Walk>().current());
  using difference_type = std::int64_t;
  using iterator_concept = std::forward_iterator_tag;

  walk_iterator() = default;
  constexpr walk_iterator(Walk walk, std::uint64_t index) : walk_{std::move(walk)}, index_{index} {}

  constexpr value_type operator*() const noexcept { return walk_.current(); }
  constexpr bool operator==(const walk_iterator& end) const noexcept {
    return index_ == end.index_;
  }

  constexpr walk_iterator& operator++() {
    walk_.next();
    ++index_;
    return *this;
  }

  constexpr walk_iterator operator++(int) {
    walk_iterator before = *this;
    ++*this;
    return before;
  }

 private:
  Walk walk_;
  std::uint64_t index_ = 0;
};

}  // namespace memwall::pebbling::detail
