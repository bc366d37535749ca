#pragma once

#include <memwall/kmeans/detail/pim/grid.hpp>
#include <memwall/kmeans/detail/points/dataset.hpp>

namespace memwall::kmeans::detail::dpu {

/// A request that the DPUs can carry out, and its points.
struct checked_request : pim_request {
  pim::options system{.device = device, .dpus = dpus, .tasklets = tasklets};
  workspace work{run};
  dataset data{work, points};

  explicit checked_request(const pim_request& asked) : pim_request{asked} {
    pim::detail::check_system(system.device, system.dpus, system.tasklets);
    if (!settings.weights.empty()) {
      fail(run.caller(), ": there are ", settings.weights.size(), " weights; the DPUs take none");
    }
    if (settings.spherical) {
      fail(run.caller(), ": spherical is true; on the DPUs it must be false");
    }
    if (settings.memory_budget != options{}.memory_budget) {
      fail(run.caller(), ": memory_budget is set; the device's memories are the only budget");
    }
    data.check(settings);
    data.require_distinguishable(settings.clusters);
  }

  [[nodiscard]] problem problem_for(std::size_t rows, const grid& scale) const noexcept {
    return {divide_up(rows, system.dpus), points.cols, settings.clusters, is_tuned, scale.is_wide};
  }

  /// The starting centroids of every restart, one after another, as the host seeds them `from`
  /// these points.
  double_matrix seed_on_host(const point_set& from) {
    double_matrix starts{settings.restarts * settings.clusters, from.cols};
    random_engine engine{settings.seed};
    work.restarts = settings.restarts;
    for (work.restart = 0; work.restart < work.restarts; ++work.restart) {
      double_matrix seeds{settings.clusters, from.cols};
      if (!seed({work, from, data.stats.values().most, seeds, engine})) {
        fail<cancelled>(run.caller(), ": the observer cancelled the seeding");
      }
      admit_centroids(work, seeds, false, "the starting centroids");
      std::copy(seeds[0], seeds[seeds.rows()], starts[work.restart * seeds.rows()]);
    }
    return starts;
  }
};

/// A seeder that gives each restart its part of `starts`.
inline bool take_start(const double_matrix& starts, const seeding_task& task) {
  const std::size_t clusters = task.seeds.rows();
  task.seeds = copy_of(starts.view().row_range(task.work.restart * clusters, clusters));
  return true;
}

}  // namespace memwall::kmeans::detail::dpu
