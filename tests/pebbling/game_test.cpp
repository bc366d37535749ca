#include <algorithm>
#include <array>
#include <limits>
#include <memwall/pebbling.hpp>
#include <ranges>
#include <vector>

#include "pebbling/exhaustive.hpp"
#include "pebbling/game_referee.hpp"
#include "pebbling/verified.hpp"
#include "support/widths.hpp"

using namespace memwall;
using namespace support;
using pebbling::move_kind;

namespace {

static_assert(std::ranges::forward_range<const pebbling::game_schedule>);
static_assert(std::ranges::sized_range<const pebbling::game_schedule>);

/// The score that the referee gives the planner's schedule, which must be the one that it states.
score score_of(const pebbling::game_schedule& schedule) {
  const pebbling::game& rules = schedule.rules();
  CAPTURE(rules.length, rules.red, rules.compute, rules.store, rules.load, rules.sliding,
          rules.first_is_free, rules.has_loss_node);
  const score judged = replay(rules, schedule).value_or(score{-1, 0});
  REQUIRE_THAT(judged.first, WithinRel(schedule.cost(), 1e-12));
  REQUIRE(judged.second == schedule.size());
  REQUIRE(pebbling::verify(rules, schedule).peaks ==
          std::vector{schedule.peak_red(), schedule.peak_blue()});
  return judged;
}

score refereed(const pebbling::game& rules, simd::isa set = simd::widest_isa()) {
  CAPTURE(set);
  return score_of(pebbling::plan(rules, set));
}

}  // namespace

TEST_CASE("the challenge takes 235 energy and 561 moves") {
  CHECK(refereed({.length = 100, .red = 11}, each_width()) == score{235, 561});
}

TEST_CASE("the other readings of the rules give the challenge other energies") {
  CHECK(refereed({.length = 100, .red = 11, .sliding = true}).first == 235);
  CHECK(refereed({.length = 100, .red = 11, .first_is_free = true}).first == 223);
  CHECK(refereed({.length = 100, .red = 11, .has_loss_node = true}).first == 238);
  CHECK(refereed({.length = 100, .red = 11, .gradient = 1}).first == 336);
}

TEST_CASE("every reading of the rules matches exhaustive search") {
  random_engine engine{3};
  for (unsigned trial = 0; trial < 96; ++trial) {
    pebbling::game rules{.length = random_size(engine, 0, trial % 3 == 0 || trial >= 48 ? 3 : 5),
                         .compute = whole_below(engine, 4),
                         .store = whole_below(engine, 6),
                         .load = whole_below(engine, 6),
                         .gradient = whole_below(engine, 2),
                         .sliding = trial % 2 == 0,
                         .first_is_free = trial % 8 >= 6,
                         .has_loss_node = trial % 3 == 0};
    const std::uint64_t least = pebbling::smallest_budget(rules);
    rules.red = least + uniform_below(engine, 2);
    CHECK(refereed(rules) == search(rules));
    if (rules.red = least - 1; least > 1) {
      CHECK(!search(rules));
      CHECK(budget_named([&] { return pebbling::plan(rules); }) == least);
    }
  }
}

TEST_CASE("a small game is planned and played in a constant expression") {
  static constexpr pebbling::game rules{
      .length = 10, .red = 4, .compute = 1, .store = 1, .load = 1};
  constexpr auto moves = [] {
    std::array<pebbling::game_move, pebbling::plan(rules).size()> all;
    std::ranges::copy(pebbling::plan(rules), all.begin());
    return all;
  }();
  static_assert(pebbling::plan(rules).cost() == 19);
  CHECK(replay(rules, moves) == score{19, 44});
}

TEST_CASE("a game's curve has the optimum for each number of pebbles") {
  const auto curve = pebbling::cost_curve(pebbling::game{.length = 100, .red = 11});
  REQUIRE(curve.size() == 10);
  CHECK(curve[1] == pebbling::curve_point{3, 1713});
  CHECK(curve[9] == pebbling::curve_point{11, 235});
}

TEST_CASE("the referee refuses a schedule with a move missing, or with a pebble too many") {
  const pebbling::game rules{.length = 12, .red = 3, .compute = 1, .store = 2, .load = 2};
  const auto schedule = pebbling::plan(rules);
  for (std::ptrdiff_t gone = 0; gone < std::ssize(schedule); ++gone) {
    std::vector moves(schedule.begin(), schedule.end());
    moves.erase(moves.begin() + gone);
    CHECK(!replay(rules, moves));
  }
  CHECK(!replay({.length = 12, .red = 2}, schedule));
}

TEST_CASE("small games match exhaustive search in energy and in moves") {
  random_engine engine{1};
  const auto price = [&] { return static_cast<double>(uniform_below(engine, 6)); };
  for (int trial = 0; trial < 30; ++trial) {
    const pebbling::game rules{.length = random_size(engine, 0, 5),
                               .red = random_size(engine, 2, 4),
                               .compute = price(),
                               .store = price(),
                               .load = price()};
    const auto optimum = search(rules);
    for (const auto set : widths()) {
      CHECK(refereed(rules, set) == optimum);
    }
  }
}

TEST_CASE("long games match the optima of an independent dynamic program") {
  const auto set = each_width();
  CHECK(refereed({100, 3, 1, 100, 100}, set) == score{1713, 2336});
  CHECK(refereed({100, 11, 2, 7, 0}, set) == score{402, 485});
  CHECK(refereed({300, 2, 1, 20, 3}, set) == score{3191, 3536});
  CHECK(refereed({300, 8, 5, 9, 2}, set) == score{3199, 1519});
  CHECK(refereed({300, 10, 2, 0, 3}, set) == score{1211, 1503});
}

