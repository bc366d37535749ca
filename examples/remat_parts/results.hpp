#pragma once

#include <cstddef>
#include <memwall/pebbling/problems.hpp>
#include <vector>

namespace remat_parts {

/// The values that nothing reads, but for the last node and for views of memory that is
/// overwritten.
inline std::vector<std::size_t> unread_values(const memwall::pebbling::graph& problem) {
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
  std::vector<std::size_t> unread;
  for (std::size_t node = 0; node + 1 < owners.size(); ++node) {
    if (!is_read[node] && !is_overwritten[owners[node]]) {
      unread.push_back(node);
    }
  }
  return unread;
}

}  // namespace remat_parts
