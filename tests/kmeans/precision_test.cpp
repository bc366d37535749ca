// Data at the edge of what double, or the DPUs' grid, can tell apart.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <memwall/kmeans/fit.hpp>
#include <memwall/kmeans/fit_chunks.hpp>
#include <memwall/kmeans/on_pim.hpp>
#include <memwall/kmeans/predict.hpp>
#include <vector>

#include "kmeans/fits.hpp"

using namespace memwall;
using namespace support;
using namespace memwall::literals;

namespace {

/// Row i is near 0, 5 or 10 in every column, as i is modulo 3; all times `scale`.
template <class Element = double>
std::vector<Element> three_groups(double scale, std::size_t cols = 1) {
  random_engine engine{cols};
  std::vector<Element> values;
  for (std::size_t at = 0; at < 150 * cols; ++at) {
    const auto centre = static_cast<double>(at / cols % 3 * 5);
    values.push_back(static_cast<Element>(scale * (centre + (normal(engine) / 4))));
  }
  return values;
}

template <class Element>
bool finds_three_groups(const std::vector<Element>& values, std::size_t cols,
                        const std::vector<double>& weights = {}) {
  const auto fit = kmeans::fit(matrix_view{values, cols}, {.clusters = 3, .weights = weights});
  return fit.stopped == kmeans::stop_reason::converged &&
         fit.sizes == std::vector<std::size_t>(3, 50) &&
         std::equal(fit.labels.begin() + 3, fit.labels.end(), fit.labels.begin());
}

/// From the default seeds, and from the first rows.
template <class Element>
void check_pim_is_as_host(const std::vector<Element>& values, std::size_t cols,
                          std::size_t clusters) {
  const matrix_view points{values, cols};
  const kmeans::options settings{.clusters = clusters};
  const kmeans::given_centroids start{points.row_range(0, clusters)};
  for (const auto kernel : {kmeans::pim_kernel::baseline, kmeans::pim_kernel::tuned}) {
    const kmeans::on_pim system{.dpus = 4, .kernel = kernel};
    const auto seeded = kmeans::fit(points, settings, system);
    CHECK(seeded.stopped == kmeans::stop_reason::converged);
    CHECK(seeded.report.quantisation_step == 0);
    CHECK(identical(seeded, kmeans::fit(points, settings)));
    CHECK_THAT(kmeans::fit(points, settings, system, start).inertia,
               WithinRel(kmeans::fit(points, settings, start).inertia, 0.01));
  }
}

}  // namespace

TEST_CASE("points whose squared distances underflow are refused on every back end") {
  auto values = three_groups(GENERATE(1e-155, 1e-170, 1e-320), 2);
  const int beside = GENERATE(0, 1, 2);  // Nothing, an ordinary point, or an ordinary column.
  for (std::size_t at = 0; beside > 0 && at < values.size();
       at += beside == 1 ? values.size() : 2) {
    values[at] = 1;
  }
  const matrix_view<const double> points{values, 2};
  const kmeans::options settings{.clusters = 3};
  const auto cause = says("underflow; scale the points up");
  CHECK_THAT(refusal([&] { return kmeans::fit(points, settings); }), cause);
  CHECK_THAT(refusal([&] { return kmeans::fit_chunks(in_chunks(points, 7), settings); }), cause);
  CHECK_THAT(refusal([&] { return kmeans::fit(points, settings, kmeans::on_pim{}); }), cause);
  std::vector<double> seeds(6);
  random_engine engine{1};
  CHECK_THAT(refusal([&] { kmeans::plus_plus{}.seed(points, matrix_view{seeds, 2}, engine); }),
             cause);
}

TEST_CASE("tiny values are clustered wherever distances can tell them apart") {
  CHECK(finds_three_groups(three_groups(1e-148), 1));
  CHECK(finds_three_groups(three_groups<float>(1e-30), 1));
  CHECK(finds_three_groups(three_groups<float>(1e-42), 1));
  auto values = three_groups(1, 2);
  for (std::size_t at = 0; at < values.size(); at += 2) {
    values[at] *= 1e-310;
  }
  CHECK(finds_three_groups(values, 2));
}

TEST_CASE("the rounding of a large column's mean does not drown a small column") {
  const double large = GENERATE(0.1, -0.7, 1.7e18 / 3);
  auto values = three_groups(large * 1e-25, 2);
  std::vector<double> weights;
  for (std::size_t at = 0; at < values.size(); at += 2) {
    values[at] = large;
    weights.push_back(1 / static_cast<double>(at + 3));
  }
  CHECK(finds_three_groups(values, 2));
  CHECK(finds_three_groups(values, 2, weights));
}

TEST_CASE("the mean of copies is their value") {
  random_engine engine{7};
  const auto point = random_values<double>(engine, 64);
  std::vector<double> copies;
  for (int count = 0; count < 60; ++count) {
    copies.insert(copies.end(), point.begin(), point.end());
    REQUIRE(kmeans::fit(matrix_view{copies, 64}, {.clusters = 1}).centroids == point);
  }
}

