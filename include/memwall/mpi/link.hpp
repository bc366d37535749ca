#pragma once

#include <memwall/hardware/level.hpp>
#include <memwall/hardware/place.hpp>

namespace memwall::mpi {

/// Where a ledger is told that messages go: a working set that only a `link` holds.
inline constexpr place other_ranks = memwall::detail::beyond_network;

/// The network between ranks, as a level that follows the others of one rank's machine. `message`
/// is the cost of sending.
constexpr level link(const access_cost& message) {
  return {.name = "network",
          .capacity = other_ranks.working_set(),
          .read = message,
          .write = message,
          .kind = level_kind::network};
}

}  // namespace memwall::mpi
