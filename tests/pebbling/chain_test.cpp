#include <algorithm>
#include <cmath>
#include <ranges>
#include <vector>

#include "pebbling/chains.hpp"
#include "pebbling/exhaustive.hpp"
#include "pebbling/verified.hpp"
#include "support/allocations.hpp"

using namespace memwall;
using namespace support;
using pebbling::chain;
using pebbling::unlimited;

static_assert(std::ranges::forward_range<const pebbling::schedule>);
static_assert(std::ranges::sized_range<const pebbling::schedule>);

TEST_CASE("small chains match exhaustive search") {
  random_engine engine{1};
  for (int trial = 0; trial < 80; ++trial) {
    chain problem = random_chain(engine, 7, 2, 4);
    // The search grows with the slots, so three tiers get shorter chains.
    problem.steps = std::min<std::uint64_t>(problem.steps, problem.tiers.size() == 3 ? 5 : 7);
    if (trial % 4 == 0 && problem.steps < 6) {
      problem.tiers.back().slots = unlimited;
    }
    if (trial % 3 == 0) {
      std::ranges::reverse(problem.tiers);
    }
    CHECK(pebbling::plan(problem).is_optimal());
    CHECK(planned_cost(problem) == least_cost(problem));
  }
}

TEST_CASE("a schedule with tapes, or with tiers whose costs cross, claims no more than it is") {
  random_engine engine{2};
  for (int trial = 0; trial < 60; ++trial) {
    chain problem = random_chain(engine, 6, 2, 3);
    problem.steps = std::min<std::uint64_t>(problem.steps, problem.tiers.size() == 3 ? 4 : 6);
    problem.holds_tapes = trial % 2 == 0;
    if (!problem.holds_tapes) {
      problem.tiers.front().read += 4;
    }
    const double least = least_cost(problem).value_or(-1);
    CHECK(pebbling::plan(problem).lower_bound() <= least);
    CHECK(verified(problem, pebbling::plan_heuristic(problem)) <= 1.25 * least);
    CHECK(planned_cost(problem) <= 1.25 * least);
  }
  for (std::uint64_t steps = 1; steps <= 10; ++steps) {
    for (std::uint64_t slots = 1; slots <= 3; ++slots) {
      const chain mixed{.steps = steps, .tiers = {{slots}}, .holds_tapes = true};
      CHECK(pebbling::plan(mixed).is_optimal());
      CHECK(planned_cost(mixed) == least_cost(mixed));
    }
  }
}

TEST_CASE("longer chains match the plain recurrence, at whole and fractional costs") {
  random_engine engine{3};
  for (int trial = 0; trial < 60; ++trial) {
    chain problem = random_chain(engine, 500, 5, trial % 2 == 0 ? 4 : 60);
    problem.forward /= trial % 3 == 0 ? 7 : 1;
    CHECK_THAT(planned_cost(problem), WithinRel(plain_recurrence(problem), 1e-12));
  }
}

TEST_CASE("an unlimited tier matches the plain recurrence") {
  random_engine engine{4};
  for (int trial = 0; trial < 9; ++trial) {
    chain problem = random_chain(engine, 2, 2, 12);
    problem.steps = random_size(engine, 520, 600);
    problem.forward /= trial % 3 == 0 ? 7 : 1;
    problem.tiers.back().slots = unlimited;
    const double cost = planned_cost(problem);
    problem.tiers.back().slots = pebbling::plan(problem).tiers().back().peak + 20;
    CHECK_THAT(cost, WithinRel(plain_recurrence(problem), 1e-12));
  }
}

TEST_CASE("the optima of an independent solver are met") {
  const auto two = [](std::uint64_t steps, std::uint64_t ram, pebbling::tier disk,
                      double forward = 1) {
    return planned_cost({.steps = steps, .tiers = {{ram}, disk}, .forward = forward});
  };
  CHECK(two(1000, 5, {}) == 8284);
  CHECK(two(100, 1, {unlimited, 100, 100}) == 1825);
  CHECK(two(500, 2, {unlimited, 100, 5}) == 4407);
  CHECK(two(1000, 5, {unlimited, 10, 10}) == 5557);
  CHECK(two(10, 1, {2, 2, 2}, 5) == 151);
  CHECK(two(100, 2, {20, 1, 50}) == 801);
  CHECK(two(1000, 5, {10, 2, 2}) == 5491);
}

