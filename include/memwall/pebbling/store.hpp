#pragma once

#include <concepts>
#include <memwall/core/file_path.hpp>
#include <memwall/pebbling/codec.hpp>
#include <memwall/pebbling/detail/run/file_slots.hpp>
#include <memwall/pebbling/detail/run/ram_slots.hpp>

namespace memwall::pebbling {

/// It must own its data, so no pointer, view or `Eigen::Map` or `Ref` will do. One that cannot be
/// copied needs stores that encode it.
template <class State>
concept checkpointable =
    std::movable<State> && !std::is_pointer_v<State> && !std::ranges::view<State> &&
    (std::default_initializable<State> || !requires { typename State::PlainObject; });

/// The slots of one tier, for one run. Each is known by its step. `get` leaves the slot as it is.
/// `take` frees it, and may swap. The destructor frees whatever an exception has left.
template <class Slots, class State>
concept open_store =
    requires(Slots& slots, std::uint64_t step, const State& given, State& working) {
      slots.put(step, given);
      slots.get(step, working);
      slots.take(step, working);
      slots.erase(step);
    };

/// Where a tier's checkpoints lie. `open(state)` is called once for each run, with state 0.
///
/// For a graph the state is a `graph_value`, `open` gets an empty one, and a slot is known by its
/// node. If what it opens has a member `overlaps` that is true, one other thread makes the calls,
/// while the run computes.
template <class Policy, class State>
concept store = requires(Policy& policy, const State& state) {
  { policy.open(state) } -> open_store<State>;
};

namespace detail {

template <class State>
concept storable = checkpointable<State> || std::same_as<State, graph_value>;

/// What a store opens after its assertion has failed, so that no more errors follow that one.
struct refused_slots {
  void put(std::uint64_t /*step*/, const auto& /*state*/) const {}
  void get(std::uint64_t /*step*/, auto& /*state*/) const {}
  void take(std::uint64_t /*step*/, auto& /*state*/) const {}
  void erase(std::uint64_t /*step*/) const {}
};

}  // namespace detail

/// Copies of the state. The default.
struct in_ram {
  /// Whether a freed slot keeps its memory for the next state. That saves allocations, but would
  /// overrun a budget where states differ in size, or share slots with tapes.
  bool reuses_memory = true;

  template <checkpointable State>
  [[nodiscard]] auto open(const State& /*first*/) const {
    static_assert(std::copyable<State>,
                  "this state cannot be copied, so each tier needs a store with a codec: "
                  "encoded_in_ram{codec} or in_files{folder, codec}");
    if constexpr (std::copyable<State>) {
      return detail::ram_slots<State>{reuses_memory};
    } else {
      return detail::refused_slots{};
    }
  }

  template <std::same_as<graph_value> Value>
  [[nodiscard]] auto open(const Value& /*none*/) const {
    return detail::encoded_slots<raw_codec<>>{raw_codec{}};
  }
};

/// What a codec makes of each state, in RAM: for a state that cannot be copied, or to compress.
template <class Codec = raw_codec<>>
class encoded_in_ram {
 public:
  explicit encoded_in_ram(Codec coder = Codec{}) : coder_{std::move(coder)} {}

  template <detail::storable State>
  [[nodiscard]] auto open(const State& /*first*/) const {
    static_assert(
        state_codec<Codec, State>,
        "encoded_in_ram needs a state_codec for this state, such as raw_codec{&type::member}");
    if constexpr (state_codec<Codec, State>) {
      return detail::encoded_slots<Codec>{coder_};
    } else {
      return detail::refused_slots{};
    }
  }

 private:
  Codec coder_;
};

struct file_options {
  bool overlaps = true;  ///< Another thread writes and prefetches while yours computes.
};

/// Checkpoints on the disk of `folder`, in a file with no name: it goes however the process ends.
/// A failure throws `file_error`, at the latest when the checkpoint is next needed.
template <class Codec = raw_codec<>>
class in_files {
 public:
  /// The states' worth of RAM that it holds. A graph's values need none without a codec.
  static constexpr std::uint64_t buffers = 1;

  explicit in_files(file_path folder, const file_options& given = {})
      : in_files(std::move(folder), Codec{}, given) {}

  in_files(file_path folder, Codec coder, const file_options& given = {})
      : folder_{std::move(folder)}, coder_{std::move(coder)}, overlaps_{given.overlaps} {}

  template <detail::storable State>
  [[nodiscard]] auto open(const State& /*first*/) const {
    static_assert(state_codec<Codec, State>,
                  "in_files needs a state_codec for this state, such as raw_codec{&type::member}");
    if constexpr (!state_codec<Codec, State>) {
      return detail::refused_slots{};
    } else if constexpr (std::same_as<State, graph_value>) {
      return detail::value_file<Codec>{folder_, coder_, overlaps_};
    } else {
      return detail::file_slots<Codec>{folder_, coder_, overlaps_};
    }
  }

 private:
  file_path folder_;
  Codec coder_;
  bool overlaps_;
};

}  // namespace memwall::pebbling
