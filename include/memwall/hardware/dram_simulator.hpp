#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <memwall/core/error.hpp>
#include <memwall/core/units.hpp>
#include <memwall/hardware/detail/dram_channel.hpp>
#include <memwall/hardware/detail/dram_rules.hpp>
#include <memwall/hardware/dram_device.hpp>
#include <memwall/hardware/dram_report.hpp>
#include <vector>

namespace memwall {

/// Times every command of a DRAM device under an open-page, first-ready controller, and prices it.
/// Requests enter in order, each as soon as its channel has room; one that waits blocks the rest.
/// Time starts at the first request.
class dram_simulator {
 public:
  explicit dram_simulator(const dram_device& device)
      : device_{detail::checked(device)},
        channels_(device.geometry.channels, {device.geometry, device.timing}) {
    const dram_geometry& shape = device.geometry;
    const std::array<std::uint64_t, 6> counts{shape.row_size.count() / shape.burst_size.count(),
                                              shape.channels,
                                              shape.banks,
                                              shape.bank_groups,
                                              shape.ranks,
                                              shape.rows};
    int shift = std::countr_zero(shape.burst_size.count());
    for (const dram_field name : shape.mapping) {
      const auto index = static_cast<std::size_t>(name);
      fields_[index] = {shift, counts[index]};
      shift += std::countr_zero(counts[index]);
    }
  }

  /// A request for each burst that the `size` bytes at `address` touch, offered no earlier than
  /// `cycle`, which is below 2^52. Addresses wrap round at the capacity. `size` is at most that.
  void read(std::uint64_t address, bytes size = bytes{1}, std::uint64_t cycle = 0) {
    access(address, size, cycle, false);
  }
  void write(std::uint64_t address, bytes size = bytes{1}, std::uint64_t cycle = 0) {
    access(address, size, cycle, true);
  }

  /// As if no more requests were to come. More still may.
  [[nodiscard]] dram_report report() const {
    std::vector<detail::dram_channel> finished = channels_;
    detail::dram_cycle end = now_;
    for (detail::dram_channel& each : finished) {
      each.drain(now_);
      end = std::max(end, each.banks().counts().done_at);
    }
    dram_report sum{.time = device_.timing.clock * end,
                    .moved = device_.geometry.burst_size * requests_};
    double open_cycles = 0;
    for (detail::dram_channel& each : finished) {
      each.run_until(end);
      const detail::dram_counts& counts = each.banks().counts();
      sum.reads += counts.bursts[0];
      sum.writes += counts.bursts[1];
      sum.row_hits += counts.row_hits;
      sum.activations += counts.activations;
      sum.refreshes += counts.refreshes;
      sum.read_latency += device_.timing.clock * each.read_cycles();
      open_cycles += each.banks().open_cycles(end);
    }
    sum.merged = requests_ - sum.reads - sum.writes;
    sum.read_latency /= std::max<std::uint64_t>(sum.reads, 1);
    sum.energy = energy_of(sum, static_cast<double>(end), open_cycles);
    return sum;
  }

 private:
  struct field {
    int shift = 0;
    std::uint64_t count = 1;
  };

  void access(std::uint64_t address, bytes size, std::uint64_t cycle, bool is_write) {
    if (cycle >> 52 != 0 || size > capacity_) [[unlikely]] {
      detail::require_within("dram_simulator: cycle", cycle, 0, (std::uint64_t{1} << 52) - 1);
      detail::require_within("dram_simulator: size", size.count(), 0, capacity_.count());
    }
    if (requests_ == 0) [[unlikely]] {
      first_cycle_ = static_cast<detail::dram_cycle>(cycle);
    }
    now_ = std::max(now_, static_cast<detail::dram_cycle>(cycle) - first_cycle_);
    const std::uint64_t within_burst = device_.geometry.burst_size.count() - 1;
    for (std::uint64_t left = size.count(); left > 0; ++requests_) {
      const auto part = [&](dram_field name, std::uint64_t above = 0) {
        const field own = fields_[static_cast<std::size_t>(name)];
        return (above * own.count) + ((address >> own.shift) & (own.count - 1));
      };
      const auto bank =
          part(dram_field::bank, part(dram_field::bank_group, part(dram_field::rank)));
      now_ = channels_[part(dram_field::channel)].accept(
          {address, static_cast<std::uint32_t>(part(dram_field::row)),
           static_cast<std::uint16_t>(bank), is_write},
          now_);
      const std::uint64_t taken = std::min(left, within_burst + 1 - (address & within_burst));
      address += taken;
      left -= taken;
    }
  }

  [[nodiscard]] dram_energy energy_of(const dram_report& sum, double cycles,
                                      double open_cycles) const {
    const detail::dram_prices price{device_};
    const auto ranks = static_cast<double>(device_.geometry.channels * device_.geometry.ranks);
    return {
        price.activate * sum.activations,
        price.read * sum.reads,
        price.write * sum.writes,
        price.refresh * sum.refreshes,
        (price.open_cycle * open_cycles) + (price.closed_cycle * ((ranks * cycles) - open_cycles)),
        device_.geometry.burst_size * (sum.reads + sum.writes) * device_.power.transfer};
  }

  dram_device device_;
  bytes capacity_ = device_.capacity();
  std::array<field, 6> fields_;
  std::vector<detail::dram_channel> channels_;
  detail::dram_cycle first_cycle_ = 0;
  detail::dram_cycle now_ = 0;  ///< Since the first cycle, as the channels count.
  std::uint64_t requests_ = 0;
};

}  // namespace memwall
