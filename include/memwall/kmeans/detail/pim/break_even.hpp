#pragma once

// Times on the host and on its link to the DPUs, and the number of DPUs at which the two match.

#include <memwall/core/detail/system/clock.hpp>
#include <memwall/kmeans/assignment.hpp>
#include <memwall/kmeans/detail/backend/memory.hpp>
#include <memwall/kmeans/pim_report.hpp>
#include <memwall/pim/detail/transfer_time.hpp>
#include <memwall/pim/dpu_set.hpp>

namespace memwall::kmeans::detail::dpu {

/// Calls `body`, and adds the time that it really took to `total`.
inline void timed(seconds& total, function_ref<void()> body) {
  const auto start = memwall::detail::monotonic_nanoseconds();
  body();
  total += seconds{static_cast<double>(memwall::detail::monotonic_nanoseconds() - start) * 1e-9};
}

/// Measures the passes of a fit on the host alone. As for the DPUs, checking the points and working
/// out the inertia are left out. A short fit is repeated, and the least time is taken.
inline seconds host_time_per_pass(const dataset& data, const double_matrix& start,
                                  std::size_t iterations) {
  const double magnitude =
      std::max(data.stats.values().most, checked_magnitude(data.work, points_of(start, data.work)));
  const auto usual = [](const assignment_task& task) { return automatic{}.detail_start(task); };
  seconds least{std::numeric_limits<double>::max()};
  seconds spent;
  for (int round = 0; round < 3 && spent < 50_ms; ++round) {
    seconds took;
    result fitted;
    timed(took, [&] {
      memory_backend host{
          {data, start, magnitude, std::max<std::size_t>(iterations, 1), true, -1, true}, usual};
      fitted = iterate(host);
    });
    const bool has_last_pass = fitted.stopped == stop_reason::max_iterations;
    least = std::min(least, took / (fitted.iterations + (has_last_pass ? 1 : 0)));
    spent += took;
  }
  return std::max(least, 1_ns);
}

/// The bytes that the host moves to or from each DPU.
struct transfers {
  std::size_t scatter = 0;
  std::size_t broadcast = 0;
  std::size_t gather = 0;
};

inline seconds transfer_times(const pim::device& traits, std::size_t dpus, transfers each) {
  using pim::detail::transfer_time;
  return transfer_time(traits, traits.scatter, dpus, bytes{each.scatter}) +
         transfer_time(traits, traits.broadcast, dpus, bytes{each.broadcast}) +
         transfer_time(traits, traits.gather, dpus, bytes{each.gather});
}

/// The points of each of the `dpus`, if each in turn takes `share` of the `rows`.
inline buffer<std::uint32_t> share_sizes(std::size_t rows, std::size_t share, std::size_t dpus) {
  buffer<std::uint32_t> sizes(dpus);
  for (std::size_t dpu = 0; dpu < dpus; ++dpu) {
    sizes[dpu] = static_cast<std::uint32_t>(std::min(share, left_of(rows, dpu * share)));
  }
  return sizes;
}

inline pim::options one_dpu_of(pim::options system) {
  system.dpus = 1;
  return system;
}

/// The time of a pass on any number of DPUs, from `fewest` to `most`.
struct pass_scaling {
  seconds on_points;  ///< The kernel's work on all the points, which the DPUs share.
  seconds fixed;      ///< The launch, and what the kernel does with no points.
  std::size_t fewest;
  std::size_t most;

  [[nodiscard]] std::size_t break_even(seconds host) const {
    return std::max(fewest, pim::break_even(1, on_points, host));
  }

  /// `transfers_of(dpus)` is their time in one pass.
  [[nodiscard]] std::optional<std::size_t> break_even(seconds host,
                                                      const auto& transfers_of) const {
    for (std::size_t dpus = break_even(host); dpus <= most; ++dpus) {
      if ((on_points / dpus) + fixed + transfers_of(dpus) <= host) {
        return dpus;
      }
    }
    return std::nullopt;
  }
};

/// From the passes and the host's time. `rows` is all the points, and one DPU has `room` for so
/// many. `idle` is the kernel's time with none.
void find_break_evens(pim_report& report, const pim::options& system, std::size_t rows,
                      std::size_t room, seconds idle, const auto& transfers_of) {
  const seconds kernel = report.kernel_time_per_pass();
  idle = std::min(idle, kernel);
  const pass_scaling pass{.on_points = (kernel - idle) / divide_up(rows, system.dpus) * rows,
                          .fixed = idle + system.device.launch_latency,
                          .fewest = divide_up(rows, room),
                          .most = std::min(rows, pim::detail::most_dpus)};
  report.break_even_dpus = pass.break_even(report.host_only_time_per_pass);
  report.break_even_dpus_with_transfers =
      pass.break_even(report.host_only_time_per_pass, transfers_of);
}

}  // namespace memwall::kmeans::detail::dpu
