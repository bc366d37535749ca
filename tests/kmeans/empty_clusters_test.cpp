// Empty clusters are refilled, with one result on every back end.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memwall/kmeans/approximate.hpp>
#include <memwall/kmeans/fit.hpp>
#include <memwall/kmeans/fit_chunks.hpp>
#include <memwall/kmeans/on_pim.hpp>
#include <set>
#include <utility>
#include <vector>

#include "kmeans/fits.hpp"
#include "kmeans/plain_lloyd.hpp"
#include "support/thread_pool.hpp"

using namespace memwall;
using namespace support;
using kmeans::stop_reason;

namespace {

/// Of points on a line, in memory. Chunks and both PIM kernels must agree, so means must be short.
kmeans::result fit_everywhere(const std::vector<double>& values, const std::vector<double>& start,
                              kmeans::options settings = {}) {
  const matrix_view points{values, 1};
  const kmeans::given_centroids seeder{matrix_view{start, 1}};
  settings.clusters = start.size();
  auto fit = kmeans::fit(points, settings, seeder);
  std::vector others{kmeans::fit_chunks(in_chunks(points, 2), settings, seeder)};
  for (const auto kernel : {kmeans::pim_kernel::baseline, kmeans::pim_kernel::tuned}) {
    const auto on_grid =
        kmeans::fit(points, settings, seeder, kmeans::on_pim{.dpus = 2, .kernel = kernel});
    CHECK(on_grid.report.quantisation_step > 0);
    others.push_back(on_grid);
  }
  for (const kmeans::result& other : others) {
    CHECK(other.centroids == fit.centroids);
    CHECK(other.sizes == fit.sizes);
    CHECK(other.iterations == fit.iterations);
    CHECK(other.stopped == fit.stopped);
  }
  return fit;
}

/// Copies of a few points, most of them of the first, and a fit that starts from too few of those.
struct crowded_fit {
  std::size_t cols;
  std::vector<double> values;
  std::vector<double> weights;
  kmeans::options settings;
  bool has_enough;

  explicit crowded_fit(std::uint64_t seed) : cols{seed % 4 == 1 ? 130U : 3U} {
    random_engine engine{seed};
    const auto distinct = random_values<double>(engine, 24 * cols);
    std::set<std::size_t> weighty;
    for (std::size_t row = 0; row < 90; ++row) {
      const std::size_t which = uniform_below(engine, 2) * uniform_below(engine, 24);
      values.insert(values.end(), &distinct[which * cols], &distinct[which * cols] + cols);
      weights.push_back(seed % 3 == 0 ? 0.3 * static_cast<double>(uniform_below(engine, 4)) : 1);
      if (weights.back() > 0) {
        weighty.insert(which);
      }
    }
    settings = {.clusters = random_size(engine, 8, 24),
                .max_iterations = seed % 5 == 1 ? 1U : 50U,
                .tolerance = seed % 5 == 2 ? 1e3 : 0,
                .spherical = seed % 7 == 3};
    has_enough = weighty.size() >= settings.clusters;
  }

  [[nodiscard]] matrix_view<const double> points() const { return {values, cols}; }

  void check_filled(const kmeans::result& fit) const {
    CHECK((fit.stopped == stop_reason::too_few_distinct_points) == !has_enough);
    CHECK((std::ranges::min(fit.sizes) > 0 || !has_enough));
  }
};

}  // namespace

TEST_CASE("two empty clusters are refilled as scikit-learn refills them") {
  std::vector<double> values(40);
  std::vector<double> weights(20);
  for (std::size_t at = 0; at < values.size(); ++at) {
    values[at] = static_cast<double>((at + 1) * (at + 1) * 37 % 101);
    weights[at / 2] = static_cast<double>(1 + (at / 2 % 3));
  }
  const std::vector<double> start{20, 30, 500, 0, 70, 60, 0, -900};
  const auto fit = [&](const kmeans::options& settings) {
    return kmeans::fit(matrix_view{std::as_const(values), 2}, settings,
                       kmeans::given_centroids{matrix_view{start, 2}});
  };
  // From KMeans(4, init=start, n_init=1, tol=0) of scikit-learn 1.9.1.
  CHECK_THAT(fit({.clusters = 4, .max_iterations = 1}).inertia,
             WithinRel(9224.034744476303, 1e-12));
  CHECK_THAT(fit({.clusters = 4}).inertia, WithinRel(6450.661904761904, 1e-12));
  CHECK_THAT(fit({.clusters = 4, .max_iterations = 1, .weights = weights}).inertia,
             WithinRel(16762.619825839603, 1e-12));
  CHECK(fit({.clusters = 4}).sizes == std::vector<std::size_t>{6, 2, 7, 5});
}