TEST_CASE("at the challenge's costs, a store first saves energy at 806 layers") {
  const auto without_stores = [](std::uint64_t length) {
    return pebbling::plan({.length = length, .red = 11, .store = 1e9}).cost();
  };
  CHECK(refereed({.length = 805, .red = 11}) == score{without_stores(805), 6557});
  CHECK(without_stores(806) > 3083);
  CHECK(refereed({.length = 806, .red = 11}) == score{3083, 6566});
}

TEST_CASE("fractional costs give legal schedules, as cheap as their whole multiples") {
  random_engine engine{2};
  const auto price = [&] { return static_cast<double>(uniform_below(engine, 40)); };
  for (int trial = 0; trial < 200; ++trial) {
    const pebbling::game whole{random_size(engine, 1, 60), random_size(engine, 2, 9), price(),
                               price(), price()};
    const pebbling::game tenths{whole.length, whole.red, whole.compute / 10, whole.store / 10,
                                whole.load / 10};
    CHECK_THAT(10 * refereed(tenths).first, WithinRel(refereed(whole).first, 1e-12));
  }
}

TEST_CASE("the game's heuristic is legal under every reading, and its bound is below the optimum") {
  random_engine engine{4};
  for (unsigned trial = 0; trial < 144; ++trial) {
    const pebbling::game rules{.length = random_size(engine, 0, trial % 3 == 0 ? 12 : 90),
                               .red = random_size(engine, 2, 7),
                               .compute = 1 + (whole_below(engine, 8) / 4),
                               .store = whole_below(engine, 30),
                               .load = whole_below(engine, trial % 5 == 0 ? 2 : 30),
                               .gradient = whole_below(engine, 2),
                               .sliding = trial % 2 == 0,
                               .first_is_free = trial % 8 >= 6,
                               .has_loss_node = trial % 16 >= 12};
    const auto quick = pebbling::plan_heuristic(rules);
    const double least = pebbling::plan(rules).cost();
    CHECK(score_of(quick).first <= least + rules.store + rules.load + (2 * rules.compute));
    CHECK(quick.lower_bound() <= least * (1 + 1e-12));
  }
}

TEST_CASE("the game's heuristic takes any length, and any number of pebbles") {
  const auto gap_of = [](const pebbling::game_schedule& quick) {
    return (quick.cost() / quick.lower_bound()) - 1;
  };
  const auto roomy = pebbling::plan_heuristic({.length = 4000, .red = 1500, .first_is_free = true});
  score_of(roomy);
  CHECK(gap_of(roomy) < 1e-3);
  const auto endless =
      pebbling::plan_heuristic({.length = 1ULL << 50, .red = 4, .store = 9, .load = 4});
  CHECK(gap_of(endless) < 1e-12);
  CHECK_THAT(endless.cost() / 0x1p50,
             WithinRel(pebbling::plan({1000, 4, 1, 9, 4}).cost() / 1000, 1e-2));
  const auto idle = pebbling::plan_heuristic({.length = 20, .red = 40, .compute = 0});
  CHECK((score_of(idle).first == 0 && idle.is_optimal()));
  CHECK(score_of(pebbling::plan_heuristic({.length = 20, .red = 4, .compute = 0})).first == 0);
}

TEST_CASE("with a pebble for every node, nothing is recomputed") {
  CHECK(refereed({.length = 50'000, .red = 1ULL << 60}) == score{50'000, 100'001});
  CHECK(pebbling::plan({.length = 1ULL << 40, .red = 1ULL << 41}).size() == (1ULL << 41) + 1);
  CHECK(refereed({.length = 0, .red = 1}) == score{0, 1});
}

TEST_CASE("moves print in the game's notation") {
  std::string text;
  for (const auto& move : pebbling::plan({.length = 2, .red = 2})) {
    text += to_string(move);
  }
  CHECK(text ==
        "Store(0)Compute(1)Delete-Red(0)Compute(2)Gradient(2)Gradient(1)Delete-Red(2)Load(0)"
        "Gradient(0)");
  CHECK(to_string(pebbling::game_move{move_kind::delete_blue, 7}) == "Delete-Blue(7)");
}

TEST_CASE("an observer follows the planner to the end, or cancels it") {
  progress last;
  pebbling::plan({.length = 30, .red = 4}, [&](const progress& now) { last = now; });
  CHECK((last.done == last.total && last.total == 90));
  CHECK_THAT(refusal<cancelled>([] {
               return pebbling::plan({.length = 30, .red = 4},
                                     [](const progress& now) { return now.done < 5; });
             }),
             says("cancelled"));
}

TEST_CASE("a game that cannot be won or planned is refused by name") {
  const auto refused = [](const pebbling::game& rules) {
    return refusal([&] { return pebbling::plan(rules); });
  };
  CHECK(!search({.length = 3, .red = 1}));
  CHECK(refused({.length = 3, .red = 1}) ==
        "pebbling::plan: red is 1, which is infeasible; it must be at least 2");
  CHECK_THAT(refused({.length = 3, .red = 2, .compute = -1}), says("compute is -1"));
  CHECK_THAT(refused({.length = 3, .red = 2, .store = std::numeric_limits<double>::quiet_NaN()}),
             says("store is nan"));
  CHECK_THAT(refused({.length = 3, .red = 2, .load = 1e200}), says("load is 1e+200"));
  CHECK_THAT(
      refusal<pebbling::too_large>([] { return pebbling::plan({.length = 100'000, .red = 11}); }),
      says("at most 4000000000"));
  CHECK(budget_named([] { return pebbling::plan_heuristic({.length = 3, .red = 1}); }) == 2);
  CHECK_THAT(refused({.length = 1ULL << 62, .red = 11}), says("length is 4611686018427387904"));
}
