#include <vector>

#include "pebbling/game_referee.hpp"
#include "pebbling/verified.hpp"

using namespace memwall;
using namespace support;

TEST_CASE("the verifier names the first illegal action of a chain") {
  using enum pebbling::action_kind;
  const pebbling::chain problem{.steps = 3, .tiers = {{1}, {1, 10, 100}}};
  const auto fault = [&](const std::vector<pebbling::action>& actions) {
    return pebbling::verify(problem, actions).fault;
  };
  CHECK(fault({{store, 0, 0}, {advance, 0, 0, 1}, {store, 0, 1}, {tape, 0, 7}}) ==
        "action 2, store 1, tier 0: the tier is full");
  CHECK(fault({{advance, 0, 1, 2}}) ==
        "action 0, advance 1 to 2: the working state is not at that step");
  CHECK(fault({{advance, 0, 0, 2}, {tape, 0, 2}, {reverse, 0, 2}}) ==
        "it ends with 2 steps not reversed");
  CHECK_THAT(fault({{advance, 0, 0, 4}}), says("within the chain"));
  CHECK_THAT(fault({{tape, 0, 0}, {reverse, 0, 0}}), says("not the next step"));
  CHECK_THAT(fault({{advance, 0, 0, 2}, {reverse, 0, 2}}), says("tape is not the current one"));
  CHECK_THAT(fault({{store, 1, 0}, {take, 1, 0}, {load, 1, 0}}), says("does not hold it"));
  CHECK_THAT(fault({{store, 2, 0}}), says("no such tier"));
  CHECK_THAT(fault({{tape, 0, 0}, {store_tape, 0, 0}}), says("holds no tapes"));
  CHECK(
      pebbling::verify(problem, std::vector<pebbling::action>{{store, 1, 0}, {load, 1, 0}}).cost ==
      110);
}

TEST_CASE("no action of a schedule can be left out, and no byte of its budget") {
  pebbling::layers problem{
      .input = 2_B, .steps = std::vector(9, pebbling::layer{1, 1, 2_B, 3_B}), .budget = 12_B};
  const auto whole = pebbling::plan(problem);
  for (std::ptrdiff_t gone = 0; gone < std::ssize(whole); ++gone) {
    std::vector actions(whole.begin(), whole.end());
    actions.erase(actions.begin() + gone);
    CHECK(!pebbling::verify(problem, actions));
  }
  problem.budget = bytes{whole.tiers()[0].peak - 1};
  CHECK_THAT(pebbling::verify(problem, whole).fault, says("would pass the budget"));
}

TEST_CASE("the verifier and the referee agree on spoilt games") {
  random_engine engine{1};
  for (int trial = 0; trial < 2000; ++trial) {
    const pebbling::game rules{.length = 4,
                               .red = 2,
                               .store = 1,
                               .load = 1,
                               .sliding = trial % 2 == 0,
                               .first_is_free = trial % 3 == 0,
                               .has_loss_node = trial % 5 == 0};
    const auto whole = pebbling::plan(rules);
    std::vector moves(whole.begin(), whole.end());
    moves.insert(
        moves.begin() + static_cast<std::ptrdiff_t>(uniform_below(engine, moves.size())),
        {static_cast<pebbling::move_kind>(uniform_below(engine, 7)), uniform_below(engine, 7)});
    const auto found = pebbling::verify(rules, moves);
    REQUIRE(replay(rules, moves) ==
            (found ? std::optional{score{found.cost, moves.size()}} : std::nullopt));
  }
}

TEST_CASE("the verifier names the first illegal move of a graph") {
  using enum pebbling::move_kind;
  const pebbling::graph problem{
      .nodes = {{.is_recomputable = false}, {.inputs = {0}}, {.inputs = {1}}}, .budget = 2_B};
  const auto fault = [&](const std::vector<pebbling::game_move>& moves) {
    return pebbling::verify(problem, moves).fault;
  };
  CHECK(fault({{compute, 0}, {compute, 1}, {compute, 2}}) ==
        "action 2, Compute(2): there is no room for it");
  CHECK_THAT(fault({{compute, 1}}), says("an earlier node"));
  CHECK_THAT(fault({{compute, 0}, {delete_red, 0}, {compute, 1}}), says("an input is not red"));
  CHECK_THAT(fault({{compute, 0}, {delete_red, 0}, {compute, 0}}), says("cannot be recomputed"));
  CHECK_THAT(fault({{compute, 0}, {store, 0}}), says("no such move"));
  CHECK(fault({{compute, 0}}) == "it ends with 2 nodes not computed, or kept but not red");
}

TEST_CASE("the verifier checks a graph's offsets, views, outputs and overwriting") {
  using enum pebbling::move_kind;
  const pebbling::graph problem{.nodes = {{.size = 4_B, .workspace = 2_B},
                                          {.size = 2_B, .is_kept = true, .output_of = 0},
                                          {.view_of = 0},
                                          {.size = 0_B, .inputs = {2}},
                                          {.size = 2_B, .inputs = {0}, .overwrites = 0},
                                          {.size = 2_B, .after = {4}}},
                                .budget = 8_B,
                                .reorders = true,
                                .alignment = 2_B};
  const std::vector<pebbling::placed_move> legal{{compute, 0, 0, 6}, {compute, 1, 4},
                                                 {compute, 2},       {compute, 3},
                                                 {compute, 4},       {compute, 5, 2}};
  const auto fault_with = [&](std::size_t at, pebbling::placed_move other) {
    auto moves = legal;
    moves.resize(std::max(moves.size(), at + 1));
    moves[at] = other;
    return pebbling::verify(problem, moves).fault;
  };
  CHECK(pebbling::verify(problem, legal).peaks == std::vector<std::uint64_t>{8, 0});
  CHECK(pebbling::verify(problem, legal).cost == 4);
  CHECK(fault_with(1, {compute, 1, 6}) == "action 1, Compute(1) at 6: it overlaps another value");
  CHECK_THAT(fault_with(0, {compute, 0, 0, 2}), says("overlaps"));
  CHECK_THAT(fault_with(1, {compute, 1, 8}), says("within the budget"));
  CHECK_THAT(fault_with(1, {compute, 1, 5}), says("not aligned"));
  CHECK_THAT(fault_with(1, {compute, 2}), says("further outputs come straight after"));
  CHECK_THAT(fault_with(2, {compute, 2, 2}), says("owner's offset"));
  CHECK_THAT(fault_with(2, {compute, 3}), says("an input is not red"));
  CHECK_THAT(fault_with(3, {compute, 4}), says("yet to read what it overwrites"));
  CHECK_THAT(fault_with(4, {compute, 4, 6}), says("does not lie on the value"));
  CHECK_THAT(fault_with(4, {compute, 5, 6}), says("comes after"));
  CHECK_THAT(fault_with(6, {delete_red, 2}), says("not red"));
  CHECK_THAT(fault_with(6, {delete_red, 4, 2}), says("does not lie at that offset"));
  CHECK_THAT(fault_with(6, {delete_red, 1, 4}), says("1 nodes not computed, or kept"));
}