TEST_CASE("copies of the farthest point refill only one cluster") {
  const auto fit = fit_everywhere({0, 1, 3, 4, 9, 9}, {0, 50, 60}, {.max_iterations = 1});
  CHECK(fit.centroids == std::vector<double>{3.25, 9, 4});
}

TEST_CASE("a refill never takes a cluster's last point") {
  const auto fit = fit_everywhere({0, 1, 4, 30, 30}, {0, 40, 90});
  CHECK(fit.centroids == std::vector<double>{0.5, 30, 4});
  CHECK(fit.iterations == 2);
}

TEST_CASE("a cluster that empties in the last pass is refilled too") {
  // The middle cluster starts with 3 and 9, and its neighbours then close in on them.
  const std::vector<double> values{1, 2, 3, 9, 10, 10};
  const std::vector<double> start{-1, 6, 13};
  CHECK(fit_everywhere(values, start, {.max_iterations = 1}).centroids ==
        std::vector<double>{1.5, 3, 10});
  const auto rough = fit_everywhere({1, 2, 3, 9, 9.5, 10}, {-1, 6, 12.5}, {.tolerance = 1e3});
  CHECK(rough.stopped == stop_reason::tolerance);
  CHECK(rough.centroids == std::vector<double>{1.5, 3, 9.5});
}

TEST_CASE("with too few distinct points, each gets a cluster") {
  const auto fit = fit_everywhere({0, 0, 2, 4, 4}, {1, 20, 30, 40});
  CHECK(fit.stopped == stop_reason::too_few_distinct_points);
  CHECK(fit.inertia == 0);
}

TEST_CASE("keep_centroid leaves a cluster empty on every back end") {
  const std::vector<double> values{0, 1, 10, 11};
  const std::vector<double> start{0, 10, 99};
  const matrix_view points{values, 1};
  const kmeans::given_centroids seeder{matrix_view{start, 1}};
  const kmeans::options settings{.clusters = 3};
  const kmeans::keep_centroid keep;
  const std::vector<double> kept{0.5, 10.5, 99};
  CHECK(kmeans::fit(points, settings, seeder, keep).centroids == kept);
  CHECK(kmeans::fit(points, settings, seeder, keep, kmeans::mini_batch{}).centroids == kept);
  CHECK(kmeans::fit_chunks(in_chunks(points, 3), settings, seeder, keep).centroids == kept);
  CHECK(kmeans::fit(points, settings, seeder, keep, kmeans::on_pim{.dpus = 2}).centroids == kept);
}

TEST_CASE("crowded points fill every cluster, alike under any assigner, threads and chunks") {
  const std::uint64_t seed = GENERATE(range<std::uint64_t>(0, 18));
  CAPTURE(seed);
  const crowded_fit given{seed};
  kmeans::options settings = given.settings;
  const kmeans::given_centroids start{given.points().row_range(0, settings.clusters)};
  const auto chunked =
      kmeans::fit_chunks(in_chunks(given.points(), 1 + seed, given.weights), settings, start);
  given.check_filled(chunked);
  CHECK(chunked.iterations < 20);

  settings.weights = given.weights;
  const plain_lloyd plain{given.values, given.cols, given.weights, settings.spherical};
  thread_pool pool{3};
  for (const kmeans::any_assigner& assigner : exact_assigners()) {
    const auto fit = kmeans::fit(given.points(), settings, start, assigner, pool);
    CHECK(fit.centroids == chunked.centroids);
    CHECK(fit.iterations == chunked.iterations);
    CHECK(fit.stopped == chunked.stopped);
    CHECK((settings.spherical || fit.labels == plain.fit(fit.centroids, 0).labels));
  }
  given.check_filled(kmeans::fit(given.points(), settings, start, kmeans::mini_batch{16}));
  given.check_filled(kmeans::fit(given.points(), settings, start, kmeans::two_level{}, pool));
  settings.restarts = 3;
  given.check_filled(kmeans::fit(given.points(), settings, kmeans::random_points{}));
  given.check_filled(kmeans::fit(given.points(), settings, kmeans::two_level_seeds{}));
}

TEST_CASE("threads choose the same refills among many blocks") {
  random_engine engine{8};
  const auto values = random_values<std::uint8_t>(engine, 40'000, 0, 9);
  const std::vector<double> start(24, 4);
  const auto fit = [&](auto&... execution) {
    return kmeans::fit(matrix_view{values, 2}, {.clusters = 12, .max_iterations = 2},
                       kmeans::given_centroids{matrix_view{start, 2}}, execution...);
  };
  thread_pool pool{4};
  CHECK(identical(fit(pool), fit()));
}
