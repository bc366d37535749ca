// What a fit moves and computes, beside counts made by hand.

#include <cstdint>
#include <memwall/hardware.hpp>
#include <memwall/kmeans.hpp>
#include <vector>

#include "kmeans/fits.hpp"
#include "kmeans/sample.hpp"

using namespace memwall;
using namespace support;

TEST_CASE("a prediction reads each point in its own type, and writes a label for each") {
  constexpr std::size_t rows = 4096;
  std::vector<std::int16_t> values(rows * 4);
  for (std::size_t at = 0; at < values.size(); ++at) {
    values[at] = static_cast<std::int16_t>((at / 4 % 2) * 100);
  }
  const kmeans::model model{.dimensions = 4, .centroids = {0, 0, 0, 0, 100, 100, 100, 100}};
  traffic moved;
  kmeans::predict(model, matrix_view{values, 4}, moved);

  // The points and their labels take 48 KiB, and so lie beyond a cache that holds the centroids.
  constexpr auto small = make_machine(presets::sram(44_KiB), presets::hbm2e);
  constexpr auto large = make_machine(presets::sram(52_KiB), presets::hbm2e);
  CHECK_THAT(static_cast<double>(moved.at(small, 1).read.count()), WithinRel(rows * 4 * 2.0, 0.02));
  CHECK(moved.at(small, 1).written == bytes{rows * sizeof(std::uint32_t)});
  CHECK(moved.at(small, 0).read > bytes{});
  CHECK(moved.at(large, 1).read == bytes{});
}

TEST_CASE("Hamerly's bounds spare most distances, and the border most bounds") {
  const auto values = blobs(4000, 2, 1, 1);
  const matrix_view points{values, 2};
  const auto settled = kmeans::fit(points, {.clusters = 16, .max_iterations = 15});
  const auto work_of = [&](const kmeans::any_assigner& assigner) {
    traffic moved;
    const auto fit = kmeans::fit(points, {.clusters = 16, .max_iterations = 12}, assigner, moved,
                                 kmeans::given_centroids{settled.matrix()});
    REQUIRE(fit.iterations == 12);
    return moved.total();
  };
  const auto bounded = work_of(kmeans::hamerly{});
  const auto share = static_cast<double>(bounded.operations) /
                     static_cast<double>(work_of(kmeans::lloyd{}).operations);
  CHECK(share < 0.23);
  CHECK(work_of(kmeans::border{}).written / bounded.written < 0.75);
}

TEST_CASE("a fit in chunks passes over its source no more often than the manual says") {
  const auto passes_of = [](const kmeans::options& settings) {
    std::size_t passes = 0;
    const auto source = [&](const kmeans::chunk_sink& sink) {
      ++passes;
      sink(sample());
    };
    const std::size_t iterations = kmeans::fit_chunks(source, settings, first_rows(3)).iterations;
    return passes - iterations;
  };
  CHECK(passes_of({.clusters = 3, .max_iterations = 2}) == 2);
  CHECK(passes_of({.clusters = 3, .tolerance = 1}) == 4);
}
