#pragma once

// An estimate of a large fit. The host clusters a sample, to learn how the centroids move, and one
// simulated DPU follows them with part of its share.

#include <memwall/kmeans/detail/backend/pim.hpp>
#include <memwall/kmeans/detail/pim/double_program.hpp>
#include <memwall/kmeans/detail/pim/precision.hpp>
#include <memwall/kmeans/detail/pim/request.hpp>
#include <memwall/kmeans/detail/seed/plus_plus.hpp>
#include <memwall/kmeans/on_pim.hpp>

namespace memwall::kmeans::detail::dpu {

inline double ratio(std::size_t all, std::size_t some) noexcept {
  return static_cast<double>(all) / static_cast<double>(some);
}

/// A copy of `count` rows at even intervals, in `storage`. It keeps their element.
inline point_set spread_copy(point_set points, std::size_t count, buffer<std::byte>& storage) {
  for (const std::size_t row : spread_rows(points.rows, count)) {
    for (std::size_t col = 0; col < points.cols; ++col) {
      storage.append(&points.source(row, col), points.element_bytes);
    }
  }
  points.source = {storage.data(), count, points.cols, points.row_bytes(), points.element_bytes};
  points.rows = count;
  return points;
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
pim::usage estimate_seeding(auto& host, const double_matrix& seeds, std::size_t trials,
                            std::size_t restarts, const pim::usage& idle,
                            const extrapolation& scaled) {
  if (seeds.rows() == 1) {
    return {};
  }
  const auto steps = [&](std::size_t seed, seed_step step, std::size_t count) {
    host.weigh(seeds[seed], step);
    return scaled(host.dpus.take_spent(), idle, restarts * count,
                  host.weigh_transfers(scaled.system.dpus));
  };
  const std::size_t draws = trials * (seeds.rows() - 1);
  pim::usage cost = steps(0, seed_step::first, 1);
  cost += steps(1, seed_step::trial, draws);
  cost += steps(1, seed_step::accepted, seeds.rows() - 2);
  return cost += scaled.powered({.transfer_time = host.state_transfers(1) * (restarts * draws)});
}

/// The DPU holds too few of the points to take the means, so the host takes those of the sample.
template <class Dpus>
class sample_backend final : public grid_backend<Dpus> {
 public:
  using grid_backend<Dpus>::grid_backend;

  /// The baseline does the same work in each pass, so its first stands for all.
  bool assign(bool may_be_last) override {
    if (this->passes > 0 && !this->host_.at.is_tuned) {
      this->passes += std::exchange(this->is_stale, false) ? 1U : 0U;
    }
    return grid_backend<Dpus>::assign(may_be_last);
  }

  backend::outcome update(const buffer<refill>& /*chosen*/) override {
    const grid& scale = this->scale_;
    return this->move_to(scale.to_steps(
        refine(this->data.work, this->data.points, scale.to_values(this->centroids), 1)));
  }

  void describe(result& fitted) override {
    assign(true);
    describe_afresh({this->data, this->scale_.to_values(this->centroids), this->magnitude, 0},
                    fitted);
  }
};

/// Replaces a report of the grid. The kernel does the same work for every point and pass.
template <class Dpus>
void estimate_in_double(checked_request& asked, const dataset& sample, std::size_t all_rows,
                        const double_matrix& starts, pim_report& report) {
  const pim::options& system = asked.system;
  const std::size_t clusters = asked.settings.clusters;
  const std::size_t share = divide_up(all_rows, system.dpus);
  const auto rows = spread_rows(sample.points.rows, std::min(share, system.tasklets));
  double_program<Dpus> host{one_dpu_of(system), share, starts.cols(), clusters};
  host.distribute(asked.work, sample.points.subset(rows));
  host.dpus.take_spent();
  const double_matrix first_start = copy_of(starts.view().row_range(0, clusters));
  host.assign(asked.work, first_start.view(), {});

  std::uint64_t passes = 0;
  const auto usual = [](const assignment_task& task) { return automatic{}.detail_start(task); };
  best_of_restarts(
      sample, asked.settings, [&](const seeding_task& task) { return take_start(starts, task); },
      true,
      [&](restart&& begun, random_engine& /*engine*/) {
        result fitted = iterate_and_describe(memory_backend{std::move(begun), usual});
        passes += fitted.iterations + (fitted.stopped == stop_reason::converged ? 0 : 1);
        return fitted;
      });
  passes = std::max<std::uint64_t>(passes, asked.settings.restarts);
  const extrapolation scaled{system, ratio(share, rows.size()), ratio(all_rows, rows.size())};
  report = {
      .loading = scaled.powered({.transfer_time = host.distribute_transfers(system.dpus, share)}),
      .passes =
          scaled(host.dpus.take_spent(), {}, passes, host.assign_transfers(system.dpus, share)),
      .host_time = report.host_time,
      .host_only_time_per_pass =
          host_time_per_pass(sample, first_start, passes / asked.settings.restarts) *
          ratio(all_rows, sample.points.rows),
      .abandoned = report.total()};
  host.finish(report, system, all_rows);
}

/// Returns false, with only the costs in `report`, if the grid proves too coarse.
template <class Dpus>
bool estimate_on_grid(checked_request& asked, const dataset& sample, std::size_t all_rows,
                      const double_matrix& starts, const grid& scale, pim_report& report) {
  const pim::options& system = asked.system;
  const std::size_t restarts = asked.settings.restarts;
  grid_program<Dpus> host{one_dpu_of(system), asked.problem_for(all_rows, scale), asked.run};
  const layout& at = host.at;
  const double_matrix first_start =
      scale.to_steps(copy_of(starts.view().row_range(0, at.clusters)));
  host.assign(first_start, {});
  const pim::usage idle_pass = host.dpus.take_spent();
  const seconds idle_merge = host.merge_time;
  host.weigh(buffer<double>(at.dimensions).data(), seed_step::first);
  const pim::usage idle_seeding = host.dpus.take_spent();

  scale.encode(asked.work, sample.points, at.point_stride, report.quantisation_error);
  const auto rows =
      spread_rows(sample.points.rows, rows_to_simulate(at, system.tasklets, sample.points.rows));
  buffer<code> encoded;
  seconds encoding;
  timed(encoding, [&] {
    encoded = scale.encode(asked.work, sample.points.subset(rows), at.point_stride,
                           report.quantisation_error);
  });
  host.distribute(asked.work, encoded, rows.size());
  host.dpus.take_spent();
  const extrapolation scaled{system, ratio(at.share, rows.size()), ratio(all_rows, rows.size())};
  report.loading =
      scaled.powered({.transfer_time = host.distribute_transfers(system.dpus) +
                                       (host.state_transfers(system.dpus) * restarts)});
  if (asked.trials != nullptr) {
    report.seeding = estimate_seeding(host, first_start, trials_for(*asked.trials, at.clusters),
                                      restarts, idle_seeding, scaled);
  }

  std::uint64_t passes = 0;
  const double share = most_rounding_share(asked.data, scale);
  bool is_fine = true;
  const auto fit_from = [&](restart&& begun, random_engine& /*engine*/) {
    sample_backend<Dpus> steps{std::move(begun), host, scale, encoded, report};
    steps.passes = at.is_tuned ? 0 : passes;
    result found = iterate(steps);
    steps.describe(found);
    passes = steps.passes;
    found.stopped = stop_reason::max_iterations;
    explain_empty_clusters(sample, found);
    is_fine = !blurs_clusters(sample, scale, share, found);
    found.stopped = is_fine ? found.stopped : stop_reason::cancelled;  // Which ends the restarts.
    if (asked.work.restart == 0) {
      report.host_only_time_per_pass =
          host_time_per_pass(sample, scale.to_values(first_start), found.iterations) *
          ratio(all_rows, sample.points.rows);
    }
    return found;
  };
  best_of_restarts(
      sample, asked.settings, [&](const seeding_task& task) { return take_start(starts, task); },
      false, fit_from, false);
  const std::uint64_t repeats = at.is_tuned ? 1 : passes;
  report.passes =
      scaled(host.dpus.take_spent(), idle_pass, repeats, host.assign_transfers(system.dpus));
  report.host_time += (encoding * ratio(all_rows, rows.size())) +
                      ((host.merge_time - idle_merge) * (repeats * system.dpus));
  host.finish(report, scale, system, all_rows);
  return is_fine;
}

template <class Dpus>
pim_report estimate_on(const pim_request& given, std::size_t all_rows) {
  checked_request asked{given};
  const std::size_t clusters = asked.settings.clusters;
  require_within("kmeans::on_pim::estimate: total_points", all_rows, given.points.rows,
                 std::size_t{1} << 48);
  buffer<std::byte> storage;
  const std::size_t rows = rows_to_cluster(given.points.cols, clusters, given.points.rows);
  dataset sample{asked.work, spread_copy(given.points, rows, storage)};
  sample.stats.add(asked.work, sample.points);

  double_matrix starts;
  seconds seeding;
  timed(seeding, [&] { starts = asked.seed_on_host(sample.points); });
  pim_report report{.host_time = seeding * (asked.trials == nullptr ? ratio(all_rows, rows) : 0)};
  const grid scale{asked.work, given.points, starts};
  if ((asked.trials == nullptr && blurs_starts(sample, scale, starts, clusters)) ||
      !estimate_on_grid<Dpus>(asked, sample, all_rows, starts, scale, report)) {
    estimate_in_double<Dpus>(asked, sample, all_rows, starts, report);
  }
  return report;
}

#ifdef MEMWALL_SEPARATE_COMPILATION
template pim_report estimate_on<pim::dpu_set>(const pim_request&, std::size_t);
#endif

}  // namespace memwall::kmeans::detail::dpu
