#pragma once

// A schedule as people think of it: steps that do work, and blocks of the arena that they fill.

#include <cstddef>
#include <cstdint>
#include <memwall/pebbling/action.hpp>
#include <memwall/pebbling/problems.hpp>
#include <span>
#include <vector>

namespace remat_parts {

enum class step_kind : std::uint8_t { compute, recompute, store, load };

/// One run of an operation, or one copy to or from slow memory.
struct plan_step {
  step_kind kind{};
  std::size_t node = 0;
  std::uint64_t offset = 0;
  double cost = 0;
  std::uint64_t live_bytes = 0;      ///< While it runs.
  std::vector<std::size_t> freed{};  ///< Before the next step. Views are left out.
};

/// One stay of a value in the arena.
struct arena_block {
  step_kind origin{};
  bool is_workspace = false;
  std::size_t node = 0;
  std::uint64_t offset = 0;
  std::uint64_t size = 0;
  std::size_t first_step = 0;
  std::size_t end_step = 0;  ///< One past its last.
};

struct timeline {
  std::vector<plan_step> steps{};
  std::vector<arena_block> blocks{};
};

timeline timeline_of(const memwall::pebbling::graph& problem,
                     std::span<const memwall::pebbling::placed_move> moves);

}  // namespace remat_parts
