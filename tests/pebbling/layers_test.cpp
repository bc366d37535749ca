#include <algorithm>
#include <vector>

#include "pebbling/exhaustive.hpp"
#include "pebbling/verified.hpp"
#include "support/widths.hpp"

using namespace memwall;
using namespace support;
using pebbling::layers;

namespace {

layers random_layers(random_engine& engine, std::size_t count, std::size_t largest) {
  layers problem{.input = bytes{random_size(engine, 0, largest)}};
  for (; count > 0; --count) {
    problem.steps.push_back({whole_below(engine, 9), whole_below(engine, 3),
                             bytes{random_size(engine, 0, largest)},
                             bytes{random_size(engine, 0, 2 * largest)}});
  }
  return problem;
}

}  // namespace

TEST_CASE("small layers match exhaustive search, in cost and in the smallest budget") {
  random_engine engine{1};
  for (int trial = 0; trial < 150; ++trial) {
    CAPTURE(trial);
    layers problem = random_layers(engine, random_size(engine, 1, trial % 3 == 0 ? 7 : 6), 6);
    problem.holds_tapes = trial % 4 != 0;
    const bytes least = pebbling::smallest_budget(problem);
    problem.budget = least + bytes{uniform_below(engine, 6)};
    CHECK(pebbling::plan(problem).is_optimal());
    const auto expected = least_cost(problem);
    for (const simd::isa set : widths()) {
      CHECK(verified(problem, pebbling::plan(problem, set)) == expected);
    }
    problem.budget = least;
    verified(problem, pebbling::plan_heuristic(problem));
    problem.budget = least - 1_B;
    if (least > 0_B) {
      CHECK(!least_cost(problem));
      CHECK(budget_named([&] { return pebbling::plan(problem); }) == least.count());
    }
  }
}

TEST_CASE("trading a small checkpoint for a later, larger one can beat every persistent schedule") {
  random_engine engine{2};
  int gains = 0;
  for (int trial = 0; trial < 3000 && gains < 2; ++trial) {
    layers problem = random_layers(engine, 9, 6);
    problem.budget = pebbling::smallest_budget(problem) + bytes{uniform_below(engine, 6)};
    const double cost = pebbling::plan(problem).cost();
    problem.planner_memory = {};
    if (const auto persistent = pebbling::plan(problem); verified(problem, persistent) > cost) {
      ++gains;
      CHECK(!persistent.is_optimal());
      CHECK(cost == least_cost(problem));
    }
  }
  CHECK(gains == 2);
}

TEST_CASE("equal layers cost what a chain does") {
  for (const bool tapes : {false, true}) {
    const layers problem{.input = 1_MiB,
                         .steps = std::vector(60, pebbling::layer{2, 3, 1_MiB, 1_MiB}),
                         .budget = 7_MiB,
                         .holds_tapes = tapes};
    CHECK(verified(problem, pebbling::plan(problem)) ==
          pebbling::plan(pebbling::chain{60, {{4}}, 2, 3, tapes}).cost());
  }
}

TEST_CASE("sizes that must be rounded never break the budget, however tight") {
  random_engine engine{3};
  for (int trial = 0; trial < 30; ++trial) {
    layers problem = random_layers(engine, 20, 1'000'000);
    problem.memory_units = 100;
    problem.budget = pebbling::smallest_budget(problem) * (10 + (trial % 5)) / 10;
    const auto actions = pebbling::plan(problem);
    CHECK(verified(problem, actions) > actions.lower_bound());
    CHECK(verified(problem, pebbling::plan_heuristic(problem)) >= actions.cost());
  }
}

TEST_CASE("the curve of layers has the optimum at each budget, and baselines lie above it") {
  random_engine engine{4};
  layers problem = random_layers(engine, 16, 5);
  problem.budget = 1_GiB;
  const auto curve = pebbling::cost_curve(problem);
  const auto root = pebbling::plan_square_root(problem);
  const auto all = pebbling::plan_store_all(problem);
  verified(problem, root);
  CHECK(curve.front().memory == pebbling::smallest_budget(problem).count());
  CHECK(curve.back().cost == verified(problem, all));
  auto point = curve.begin();
  for (std::uint64_t memory = point->memory; memory <= all.tiers()[0].peak; ++memory) {
    point += point + 1 != curve.end() && point[1].memory == memory ? 1 : 0;
    problem.budget = bytes{memory};
    CHECK(pebbling::plan(problem).cost() == point->cost);
    CHECK((memory < root.tiers()[0].peak || point->cost < root.cost()));
  }
  problem.budget = 20_B;
  CHECK(budget_named([&] { return pebbling::plan_square_root(problem); }) == root.tiers()[0].peak);
}

TEST_CASE("bad layers, and too many, are refused by name") {
  layers problem{.input = 1_KiB,
                 .steps = std::vector(3000, pebbling::layer{1, 1, 1_KiB, 1_KiB}),
                 .budget = 200_KiB};
  const auto refused = [&] { return refusal([&] { return pebbling::plan(problem); }); };
  CHECK_THAT(refusal<pebbling::too_large>([&] { return pebbling::plan(problem); }),
             says("use pebbling::plan_heuristic"));
  CHECK(verified(problem, pebbling::plan_heuristic(problem)) < 9000);
  problem.steps[7].tape = bytes{1ULL << 63};
  CHECK_THAT(refused(), says("steps[7].tape is 9223372036854775808"));
  problem.steps[5].forward = -2;
  CHECK_THAT(refused(), says("steps[5].forward is -2"));
  CHECK(pebbling::plan(layers{}).size() == 0);
}

TEST_CASE("a plan is proved optimal only with a memory unit for each byte of odd sizes") {
  random_engine engine{5};
  layers problem = random_layers(engine, 12, 9);
  problem.budget = pebbling::smallest_budget(problem) + 5_B;
  problem.memory_units = problem.budget.count();
  CHECK(pebbling::plan(problem).is_optimal());
  --problem.memory_units;
  CHECK_FALSE(pebbling::plan(problem).is_optimal());
}

TEST_CASE("an observer follows the layers to the end, or cancels their planners") {
  const layers problem{1_B, std::vector(20, pebbling::layer{1, 1, 1_B, 1_B}), 7_B};
  progress last;
  pebbling::plan(problem, [&](const progress& now) { last = now; });
  CHECK((last.unit == "layers" && last.done == 20 && last.total == 20));
  const auto stop = [](const progress& /*now*/) { return false; };
  CHECK_THAT(refusal<cancelled>([&] { return pebbling::plan(problem, stop); }), says("cancelled"));
  CHECK_THAT(refusal<cancelled>([&] { return pebbling::plan_heuristic(problem, stop); }),
             says("cancelled"));
}
