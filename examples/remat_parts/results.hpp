#pragma once

#include <cstddef>
#include <memwall/pebbling/problems.hpp>
#include <vector>

namespace remat_parts {

/// Marks as kept each value that nothing reads, unless it is a view of memory that is overwritten.
inline void keep_unread_values(memwall::pebbling::graph& problem) {
  std::vector<bool> is_read(problem.nodes.size());
  std::vector<bool> is_overwritten(problem.nodes.size());
  std::vector<std::size_t> owners;
  for (const memwall::pebbling::node& one : problem.nodes) {
    owners.push_back(one.view_of ? owners[*one.view_of] : owners.size());
    if (one.view_of) {
      is_read[*one.view_of] = true;
    } else if (!one.output_of) {
      for (const std::size_t input : one.inputs) {
        is_read[input] = true;
      }
    }
    if (const auto overwritten = one.overwrites) {
      is_overwritten[owners[*overwritten]] = true;
    }
  }
  for (std::size_t node = 0; node < owners.size(); ++node) {
    if (!is_read[node] && !is_overwritten[owners[node]]) {
      problem.nodes[node].is_kept = true;
    }
  }
}

}  // namespace remat_parts
