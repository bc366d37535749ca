#pragma once

#include <string>

#include "pebbling/verified.hpp"

namespace support {

inline std::string describe(const memwall::pebbling::chain& problem) {
  std::string text = std::to_string(problem.steps) + " steps at " +
                     std::to_string(problem.forward) + (problem.holds_tapes ? ", with tapes" : "");
  for (const auto& [slots, write, read] : problem.tiers) {
    text += "; " + std::to_string(slots) + " at " + std::to_string(write) + " and " +
            std::to_string(read);
  }
  return text;
}

inline double planned_cost(const memwall::pebbling::chain& problem) {
  CAPTURE(describe(problem));
  return verified(problem, memwall::pebbling::plan(problem));
}

/// Each tier is at least as dear as the one before. The first is often free.
inline memwall::pebbling::chain random_chain(memwall::random_engine& engine, std::size_t most_steps,
                                             std::size_t most_slots, std::uint64_t dearest) {
  memwall::pebbling::chain problem{.steps = random_size(engine, 2, most_steps),
                                   .forward = 1 + whole_below(engine, 3),
                                   .backward = whole_below(engine, 3)};
  memwall::pebbling::tier next;
  for (std::size_t count = random_size(engine, 1, 3); count > 0; --count) {
    if (!problem.tiers.empty() || uniform_below(engine, 2) == 0) {
      next.write += whole_below(engine, dearest);
      next.read += whole_below(engine, dearest);
    }
    next.slots = random_size(engine, 1, most_slots);
    problem.tiers.push_back(next);
  }
  return problem;
}

}  // namespace support
