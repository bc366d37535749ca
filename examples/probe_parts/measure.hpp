#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <filesystem>
#include <memwall/hardware/machine.hpp>
#include <vector>

namespace probe_parts {

struct limits {
  memwall::seconds each{0.25};                  ///< Spent on one figure.
  memwall::bytes most{std::uint64_t{1} << 30};  ///< The largest array.
};

/// The caches and DRAM as one thread meets them, so each has one instance. Level 0 has the
/// arithmetic. Energies are those of `detect_host`.
std::vector<memwall::level> measure_memory(const limits& allowed);

/// Past the page cache. It holds what is free there. The file that it times is small beside
/// `memory`.
memwall::level measure_disk(const std::filesystem::path& folder, const memwall::level& memory,
                            const limits& allowed);

memwall::seconds time_of(const auto& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  return memwall::seconds{
      std::chrono::duration<double>{std::chrono::steady_clock::now() - start}.count()};
}

/// The median of as many runs as fit in `budget`, and at least three.
memwall::seconds usual_time(memwall::seconds budget, const auto& work) {
  std::vector<memwall::seconds> times;
  for (memwall::seconds spent; times.size() < 3 || spent < budget; spent += times.back()) {
    times.push_back(time_of(work));
  }
  std::ranges::sort(times);
  return times[times.size() / 2];
}

}  // namespace probe_parts
