#pragma once

#include <memwall/hardware/machine.hpp>
#include <memwall/hardware/presets.hpp>
#include <memwall/mpi/link.hpp>
#include <vector>

namespace support {

/// `base` with each of some things behind it that are not its main memory. None draws idle power.
inline std::vector<memwall::machine> longer_machines(const memwall::machine& base) {
  using namespace memwall;
  level disk = presets::nvme;
  disk.idle_power = {};
  level unstated_disk = disk;
  unstated_disk.kind = level_kind::unstated;
  const level link = mpi::link({.latency = 2_us, .bandwidth = 0.1_GB_per_s});
  std::vector<machine> machines;
  for (const std::vector<level>& behind :
       std::vector<std::vector<level>>{{disk}, {unstated_disk}, {link}, {disk, link}}) {
    std::vector<level> levels(base.begin(), base.end());
    levels.insert(levels.end(), behind.begin(), behind.end());
    machines.push_back(make_machine(levels));
  }
  return machines;
}

}  // namespace support
