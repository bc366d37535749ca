#pragma once

#include <cstddef>
#include <memwall/core/matrix_view.hpp>
#include <memwall/core/random_engine.hpp>
#include <memwall/kmeans/detail/distinct_points.hpp>
#include <memwall/kmeans/detail/survey.hpp>

namespace memwall::kmeans::detail {

/// What one of our seeders is to do. The points have been checked.
struct seeding_task {
  context& run;
  const point_set& points;
  double magnitude;  ///< Bounds every coordinate of the points.
  double_table& seeds;
  random_engine& engine;
};

template <class Policy>
concept our_seeder =
    requires(const Policy& policy, const seeding_task& task) { seed_within(policy, task); };

/// Runs one of our seeders outside a fit.
template <class Policy, class Element>
void seed_alone(const Policy& policy, matrix_view<const Element> given,
                matrix_view<double> centroids, random_engine& engine) {
  context run{"kmeans::seed"};
  check_shape(run.caller, given.rows(), given.cols());
  check_options(run.caller, given.rows(), {.clusters = centroids.rows()});
  if (centroids.cols() != given.cols()) {
    fail(run.caller, ": the centroids have ", centroids.cols(), " columns; they must have ",
         given.cols());
  }
  const point_set points = points_of(given, run);
  run.spare_bytes = budget_for({}, points.rows * points.row_bytes());
  double_table seeds{centroids.rows(), centroids.cols()};
  survey seen;
  seen.add(run, points);
  require_distinguishable(run.caller, seen, seeds.rows(), counter_of(run, points));
  seed_within(policy, seeding_task{run, points, seen.magnitude(), seeds, engine});
  for (std::size_t row = 0; row < seeds.rows(); ++row) {
    for (std::size_t col = 0; col < seeds.cols(); ++col) {
      centroids(row, col) = seeds[row][col];
    }
  }
}

}  // namespace memwall::kmeans::detail
