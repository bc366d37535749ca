#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <memwall/kmeans/detail/pim_doubles.hpp>
#include <memwall/kmeans/detail/pim_run.hpp>
#include <memwall/kmeans/detail/restarts.hpp>
#include <memwall/kmeans/pim_report.hpp>
#include <span>
#include <utility>
#include <vector>

namespace memwall::kmeans::detail::dpu {

/// Has `label(centroids, labels)` stand in for an assigner. The centroids are packed rows.
class remote_labeller final : public labeller {
 public:
  using labelling = std::function<void(std::span<const double>, std::span<std::uint32_t>)>;

  remote_labeller(const labelling_task& task, labelling label)
      : task_{task}, label_{std::move(label)}, given_(task.points->rows) {}

  void assign(const double_table& centroids, std::span<const double> /*shifts*/,
              std::span<std::uint32_t> labels) override {
    result packed;
    set_centroids(packed, centroids, false);
    label_(packed.centroids, given_);
    task_.relabel_as(given_, labels);
  }

 private:
  labelling_task task_;
  labelling label_;
  std::vector<std::uint32_t> given_;
};

/// The host's fit, with the DPUs for its assigner.
template <class Request>
void fit_in_double(const Request& asked, pim_result& best) {
  context& run = asked.run;
  const point_set points = points_of(asked.points, run);
  const std::size_t clusters = asked.settings.clusters;
  double_program dpus{asked.on.system, problem{divide_up(points.rows, asked.on.system.dpus),
                                               points.cols, clusters, false, false}};
  pim_report& report = best.report;
  report = {.host_time = report.host_time, .abandoned = report.total()};
  dpus.distribute(run, points);
  report.loading = dpus.take_spent();

  seconds simulating;
  std::vector<double> first_start;
  const auto label = [&](std::span<const double> centroids, std::span<std::uint32_t> labels) {
    if (first_start.empty()) {
      first_start.assign(centroids.begin(), centroids.end());
    }
    timed(simulating, [&] { dpus.assign(centroids, labels, asked.execution, asked.book); });
  };
  const iteration_step iterate = [&](const chunked_task& task, iteration_rules rules,
                                     random_engine& /*engine*/) {
    rules.start_labeller = [&](const labelling_task& own) {
      return std::make_unique<remote_labeller>(own, label);
    };
    return lloyd_loop{run, points, asked.seen, task.centroids, task.magnitude}.run(rules);
  };
  const plus_plus greedy{asked.trials};
  const seeding_step as_before = [&](const seeding_task& task) {
    task.seeds = double_table{
        matrix_view{asked.starts, points.cols}.row_range(run.start * clusters, clusters)};
  };
  const chunk_walk whole = [&](const auto& visit) { visit(points); };
  const fit_task task{
      run,          asked.settings,
      whole,        asked.seen,
      points,       asked.starts.empty() ? seeding_in(asked.points, greedy) : as_before,
      asked.refills};
  timed(report.host_time, [&] { static_cast<result&>(best) = best_of_restarts(task, iterate); });
  report.host_time -= simulating;
  report.passes = dpus.take_spent();
  report.host_only_time_per_pass =
      host_time_per_pass(asked.points, first_start.empty() ? best.centroids : first_start,
                         best.iterations, asked.execution);
  finish_report(report, dpus, asked.on, points.rows);
}

}  // namespace memwall::kmeans::detail::dpu
