#pragma once

// What the planners return. Each schedule is a sized forward range, which may be read any number of
// times, from any threads.

#include <memwall/pebbling/detail/chain/schedule_walk.hpp>
#include <memwall/pebbling/detail/game/move_walk.hpp>
#include <span>
#include <utility>

namespace memwall::pebbling {

/// What a schedule asks of one tier.
struct tier_use {
  std::uint64_t peak = 0;  ///< Slots or, for `layers`, bytes: all that the budget covers.
  std::uint64_t writes = 0;
  std::uint64_t reads = 0;
};

/// The least cost within some memory.
struct curve_point {
  std::uint64_t memory = 0;  ///< In the problem's own unit.
  double cost = 0;

  friend constexpr bool operator==(const curve_point&, const curve_point&) = default;
};

namespace detail {

struct chain_plan {
  compressed_schedule actions{};
  std::uint64_t steps = 0;
  buffer<tier_use> tiers{};
  double cost = 0;
  double lower_bound = 0;
  bool is_continuation = false;
  bool counts_bytes = false;
};

struct graph_plan {
  std::vector<game_move> moves{};
  std::vector<placed_move> placed{};
  double cost = 0;
  double lower_bound = 0;
  std::uint64_t peak = 0;
  std::uint64_t spilled_peak = 0;
  std::uint64_t arena = 0;
};

}  // namespace detail

/// The `action`s that reverse a `chain` or some `layers`. It makes them as it is read.
class schedule {
 public:
  using iterator = detail::walk_iterator<detail::schedule_walk>;

  explicit schedule(detail::chain_plan made) : made_{std::move(made)} {}

  [[nodiscard]] iterator begin() const { return iterator{detail::schedule_walk{made_.actions}}; }
  [[nodiscard]] iterator end() const { return iterator{size()}; }
  [[nodiscard]] std::uint64_t size() const noexcept { return made_.actions.whole().actions; }

  [[nodiscard]] std::uint64_t steps() const noexcept { return made_.steps; }
  /// How many are run in all, with or without a tape.
  [[nodiscard]] std::uint64_t forward_steps() const noexcept { return made_.actions.whole().steps; }
  [[nodiscard]] std::span<const tier_use> tiers() const noexcept { return made_.tiers; }
  /// Whether the peak is in bytes, as for `layers`.
  [[nodiscard]] bool counts_bytes() const noexcept { return made_.counts_bytes; }
  /// Whether any tape goes into a slot.
  [[nodiscard]] bool holds_tapes() const noexcept { return made_.actions.whole().holds_tapes; }
  /// Whether it starts from the checkpoints of an `online_planner`, rather than from state 0.
  [[nodiscard]] bool is_continuation() const noexcept { return made_.is_continuation; }

  /// Of all its steps, adjoints, writes and reads.
  [[nodiscard]] double cost() const noexcept { return made_.cost; }
  /// No schedule for the problem costs less.
  [[nodiscard]] double lower_bound() const noexcept { return made_.lower_bound; }
  /// Whether that is proved of its own cost.
  [[nodiscard]] bool is_optimal() const noexcept { return cost() <= lower_bound(); }

 private:
  detail::chain_plan made_;
};

/// The `game_move`s that compute a `graph`. Its cost and bound are as those of a `schedule`.
class graph_schedule {
 public:
  explicit graph_schedule(detail::graph_plan made) : made_{std::move(made)} {}

  [[nodiscard]] auto begin() const noexcept { return made_.moves.begin(); }
  [[nodiscard]] auto end() const noexcept { return made_.moves.end(); }
  [[nodiscard]] std::uint64_t size() const noexcept { return made_.moves.size(); }
  /// The same moves, with their offsets.
  [[nodiscard]] std::span<const placed_move> placed() const noexcept { return made_.placed; }

  [[nodiscard]] double cost() const noexcept { return made_.cost; }
  [[nodiscard]] double lower_bound() const noexcept { return made_.lower_bound; }
  [[nodiscard]] bool is_optimal() const noexcept { return cost() <= lower_bound(); }
  /// The bytes to allocate, which are within the budget.
  [[nodiscard]] bytes arena() const noexcept { return bytes{made_.arena}; }
  /// The most bytes that are live at once, in each memory.
  [[nodiscard]] bytes peak() const noexcept { return bytes{made_.peak}; }
  [[nodiscard]] bytes spilled_peak() const noexcept { return bytes{made_.spilled_peak}; }

 private:
  detail::graph_plan made_;
};

/// The `game_move`s that win a `game`. It makes them as it is read. Name it as `game_schedule`: it
/// is a template so that it compiles where `std::vector` is not constexpr, as in GCC 11.
template <class Game>
class basic_game_schedule {
 public:
  using iterator = detail::walk_iterator<detail::move_walk<Game>>;

  constexpr explicit basic_game_schedule(detail::game_plan made) : made_{std::move(made)} {}

  [[nodiscard]] constexpr iterator begin() const {
    return iterator{detail::move_walk<Game>{made_}};
  }
  [[nodiscard]] constexpr iterator end() const { return iterator{size()}; }
  [[nodiscard]] constexpr std::uint64_t size() const noexcept { return made_.size; }
  [[nodiscard]] constexpr const game& rules() const noexcept { return made_.rules; }

  [[nodiscard]] constexpr std::uint64_t count(move_kind kind) const {
    return made_.counts.at(static_cast<unsigned>(kind));
  }

  /// The energy, in the unit of the game's costs.
  [[nodiscard]] constexpr double cost() const {
    using enum move_kind;
    return (rules().compute * static_cast<double>(count(compute) + count(slide))) +
           (rules().store * static_cast<double>(count(store))) +
           (rules().load * static_cast<double>(count(load))) +
           (rules().gradient * static_cast<double>(count(gradient)));
  }

  /// The most pebbles that are out at once.
  [[nodiscard]] constexpr std::uint64_t peak_red() const noexcept { return made_.peak_red; }
  [[nodiscard]] constexpr std::uint64_t peak_blue() const { return count(move_kind::store); }

  /// No schedule for the game takes less energy.
  [[nodiscard]] constexpr double lower_bound() const { return cost() - made_.gap; }
  /// Whether that is proved of its own energy.
  [[nodiscard]] constexpr bool is_optimal() const noexcept { return made_.gap == 0; }

 private:
  detail::game_plan made_;
};

using game_schedule = basic_game_schedule<game>;

}  // namespace memwall::pebbling
