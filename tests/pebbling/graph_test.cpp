#include <set>
#include <vector>

#include "pebbling/exhaustive.hpp"
#include "pebbling/sample_graphs.hpp"

using namespace memwall;
using namespace support;
using pebbling::graph;

constexpr int graph_trials = 200;

TEST_CASE("small graphs match exhaustive search, and the heuristic brackets it") {
  random_engine engine{1};
  int recomputing = 0;
  int fragmented = 0;
  int missed = 0;
  for (int trial = 0; trial < graph_trials; ++trial) {
    CAPTURE(trial);
    const bool spills = trial % 3 == 0;
    graph problem = random_graph(engine, random_size(engine, 2, spills ? 7 : 10), trial % 4 == 0);
    problem.reorders = trial % 5 < 2;
    if (spills) {
      problem.spill = {whole_below(engine, 3), whole_below(engine, 2)};
    }
    const bytes least = pebbling::smallest_budget(problem);
    problem.budget = least + bytes{uniform_below(engine, 2)};
    const double expected = least_cost(problem).value_or(-1);
    const auto exact = pebbling::plan(problem);
    CHECK(exact.lower_bound() == expected);
    fragmented += graph_cost(problem, exact) > expected ? 1 : 0;
    recomputing += expected > pebbling::plan_store_all(problem).cost() ? 1 : 0;

    const std::uint64_t enough = budget_named([&] { return pebbling::plan_heuristic(problem); });
    if (enough != pebbling::unlimited) {
      problem.budget = bytes{enough};
    }
    const auto quick = pebbling::plan_heuristic(problem);
    CHECK(quick.lower_bound() <= expected);
    missed += graph_cost(problem, quick) != expected ? 1 : 0;

    if (least > 0_B) {
      problem.budget = least - 1_B;
      fragmented += least_cost(problem) ? 1 : 0;
      CHECK(budget_named([&] { return pebbling::plan(problem); }) == least.count());
    }
  }
  CHECK(recomputing > 10);
  CHECK(fragmented == 0);
  CHECK(missed <= 2);
}

TEST_CASE("larger random graphs get legal plans at any budget that is not refused") {
  random_engine engine{2};
  for (int trial = 0; trial < graph_trials / 16; ++trial) {
    CAPTURE(trial);
    graph problem = random_graph(engine, random_size(engine, 10, 40), false);
    problem = trial % 2 == 0 ? pebbling::with_gradients(problem) : problem;
    problem.reorders = trial % 5 < 2;
    problem.alignment = bytes{trial % 7 == 0 ? 4U : 1U};
    if (trial % 3 == 0) {
      problem.spill = {0, 3};
    }
    const auto all = pebbling::plan_store_all(problem);
    const bytes least{budget_named([&] { return pebbling::plan_heuristic(problem); })};
    for (const bytes budget : {least, least + 1_B, (least + all.arena()) / 2}) {
      problem.budget = budget;
      graph_cost(problem, pebbling::plan_heuristic(problem));
    }
    problem.budget = all.arena();
    CHECK(graph_cost(problem, pebbling::plan_heuristic(problem)) == graph_cost(problem, all));
  }
}

TEST_CASE("with a slow memory the largest operation's room is enough") {
  random_engine engine{2};
  for (int trial = 0; trial < graph_trials / 3; ++trial) {
    CAPTURE(trial);
    graph problem = random_graph(engine, 12, true);
    problem.spill = {0, 3};
    for (const pebbling::node& one : problem.nodes) {
      bytes room = one.size;
      for (const std::size_t input : std::set(one.inputs.begin(), one.inputs.end())) {
        room += problem.nodes[input].size;
      }
      problem.budget = std::max(problem.budget, room);
    }
    graph_cost(problem, pebbling::plan_heuristic(problem));
    CHECK(pebbling::smallest_budget(problem) == problem.budget);
  }
}

TEST_CASE("a budget below an operation's room is refused without a search") {
  graph problem = residual_network(10);
  problem.spill = {3, 3};
  problem.budget = 3_B;
  CHECK(budget_named([&] { return pebbling::plan(problem); }) == 5);
}

