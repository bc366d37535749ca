#pragma once

// The planner's numbers, from the user's own step and stores.

#include <memwall/core/detail/system/clock.hpp>
#include <memwall/pebbling/run.hpp>

namespace memwall::pebbling {
namespace detail {

double seconds_for(const auto& work) {
  const std::int64_t start = memwall::detail::monotonic_nanoseconds();
  work();
  return static_cast<double>(memwall::detail::monotonic_nanoseconds() - start) / 1e9;
}

/// Of at least 3 samples, and up to 101 within 50 ms.
double median_of(const auto& sample) {
  std::vector<decltype(sample())> times;
  for (double spent = 0; times.size() < 3 || (times.size() < 101 && spent < 0.05);) {
    spent += seconds_for([&] { times.push_back(sample()); });
  }
  std::ranges::sort(times);
  return times[times.size() / 2];
}

constexpr std::uint64_t buffers_of(const auto& policy) {
  if constexpr (requires { policy.buffers; }) {
    return policy.buffers;
  } else {
    return 0;
  }
}

/// `restore()` brings `working` back to state 0.
double time_step(auto& working, auto& forward, const auto& restore) {
  return median_of([&] {
    const double seconds = seconds_for([&] { forward(working, forward_step{.is_replay = true}); });
    restore();
    return seconds;
  });
}

/// Writes `state`, and reads into `working`, which may be the same object.
tier time_store(const auto& state, auto& working, auto& policy, std::uint64_t slots) {
  auto open = policy.open(state);
  // A store may put off work until the next call, so each timed call follows one of its own kind.
  const auto round = [&](bool times_write) {
    open.put(0, state);
    open.put(1, state);
    const double write = seconds_for([&] { open.put(2, state); });
    open.take(2, working);
    const double read = seconds_for([&] { open.get(1, working); });
    open.erase(1);
    open.erase(0);
    return times_write ? write : read;
  };
  return {slots, median_of([&] { return round(true); }), median_of([&] { return round(false); })};
}

}  // namespace detail

/// The seconds that step 0 takes, as a replay, on a copy of `state`.
template <checkpointable State, forward_callback<State> Forward>
double measure_step(const State& state, Forward&& forward) {
  static_assert(std::copyable<State>,
                "this state cannot be copied, so measure_step needs a store as its last argument, "
                "such as encoded_in_ram{codec}");
  if constexpr (std::copyable<State>) {
    State working = state;
    return detail::time_step(working, forward, [&] { working = state; });
  } else {
    return 0;  // So that no more errors follow that one.
  }
}

/// The same with no copy: the step runs on `state` itself, which is then read back from the store.
template <checkpointable State, forward_callback<State> Forward, store<State> Store>
double measure_step(State& state, Forward&& forward, Store&& policy) {
  auto open = policy.open(std::as_const(state));
  open.put(0, std::as_const(state));
  open.get(0, state);  // So that no write overlaps the first sample.
  return detail::time_step(state, forward, [&] { open.get(0, state); });
}

/// A tier of `slots`, with the seconds that one write and one read take when nothing overlaps them.
/// It holds 3 states in the store. Files will mostly be timed in the page cache.
template <checkpointable State, store<State> Store>
  requires std::copyable<State>
tier measure_store(const State& state, Store&& policy, std::uint64_t slots) {
  State working = state;
  return detail::time_store(state, working, policy, slots);
}

/// The same for a state that cannot be copied. It is read back into itself.
template <checkpointable State, store<State> Store>
  requires(!std::copyable<State>)
tier measure_store(State& state, Store&& policy, std::uint64_t slots) {
  return detail::time_store(state, state, policy, slots);
}

/// Sizes are at most 2^48.
struct ram_budget {
  bytes budget{};
  bytes state_size{};
  bytes reserved{};   ///< For whatever else the callbacks hold, such as a tape and a gradient.
  bytes slot_size{};  ///< The most that a codec makes of a state in RAM. 0 means `state_size`.
};

/// The slots in RAM that are left, after the working state and the `buffers` of the other tiers'
/// stores.
template <class... Stores>
std::uint64_t slots_within(const ram_budget& ram, const Stores&... others) {
  using memwall::detail::require_within;
  require_within("pebbling::slots_within: state_size", ram.state_size.count(), 1,
                 detail::most_size);
  require_within("pebbling::slots_within: reserved", ram.reserved.count(), 0, detail::most_size);
  require_within("pebbling::slots_within: slot_size", ram.slot_size.count(), 0, detail::most_size);
  const bytes slot = ram.slot_size.count() > 0 ? ram.slot_size : ram.state_size;
  const bytes taken = ram.reserved + (ram.state_size * (detail::buffers_of(others) + ... + 1));
  const bytes least = taken + (sizeof...(Stores) == 0 ? slot : bytes{});
  if (ram.budget < least) {
    detail::refuse_budget("pebbling::slots_within", "budget", ram.budget.count(), least.count(),
                          " bytes");
  }
  return (ram.budget - taken).count() / slot.count();
}

}  // namespace memwall::pebbling
