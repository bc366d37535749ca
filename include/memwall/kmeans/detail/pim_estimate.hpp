#pragma once

// An estimate of a large fit. The host clusters a sample, to learn how the centroids move, and one
// simulated DPU follows them with part of its share.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <memwall/kmeans/detail/pim_grid.hpp>
#include <memwall/kmeans/detail/pim_host.hpp>
#include <memwall/kmeans/detail/pim_precision.hpp>
#include <memwall/kmeans/detail/pim_run.hpp>
#include <memwall/kmeans/pim_report.hpp>
#include <span>
#include <vector>

namespace memwall::kmeans::detail::dpu {

/// A copy of `count` rows, at even intervals. They repeat if there are fewer.
template <class Element>
std::vector<Element> spread_rows(matrix_view<const Element> points, std::size_t count) {
  std::vector<Element> taken;
  taken.reserve(count * points.cols());
  for (std::size_t i = 0; i < count; ++i) {
    const std::size_t row = (i * (points.rows() / count)) + (i * (points.rows() % count) / count);
    for (std::size_t col = 0; col < points.cols(); ++col) {
      taken.push_back(points(row, col));
    }
  }
  return taken;
}

/// How many points the host clusters: what keeps a pass to milliseconds, but 8 for each cluster.
inline std::size_t rows_to_cluster(std::size_t dimensions, std::size_t clusters,
                                   std::size_t available) {
  const std::size_t affordable = (std::size_t{1} << 28) / (((clusters + 32) * dimensions) + 2048);
  return std::min(std::max(affordable, 8 * clusters), available);
}

/// How much of its share the DPU runs: about 2^22 coordinates of distance a pass, but at least four
/// chunks for each tasklet, and the same number for all.
inline std::size_t rows_to_simulate(const layout& at, std::size_t tasklets, std::size_t available) {
  const std::size_t round = at.chunk * tasklets;
  const std::size_t affordable = (std::size_t{1} << 22) / ((at.clusters * at.dimensions) + 64);
  const std::size_t rows = std::min(std::max(std::min(affordable, available), 4 * round), at.share);
  return rows == at.share ? rows : rows / round * round;
}

/// From launches on part of one DPU's share to the same launches on all of every DPU's.
struct extrapolation {
  pim::options system;
  double share_over_simulated;
  double all_over_simulated;

  /// `idle` is one such launch with no points: a cost that does not grow with them. `times` repeats
  /// the whole.
  [[nodiscard]] pim::usage operator()(const pim::usage& simulated, const pim::usage& idle,
                                      std::uint64_t times, seconds transfers_each) const {
    const auto grow = [&](std::uint64_t count, std::uint64_t fixed, std::size_t dpus, double by) {
      fixed = std::min(fixed * simulated.launches, count);
      const double grown = std::round(static_cast<double>(count - fixed) * by);
      return times * ((fixed * dpus) + static_cast<std::uint64_t>(grown));
    };
    pim::usage all{.launches = times * simulated.launches,
                   .cycles = grow(simulated.cycles, idle.cycles, 1, share_over_simulated)};
    using pim::activity;
    for (const auto count :
         {&activity::instructions, &activity::multiplications, &activity::multiply_instructions,
          &activity::dma_reads, &activity::dma_writes, &activity::dma_wait_cycles,
          &activity::mutex_wait_cycles, &activity::barrier_wait_cycles}) {
      all.work.*count =
          grow(simulated.work.*count, idle.work.*count, system.dpus, all_over_simulated);
    }
    for (const auto size : {&activity::dma_read, &activity::dma_written}) {
      all.work.*size = bytes{grow((simulated.work.*size).count(), (idle.work.*size).count(),
                                  system.dpus, all_over_simulated)};
    }
    all.kernel_time = seconds{static_cast<double>(all.cycles) / system.device.clock_hertz};
    all.launch_time = system.device.launch_latency * all.launches;
    all.transfer_time = transfers_each * all.launches;
    return powered(all);
  }

