#pragma once

#include <concepts>
#include <cstdint>
#include <deque>
#include <memwall/core/file_path.hpp>
#include <memwall/pebbling/codec.hpp>
#include <memwall/pebbling/detail/run/file_slots.hpp>
#include <span>  // For the range concepts: all of <ranges> is slow to compile.
#include <type_traits>
#include <utility>

namespace memwall::pebbling {
namespace detail {

/// Such as Eigen's `Map` and `Ref`.
template <class T>
concept matrix_alias = requires { typename T::PlainObject; } && !std::default_initializable<T>;

}  // namespace detail

/// A copy must own its data, so no pointer, view or `Eigen::Map` will do.
template <class State>
concept checkpointable = std::copyable<State> && !std::is_pointer_v<State> &&
                         !std::ranges::view<State> && !detail::matrix_alias<State>;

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
template <class Policy, class State>
concept store = requires(Policy& policy, const State& state) {
  { policy.open(state) } -> open_store<State>;
};

namespace detail {

template <class State>
class ram_slots {
 public:
  explicit ram_slots(bool reuses_memory) noexcept : reuses_memory_{reuses_memory} {}

  void put(std::uint64_t step, const State& state) {
    if (count_ == slots_.size()) {
      slots_.push_back({step, state});
    } else {
      slots_[count_].step = step;
      slots_[count_].state = state;
    }
    ++count_;
  }

  void get(std::uint64_t step, State& state) { state = slots_[find(step)].state; }

  void take(std::uint64_t step, State& state) {
    const std::size_t at = find(step);
    std::ranges::swap(state, slots_[at].state);
    release(at);
  }

  void erase(std::uint64_t step) { release(find(step)); }

 private:
  struct slot {
    std::uint64_t step;
    State state;
  };

  /// Nearly always the last.
  [[nodiscard]] std::size_t find(std::uint64_t step) const noexcept {
    std::size_t at = count_ - 1;
    while (slots_[at].step != step) {
      --at;
    }
    return at;
  }

  void release(std::size_t at) {
    for (--count_; at < count_; ++at) {
      std::swap(slots_[at].step, slots_[at + 1].step);
      std::ranges::swap(slots_[at].state, slots_[at + 1].state);
    }
    if (!reuses_memory_) {
      slots_.pop_back();
    }
  }

  bool reuses_memory_;
  std::deque<slot> slots_;  ///< The first `count_` are in use. A deque never copies them to grow.
  std::size_t count_ = 0;
};

}  // namespace detail

/// Copies of the state. The default.
struct in_ram {
  /// Whether a freed slot keeps its memory for the next state. That saves allocations, but would
  /// overrun a budget where states differ in size, or share slots with tapes.
  bool reuses_memory = true;

  template <checkpointable State>
  [[nodiscard]] detail::ram_slots<State> open(const State& /*first*/) const {
    return detail::ram_slots<State>{reuses_memory};
  }
};

struct file_options {
  bool overlaps = true;  ///< Another thread writes and prefetches while yours computes.
};

/// Checkpoints on the disk of `folder`, in a file with no name: it goes however the process ends.
/// A failure throws `file_error`, at the latest when the checkpoint is next needed.
template <class Codec = raw_codec<>>
class in_files {
 public:
  /// The states' worth of RAM that it holds.
  static constexpr std::uint64_t buffers = 1;

  explicit in_files(file_path folder, const file_options& given = {})
      : in_files(std::move(folder), Codec{}, given) {}

  in_files(file_path folder, Codec coder, const file_options& given = {})
      : folder_{std::move(folder)}, coder_{std::move(coder)}, overlaps_{given.overlaps} {}

  template <checkpointable State>
  [[nodiscard]] auto open(const State& first) const {
    static_assert(state_codec<Codec, State>,
                  "in_files needs a state_codec for this state, such as raw_codec{&type::member}");
    if constexpr (state_codec<Codec, State>) {
      return detail::file_slots<Codec>{folder_, coder_, overlaps_};
    } else {
      return in_ram{}.open(first);  // So that no more errors follow that one.
    }
  }

 private:
  file_path folder_;
  Codec coder_;
  bool overlaps_;
};

}  // namespace memwall::pebbling
