#include <vector>

#include "pebbling/exhaustive.hpp"
#include "pebbling/verified.hpp"

using namespace memwall;
using namespace support;
using pebbling::graph;

namespace {

double graph_cost(const graph& problem, const pebbling::graph_schedule& moves) {
  const auto found = pebbling::verify(problem, moves);
  CAPTURE(found.fault);
  REQUIRE(found);
  REQUIRE_THAT(found.cost, WithinRel(moves.cost(), 1e-12));
  REQUIRE(found.peaks == std::vector{moves.peak().count(), moves.spilled_peak().count()});
  return moves.cost();
}

graph random_graph(random_engine& engine, std::size_t count) {
  graph problem;
  for (std::size_t at = 0; at < count; ++at) {
    pebbling::node next{.cost = whole_below(engine, 6),
                        .size = bytes{random_size(engine, 0, 4)},
                        .is_recomputable = uniform_below(engine, 6) > 0};
    for (std::size_t inputs = at == 0 ? 0 : random_size(engine, 1, 2); inputs > 0; --inputs) {
      next.inputs.push_back(uniform_below(engine, at));
    }
    problem.nodes.push_back(next);
  }
  return problem;
}

/// Each block is two layers, and their sum with its input.
graph residual_network(std::size_t blocks) {
  graph forward{.nodes = {{.cost = 0, .is_recomputable = false}}};
  for (std::size_t input = 0; blocks > 0; --blocks, input += 3) {
    forward.nodes.push_back({.cost = 8, .inputs = {input}});
    forward.nodes.push_back({.cost = 8, .inputs = {input + 1}});
    forward.nodes.push_back({.cost = 1, .inputs = {input, input + 2}});
  }
  return pebbling::with_gradients(forward);
}

/// Two layers at each level on the way down, and two on the way up.
graph u_net(std::size_t levels) {
  graph forward{.nodes = {{.cost = 0, .is_recomputable = false}}};
  for (std::size_t stage = 0; stage < 2 * levels; ++stage) {
    const std::size_t depth = stage < levels ? stage : (2 * levels) - 1 - stage;
    const bytes size{std::uint64_t{1} << (levels - depth)};
    const std::size_t last = forward.nodes.size() - 1;
    forward.nodes.push_back({4, size, {last, stage < levels ? last : 2 * (depth + 1)}});
    forward.nodes.push_back({4, size, {last + 1}});
  }
  return pebbling::with_gradients(forward);
}

}  // namespace

TEST_CASE("small graphs match exhaustive search, and the heuristic brackets it") {
  random_engine engine{1};
  int recomputing = 0;
  for (int trial = 0; trial < 200; ++trial) {
    CAPTURE(trial);
    graph problem = random_graph(engine, random_size(engine, 2, trial % 3 == 0 ? 7 : 10));
    if (trial % 3 == 0) {
      problem.spill = {whole_below(engine, 3), whole_below(engine, 2)};
    }
    const bytes least = pebbling::smallest_budget(problem);
    problem.budget = least + bytes{uniform_below(engine, 2)};
    const double expected = least_cost(problem).value_or(-1);
    CHECK(graph_cost(problem, pebbling::plan(problem)) == expected);
    const std::uint64_t enough = budget_named([&] { return pebbling::plan_heuristic(problem); });
    if (enough == pebbling::unlimited) {
      const auto quick = pebbling::plan_heuristic(problem);
      CHECK(quick.lower_bound() <= expected);
      recomputing += graph_cost(problem, quick) > quick.lower_bound() ? 1 : 0;
    } else {
      problem.budget = bytes{enough};
      graph_cost(problem, pebbling::plan_heuristic(problem));
    }
    problem.budget = least - 1_B;
    if (least > 0_B) {
      CHECK(!least_cost(problem));
      CHECK(budget_named([&] { return pebbling::plan(problem); }) == least.count());
    }
  }
  CHECK(recomputing > 10);
}

TEST_CASE("with a slow memory the heuristic meets the smallest budget") {
  random_engine engine{2};
  for (int trial = 0; trial < 500; ++trial) {
    graph problem = random_graph(engine, 12);
    problem.spill = {0, 3};
    problem.budget = pebbling::smallest_budget(problem);
    graph_cost(problem, pebbling::plan_heuristic(problem));
  }
}

TEST_CASE("the gradient of a graph reads each user's inputs and gradient") {
  const graph both = residual_network(1);
  REQUIRE(both.nodes.size() == 8);
  CHECK(both.nodes[4].inputs == std::vector<std::size_t>{3});
  CHECK(both.nodes[7].inputs == std::vector<std::size_t>{0, 6, 0, 2, 4});
  CHECK(both.nodes[7].cost == 16 + 1);
}

TEST_CASE("on small residual networks and U-Nets the heuristic is near the optimum") {
  for (graph problem : {residual_network(4), u_net(3)}) {
    problem.budget = pebbling::smallest_budget(problem) * 5 / 4;
    const double least = graph_cost(problem, pebbling::plan(problem));
    CHECK(graph_cost(problem, pebbling::plan_heuristic(problem)) <= 1.1 * least);
  }
}

TEST_CASE("a large network gets a schedule near its bound, and a curve") {
  graph problem = residual_network(50);
  problem.budget = 30_B;
  const auto quick = pebbling::plan_heuristic(problem);
  CHECK(graph_cost(problem, quick) < 1.15 * quick.lower_bound());
  CHECK_THAT(refusal([&] { return pebbling::plan(problem); }),
             says("use pebbling::plan_heuristic"));
  problem.spill = {1, 1};
  CHECK(graph_cost(problem, pebbling::plan_heuristic(problem)) < quick.cost());

  problem = u_net(5);
  problem.budget = 1_MiB;
  const auto curve = pebbling::cost_curve(problem);
  CHECK(curve.size() > 3);
  CHECK(curve.back().cost == 3 * 20 * 4);
}

TEST_CASE("a bad graph is refused by name") {
  const auto refused = [](const graph& problem) {
    return refusal([&] { return pebbling::plan(problem); });
  };
  CHECK_THAT(refused({.nodes = {{}, {.inputs = {1}}}}), says("nodes[1] has the input 1"));
  CHECK_THAT(refused({.nodes = {{.cost = -1}}}), says("nodes[0].cost is -1"));
  CHECK_THAT(refused({.spill = {{1e200, 0}}}), says("spill.write is 1e+200"));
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
