#pragma once

#include <memwall/pebbling/detail/chain/compressed_schedule.hpp>

namespace memwall::pebbling::detail {

/// Expands a compressed schedule, for a `walk_iterator`. It keeps a frame for each checkpoint.
class schedule_walk {
 public:
  using value_type = action;

  schedule_walk() = default;

  /// `whole` outlives the walk, but may be moved.
  explicit schedule_walk(const compressed_schedule& whole)
      : items_{whole.items_.data()}, rules_{whole.rules_.data()}, pending_(1) {
    enter(whole.whole(), {.count = 1}, 0);
  }

  action* write(action* out, const action* limit) {
    while (out < limit && (depth_ > 0 || !frames_.empty())) {
      if (depth_ == 0) {
        out = write_item(out);
      } else {
        out = is_mixed_ ? write_mixed(out) : write_binomial(out, limit);
      }
    }
    return out;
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

  /// Of a binomial or mixed schedule. In the latter, a stored single step is a tape.
  struct segment {
    std::uint64_t base;
    std::uint64_t length;
    std::uint64_t slots;
    std::uint64_t sweeps;  ///< Enough, and perhaps a few more.
    bool is_stored;

    std::uint64_t split() noexcept {
      if (slots == 1 || length <= slots + 1) {
        return slots == 1 ? length - 1 : 1;
      }
      while (reach(slots, sweeps - 1) >= length) {
        --sweeps;
      }
      return binomial_split(length, slots, sweeps);
    }
  };

  void enter(const rule& callee, const item& call, std::uint64_t base) {
    if (callee.first < callee.end) {
      frames_.push_back({callee.first, callee.first, callee.end, base, call.length, call.count});
    }
  }

  action* write_item(action* out) {
    frame& now = frames_.end()[-1];
    const item& next = items_[now.at++];
    const std::uint64_t step = now.base + next.offset;
    if (now.at == now.end) {  // Before any call, so that a last call takes no frame.
      now.at = now.first;
      now.base += now.stride;
      if (--now.repeats == 0) {
        frames_.resize(frames_.size() - 1);
      }
    }
    if (next.kind == item_kind::action) {
      *out++ = {next.does, next.target, step, next.length == 0 ? 0 : step + next.length};
    } else if (next.kind != item_kind::call) {
      tier_ = next.target;
      is_mixed_ = next.kind == item_kind::mixed;
      pending_[depth_++] = {step, next.length, next.count, sweeps_for(next.length, next.count),
                            next.does == action_kind::load};
    } else {
      enter(rules_[next.target], next, step);
    }
    return out;
  }

  [[gnu::flatten]] action* write_binomial(action* out, const action* limit) {
    using enum action_kind;
    const std::uint32_t tier = tier_;
    const std::size_t room = depth_ + (static_cast<std::size_t>(limit - out + 1) / 2);
    if (room > pending_.size()) {
      pending_.resize(room);
    }
    segment* const bottom = pending_.data();
    segment* top = bottom + depth_ - 1;
    segment now = *top;
    while (out < limit) {
      if (now.length > 1) {
        const std::uint64_t split = now.split();
        *out++ = {now.is_stored ? load : store, tier, now.base};
        *out++ = {advance, 0, now.base, now.base + split};
        *top++ = {now.base, split, now.slots, now.sweeps, true};
        now = {now.base + split, now.length - split, now.slots - 1, now.sweeps, false};
        continue;
      }
      *out = {take, tier, now.base};
      out += now.is_stored ? 1 : 0;
      *out++ = {tape, 0, now.base};
      *out++ = {reverse, 0, now.base};
      if (top == bottom) {
        depth_ = 0;
        return out;
      }
      now = *--top;
    }
    *top = now;
    depth_ = static_cast<std::size_t>(top - bottom) + 1;
    return out;
  }

  [[gnu::noinline]] action* write_mixed(action* out) {
    using enum action_kind;
    const auto [base, length, slots, sweeps, is_stored] = pending_[--depth_];
    if (length == 1) {
      *out++ = {is_stored ? take_tape : tape, 0, base};
      *out++ = {reverse, 0, base};
      return out;
    }
    std::uint64_t split = 1;
    if (length > slots + 1) {
      split = mixed_shape{length, slots}.split();
      *out++ = {is_stored ? load : store, 0, base};
      *out++ = {advance, 0, base, base + split};
    } else {
      *out = {take, 0, base};
      out += is_stored ? 1 : 0;
      *out++ = {tape, 0, base};
      *out++ = {store_tape, 0, base};
    }
    if (depth_ + 2 > pending_.size()) {
      pending_.resize(2 * (depth_ + 1));
    }
    pending_[depth_++] = {base, split, slots, sweeps, true};
    pending_[depth_++] = {base + split, length - split, slots - 1, sweeps, false};
    return out;
  }

  const item* items_ = nullptr;
  const rule* rules_ = nullptr;
  buffer<frame> frames_;
  buffer<segment> pending_;  ///< A stack of `depth_`, with room for all that one `write` adds.
  std::size_t depth_ = 0;
  std::uint32_t tier_ = 0;
  bool is_mixed_ = false;
};

/// A forward iterator over a `Walk`, whose `write(out, limit)` gives the next values and returns
/// their end. That may be up to 6 past the limit. Copying an iterator copies the walk.
template <class Walk>
class walk_iterator {
 public:
  using value_type = typename Walk::value_type;
  using difference_type = std::int64_t;
  using iterator_concept = std::forward_iterator_tag;

  walk_iterator() = default;
  constexpr explicit walk_iterator(std::uint64_t end) : index_{end} {}
  constexpr explicit walk_iterator(Walk walk) : walk_{std::move(walk)} { refill(); }

  constexpr value_type operator*() const noexcept { return ready_[at_]; }
  [[nodiscard]] constexpr bool is_done() const noexcept { return end_ == 0; }
  constexpr bool operator==(const walk_iterator& end) const noexcept {
    return index_ == end.index_;
  }

  constexpr walk_iterator& operator++() {
    ++index_;
    if (++at_ == end_) {
      refill();
    }
    return *this;
  }

  constexpr walk_iterator operator++(int) {
    walk_iterator before = *this;
    ++*this;
    return before;
  }

 private:
  constexpr void refill() {
    value_type* const first = ready_.data();
    at_ = 0;
    end_ = static_cast<std::size_t>(walk_.write(first, first + ready_.size() - 6) - first);
  }

  Walk walk_;
  std::array<value_type, 64> ready_{};
  std::size_t at_ = 0;
  std::size_t end_ = 0;
  std::uint64_t index_ = 0;
};

}  // namespace memwall::pebbling::detail
