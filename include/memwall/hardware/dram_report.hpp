#pragma once

#include <cstdint>
#include <memwall/core/units.hpp>

namespace memwall {

struct dram_energy {
  joules activate{};  ///< With the precharge that follows.
  joules read{};
  joules write{};
  joules refresh{};
  joules standby{};
  joules transfer{};

  [[nodiscard]] constexpr joules total() const noexcept {
    return activate + read + write + refresh + standby + transfer;
  }
};

/// Simulated figures, from the first request until the last is done. With no requests all are 0.
struct dram_report {
  seconds time{};
  bytes moved{};  ///< A burst for each request.
  dram_energy energy{};
  std::uint64_t reads = 0;     ///< Commands, each of a burst.
  std::uint64_t writes = 0;    ///< Likewise.
  std::uint64_t merged = 0;    ///< Requests that one in the queues served, with no command.
  std::uint64_t row_hits = 0;  ///< Reads and writes that were not the first of their activation.
  std::uint64_t activations = 0;
  std::uint64_t refreshes = 0;
  seconds read_latency{};  ///< The mean, from entering the queue to the end of the data.

  [[nodiscard]] constexpr bytes_per_second bandwidth() const noexcept {
    return moved.count() == 0 ? bytes_per_second{} : moved / time;
  }
  [[nodiscard]] constexpr joules_per_byte energy_per_byte() const noexcept {
    return moved.count() == 0 ? joules_per_byte{} : energy.total() / moved;
  }
  [[nodiscard]] constexpr double row_hit_rate() const noexcept {
    return row_hits == 0 ? 0 : static_cast<double>(row_hits) / static_cast<double>(reads + writes);
  }
};

}  // namespace memwall