  [[nodiscard]] pim::usage powered(pim::usage cost) const {
    cost.energy = system.device.power * system.dpus * cost.time();
    return cost;
  }
};

/// One step of each kind, times as many as `plus_plus_on` takes.
inline pim::usage estimate_seeding(host_program& host, std::span<const code> seeds,
                                   std::size_t trials, std::size_t restarts, const pim::usage& idle,
                                   const extrapolation& scaled) {
  const layout& at = host.at();
  if (at.clusters == 1) {
    return {};
  }
  const auto steps = [&](std::size_t seed, seed_step step, std::size_t count) {
    host.weigh(seeds.subspan(seed * at.dimensions, at.dimensions), step);
    return scaled(host.take_spent(), idle, restarts * count,
                  host.weigh_transfers(scaled.system.dpus));
  };
  const std::size_t draws = trials * (at.clusters - 1);
  pim::usage cost = steps(0, seed_step::first, 1);
  cost += steps(1, seed_step::trial, draws);
  cost += steps(1, seed_step::accepted, at.clusters - 2);
  return cost += scaled.powered({.transfer_time = host.state_transfers(1) * (restarts * draws)});
}

/// Replaces a report of the grid. The kernel does the same work for every point and pass.
template <class Element, class Execution>
void estimate_in_double(context& run, const target& on, matrix_view<const Element> sample,
                        std::size_t all_rows, const options& settings,
                        matrix_view<const double> starts, Execution& execution,
                        pim_report& report) {
  const std::size_t share = divide_up(all_rows, on.system.dpus);
  const std::size_t rows = std::min(share, on.system.tasklets);
  pim::options one_dpu = on.system;
  one_dpu.dpus = 1;
  double_program host{one_dpu, problem{share, sample.cols(), settings.clusters, false, false}};
  const std::vector<Element> part = spread_rows(sample, rows);
  host.distribute(run, points_of<Element>({part, sample.cols()}, run));
  host.take_spent();
  const std::span first_start{starts.data(), settings.clusters * sample.cols()};
  host.assign(first_start, {});

  options once = settings;
  once.restarts = 1;
  std::uint64_t passes = 0;
  for (std::size_t first = 0; first < starts.rows(); first += once.clusters) {
    const result fitted = kmeans::fit(
        sample, once, given_centroids{starts.row_range(first, once.clusters)}, execution);
    passes += fitted.iterations + (fitted.stopped == stop_reason::converged ? 0 : 1);
  }
  const auto over = [](std::size_t all, std::size_t some) {
    return static_cast<double>(all) / static_cast<double>(some);
  };
  const extrapolation scaled{on.system, over(share, rows), over(all_rows, rows)};
  report = {
      .loading =
          scaled.powered({.transfer_time = host.distribute_transfers(on.system.dpus, share)}),
      .passes = scaled(host.take_spent(), {}, passes, host.assign_transfers(on.system.dpus, share)),
      .host_time = report.host_time,
      .host_only_time_per_pass =
          host_time_per_pass(sample, first_start, passes / settings.restarts, execution) *
          over(all_rows, sample.rows()),
      .abandoned = report.total()};
  finish_report(report, host, on, all_rows);
}

template <class Element, class Seeder, class Execution>
pim_report estimate_on(const target& on, matrix_view<const Element> given, std::size_t all_rows,
                       const options& settings, Seeder& seeder, Execution& execution) {
  constexpr bool seeds_on_dpus = is_plus_plus<Seeder>::value;
  context run{"kmeans::on_pim", execution};
  const double magnitude = check_request(run, on, given, settings).magnitude();
  memwall::detail::require_within("kmeans::on_pim::estimate: total_points", all_rows, given.rows(),
                                  std::size_t{1} << 48);
  const std::size_t cols = given.cols();
  const std::vector<Element> kept =
      spread_rows(given, rows_to_cluster(cols, settings.clusters, given.rows()));
  const matrix_view<const Element> sample{kept, cols};
  const auto all_over = [&](std::size_t rows) {
    return static_cast<double>(all_rows) / static_cast<double>(rows);
  };

  pim_report report;
  std::vector<double> starts;
  seconds seeder_time;
  timed(seeder_time, [&] { starts = starts_from(run, seeder, sample, magnitude, settings); });
  const grid scale{given, starts};
  if (!seeds_on_dpus &&
      blurs_starts(run, scale, points_of(sample, run), starts, settings.clusters)) {
    estimate_in_double(run, on, sample, all_rows, settings, {starts, cols}, execution, report);
    return report;
  }
  pim::options one_dpu = on.system;
  one_dpu.dpus = 1;
  host_program host{one_dpu, problem{divide_up(all_rows, on.system.dpus), cols, settings.clusters,
                                     on.is_tuned, scale.is_wide()}};
  const layout& at = host.at();
  const std::vector<code> first_start = start_of(0, starts, at, scale);
  host.assign(first_start, {});
  const pim::usage idle_pass = host.take_spent();
  const seconds idle_merge = host.merge_time();
  host.weigh(std::vector<code>(cols), seed_step::first);
  const pim::usage idle_seeding = host.take_spent();

  const std::size_t rows = rows_to_simulate(at, on.system.tasklets, sample.rows());
  const std::vector<Element> part = spread_rows(sample, rows);
  std::vector<code> encoded;
  timed(report.host_time,
        [&] { encoded = scale.encode(matrix_view<const Element>{part, cols}, at.point_stride); });
  host.distribute(encoded, rows);
  host.take_spent();
  const extrapolation scaled{on.system, static_cast<double>(at.share) / static_cast<double>(rows),
                             all_over(rows)};
  report.host_time *= all_over(rows);
  report.loading =
      scaled.powered({.transfer_time = host.distribute_transfers(on.system.dpus) +
                                       (host.state_transfers(on.system.dpus) * settings.restarts)});
  if constexpr (seeds_on_dpus) {
    report.seeding = estimate_seeding(host, first_start, trials_of(seeder, at.clusters),
                                      settings.restarts, idle_seeding, scaled);
  } else {
    report.host_time += seeder_time * all_over(sample.rows());
  }

  std::uint64_t passes = 0;  // The baseline does the same work in each, so one stands for all.
  const auto pass = [&](std::span<const code> centroids, std::span<const code> previous) {
    if (++passes == 1 || on.is_tuned) {
      host.assign(centroids, previous);
    }
  };
  const auto fit_from = [&](const descent& now, std::size_t iterations) {
    const std::vector<double> from = scale.decode(now.centroids());
    return kmeans::fit(sample, {.clusters = at.clusters, .max_iterations = iterations},
                       given_centroids{matrix_view{from, cols}}, keep_centroid{}, execution);
  };
  const stopping_rules rules = rules_on_grid(sample, settings, false, scale.step());
  bool is_fine = true;
  for (std::size_t restart = 0; restart < settings.restarts && is_fine; ++restart) {
    descent now{start_of(restart, starts, at, scale), pass};
    const auto iterate = [&] {
      const result means = fit_from(now, 1);
      return now.move_to(scale.encode(means.matrix(), cols));
    };
    result end;
    iterate_until_stopped(run, rules, {iterate}, end);
    is_fine = !blurs_clusters(run, scale, points_of(sample, run), fit_from(now, 0));
    if (restart == 0) {
      report.host_only_time_per_pass =
          host_time_per_pass(sample, scale.decode(first_start), end.iterations, execution) *
          all_over(sample.rows());
    }
  }
  const std::uint64_t repeats = on.is_tuned ? 1 : passes;
  report.passes =
      scaled(host.take_spent(), idle_pass, repeats, host.assign_transfers(on.system.dpus));
  finish_report(report, host, scale, on, all_rows);
  report.host_time += (host.merge_time() - idle_merge) * (repeats * on.system.dpus);
  report.quantisation_error = scale.error(sample);
  if (!is_fine) {
    estimate_in_double(run, on, sample, all_rows, settings, {starts, cols}, execution, report);
  }
  return report;
}

}  // namespace memwall::kmeans::detail::dpu
