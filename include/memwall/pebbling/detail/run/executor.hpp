#pragma once

#include <memwall/pebbling/detail/checks.hpp>
#include <memwall/pebbling/detail/traffic/state_traffic.hpp>
#include <memwall/pebbling/store.hpp>

namespace memwall::pebbling::detail {

/// Opens the stores among the arguments, which need not be movable once open, and calls
/// `use(slots...)`. The last argument is a store, which is opened only if there is no other.
template <bool IsAnyOpen = false, class State, class Argument>
void with_stores(const State& first, const auto& use, Argument&& argument, auto&&... rest) {
  if constexpr (sizeof...(rest) == 0 && IsAnyOpen) {
    use();
  } else if constexpr (sizeof...(rest) == 0) {
    with_stores(first, use, argument, argument);
  } else if constexpr (store<Argument, State>) {
    auto slots = argument.open(first);
    with_stores<true>(first, [&](auto&... later) { use(slots, later...); }, rest...);
  } else {
    with_stores<IsAnyOpen>(first, use, rest...);
  }
}

template <class Argument>
using is_workload = std::is_same<std::remove_cv_t<Argument>, workload>;

/// What follows a run for the ledger among its arguments, or a null pointer if there is none.
template <class State, class... Optional>
auto traffic_for(const context& run, Optional&... optional) {
  if constexpr (!((ledger<Optional> && memwall::detail::keeps_records<Optional>) || ...)) {
    return nullptr;
  } else if constexpr ((is_workload<Optional>::value || ...)) {
    const workload& work = memwall::detail::pick<is_workload>(run, optional...);
    check(run.caller(), work);
    return state_traffic<State>{run, &work};
  } else {
    static_assert(raw_part<State>, "a ledger needs the size of this state: pass a workload too");
    return state_traffic<State>{run, nullptr};
  }
}

/// Performs actions. `forward(state, step)` runs a step with no tape, `record(state, step)` runs
/// one with a tape, and `adjoint(state, index)` reverses it.
template <class State, class Forward, class Record, class Adjoint, class Traffic>
struct executor {
  const context& run;
  State& state;
  Forward& forward;
  Record& record;
  Adjoint& adjoint;
  Traffic moved;              ///< From `traffic_for`.
  std::uint64_t reached = 0;  ///< The steps before this have run already.
  progress now{.unit = "steps", .total = unlimited};

  /// Opens the stores among `optional`, and performs a whole schedule.
  template <class... Optional>
  void execute(const schedule& actions, Optional&... optional) {
    if (actions.is_continuation()) {
      fail(run.caller(),
           ": the schedule starts from an online planner's checkpoints; use run_online");
    }
    constexpr std::size_t stores = (std::size_t{store<Optional, State>} + ... + 0U);
    for (auto tier = std::max<std::size_t>(stores, 1); tier < actions.tiers().size(); ++tier) {
      if (actions.tiers()[tier].writes > 0) {
        fail(run.caller(), ": the schedule writes to tier ", tier, ", so it needs ", tier + 1,
             " stores, one for each tier in turn");
      }
    }
    const in_ram fallback{.reuses_memory = !actions.counts_bytes() && !actions.holds_tapes()};
    with_stores(
        state, [&](auto&... open) { perform_all(actions, open...); }, optional..., fallback);
  }

  void perform_all(const schedule& actions, auto&... slots) {
    now.total = now.done + actions.forward_steps() + actions.steps();
    for (const action next : actions) {
      perform(next, slots...);
    }
    if constexpr (!std::is_null_pointer_v<Traffic>) {
      moved.finish();
    }
  }

  /// Tapes are used in the reverse of their order, so `store_tape` and `take_tape` move nothing.
  void perform(const action& next, auto&... slots) {
    if (next.kind == action_kind::advance) {
      for (std::uint64_t step = next.step; step < next.end; ++step) {
        forward(state, forward_step{step, step < reached, false});
        count_step();
      }
      reached = std::max(reached, next.end);
    } else if (next.kind == action_kind::tape) {
      record(state, forward_step{next.step, next.step < reached, true});
      reached = std::max(reached, next.step + 1);
      count_step();
    } else if (next.kind == action_kind::reverse) {
      adjoint(state, next.step);
      count_step();
    } else if (next.kind <= action_kind::discard) {
      std::uint32_t tier = 0;
      ((next.tier == tier++ ? transfer(next, slots) : void()), ...);
    }
    if constexpr (!std::is_null_pointer_v<Traffic>) {
      const std::array holdings{holding_of(slots)...};
      const holding how = holdings[next.tier < holdings.size() ? next.tier : 0];
      if constexpr (raw_part<State>) {
        moved.add(next, bytes{elements_of(state).size_bytes()}, how);
      } else {
        moved.add(next, bytes{}, how);
      }
    }
  }

  template <class Slots>
  static holding holding_of(const Slots& /*slots*/) {
    if constexpr (requires { Slots::is_in_file; }) {
      return holding::in_file;
    } else if constexpr (!std::copyable<State> || requires { Slots::is_encoded; }) {
      return holding::encoded;
    } else {
      return plain_data<State> ? holding::by_value : holding::by_pointer;
    }
  }

  void transfer(const action& next, auto& slots) {
    if (next.kind == action_kind::store) {
      slots.put(next.step, std::as_const(state));
    } else if (next.kind == action_kind::load) {
      slots.get(next.step, state);
    } else if (next.kind == action_kind::take) {
      slots.take(next.step, state);
    } else {
      slots.erase(next.step);
    }
  }

  void count_step() {
    ++now.done;
    notify_or_cancel(run, now);
  }
};

}  // namespace memwall::pebbling::detail
