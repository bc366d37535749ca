#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memwall/kmeans/detail/pim_double_fit.hpp>
#include <memwall/kmeans/detail/pim_grid.hpp>
#include <memwall/kmeans/detail/pim_host.hpp>
#include <memwall/kmeans/detail/pim_plus_plus.hpp>
#include <memwall/kmeans/detail/pim_precision.hpp>
#include <memwall/kmeans/detail/pim_run.hpp>
#include <memwall/kmeans/pim_report.hpp>
#include <span>
#include <utility>
#include <vector>

namespace memwall::kmeans::detail::dpu {

/// Gathers the labels of the last pass, and describes the points as they were given.
inline void describe(context& run, host_program& host, const point_set& points, result& found) {
  const double_table centroids{matrix_view<const double>{found.centroids, points.cols}};
  set_centroids(found, centroids, false);
  found.labels = host.labels(points.rows);
  add_to_summary(run, points, centroids, found.labels, found);
  explain_empty_clusters(counter_of(run, points), found);
}

/// Lloyd's algorithm from `start`, in fixed point. To refill, the host gathers the labels and
/// chooses among the points' codes.
inline result descend(context& run, const stopping_rules& rules, host_program& host,
                      const grid& scale, const point_set& points, std::vector<code> start,
                      const grid_pass& pass, seconds& host_time) {
  descent now{std::move(start), pass};
  const auto choose_refills = [&] {
    const std::vector<std::uint32_t> labels = host.labels(points.rows);
    farthest_points chooser{rules.clusters, false};
    timed(host_time, [&] {
      const std::vector<double> places(now.centroids().begin(), now.centroids().end());
      chooser.add(run, scale.codes_of(points), double_table{matrix_view{places, points.cols}},
                  labels);
    });
    return chooser.refills();
  };
  const auto iterate = [&] {
    const auto refills =
        rules.refills && host.has_empty() ? choose_refills() : std::vector<refill>{};
    return now.move_to(host.means(now.centroids(), refills));
  };
  const auto place = [&](std::span<const refill> refills) {
    std::vector<code> centroids = now.centroids();
    for (const auto& [cluster, point] : refills) {
      std::ranges::transform(point.values, &centroids[cluster * points.cols],
                             [](double value) { return static_cast<code>(value); });
    }
    now.move_to(std::move(centroids));
  };
  result found;
  iterate_until_stopped(run, rules,
                        {iterate, [&] { return host.has_empty(); }, choose_refills, place}, found);
  found.centroids = scale.decode(now.centroids());
  return found;
}

/// Quantises the points, and sends each DPU its share.
template <class Element>
void load_points(host_program& host, matrix_view<const Element> points, const grid& scale,
                 pim_report& report) {
  std::vector<code> encoded;
  timed(report.host_time, [&] { encoded = scale.encode(points, host.at().point_stride); });
  host.distribute(encoded, host.at().share);
  report.loading = host.take_spent();
  report.quantisation_error = scale.error(points);
}

/// Returns false, with only the costs in `best`, if the grid proves too coarse.
template <class Request>
bool fit_on_grid(const Request& asked, pim_result& best) {
  context& run = asked.run;
  const options& settings = asked.settings;
  const point_set points = points_of(asked.points, run);
  const grid scale{asked.points, asked.starts};
  if (blurs_starts(run, scale, points, asked.starts, settings.clusters)) {
    return false;
  }
  pim_report& report = best.report;
  host_program host{asked.on.system,
                    problem{divide_up(points.rows, asked.on.system.dpus), points.cols,
                            settings.clusters, asked.on.is_tuned, scale.is_wide()}};
  load_points(host, asked.points, scale, report);

  const grid_pass pass = [&](std::span<const code> centroids, std::span<const code> previous) {
    host.assign(centroids, previous, asked.execution, asked.book);
  };
  const stopping_rules rules = rules_on_grid(asked.points, settings, asked.refills, scale.step());
  random_engine engine{settings.seed};
  bool is_fine = true;
  const auto fit_once = [&] {
    const std::vector<code> start = asked.starts.empty()
                                        ? plus_plus_on(run, host, asked.points, scale, asked.trials,
                                                       engine, asked.execution, asked.book)
                                        : start_of(run.start, asked.starts, host.at(), scale);
    report.seeding += host.take_spent();
    if (start.empty()) {
      fail<cancelled>(run.caller, ": the observer cancelled the seeding");
    }
    result found = descend(run, rules, host, scale, points, start, pass, report.host_time);
    report.passes += host.take_spent();
    describe(run, host, points, found);
    report.loading += host.take_spent();
    if (found.stopped != stop_reason::cancelled && blurs_clusters(run, scale, points, found)) {
      is_fine = false;
      found.stopped = stop_reason::cancelled;  // Which ends the restarts.
    } else if (run.start == 0) {
      report.host_only_time_per_pass =
          host_time_per_pass(asked.points, scale.decode(start), found.iterations, asked.execution);
    }
    return found;
  };
  static_cast<result&>(best) = least_inertia(run, settings, fit_once);
  report.host_time += host.merge_time();
  if (is_fine) {
    finish_report(report, host, scale, asked.on, points.rows);
  }
  return is_fine;
}

/// A fit in which every DPU is simulated.
template <class Element, class Seeder, class Execution, class Ledger, class Observer>
pim_result fit_on(const target& on, matrix_view<const Element> points, const options& settings,
                  Seeder& seeder, bool refills, Execution& execution, Ledger& book,
                  Observer& watcher) {
  context run{"kmeans::on_pim", execution, watcher};
  const survey seen = check_request(run, on, points, settings);
  pim_result best;
  std::vector<double> starts;  // The grid must cover them all, so they are chosen first.
  if constexpr (!is_plus_plus<Seeder>::value) {
    timed(best.report.host_time,
          [&] { starts = starts_from(run, seeder, points, seen.magnitude(), settings); });
  }
  const std::size_t trials =
      trials_of(memwall::detail::pick<is_plus_plus>(default_seeder, seeder), settings.clusters);
  const request<Element, Execution, Ledger> asked{run,     on,     points, seen,      settings,
                                                  refills, starts, trials, execution, book};
  if (!fit_on_grid(asked, best)) {
    fit_in_double(asked, best);
  }
  return best;
}

}  // namespace memwall::kmeans::detail::dpu
