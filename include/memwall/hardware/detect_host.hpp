#pragma once

#include <memwall/core/detail/config.hpp>
#include <memwall/hardware/machine.hpp>
#include <string>

namespace memwall {

/// This machine's data caches and main memory, from Linux; throws `file_error` elsewhere.
/// Capacities, line sizes, ways and instances are the kernel's, within a container's limits.
/// Nothing is timed: latencies, bandwidths, energies and the rate of arithmetic are estimates for a
/// recent core.
MEMWALL_DECL machine detect_host();

namespace detail {
/// The machine that the /sys and /proc under `root` describe.
MEMWALL_DECL machine read_host(const std::string& root);
}  // namespace detail

}  // namespace memwall

#ifndef MEMWALL_SEPARATE_COMPILATION
#include <memwall/hardware/detail/detect_host.ipp>
#endif
