#include <vector>

#include "pebbling/verified.hpp"

using namespace memwall;

TEST_CASE("with room to spare, a load's place is free while the operation before it runs") {
  pebbling::graph forward;
  for (std::size_t at = 0; at < 20; ++at) {
    forward.nodes.push_back(
        {.inputs = std::vector(at > 0 ? 1U : 0U, at - 1), .is_recomputable = false});
  }
  pebbling::graph problem = pebbling::with_gradients(forward);
  problem.spill = {1, 1};
  problem.budget = 6_B;
  const auto moves = pebbling::plan_heuristic(problem);
  REQUIRE(pebbling::verify(problem, moves.placed()));
  std::vector<bool> is_live(6);
  std::vector<bool> was_live = is_live;  // During the latest operation.
  int loads = 0;
  int early = 0;
  for (const pebbling::placed_move move : moves.placed()) {
    using enum pebbling::move_kind;
    if (move.kind == load) {
      ++loads;
      early += was_live[move.offset] ? 0 : 1;
    }
    if (move.kind == compute || move.kind == load || move.kind == delete_red) {
      is_live[move.offset] = move.kind != delete_red;
    }
    was_live = move.kind == compute ? is_live : was_live;
  }
  CHECK(loads > 10);
  CHECK(early >= loads - 1);
}