TEST_CASE("a value is freed at its last use, unless it is kept") {
  using enum pebbling::move_kind;
  graph problem{{{1, 8_B}, {1, 4_B, {0}}, {1, 2_B, {1}}, {1, 7_B, {2}}}, 1_GiB};
  const std::vector<pebbling::game_move> expected{{compute, 0},   {compute, 1},    {delete_red, 0},
                                                  {compute, 2},   {delete_red, 1}, {compute, 3},
                                                  {delete_red, 2}};
  for (const auto& moves : {pebbling::plan(problem), pebbling::plan_heuristic(problem),
                            pebbling::plan_store_all(problem)}) {
    CHECK(std::ranges::equal(moves, expected));
    CHECK(moves.arena() == 12_B);
  }
  problem.nodes[1].is_kept = true;
  CHECK(pebbling::plan(problem).peak() == 13_B);
  problem.nodes[2].workspace = 10_B;
  CHECK(pebbling::plan(problem).peak() == 16_B);
  problem.alignment = 8_B;
  CHECK(pebbling::plan(problem).arena() == 32_B);
}

TEST_CASE("operations are reordered only where that is allowed, and lowers the peak") {
  // Twenty large values are all made before any is reduced.
  graph problem{.budget = 1_GiB};
  problem.nodes.assign(20, {.size = 100_B, .is_recomputable = false});
  pebbling::node sum;
  for (std::size_t at = 0; at < 20; ++at) {
    sum.inputs.push_back(problem.nodes.size());
    problem.nodes.push_back({.inputs = {at}});
  }
  problem.nodes.push_back(sum);
  CHECK(pebbling::plan(problem).peak() == 2001_B);
  problem.reorders = true;
  CHECK(pebbling::plan(problem).peak() == 120_B);
  CHECK(pebbling::plan_store_all(problem).peak() == 2001_B);
  problem.nodes[20].after = {19};
  const auto moves = pebbling::plan(problem);
  graph_cost(problem, moves);
  CHECK(moves.peak() <= 220_B);
}

TEST_CASE("the gradient of a graph reads each user's inputs and gradient") {
  const graph both = residual_network(1);
  REQUIRE(both.nodes.size() == 8);
  CHECK(both.nodes[4].inputs == std::vector<std::size_t>{3});
  CHECK(both.nodes[7].inputs == std::vector<std::size_t>{0, 6, 0, 2, 4});
  CHECK(both.nodes[7].cost == 16 + 1);
  CHECK(both.nodes[7].is_kept);
  CHECK(!both.nodes[6].is_kept);
}

TEST_CASE("on small residual networks and U-Nets the heuristic is near the optimum") {
  for (graph problem : {residual_network(4), skip_network(3)}) {
    problem.budget = pebbling::smallest_budget(problem) * 5 / 4;
    const double least = graph_cost(problem, pebbling::plan(problem));
    CHECK(graph_cost(problem, pebbling::plan_heuristic(problem)) <= 1.1 * least);
  }
}

TEST_CASE("a large network gets a schedule near its bound, and a curve", "[large]") {
  graph problem = residual_network(50);
  problem.budget = 30_B;
  const auto quick = pebbling::plan_heuristic(problem);
  CHECK(graph_cost(problem, quick) < 1.15 * quick.lower_bound());
  CHECK_THAT(refusal<pebbling::too_large>([&] { return pebbling::plan(problem); }),
             says("use pebbling::plan_heuristic"));
  problem.spill = {1, 1};
  CHECK(graph_cost(problem, pebbling::plan_heuristic(problem)) < quick.cost());

  problem = skip_network(5);
  problem.budget = 1_MiB;
  const auto curve = pebbling::cost_curve(problem);
  CHECK(curve.size() > 3);
  CHECK(curve.back().cost == 3 * 20 * 4);
}

TEST_CASE("a chain's gradient costs no more than Revolve's, down to the least memory") {
  const auto advances = [](std::uint64_t slots) {
    return static_cast<double>(pebbling::plan({.steps = 25, .tiers = {{slots}}}).forward_steps() -
                               25);
  };
  graph forward{.nodes = {{.cost = 0}}};
  for (std::size_t at = 0; at < 24; ++at) {
    forward.nodes.push_back({.inputs = {at}});
  }
  graph problem = pebbling::with_gradients(forward, 0);
  // The source is as good as a slot. The first sweep has one more, since there is no gradient yet.
  for (const std::uint64_t slots : {1U, 2U, 3U, 6U}) {
    CAPTURE(slots);
    problem.budget = bytes{2 + slots};
    const double cost = graph_cost(problem, pebbling::plan_heuristic(problem));
    CHECK(cost <= advances(slots));
    CHECK(cost >= advances(slots + 1));
  }
}