TEST_CASE("binomial schedules are what their formulas say, in memory for the slots alone") {
  for (const std::uint64_t slots : {1U, 2U, 3U, 5U, 40U}) {
    for (std::uint64_t steps = 0; steps < 130; ++steps) {
      const chain problem{.steps = steps, .tiers = {{slots}}};
      const auto actions = pebbling::plan(problem);
      CHECK(verified(problem, actions) ==
            (steps < 2 ? 2.0 * static_cast<double>(steps) : plain_recurrence(problem)));
      CHECK(std::cmp_equal(
          std::ranges::count(actions, pebbling::action_kind::store, &pebbling::action::kind),
          actions.tiers()[0].writes));
    }
  }
  for (const std::uint64_t slots : {2U, 12U, 70U}) {
    const chain problem{.steps = 30'000, .tiers = {{slots}}};
    verified(problem, pebbling::plan(problem));
    CHECK(peak_allocation([&] {
            const auto actions = pebbling::plan(problem);
            std::ranges::for_each(actions, [](pebbling::action /*next*/) {});
          }) < 8000 + (200 * slots));
  }
}

TEST_CASE("a trillion steps are planned, and unfold lazily") {
  constexpr std::uint64_t steps = 1'000'000'000'000;
  const auto alone = pebbling::plan({.steps = steps, .tiers = {{2}}});
  // With 2 slots, t sweeps reach (t + 1)(t + 2) / 2 steps.
  CHECK_THAT(static_cast<double>(alone.forward_steps()),
             WithinRel(std::sqrt(2e12) * 2e12 / 3, 1e-5));
  CHECK((*std::next(alone.begin())).end > (1ULL << 32));
  const auto cost_of = [](std::uint64_t length) {
    return pebbling::plan({.steps = length, .tiers = {{2}, {unlimited, 100, 5}}}).cost();
  };
  CHECK_THAT(cost_of(steps) / 1e12, WithinRel(cost_of(100'000) / 1e5, 1e-3));
  CHECK(pebbling::plan({.steps = steps, .tiers = {{unlimited}}, .holds_tapes = true}).cost() ==
        2e12);
}

TEST_CASE("the heuristic is legal, near the optimum, and above its bound") {
  random_engine engine{5};
  for (int trial = 0; trial < 60; ++trial) {
    const chain problem = random_chain(engine, 400, 6, 20);
    const auto quick = pebbling::plan_heuristic(problem);
    const double least = pebbling::plan(problem).cost();
    CHECK(quick.lower_bound() <= least);
    CHECK(verified(problem, quick) <= 1.001 * least);
  }
  const chain roomy{.steps = 5, .tiers = {{10, 1, 1}}};
  CHECK(verified(roomy, pebbling::plan_heuristic(roomy)) == pebbling::plan(roomy).cost());
}

TEST_CASE("baselines cost what a count on paper gives") {
  chain problem{.steps = 100, .tiers = {{99}}, .backward = 0};
  CHECK(verified(problem, pebbling::plan_store_all(problem)) == 199);
  // The sweep to the last checkpoint, and then 9 advances and 10 tapings for each stretch.
  CHECK(verified(problem, pebbling::plan_square_root(problem)) == 90 + (10 * 19));
  CHECK(verified(problem, pebbling::plan_uniform(problem, 30)) == 90 + (3 * 59) + 19);
  problem.holds_tapes = true;
  CHECK(verified(problem, pebbling::plan_store_all(problem)) == 100);
  CHECK(verified(problem, pebbling::plan_square_root(problem)) == 190);
  problem.tiers[0].slots = 11;
  CHECK(budget_named([&] { return pebbling::plan_store_all(problem); }) == 99);
  CHECK(budget_named([&] { return pebbling::plan_square_root(problem); }) == 18);
  CHECK_THAT(refusal([&] { return pebbling::plan_uniform(problem, 0); }), says("period is 0"));
}

TEST_CASE("a chain's curve falls with each slot") {
  using points = std::vector<pebbling::curve_point>;
  CHECK(pebbling::cost_curve(chain{.steps = 4, .tiers = {{9}}}) ==
        points{{1, 14}, {2, 12}, {3, 11}});
  const auto with_disk = pebbling::cost_curve(chain{.steps = 100, .tiers = {{2}, {2, 2, 2}}});
  CHECK(with_disk.front().memory == 0);
  const chain taped{
      .steps = 4, .tiers = {{1, 0, 1}, {unlimited}}, .forward = 7, .holds_tapes = true};
  CHECK(pebbling::cost_curve(taped).front() == pebbling::curve_point{0, (7 * 7) + 4});
  CHECK(with_disk.back() == pebbling::curve_point{2, 605});
}

TEST_CASE("a curve has the costs of schedules that are too long to count") {
  constexpr std::uint64_t steps = 1ULL << 60;
  constexpr double one_slot = 0x1p119;  // About steps^2 / 2.
  const auto curve = pebbling::cost_curve(chain{steps, {{40}}});
  REQUIRE(curve.size() == 40);
  CHECK(pebbling::cost_curve(chain{steps, {{9}, {1}}}).back().cost == curve[9].cost);
  CHECK_THAT(curve[0].cost, WithinRel(one_slot, 1e-12));
  CHECK_THAT(curve[1].cost, WithinRel(0x1p90 * std::sqrt(8.0) / 3, 1e-6));
  CHECK_THAT(pebbling::cost_curve(chain{steps, {{1, 5, 5}}}).at(0).cost,
             WithinRel(one_slot, 1e-12));
  for (const pebbling::tier one : {pebbling::tier{1, 5, 3}, {4, 0, 3}}) {
    const chain problem{30, {one}, 2, 7};
    CHECK(pebbling::cost_curve(problem).back().cost ==
          pebbling::verify(problem, pebbling::plan(problem)).cost);
  }
}

TEST_CASE("the online planner is legal wherever it stops, and near the offline optimum") {
  for (const std::uint64_t slots : {1U, 2U, 4U, 9U}) {
    pebbling::online_planner planner{slots};
    std::vector<pebbling::action> sweep;
    while (planner.steps() < 250) {
      std::ranges::copy(planner.advance(), std::back_inserter(sweep));
      std::vector<pebbling::action> all = sweep;
      std::ranges::copy(planner.finish(), std::back_inserter(all));
      const chain problem{.steps = planner.steps(), .tiers = {{slots}}};
      const auto found = pebbling::verify(problem, all);
      CAPTURE(found.fault);
      REQUIRE(found);
      CHECK(found.peaks[0] == planner.finish().tiers()[0].peak);
      // It has run one step more than the offline sweep does.
      CHECK(found.cost <=
            (slots == 2 ? 1.15 : 1.05) *
                pebbling::plan(pebbling::chain{planner.steps() + 1, {{slots}}}).cost());
    }
  }
}

TEST_CASE("a chain that cannot be planned is refused by name") {
  const auto refused = [](const chain& problem) {
    return refusal([&] { return pebbling::plan(problem); });
  };
  CHECK(budget_named([] { return pebbling::plan({.steps = 2, .tiers = {{0}}}); }) == 1);
  CHECK(pebbling::plan(chain{.steps = 1}).size() == 2);
  CHECK_THAT(refused({9, {{1}, {1, -1}}}), says("tiers[1].write is -1"));
  CHECK_THAT(refused({9, {{1}}, std::nan("")}), says("forward is nan"));
  CHECK_THAT(refused({9, {{1}}, 1, 1e300}), says("backward is 1e+300"));
  CHECK_THAT(refused({1ULL << 40, {{1}}}), says("would overflow"));
  CHECK_THAT(refusal<cancelled>([] {
               return pebbling::plan(chain{3000, {{2}, {2, 2, 2}}},
                                     [](const progress& now) { return now.done < 2; });
             }),
             says("cancelled"));
}

TEST_CASE("a schedule's iterators outlive a move of it") {
  auto first = pebbling::plan(chain{200, {{2}, {3, 1, 1}}});
  const std::vector expected(first.begin(), first.end());
  const auto begin = first.begin();
  const auto second = std::move(first);
  first = pebbling::plan(chain{});
  CHECK(std::vector(begin, second.end()) == expected);
}
