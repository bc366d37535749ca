#pragma once

#include <cstddef>
#include <memwall/core/detail/config.hpp>
#include <memwall/hardware/cost_model.hpp>
#include <memwall/hardware/dram_device.hpp>
#include <optional>

namespace memwall {

/// The roofline, with one level's bandwidth, energy and idle power taken from a simulation of
/// `device`. A ledger keeps no addresses, so each transfer is taken to start at a random one.
struct dram_cost {
  dram_device device{};
  std::optional<std::size_t> level{};  ///< By default, main memory.

  MEMWALL_DECL cost operator()(const machine& host, const traffic& moved) const;
};

}  // namespace memwall

#ifndef MEMWALL_SEPARATE_COMPILATION
#include <memwall/hardware/detail/dram/cost.ipp>
#endif
