#pragma once

// What makes a problem well formed, and the errors of the family. `caller` starts each message.

#include <memwall/hardware/context.hpp>
#include <memwall/pebbling/problems.hpp>
#include <string_view>

namespace memwall::pebbling::detail {

using memwall::detail::fail;
using memwall::detail::join_text;

/// With these, no cost or sum of sizes overflows.
inline constexpr double most_cost = 1e100;
inline constexpr std::uint64_t most_steps = std::uint64_t{1} << 60;
inline constexpr std::uint64_t most_size = std::uint64_t{1} << 48;
inline constexpr std::size_t most_nodes = 20'000;

/// `name` is that of the budget that was `given`.
[[noreturn, gnu::cold]] inline void refuse_budget(std::string_view caller, std::string_view name,
                                                  std::uint64_t given, std::uint64_t smallest,
                                                  std::string_view remark = {}) {
  const char* const verdict = ", which is infeasible; it must be at least ";
  memwall::detail::throw_error(infeasible{
      join_text({caller, ": ", name, " is ", given, verdict, smallest, remark}), smallest});
}

inline void notify_or_cancel(const context& run, const progress& now) {
  if (!run.notify(now)) {
    fail<cancelled>(run.caller(), ": cancelled by its observer");
  }
}

/// `name` is in several parts, which are joined only for the error.
constexpr void check_range(auto value, auto most, std::string_view caller, const auto&... name) {
  if (!memwall::detail::is_finite_and_not_negative(static_cast<double>(value)) || value > most) {
    fail(caller, ": ", name..., " is ", value, "; it must be from 0 to ", most);
  }
}

constexpr void check(std::string_view caller, const game& rules) {
  check_range(rules.compute, most_cost, caller, "compute");
  check_range(rules.store, most_cost, caller, "store");
  check_range(rules.load, most_cost, caller, "load");
  check_range(rules.gradient, most_cost, caller, "gradient");
  check_range(rules.length, most_steps, caller, "length");
}

constexpr void check(std::string_view caller, const workload& work) {
  check_range(work.state_size.count(), most_size, caller, "state_size");
  check_range(work.parameter_size.count(), most_size, caller, "parameter_size");
}

void check(std::string_view caller, const std::same_as<chain> auto& problem) {
  check_range(problem.steps, most_steps, caller, "steps");
  check_range(problem.forward, most_cost, caller, "forward");
  check_range(problem.backward, most_cost, caller, "backward");
  check_range(problem.tiers.size(), 64U, caller, "the number of tiers");
  for (std::size_t at = 0; at < problem.tiers.size(); ++at) {
    check_range(problem.tiers[at].write, most_cost, caller, "tiers[", at, "].write");
    check_range(problem.tiers[at].read, most_cost, caller, "tiers[", at, "].read");
  }
}

void check(std::string_view caller, const std::same_as<layers> auto& problem) {
  check_range(problem.steps.size(), most_nodes, caller, "the number of layers");
  check_range(problem.input.count(), most_size, caller, "input");
  check_range(problem.memory_units, 1'000'000U, caller, "memory_units");
  for (std::size_t at = 0; at < problem.steps.size(); ++at) {
    const layer& one = problem.steps[at];
    check_range(one.forward, most_cost, caller, "steps[", at, "].forward");
    check_range(one.backward, most_cost, caller, "steps[", at, "].backward");
    check_range(one.output.count(), most_size, caller, "steps[", at, "].output");
    check_range(one.tape.count(), most_size, caller, "steps[", at, "].tape");
  }
}

/// The size of state `index`.
inline std::uint64_t state_size(const layers& problem, std::size_t index) {
  return (index == 0 ? problem.input : problem.steps[index - 1].output).count();
}

}  // namespace memwall::pebbling::detail