TEST_CASE("the bounds of separate peaks add up") {
  const graph one{{{5}, {2}, {1}, {1, 1_B, {2}}, {1, 0_B, {0, 1}, false}}};
  graph problem{.budget = 3_B, .reorders = true};
  for (std::size_t first = 0; first < 100; first += 5) {
    for (pebbling::node next : one.nodes) {
      for (std::size_t& input : next.inputs) {
        input += first;
      }
      next.after.resize(problem.nodes.empty() ? 0 : 1, problem.nodes.size() - 1);
      problem.nodes.push_back(next);
    }
  }
  const auto moves = pebbling::plan(problem);
  CHECK(graph_cost(problem, moves) == 20 * (10 + 2));
  CHECK(moves.is_optimal());
}

TEST_CASE("a long plan's arena is close to its live bytes", "[large]") {
  random_engine engine{3};
  graph forward;
  for (std::size_t at = 0; at < 1500; ++at) {
    forward.nodes.push_back({1 + whole_below(engine, 50), bytes{random_size(engine, 100, 10'000)},
                             std::vector(at > 0 ? 1U : 0U, at - 1)});
  }
  graph problem = pebbling::with_gradients(forward);
  problem.budget = pebbling::plan_store_all(problem).peak() / 5;
  const auto moves = pebbling::plan_heuristic(problem);
  CHECK(graph_cost(problem, moves) < 1.01 * moves.lower_bound());
  CHECK(moves.arena() <= moves.peak() * 101 / 100);
}

TEST_CASE("a bad graph is refused by name") {
  const auto refused = [](const graph& problem) {
    return refusal([&] { return pebbling::plan(problem); });
  };
  CHECK_THAT(refused({.nodes = {{}, {.inputs = {1}}}}), says("nodes[1] has the input 1"));
  CHECK_THAT(refused({.nodes = {{.cost = -1}}}), says("nodes[0].cost is -1"));
  CHECK_THAT(refused({.spill = {{1e200, 0}}}), says("spill.write is 1e+200"));
  CHECK_THAT(refused({.alignment = 24_B}), says("alignment is 24"));
  CHECK_THAT(refused({{{}, {.view_of = 1}}}), says("nodes[1] is a view of 1"));
  CHECK_THAT(refused({{{}, {.after = {7}}}}), says("nodes[1] comes after 7"));
  CHECK_THAT(refused({{{}, {}, {.inputs = {1}, .view_of = 0}}}), says("also read nodes[1]"));
  CHECK_THAT(refused({{{}, {.view_of = 0}, {.output_of = 1}}}), says("not an operation"));
  CHECK_THAT(refused({{{}, {.view_of = 0, .output_of = 0}}}), says("can have no other"));
  CHECK_THAT(refused({{{}, {.overwrites = 0}}}), says("not one of its inputs"));
  CHECK_THAT(refused({{{}, {.size = 2_B, .inputs = {0}, .overwrites = 0}}}), says("smaller"));
  const pebbling::node in_place{.inputs = {0}, .overwrites = 0};
  CHECK_THAT(refused({{{}, {.view_of = 0}, in_place, {.inputs = {1}}}}),
             says("nodes[3] reads nodes[1] after nodes[2] has overwritten it"));
  CHECK_THAT(refused({{{.is_kept = true}, in_place}}), says("nodes[0] is kept to the end"));
  CHECK(pebbling::plan(graph{}).size() == 0);
}

TEST_CASE("an observer cancels the planners of a graph") {
  graph problem = residual_network(4);
  problem.budget = 10_B;
  const auto stop = [](const progress& /*now*/) { return false; };
  CHECK_THAT(refusal<cancelled>([&] { return pebbling::plan(problem, stop); }), says("cancelled"));
  CHECK_THAT(refusal<cancelled>([&] { return pebbling::cost_curve(problem, stop); }),
             says("cancelled"));
}

TEST_CASE("a graph's bound counts the cheapest value that must come back") {
  // While node 3 is computed from node 2, only one of nodes 0 and 1 fits. Node 4 needs both.
  const graph problem{{{5}, {2}, {1}, {1, 1_B, {2}}, {1, 1_B, {0, 1}}}, 3_B};
  CHECK(pebbling::plan_heuristic(problem).lower_bound() == 10 + 2);
  CHECK(pebbling::with_gradients(problem, 7).nodes[7].cost == 7);
}

TEST_CASE("a search with too many positions is refused, and not taken for a proof", "[large]") {
  graph problem = residual_network(10);
  problem.budget = 8_B;
  problem.spill = {3, 3};
  CHECK_THAT(refusal([&] { return pebbling::plan(problem); }), says("too many positions"));
}
