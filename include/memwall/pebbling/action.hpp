#pragma once

// What schedules are made of: actions for a chain or layers, and moves for a graph or the game.

#include <array>
#include <cstdint>
#include <memwall/core/error.hpp>
#include <string>

namespace memwall::pebbling {

/// Step i leads from state i to state i + 1. There is one working state, which starts as state 0,
/// and one current tape.
enum class action_kind : std::uint8_t {
  advance,     ///< Runs the steps from `step` up to `end`, with no tape.
  tape,        ///< Runs one step, whose tape becomes the current one.
  reverse,     ///< Runs that step's adjoint. It uses up the tape and the working state.
  store,       ///< Copies the working state into a slot.
  load,        ///< Copies a slot's state into the working state.
  take,        ///< As `load`, and frees the slot, so a swap will do.
  discard,     ///< Frees a state's slot.
  store_tape,  ///< Moves the current tape into a slot.
  take_tape,   ///< Moves it back.
};

struct action {
  action_kind kind{};
  std::uint32_t tier = 0;  ///< Of the slot, if there is one.
  std::uint64_t step = 0;  ///< The step, or the state that it starts from.
  std::uint64_t end = 0;   ///< For `advance`, the state reached. Otherwise 0.

  friend constexpr bool operator==(const action&, const action&) = default;
};

/// Such as "advance 0 to 7", "reverse 9" or "load 7, tier 1".
inline std::string to_string(const action& next) {
  using memwall::detail::join_text;
  constexpr std::array<const char*, 9> names{"advance", "tape",    "reverse",    "store",    "load",
                                             "take",    "discard", "store_tape", "take_tape"};
  const std::string text = join_text({names.at(static_cast<unsigned>(next.kind)), " ", next.step});
  if (next.kind == action_kind::advance) {
    return join_text({text, " to ", next.end});
  }
  return next.kind < action_kind::store ? text : join_text({text, ", tier ", next.tier});
}

/// What a forward callback is asked to run.
struct forward_step {
  std::uint64_t index = 0;
  bool is_replay = false;  ///< It has run before, so statistics and output should be left alone.
  bool is_taping = false;  ///< Its adjoint will use what it leaves.
};

/// A red pebble on a node is its value in fast memory, and a blue one its value in slow memory.
enum class move_kind : std::uint8_t {
  compute,
  store,
  load,
  delete_red,
  delete_blue,
  gradient,
  slide
};

struct game_move {
  move_kind kind{};
  std::uint64_t node = 0;

  friend constexpr bool operator==(const game_move&, const game_move&) = default;
};

/// A move of a graph, with its place in the arena.
struct placed_move {
  move_kind kind{};
  std::uint64_t node = 0;
  std::uint64_t offset = 0;     ///< Where the value lies, or comes to. 0 for `delete_blue`.
  std::uint64_t workspace = 0;  ///< For `compute`, the offset of the operation's workspace.

  friend constexpr bool operator==(const placed_move&, const placed_move&) = default;
};

/// The game's notation, such as "Compute(7)" or "Delete-Red(6)".
inline std::string to_string(const game_move& move) {
  constexpr std::array<const char*, 7> names{"Compute",     "Store",    "Load", "Delete-Red",
                                             "Delete-Blue", "Gradient", "Slide"};
  const char* const name = names.at(static_cast<unsigned>(move.kind));
  return memwall::detail::join_text({name, "(", move.node, ")"});
}

/// Such as "Compute(7) at 4096".
inline std::string to_string(const placed_move& move) {
  const std::string text = to_string(game_move{move.kind, move.node});
  return move.kind == move_kind::delete_blue
             ? text
             : memwall::detail::join_text({text, " at ", move.offset});
}

}  // namespace memwall::pebbling
