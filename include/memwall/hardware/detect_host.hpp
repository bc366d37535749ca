#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <map>
#include <memwall/core/detail/system/resources.hpp>
#include <memwall/core/error.hpp>
#include <memwall/hardware/machine.hpp>
#include <memwall/hardware/presets.hpp>
#include <ranges>
#include <set>
#include <string>
#include <vector>

namespace memwall {
namespace detail {

/// The first value in a kernel attribute. Linux omits those that it does not know: they read as 0.
template <class Value>
Value read_attribute(const std::filesystem::path& file) {
  Value value{};
  std::ifstream{file} >> value;
  return value;
}

/// One cache folder of sysfs, as Documentation/ABI/testing/sysfs-devices-system-cpu defines it.
inline level read_cache(const std::filesystem::path& folder, std::size_t depth) {
  const bytes capacity = 1_KiB * read_attribute<std::uint64_t>(folder / "size");
  const auto line = read_attribute<std::uint64_t>(folder / "coherency_line_size");
  const auto ways = read_attribute<std::size_t>(folder / "ways_of_associativity");
  level cache = presets::sram(capacity);
  cache.name = "L" + std::to_string(depth);
  cache.block_size = bytes{line == 0 ? 64 : line};
  // A hypervisor may report a share of a cache together with the ways of the whole.
  const bool has_whole_sets = ways > 0 && capacity.count() % (cache.block_size * ways).count() == 0;
  cache.associativity = has_whole_sets ? ways : 0;
  cache.read.bandwidth = cache.write.bandwidth = 200_GB_per_s / depth;
  return cache;
}

/// The data caches under `cpus`, nearest first. The lowest-numbered CPU gives each level's traits,
/// and `instances` counts the caches of that level on all CPUs.
inline std::vector<level> read_caches(const std::filesystem::path& cpus) {
  std::map<std::size_t, level> by_depth;
  std::map<std::size_t, std::set<std::string>> sharers;
  for (std::size_t cpu = 0; exists(cpus / ("cpu" + std::to_string(cpu))); ++cpu) {
    for (std::size_t index = 0;; ++index) {
      const auto folder =
          cpus / ("cpu" + std::to_string(cpu)) / "cache" / ("index" + std::to_string(index));
      if (!exists(folder)) {
        break;
      }
      const auto depth = read_attribute<std::size_t>(folder / "level");
      if (depth > 0 && read_attribute<std::string>(folder / "type") != "Instruction") {
        if (!by_depth.contains(depth)) {
          by_depth.emplace(depth, read_cache(folder, depth));
        }
        sharers[depth].insert(read_attribute<std::string>(folder / "shared_cpu_list"));
      }
    }
  }
  std::vector<level> caches;
  for (auto& [depth, cache] : by_depth) {
    cache.instances = sharers[depth].size();
    if (cache.capacity > (caches.empty() ? 0_B : caches.back().capacity)) {
      caches.push_back(cache);
    }
  }
  return caches;
}

/// Cuts caches down to what a process can use of them: one for each processor, and less than its
/// memory.
inline void keep_to_share(std::vector<level>& caches, bytes memory, std::size_t processors) {
  bytes behind = memory;
  for (level& cache : std::views::reverse(caches)) {
    cache.instances = std::min(cache.instances, processors);
    if (cache.capacity >= behind) {
      cache.capacity = behind / 2;
      cache.associativity = 0;
    }
    behind = cache.capacity;
  }
}

/// The machine that the /sys and /proc under `root` describe.
inline machine read_host(const std::filesystem::path& root) {
  const auto cpus = root / "sys/devices/system/cpu";
  std::vector<level> levels = read_caches(cpus);
  if (levels.empty()) {
    fail<file_error>("detect_host: ", cpus.string(),
                     " gives no cache sizes; describe this machine with make_machine");
  }
  levels.front().compute = presets::fp32_7nm(80_Gop_per_s);

  level memory = presets::ddr4_3200;
  memory.name = "DRAM";
  memory.capacity = bytes{memory_limit_under(root.string())};
  if (memory.capacity.count() == no_limit) {
    fail<file_error>("detect_host: ", (root / "proc/meminfo").string(),
                     " gives no MemTotal; describe this machine with make_machine");
  }
  keep_to_share(levels, memory.capacity, processor_limit(root.string()));
  levels.push_back(memory);
  return make_machine(levels);
}

}  // namespace detail

/// This machine's data caches and main memory, from Linux; throws `file_error` elsewhere.
/// Capacities, line sizes, ways and instances are the kernel's, within a container's limits.
/// Nothing is timed: latencies, bandwidths, energies and the rate of arithmetic are estimates for a
/// recent core.
inline machine detect_host() { return detail::read_host("/"); }

}  // namespace memwall
