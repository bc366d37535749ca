#pragma once

#include <memwall/pebbling.hpp>
#include <vector>

#include "pebbling/verified.hpp"

namespace support {

/// The schedule's cost. Its moves and offsets must be legal, and all that it states must be what
/// the verifier finds.
inline double graph_cost(memwall::pebbling::graph problem,
                         const memwall::pebbling::graph_schedule& moves) {
  REQUIRE(moves.arena() <= problem.budget);
  problem.budget = moves.arena();
  const auto found = memwall::pebbling::verify(problem, moves.placed());
  CAPTURE(found.fault);
  REQUIRE(found);
  REQUIRE(memwall::pebbling::verify(problem, moves).cost == found.cost);
  REQUIRE_THAT(found.cost, WithinRel(moves.cost(), 1e-12));
  REQUIRE(found.peaks == std::vector{moves.peak().count(), moves.spilled_peak().count()});
  REQUIRE(moves.lower_bound() <= moves.cost());
  return moves.cost();
}

/// With `is_plain`, it has only inputs, costs, sizes and nodes that cannot be recomputed.
inline memwall::pebbling::graph random_graph(memwall::random_engine& engine, std::size_t count,
                                             bool is_plain) {
  const auto sometimes = [&] { return !is_plain && uniform_below(engine, 6) == 0; };
  memwall::pebbling::graph problem;
  auto& nodes = problem.nodes;
  std::vector<std::size_t> owners;
  std::vector<std::size_t> readable;
  std::size_t operation = 0;
  for (std::size_t at = 0; at < count; ++at) {
    const auto any = [&] { return readable[uniform_below(engine, readable.size())]; };
    memwall::pebbling::node next{.cost = whole_below(engine, 6),
                                 .size = memwall::bytes{random_size(engine, 0, 4)},
                                 .is_recomputable = uniform_below(engine, 6) > 0};
    if (at > 0 && sometimes()) {
      next.view_of = any();
    } else if (at > 0 && sometimes()) {
      next.output_of = operation;
    } else if (operation = at; at > 0) {
      next.inputs = {any(), any()};
      next.inputs.resize(random_size(engine, 1, 2));
      next.workspace = memwall::bytes{sometimes() ? random_size(engine, 1, 2) : 0};
      next.after.resize(sometimes() ? 1 : 0, at - 1);
      next.is_kept = sometimes();
      if (const std::size_t owner = owners[next.inputs[0]];
          !is_plain && uniform_below(engine, 3) == 0 && !nodes[owner].is_kept) {
        next.overwrites = next.inputs[0];
        next.size = std::min(next.size, nodes[owner].size);
        std::erase_if(readable, [&](std::size_t one) { return owners[one] == owner; });
      }
    }
    owners.push_back(next.view_of ? owners[*next.view_of] : at);
    readable.push_back(at);
    nodes.push_back(next);
  }
  return problem;
}

/// Each block is two layers, and their sum with its input.
inline memwall::pebbling::graph residual_network(std::size_t blocks) {
  memwall::pebbling::graph forward{.nodes = {{.cost = 0, .is_recomputable = false}}};
  for (std::size_t input = 0; blocks > 0; --blocks, input += 3) {
    forward.nodes.push_back({.cost = 8, .inputs = {input}});
    forward.nodes.push_back({.cost = 8, .inputs = {input + 1}});
    forward.nodes.push_back({.cost = 1, .inputs = {input, input + 2}});
  }
  return memwall::pebbling::with_gradients(forward);
}

/// Two layers at each level on the way down, and two on the way up.
inline memwall::pebbling::graph skip_network(std::size_t levels) {
  memwall::pebbling::graph forward{.nodes = {{.cost = 0, .is_recomputable = false}}};
  for (std::size_t stage = 0; stage < 2 * levels; ++stage) {
    const std::size_t depth = stage < levels ? stage : (2 * levels) - 1 - stage;
    const memwall::bytes size{std::uint64_t{1} << (levels - depth)};
    const std::size_t last = forward.nodes.size() - 1;
    forward.nodes.push_back({4, size, {last, stage < levels ? last : 2 * (depth + 1)}});
    forward.nodes.push_back({4, size, {last + 1}});
  }
  return memwall::pebbling::with_gradients(forward);
}

}  // namespace support
