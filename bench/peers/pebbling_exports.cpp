// The planners and the executor behind C functions, for pebbling.py to time.

#include <cstdint>
#include <memwall/core/distributions.hpp>
#include <memwall/pebbling.hpp>

namespace {

namespace pebbling = memwall::pebbling;

struct chain_request {
  std::uint64_t steps;
  std::uint64_t ram;
  std::uint64_t disk;
  double write;
  double read;
  bool holds_tapes;

  [[nodiscard]] pebbling::chain problem() const {
    return {steps, {{ram}, {disk, write, read}}, 1, 1, holds_tapes};
  }
  [[nodiscard]] pebbling::schedule plan() const { return pebbling::plan(problem()); }
};

}  // namespace

/// Plans, and reads every action. Returns the cost that they add up to.
extern "C" double unfold_chain(const chain_request* asked) {
  std::uint64_t steps = 0;
  double traffic = 0;
  for (const auto [kind, tier, step, end] : asked->plan()) {
    if (tier > 0) {
      traffic += kind == pebbling::action_kind::store ? asked->write : asked->read;
    }
    steps += end > 0 ? end - step : 0;
  }
  return static_cast<double>(steps + (2 * asked->steps)) + traffic;
}

/// Plans as the `checkpoint` program does. Returns the cost's excess over its bound, as a share.
extern "C" double chain_gap(const chain_request* asked) {
  const auto gap_of = [](const pebbling::schedule& actions) {
    return (actions.cost() / actions.lower_bound()) - 1;
  };
  try {
    return gap_of(asked->plan());
  } catch (const pebbling::too_large&) {
    return gap_of(pebbling::plan_heuristic(asked->problem()));
  }
}

/// Runs callbacks that do next to nothing. Returns the number of actions, or 0 on a wrong state.
extern "C" double run_chain(const chain_request* asked) {
  const pebbling::schedule actions = asked->plan();
  std::uint64_t state = 0;
  bool is_right = true;
  pebbling::run(
      actions, state,
      [](volatile std::uint64_t& now, pebbling::forward_step /*step*/) { now = now + 1; },
      [&](std::uint64_t now, std::uint64_t step) { is_right = is_right && now == step + 1; },
      pebbling::in_ram{}, pebbling::in_ram{});
  return is_right ? static_cast<double>(actions.size()) : 0;
}

extern "C" double plan_game(std::uint64_t length, std::uint64_t red) {
  return pebbling::plan({.length = length, .red = red}).cost();
}

extern "C" double plan_long_game(std::uint64_t length, std::uint64_t red) {
  return pebbling::plan_heuristic({.length = length, .red = red}).cost();
}

/// Layers of random costs in 500 units of memory. Their sizes are random too, or else rise, which
/// gives the planner the most to try. Returns the cost.
extern "C" double plan_layers(std::uint64_t count, std::uint64_t sizes_rise) {
  memwall::random_engine engine{1};
  pebbling::layers problem{
      .input = memwall::bytes{5}, .budget = memwall::bytes{500}, .memory_units = 500};
  for (std::uint64_t at = 0; at < count; ++at) {
    const memwall::bytes size{5 + (sizes_rise == 1 ? 40 * at / count : uniform_below(engine, 40))};
    const double cost = 1 + uniform_real(engine);
    problem.steps.push_back({cost, 2 * cost, size, size * 2});
  }
  return pebbling::plan(problem).cost();
}
