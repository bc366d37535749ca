// The closed form for tapes and the search over counts, against the tables and exhaustive search.

#include <cmath>
#include <cstdint>
#include <memwall/pebbling/detail/chain/disk_revolve.hpp>

#include "pebbling/chains.hpp"
#include "pebbling/exhaustive.hpp"
#include "support/allocations.hpp"
#include "support/widths.hpp"

using namespace memwall;
using namespace support;
using pebbling::chain;
using pebbling::unlimited;

namespace {

/// By the dynamic program over every length, which shares nothing with the search but the model.
double tabled_cost(const chain& problem, simd::isa set = simd::widest_isa()) {
  namespace inside = pebbling::detail;
  const context run{"test", set};
  inside::work_meter meter{run};
  const auto tiers = inside::rank_tiers(problem);
  const auto cost_of = [&](inside::compressed_schedule actions) {
    return verified(problem, pebbling::schedule{inside::priced(std::move(actions), problem)});
  };
  if (problem.tiers.back().slots == unlimited) {
    return cost_of(inside::disk_revolve(meter, problem, tiers, tiers.size())
                       .value_or(inside::compressed_schedule{}));
  }
  inside::h_revolve_table table{meter, problem};
  REQUIRE(table.solve(tiers, problem.steps));
  inside::compressed_schedule out{problem.tiers.size()};
  backtrack(out, {problem.steps, table.last_column()}, table);
  return cost_of(std::move(out));
}

double from_log_range(random_engine& engine, double least, double most) {
  return least * std::pow(most / least, uniform_real(engine));
}

}  // namespace

TEST_CASE("tapes in free RAM beside a disk match exhaustive search") {
  random_engine engine{6};
  for (int trial = 0; trial < 40; ++trial) {
    const chain problem{
        .steps = random_size(engine, 4, 7),
        .tiers = {{random_size(engine, 1, 2)},
                  {random_size(engine, 1, 2), whole_below(engine, 4), whole_below(engine, 4)}},
        .forward = 1 + whole_below(engine, 3),
        .holds_tapes = true};
    CHECK(pebbling::plan(problem).is_optimal());
    CHECK(planned_cost(problem) == least_cost(problem));
  }
}

TEST_CASE("mixed schedules match the table at every length") {
  for (const std::uint64_t slots : {1U, 2U, 3U, 6U}) {
    for (std::uint64_t steps = 2; steps < (slots == 1 ? 20 : 100); ++steps) {
      const chain problem{.steps = steps, .tiers = {{slots}}, .holds_tapes = true};
      CHECK(planned_cost(problem) == tabled_cost(problem));
    }
  }
}

TEST_CASE("the search matches the tables, with tapes and without") {
  random_engine engine{7};
  const simd::isa set = each_width();
  for (int trial = 0; trial < 30; ++trial) {
    chain problem = random_chain(engine, 700, 5, trial % 2 == 0 ? 4 : 100);
    problem.forward /= trial % 3 == 0 ? 7 : 1;
    problem.holds_tapes = problem.tiers[0].write == 0 && trial % 4 > 0;
    if (trial % 5 == 0 && problem.tiers.size() > 1) {
      problem.tiers.back().slots = unlimited;
    }
    CHECK(pebbling::plan_heuristic(problem).is_optimal());
    CHECK_THAT(planned_cost(problem), WithinRel(tabled_cost(problem, set), 1e-12));
  }
}

TEST_CASE("tiers that are alike act as one") {
  const chain apart{300, {{2}, {3, 7, 2}, {1, 7, 2}, {5, 7, 2}}};
  CHECK(planned_cost(apart) == plain_recurrence({300, {{2}, {9, 7, 2}}}));
  CHECK(planned_cost({300, {{2, 7, 2}, {unlimited, 7, 2}}}) ==
        planned_cost({300, {{unlimited, 7, 2}}}));
}

TEST_CASE("tapes are held in a chain of any length") {
  // All but 201 steps are run twice, and each checkpoint makes room for 200, 199, ... more.
  const chain wide{.steps = 20'000, .tiers = {{200}}, .backward = 0, .holds_tapes = true};
  CHECK(planned_cost(wide) == (2 * 20'000) - 201 + 176);
  CHECK(pebbling::plan_heuristic(wide).is_optimal());
  const chain endless{.steps = 1ULL << 50, .tiers = {{1 << 20}}, .holds_tapes = true};
  CHECK(peak_allocation([&] { CHECK(pebbling::plan(endless).holds_tapes()); }) < 100'000);
}

TEST_CASE("a million steps in two tiers with any costs come within 0.1% of their bound") {
  random_engine engine{8};
  const auto slots = [&] { return static_cast<std::uint64_t>(from_log_range(engine, 1, 5000)); };
  const auto cost = [&] { return from_log_range(engine, 0.1, 1e4); };
  for (int trial = 0; trial < 200; ++trial) {
    const pebbling::tier ram{slots(), trial % 2 == 0 ? 0 : cost(), trial % 2 == 0 ? 0 : cost()};
    const chain problem{.steps = 1'000'000,
                        .tiers = {ram, {slots(), ram.write + cost(), ram.read + cost()}},
                        .forward = from_log_range(engine, 0.1, 10),
                        .holds_tapes = trial % 4 == 0};
    CAPTURE(describe(problem));
    const auto quick = pebbling::plan_heuristic(problem);
    CHECK(quick.cost() <= 1.001 * quick.lower_bound());
    CHECK((quick.is_optimal() || ram.write > 0));
  }
}

TEST_CASE("where costs cross, the tier that is cheap to read may go innermost") {
  const chain problem{400, {{5, 27, 87}, {1, 349, 0}}};
  const chain swapped{400, {problem.tiers[1], problem.tiers[0]}};
  CHECK(plain_recurrence(swapped) < plain_recurrence(problem));
  CHECK(planned_cost(problem) == plain_recurrence(swapped));
}

TEST_CASE("if steps are free, one checkpoint is all that is written") {
  const chain problem{50, {{3, 9, 1}, {2, 1, 2}}, 0, 0};
  CHECK(planned_cost(problem) == 9 + 49);
  CHECK(pebbling::plan(problem).is_optimal());
}

TEST_CASE("with an unlimited tier, the table settles what ties leave open") {
  const chain tied{13'506'966, {{1}, {unlimited, 4, 1.5}}, 2, 1, true};
  const auto quick = pebbling::plan_heuristic(tied);
  const auto best = pebbling::plan(tied);
  CHECK((!quick.is_optimal() && best.is_optimal()));
  CHECK((quick.lower_bound() <= best.cost() && best.cost() <= quick.cost()));
}

TEST_CASE("a chain whose ties hide its optimum is too large, and the heuristic takes it") {
  const chain tied{810'629'196, {{3}, {1752, 1.75, 0.25}}, 1, 1, true};
  CHECK_THAT(refusal<pebbling::too_large>([&] { return pebbling::plan(tied); }),
             says("use pebbling::plan_heuristic"));
  const auto quick = pebbling::plan_heuristic(tied);
  CHECK(quick.lower_bound() < quick.cost());
  CHECK(quick.cost() < quick.lower_bound() + 10);
}
