#pragma once

// A schedule compressed as a grammar. A rule is a list of actions, of binomial or mixed schedules
// and of repeated calls of earlier rules. Steps within a rule count from wherever it is called.

#include <memwall/core/detail/buffer.hpp>
#include <memwall/pebbling/action.hpp>
#include <memwall/pebbling/detail/chain/mixed.hpp>

namespace memwall::pebbling::detail {

using memwall::detail::buffer;

enum class item_kind : std::uint8_t { action, binomial, mixed, call };

struct item {
  item_kind kind{};
  action_kind does{};        ///< For a binomial schedule, `load` if its base is already stored.
  std::uint32_t target = 0;  ///< A tier or, for a call, a rule.
  std::uint64_t offset = 0;
  std::uint64_t length = 0;  ///< Steps or, between the repeats of a call, the stride modulo 2^64.
  std::uint64_t count = 0;   ///< Slots, or repeats.
};

/// The items from `first` up to `end`, and what they expand to.
struct rule {
  std::size_t first = 0;
  std::size_t end = 0;
  std::uint64_t actions = 0;
  std::uint64_t steps = 0;  ///< Run forwards, with or without a tape.
  bool holds_tapes = false;
};

using rule_id = std::uint32_t;

/// What a rule does to one tier.
struct tier_tally {
  std::uint64_t writes = 0;
  std::uint64_t reads = 0;
  std::int64_t held = 0;  ///< Slots at the end, over those at the start. So is the peak.
  std::int64_t peak = 0;
};

[[noreturn]] inline void refuse_count() {
  memwall::detail::fail(
      "pebbling: the count of the schedule's steps would overflow; give it more slots");
}

/// Items are added to the open rule, until `close` gives it an id and opens the next.
class compressed_schedule {
 public:
  compressed_schedule() : compressed_schedule{1} {}
  explicit compressed_schedule(std::size_t tiers) : tiers_{tiers}, tallies_(tiers) {
    items_.reserve(32);  // A planner makes many small ones.
    rules_.reserve(16);
    tallies_.reserve(16 * tiers);
  }

  [[gnu::noinline]] void add(action_kind does, std::uint64_t step, std::size_t tier = 0) {
    using enum action_kind;
    append({item_kind::action, does, static_cast<std::uint32_t>(tier), step}, 1,
           does == tape ? 1 : 0);
    open_.holds_tapes |= does == store_tape;
    if (does == store || does == store_tape) {
      count(tier, {.writes = 1, .held = 1, .peak = 1}, 1);
    } else if (does > store) {
      count(tier, {.reads = does == discard ? 0U : 1U, .held = does == load ? 0 : -1}, 1);
    }
  }

  void advance(std::uint64_t from, std::uint64_t length) {
    append({item_kind::action, action_kind::advance, 0, from, length}, 1, length);
  }

  /// Reverses `length` steps from the working state. For more than one step, it needs a slot.
  void binomial(std::uint64_t from, std::uint64_t length, std::uint64_t slots, std::size_t tier) {
    if (length == 1) {
      add(action_kind::tape, from);
      add(action_kind::reverse, from);
    } else if (length > 1) {
      slots = std::min(slots, length - 1);
      const auto [advances, stores] = count_binomial(length, slots);
      append({item_kind::binomial, {}, static_cast<std::uint32_t>(tier), from, length, slots},
             (4 * length) - 2 + stores, advances + length);
      count(tier, {stores, length - 1, 0, static_cast<std::int64_t>(slots)}, 1);
    }
  }

  /// Reverses `length` steps, at least 2, from their base in `tier`, with no other slot.
  void from_one_slot(std::uint64_t length, std::size_t tier) {
    append({item_kind::binomial, action_kind::load, static_cast<std::uint32_t>(tier), 0, length, 1},
           (4 * length) - 1, wide_count{length} * (length + 1) / 2);
    count(tier, {.reads = length, .held = -1}, 1);
  }

  [[gnu::noinline]] void call(rule_id callee, std::uint64_t offset, std::uint64_t repeats = 1,
                              std::uint64_t stride = 0) {
    if (const rule called = rules_[callee]; repeats > 0) {
      append({item_kind::call, {}, callee, offset, stride, repeats},
             wide_count{called.actions} * repeats, wide_count{called.steps} * repeats);
      open_.holds_tapes |= called.holds_tapes;
      for (std::size_t tier = 0; tier < tiers_; ++tier) {
        count(tier, tallies_[(callee * tiers_) + tier], repeats);
      }
    }
  }

  [[gnu::noinline]] rule_id close() {
    open_.end = items_.size();
    rules_.push_back(std::exchange(open_, {.first = items_.size()}));
    tallies_.resize(tallies_.size() + tiers_);
    return static_cast<rule_id>(rules_.size() - 1);
  }

