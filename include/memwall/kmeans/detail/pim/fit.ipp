#pragma once

#include <memwall/kmeans/detail/backend/pim.hpp>
#include <memwall/kmeans/detail/pim/double_program.hpp>
#include <memwall/kmeans/detail/pim/plus_plus.hpp>
#include <memwall/kmeans/detail/pim/precision.hpp>
#include <memwall/kmeans/detail/pim/request.hpp>
#include <memwall/kmeans/detail/seed/plus_plus.hpp>
#include <memwall/kmeans/on_pim.hpp>

namespace memwall::kmeans::detail::dpu {

/// Returns false, with only the costs in `best`, if the grid proves too coarse.
template <class Dpus>
bool fit_on_grid(checked_request& asked, const double_matrix& starts, pim_result& best) {
  const dataset& data = asked.data;
  const grid scale{asked.work, data.points, starts};
  if (blurs_starts(data, scale, starts, asked.settings.clusters)) {
    return false;
  }
  pim_report& report = best.report;
  grid_program<Dpus> host{asked.system, asked.problem_for(data.points.rows, scale), asked.run};
  buffer<code> encoded;
  timed(report.host_time, [&] {
    encoded =
        scale.encode(asked.work, data.points, host.at.point_stride, report.quantisation_error);
  });
  host.distribute(asked.work, encoded, host.at.share);
  report.loading = host.dpus.take_spent();

  const auto seed = [&](const seeding_task& task) {
    const bool is_seeded =
        asked.trials == nullptr
            ? take_start(starts, task)
            : plus_plus_on(host, scale, trials_for(*asked.trials, host.at.clusters), task);
    report.seeding += host.dpus.take_spent();
    return is_seeded;
  };
  const double share = most_rounding_share(data, scale);
  bool is_fine = true;
  const auto fit_from = [&](restart&& begun, random_engine& /*engine*/) {
    const double_matrix start = scale.to_values(scale.to_steps(begun.centroids));
    result found =
        iterate_and_describe(grid_backend{std::move(begun), host, scale, encoded, report});
    explain_empty_clusters(data, found);
    if (found.stopped != stop_reason::cancelled && blurs_clusters(data, scale, share, found)) {
      is_fine = false;
      found.stopped = stop_reason::cancelled;  // Which ends the restarts.
    } else if (asked.work.restart == 0) {
      report.host_only_time_per_pass = host_time_per_pass(data, start, found.iterations);
    }
    return found;
  };
  static_cast<result&>(best) =
      best_of_restarts(data, asked.settings, seed, asked.refills, fit_from, false);
  report.host_time += host.merge_time;
  if (is_fine) {
    host.finish(report, scale, asked.system, data.points.rows);
  }
  return is_fine;
}

/// The host's fit, with the DPUs for its assigner.
template <class Dpus>
void fit_in_double(checked_request& asked, const double_matrix& starts, pim_result& best) {
  const point_set& points = asked.points;
  double_program<Dpus> host{asked.system, divide_up(points.rows, asked.system.dpus), points.cols,
                            asked.settings.clusters};
  pim_report& report = best.report;
  report = {.host_time = report.host_time, .abandoned = report.total()};
  host.distribute(asked.work, points);
  report.loading = host.dpus.take_spent();

  double_matrix first_start;
  const auto seed = [&](const seeding_task& task) {
    const bool is_seeded = asked.trials == nullptr ? take_start(starts, task) : asked.seed(task);
    first_start = task.work.restart == 0 ? task.seeds : first_start;
    return is_seeded;
  };
  seconds simulating;
  const auto assign = [&](auto centroids, auto labels, auto /*shifts*/, const context& /*run*/) {
    timed(simulating, [&] { host.assign(asked.work, centroids, labels); });
  };
  const auto start = [&](const assignment_task& task) { return start_external(task, assign); };
  timed(report.host_time, [&] {
    static_cast<result&>(best) =
        fit_dataset(asked.data, asked.settings, {seed, start, asked.refills});
  });
  report.host_time -= simulating;
  report.passes = host.dpus.take_spent();
  report.host_only_time_per_pass = host_time_per_pass(asked.data, first_start, best.iterations);
  host.finish(report, asked.system, points.rows);
}

template <class Dpus>
pim_result fit_on(const pim_request& given) {
  checked_request asked{given};
  pim_result best;
  double_matrix starts;  // The grid must cover them all, so the host chooses them first.
  if (asked.trials == nullptr) {
    timed(best.report.host_time, [&] { starts = asked.seed_on_host(asked.points); });
  }
  if (!fit_on_grid<Dpus>(asked, starts, best)) {
    fit_in_double<Dpus>(asked, starts, best);
  }
  return best;
}

#ifdef MEMWALL_SEPARATE_COMPILATION
template pim_result fit_on<pim::dpu_set>(const pim_request&);
#endif

}  // namespace memwall::kmeans::detail::dpu
