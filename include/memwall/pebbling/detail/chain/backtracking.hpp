#pragma once

// Follows a planner's choices back from the whole chain, and writes a rule for each subproblem that
// it meets. Slots are lined up in columns, the cheapest first.

#include <compare>
#include <map>
#include <memwall/pebbling/detail/planner.hpp>

namespace memwall::pebbling::detail {

/// Steps to be reversed with the columns up to `column`. Their base is the working state or, if
/// `is_stored`, in that column's slot.
struct subproblem {
  std::uint64_t length = 0;
  std::uint64_t column = 0;
  bool is_stored = false;

  friend constexpr auto operator<=>(const subproblem&, const subproblem&) = default;
};

enum class choice_kind : std::uint8_t {
  binomial,  ///< With `amount` slots.
  descend,   ///< To the column `amount`.
  tape,      ///< The first step's tape takes the column's slot.
  split,     ///< The base takes it, and the working state advances by `amount`.
};

/// How the schedule of a subproblem begins.
struct choice {
  choice_kind kind{};
  std::uint64_t amount = 0;
  std::size_t tier = 0;  ///< Of the subproblem's column.
};

template <class Chain>
class backtracker {
 public:
  explicit backtracker(const Chain& problem) : out{problem.tiers.size()} {}

  /// Call it with no items open. `choose` answers `binomial` for a single step.
  [[gnu::noinline]] rule_id rule_for(
      const subproblem& whole, memwall::detail::function_ref<choice(const subproblem&)> choose) {
    // The parts of a subproblem sort before it, so they are found downwards and written upwards.
    const auto last = find(whole);
    for (auto at = std::next(last); at != met_.begin();) {
      if (auto& [part, known] = *--at; !known.is_written) {
        const choice chosen = known.chosen = choose(part);
        if (chosen.kind != choice_kind::binomial) {
          known.upper = &find(upper_part(part, chosen))->second.id;
        }
        if (chosen.kind == choice_kind::split) {
          known.lower = &find({chosen.amount, part.column, true})->second.id;
        }
      }
    }
    for (auto& [part, known] : met_) {
      if (!std::exchange(known.is_written, true)) {
        write(part, known);
        known.id = out.close();
      }
    }
    return last->second.id;
  }

  compressed_schedule out;

 private:
  struct entry {
    choice chosen{};
    const rule_id* upper = nullptr;  ///< The part that is reversed first.
    const rule_id* lower = nullptr;  ///< After a split, the other.
    rule_id id = 0;
    bool is_written = false;
  };

  [[gnu::noinline]] auto find(const subproblem& part) { return met_.insert({part, {}}).first; }

  static subproblem upper_part(const subproblem& whole, const choice& chosen) {
    if (chosen.kind == choice_kind::descend) {
      return {whole.length, chosen.amount};
    }
    const std::uint64_t passed = chosen.kind == choice_kind::tape ? 1 : chosen.amount;
    return {whole.length - passed, whole.column - 1};
  }

  void write(const subproblem& whole, const entry& known) {
    using enum action_kind;
    const auto [kind, amount, tier] = known.chosen;
    if (kind == choice_kind::split) {
      out.add(whole.is_stored ? load : store, 0, tier);
      out.advance(0, amount);
      out.call(*known.upper, amount);
      out.call(*known.lower, 0);
      return;
    }
    if (whole.is_stored) {
      out.add(take, 0, tier);
    }
    if (kind == choice_kind::binomial) {
      out.binomial(0, whole.length, amount, tier);
    } else if (kind == choice_kind::descend) {
      out.call(*known.upper, 0);
    } else {
      out.add(tape, 0);
      out.add(store_tape, 0, tier);
      out.call(*known.upper, 1);
      out.add(take_tape, 0, tier);
      out.add(reverse, 0);
    }
  }

  std::map<subproblem, entry> met_;
};

}  // namespace memwall::pebbling::detail
