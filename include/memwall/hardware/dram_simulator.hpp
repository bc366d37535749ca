#pragma once

#include <any>
#include <array>
#include <cstdint>
#include <memwall/core/detail/config.hpp>
#include <memwall/core/units.hpp>
#include <memwall/hardware/dram_device.hpp>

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

/// Times every command of a DRAM device under an open-page, first-ready controller, and prices it.
/// Requests enter in order, each as soon as its channel has room; one that waits blocks the rest.
/// Time starts at the first request.
class dram_simulator {
 public:
  MEMWALL_DECL explicit dram_simulator(const dram_device& device);

  /// A request for each burst that the `size` bytes at `address` touch, offered no earlier than
  /// `cycle`, which is below 2^52. Addresses wrap round at the capacity. `size` is at most that.
  void read(std::uint64_t address, bytes size = bytes{1}, std::uint64_t cycle = 0) {
    access(address, size, cycle, false);
  }
  void write(std::uint64_t address, bytes size = bytes{1}, std::uint64_t cycle = 0) {
    access(address, size, cycle, true);
  }

  /// As if no more requests were to come. More still may.
  [[nodiscard]] MEMWALL_DECL dram_report report() const;

 private:
  struct field {
    int shift = 0;
    std::uint64_t count = 1;
  };

  MEMWALL_DECL void access(std::uint64_t address, bytes size, std::uint64_t cycle, bool is_write);

  dram_device device_;
  bytes capacity_ = device_.capacity();
  std::array<field, 6> fields_;
  std::any channels_;  ///< Of a type that only the .ipp file knows.
  std::int64_t first_cycle_ = 0;
  std::int64_t now_ = 0;  ///< Since the first cycle, as the channels count.
  std::uint64_t requests_ = 0;
};

}  // namespace memwall

#ifndef MEMWALL_SEPARATE_COMPILATION
#include <memwall/hardware/detail/dram/simulator.ipp>
#endif