  /// The rule closed last, which is the whole schedule.
  [[nodiscard]] rule whole() const noexcept { return rules_.empty() ? rule{} : rules_.end()[-1]; }
  /// What that rule does to a tier.
  [[nodiscard]] tier_tally use_of(std::size_t tier) const noexcept {
    return tallies_[tallies_.size() - (2 * tiers_) + tier];
  }

  // Each of the rest closes a rule that starts from the working state. Call it with no items open.

  rule_id binomial_rule(std::uint64_t length, std::uint64_t slots, std::size_t tier) {
    binomial(0, length, slots, tier);
    return close();
  }

  /// Stores the state in `tier`, and advances over `length` steps.
  rule_id checkpoint_rule(std::uint64_t length, std::size_t tier) {
    add(action_kind::store, 0, tier);
    advance(0, length);
    return close();
  }

  /// Goes up by `repeats` strides, calls `middle` there, and comes down again.
  rule_id around(rule_id up, rule_id down, std::uint64_t repeats, std::uint64_t stride,
                 rule_id middle) {
    call(up, 0, repeats, stride);
    call(middle, repeats * stride);
    call(down, (repeats - 1) * stride, repeats, 0 - stride);
    return close();
  }

  /// Holds the tapes of the first `taped` steps in tier 0, around `rest`, which starts after them.
  rule_id holding_tapes(std::uint64_t taped, rule_id rest) {
    add(action_kind::tape, 0);
    add(action_kind::store_tape, 0);
    const rule_id up = close();
    add(action_kind::take_tape, 0);
    add(action_kind::reverse, 0);
    return around(up, close(), taped, 1, rest);
  }

  /// Holds something for every step but the last: its tape in tier 0, or its state in `tier`.
  rule_id holding_all(std::uint64_t length, bool tapes, std::size_t tier) {
    return tapes && length > 1 ? holding_tapes(length - 1, binomial_rule(1, 0, 0))
                               : binomial_rule(length, length, tier);
  }

  /// The fewest steps that `slots` of one tier allow. Only tier 0 may hold `tapes`.
  rule_id fewest_steps(std::uint64_t length, std::uint64_t slots, bool tapes, std::size_t tier) {
    if (!tapes) {
      return binomial_rule(length, slots, tier);
    }
    if (length <= slots + 1) {
      return holding_all(length, true, 0);
    }
    const mixed_shape shape{length, slots};
    const std::uint64_t stores = shape.stores();
    append({item_kind::mixed, {}, 0, 0, length, slots}, (4 * length) - 2 + stores,
           shape.advances() + length);
    open_.holds_tapes = true;
    count(0, {stores + shape.tapes(), length - 1, 0, static_cast<std::int64_t>(slots)}, 1);
    return close();
  }

  /// Stores a state in `tier` every `period` steps. `inner(steps)` gives the rule for what lies
  /// between.
  rule_id periodic(std::uint64_t length, std::uint64_t period, std::size_t tier,
                   const auto& inner) {
    if (length <= period) {
      return inner(length);
    }
    const std::uint64_t repeats = (length - 1) / period;
    const rule_id full = inner(period);
    const rule_id last = inner(length - (repeats * period));
    const rule_id up = checkpoint_rule(period, tier);
    add(action_kind::take, 0, tier);
    call(full, 0);
    return around(up, close(), repeats, period, last);
  }

 private:
  friend class schedule_walk;

  [[gnu::noinline]] void append(const item& next, wide_count actions, wide_count steps) {
    if (std::max(open_.actions + actions, open_.steps + steps) >= wide_count{1} << 63) {
      refuse_count();
    }
    open_.actions += static_cast<std::uint64_t>(actions);
    open_.steps += static_cast<std::uint64_t>(steps);
    items_.push_back(next);
  }

  /// None of these exceeds the actions, which have been counted.
  void count(std::size_t tier, tier_tally each, std::uint64_t repeats) {
    tier_tally& open = tallies_[tallies_.size() - tiers_ + tier];
    const std::int64_t gained = each.held * static_cast<std::int64_t>(repeats);
    const std::int64_t before_last = std::max<std::int64_t>(gained - each.held, 0);
    open.peak = std::max(open.peak, open.held + before_last + each.peak);
    open.held += gained;
    open.writes += each.writes * repeats;
    open.reads += each.reads * repeats;
  }

  std::size_t tiers_;
  rule open_;
  buffer<item> items_;
  buffer<rule> rules_;
  buffer<tier_tally> tallies_;  ///< For each rule and tier.
};

}  // namespace memwall::pebbling::detail
