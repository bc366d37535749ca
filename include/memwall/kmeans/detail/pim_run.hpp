#pragma once

// What a whole fit on the DPUs and an estimate of one have in common.

#include <algorithm>
#include <cstddef>
#include <functional>
#include <limits>
#include <memwall/core/matrix_view.hpp>
#include <memwall/core/random_engine.hpp>
#include <memwall/kmeans/detail/pim_break_even.hpp>
#include <memwall/kmeans/detail/pim_doubles.hpp>
#include <memwall/kmeans/detail/pim_grid.hpp>
#include <memwall/kmeans/detail/pim_host.hpp>
#include <memwall/kmeans/fit.hpp>
#include <memwall/kmeans/pim_report.hpp>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

namespace memwall::kmeans::detail::dpu {

struct target {
  pim::options system;
  bool is_tuned;
};

/// What `fit_on` is to do. The points have been checked.
template <class Element, class Execution, class Ledger>
struct request {
  context& run;
  const target& on;
  matrix_view<const Element> points;
  const survey& seen;
  const options& settings;
  bool refills;
  std::span<const double> starts;  ///< Of every restart; or none, for k-means++.
  std::size_t trials;              ///< Of k-means++.
  Execution& execution;
  Ledger& book;
};

/// Throws unless the DPUs can do as `settings` say with these points.
template <class Element>
survey check_request(context& run, const target& on, matrix_view<const Element> points,
                     const options& settings) {
  pim::detail::check_system(on.system.device, on.system.dpus, on.system.tasklets);
  if (!settings.weights.empty()) {
    fail(run.caller, ": there are ", settings.weights.size(), " weights; the DPUs take none");
  }
  if (settings.spherical) {
    fail(run.caller, ": spherical is true; on the DPUs it must be false");
  }
  if (settings.memory_budget != options{}.memory_budget) {
    fail(run.caller, ": memory_budget is set; the device's memories are the only budget");
  }
  check_shape(run.caller, points.rows(), points.cols());
  check_options(run.caller, points.rows(), settings);
  const point_set all = points_of(points, run);
  run.spare_bytes = budget_for(settings, all.rows * all.row_bytes());
  survey seen;
  seen.add(run, all);
  require_distinguishable(run.caller, seen, settings.clusters, counter_of(run, all));
  return seen;
}

/// The starting centroids of every restart, one after another, from a seeder that runs on the host.
template <class Element, class Seeder>
std::vector<double> starts_from(context& run, Seeder& policy, matrix_view<const Element> points,
                                double magnitude, const options& settings) {
  const point_set all = points_of(points, run);
  random_engine engine{settings.seed};
  std::vector<double> starts;
  run.starts = settings.restarts;
  for (run.start = 0; run.start < run.starts; ++run.start) {
    double_table seeds{settings.clusters, all.cols};
    seeding_in(points, policy)({run, all, magnitude, seeds, engine});
    admit_centroids(run, seeds, false, "the starting centroids");
    for (std::size_t row = 0; row < seeds.rows(); ++row) {
      starts.insert(starts.end(), seeds[row], seeds[row] + all.cols);
    }
  }
  return starts;
}

/// The codes of one restart's part of `starts`.
inline std::vector<code> start_of(std::size_t restart, std::span<const double> starts,
                                  const layout& at, const grid& scale) {
  const matrix_view rows{starts, at.dimensions};
  return scale.encode(rows.row_range(restart * at.clusters, at.clusters), at.dimensions);
}

/// The one seeder that runs on the DPUs.
template <class Seeder>
using is_plus_plus = std::is_same<std::remove_const_t<Seeder>, plus_plus>;

inline std::size_t trials_of(plus_plus policy, std::size_t clusters) {
  memwall::detail::require_within("kmeans::plus_plus: trials", policy.trials, 0, most_trials);
  return policy.trials == 0 ? usual_trials(clusters) : policy.trials;
}

/// The least move is in squared steps of the grid.
template <class Element>
stopping_rules rules_on_grid(matrix_view<const Element> points, const options& settings,
                             bool refills, double step) {
  stopping_rules rules{settings.clusters, settings.max_iterations, refills};
  if (settings.tolerance == 0) {
    return rules;
  }
  std::vector<double> means(points.cols());
  double squares = 0;  // About the means, by Welford's update.
  for (std::size_t row = 0; row < points.rows(); ++row) {
    for (std::size_t col = 0; col < points.cols(); ++col) {
      const auto value = static_cast<double>(points(row, col));
      const double before = value - means[col];
      means[col] += before / static_cast<double>(row + 1);
      squares += (before / step) * ((value - means[col]) / step);
    }
  }
  rules.least_move =
      settings.tolerance * squares / static_cast<double>(points.rows() * points.cols());
  return rules;
}

/// `pass(centroids, previous)` labels the points. At first there are no previous centroids.
using grid_pass = std::function<void(std::span<const code>, std::span<const code>)>;

/// Centroids on the grid, which the labels follow.
class descent {
 public:
  descent(std::vector<code> start, grid_pass pass)
      : centroids_{std::move(start)}, pass_{std::move(pass)} {
    pass_(centroids_, {});
  }