TEST_CASE("tiny weights give true means, or are refused") {
  CHECK(finds_three_groups(three_groups(1), 1, std::vector(150, 1e-250)));
  CHECK_THAT(
      refusal([] { return finds_three_groups(three_groups(1e-80), 1, std::vector(150, 1e-200)); }),
      says("scale the weights up"));
  const std::vector<double> values{0.25, 9.25, 9.75};
  const std::vector<double> weights{1, 5e-324, 5e-324};
  const matrix_view points{values, 1};
  CHECK(kmeans::fit(points, {.clusters = 2, .weights = weights},
                    kmeans::given_centroids{points.row_range(0, 2)})
            .centroids == std::vector<double>{0.25, 9.5});
}

TEST_CASE("a model labels and measures tiny points") {
  const double unit = GENERATE(0x1p-530, 0x1p-600, 0x1p-1074);
  const std::size_t cols = GENERATE(2U, 400U);
  kmeans::model model{.dimensions = cols, .centroids = std::vector<double>(3 * cols)};
  model.centroids[cols] = 6 * unit;
  model.centroids[cols + 1] = 8 * unit;
  model.centroids[2 * cols] = 1;
  std::vector<double> values(cols);
  values[0] = 9 * unit;
  values[1] = 12 * unit;
  const matrix_view point{values, cols};
  CHECK(kmeans::predict(model, point)[0] == 1);
  CHECK(kmeans::nearest(model, point).distances[0] == 5 * unit);
  CHECK(kmeans::distances(model, point) == std::vector<double>{15 * unit, 5 * unit, 1});
}

TEST_CASE("on PIM, sentinels do not spoil a fit") {
  const std::size_t cols = GENERATE(1U, 18U);
  auto values = three_groups<float>(1, cols);
  values[70 * cols] = 999'999;
  check_pim_is_as_host(values, cols, 4);
  values[(80 * cols) - 1] = -1e30F;
  check_pim_is_as_host(values, cols, 5);

  auto whole = three_groups<std::int16_t>(2, cols);
  whole[70 * cols] = 32'767;
  check_pim_is_as_host(whole, cols, 4);
}

TEST_CASE("on PIM, nor does a sentinel only ten times as far as the rest, whatever the seed") {
  auto values = three_groups(1, GENERATE(1U, 3U));
  const std::size_t cols = values.size() / 150;
  const matrix_view<const double> points{values, cols};
  const kmeans::on_pim system{.dpus = 1, .tasklets = 1};
  CHECK(kmeans::fit(points, {.clusters = 9}, system).report.quantisation_step > 0);
  for (const double sentinel : {100, -300, 999}) {
    values[7 * cols] = sentinel;
    for (std::uint64_t seed = 0; seed < 4; ++seed) {
      const kmeans::options settings{.clusters = 9, .seed = seed};
      CHECK(kmeans::fit(points, settings, system).inertia <=
            1.01 * kmeans::fit(points, settings).inertia);
    }
  }
}

TEST_CASE("on PIM, neither do far groups, a far wider column or a heavy tail") {
  auto groups = three_groups(1, 2);
  for (std::size_t at = 150; at < 300; ++at) {
    groups[at] += 1e6;
  }
  check_pim_is_as_host(groups, 2, 6);
  auto column = three_groups(1, 2);
  for (std::size_t row = 0; row < 150; ++row) {
    column[2 * row] = row % 2 == 0 ? 0 : 1e7;
  }
  check_pim_is_as_host(column, 2, 6);
  std::vector<double> tail(150);
  for (std::size_t row = 0; row < tail.size(); ++row) {
    tail[row] = std::pow(static_cast<double>(150 - row), -6);
  }
  check_pim_is_as_host(tail, 1, 8);
}

TEST_CASE("a fit on PIM in double reports its cost, as its estimate does") {
  auto values = three_groups(1, 4);
  values.resize(std::size_t{128} * 4);
  values[9] = 999'999;
  const matrix_view<const double> points{values, 4};
  const kmeans::options settings{.clusters = 4};
  kmeans::on_pim system{.dpus = 2};
  const kmeans::pim_report whole = kmeans::fit(points, settings, system).report;
  CHECK(whole.passes.work.multiplications == whole.passes.launches * 128 * 4 * 4);
  CHECK(whole.abandoned.launches > 0);
  CHECK(whole.total().launches == whole.abandoned.launches + whole.passes.launches);
  const kmeans::pim_report guess = system.estimate(points, 128, settings);
  CHECK(guess.quantisation_step == 0);
  CHECK_THAT(guess.passes.time() / whole.passes.time(), WithinRel(1, 0.02));

  system.device.mram_size = 2_KiB;
  CHECK_THAT(refusal([&] { return kmeans::fit(points, settings, system); }),
             says("too coarse") && says("use more DPUs"));
  system.device = pim::design_2017;
  CHECK_THAT(refusal([&] { return kmeans::fit(points, settings, system); }),
             says("too coarse") && says("no floating point"));
}