  [[nodiscard]] const std::vector<code>& centroids() const noexcept { return centroids_; }

  step_outcome move_to(std::vector<code> next) {
    const std::vector<code> previous = std::exchange(centroids_, std::move(next));
    const std::uint64_t moves = squared_move(previous, centroids_);
    if (moves > 0) {
      pass_(centroids_, previous);
    }
    return {static_cast<double>(moves), moves == 0};
  }

 private:
  std::vector<code> centroids_;
  grid_pass pass_;
};

/// A seeder that notes when a fit has finished checking its points.
struct clocked_start {
  given_centroids seeds;
  host_clock::time_point when{};

  template <class Element>
  void seed(matrix_view<const Element> points, matrix_view<double> into, random_engine& engine) {
    seeds.seed(points, into, engine);
    when = host_clock::now();
  }
};

/// Measures the passes of a fit on the host alone. As for the DPUs, checking the points and working
/// out the inertia are left out. A short fit is repeated, and the least time is taken.
template <class Element, class Execution>
seconds host_time_per_pass(matrix_view<const Element> points, std::span<const double> start,
                           std::size_t iterations, Execution& execution) {
  clocked_start begun{given_centroids{matrix_view{start, points.cols()}}};
  const options settings{.clusters = start.size() / points.cols(),
                         .max_iterations = std::max<std::size_t>(iterations, 1)};
  seconds least{std::numeric_limits<double>::max()};
  seconds spent;
  for (int round = 0; round < 3 && spent < 50_ms; ++round) {
    seconds took;
    const result fitted =
        kmeans::fit(points, settings, begun, execution, [&](const progress& /*now*/) {
          took = time_since(begun.when);
          return true;
        });
    // A start that is returned as it is has had one pass, unobserved.
    took = fitted.iterations == 0 ? time_since(begun.when) : took;
    const bool has_last_pass =
        fitted.iterations == 0 || fitted.stopped == stop_reason::max_iterations;
    least = std::min(least, took / (fitted.iterations + (has_last_pass ? 1 : 0)));
    spent += took;
  }
  return std::max(least, 1_ns);
}

/// The kernel's time in a pass with no points.
inline seconds idle_kernel_time(pim::options system, const problem& given) {
  system.dpus = 1;
  host_program idle{system, given};
  idle.assign(std::vector<code>(given.clusters * given.dimensions), {});
  return idle.take_spent().kernel_time;
}

/// From the passes and the host's time. `rows` is all the points, and one DPU has `room` for so
/// many. `idle` is the kernel's time with none.
inline void find_break_evens(pim_report& report, const target& on, std::size_t rows,
                             std::size_t room, seconds idle,
                             const std::function<seconds(std::size_t)>& transfers) {
  const seconds kernel = report.kernel_time_per_pass();
  idle = std::min(idle, kernel);
  const pass_scaling pass{.on_points = (kernel - idle) / divide_up(rows, on.system.dpus) * rows,
                          .fixed = idle + on.system.device.launch_latency,
                          .fewest = divide_up(rows, room),
                          .most = std::min(rows, pim::detail::most_dpus)};
  report.break_even_dpus = pass.break_even(report.host_only_time_per_pass);
  report.break_even_dpus_with_transfers =
      pass.break_even(report.host_only_time_per_pass, transfers);
}

/// Each fills in the grid, the tiles and the break-evens.
inline void finish_report(pim_report& report, const host_program& host, const grid& scale,
                          const target& on, std::size_t rows) {
  const layout& at = host.at();
  report.quantisation_step = scale.step();
  report.centroid_tiles = divide_up(at.clusters, at.tile);
  const std::size_t room =
      (on.system.device.mram_size.count() - at.centroids.size_bytes() - at.sums.size_bytes()) /
      ((at.point_stride * sizeof(code)) + sizeof(std::uint64_t));
  find_break_evens(report, on, rows, room, idle_kernel_time(on.system, at),
                   [&](std::size_t dpus) { return host.assign_transfers(dpus); });
}

inline void finish_report(pim_report& report, const double_program& host, const target& on,
                          std::size_t rows) {
  report.centroid_tiles = host.at().clusters;
  find_break_evens(report, on, rows, host.most_points(), {}, [&](std::size_t dpus) {
    return host.assign_transfers(dpus, divide_up(rows, dpus));
  });
}

}  // namespace memwall::kmeans::detail::dpu
