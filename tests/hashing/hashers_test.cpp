#include <algorithm>
#include <array>
#include <cmath>
#include <memwall/hashing.hpp>
#include <numbers>
#include <numeric>
#include <set>
#include <vector>

#include "support/catch.hpp"
#include "support/random_data.hpp"

using namespace support;
namespace hashing = memwall::hashing;
using memwall::matrix_view;
using memwall::random_engine;

namespace {

constexpr std::size_t draws = 12;
constexpr std::size_t tables_drawn = 500;

template <class Functions>
std::vector<std::uint32_t> codes_of(const Functions& functions, matrix_view<const float> vectors) {
  std::vector<std::uint32_t> codes(vectors.rows() * functions.tables());
  functions.hash(vectors, {codes, functions.tables()});
  return codes;
}

/// `pair` is two vectors, one after the other. The rate must be within 4.5 standard errors.
template <class Hasher>
void check_collisions(const Hasher& family, const std::vector<float>& pair, double theory,
                      double slack = 0) {
  random_engine engine{7};
  double hits = 0;
  for (std::size_t draw = 0; draw < draws; ++draw) {
    const auto codes = codes_of(family.draw(pair.size() / 2, engine), {pair, pair.size() / 2});
    for (std::size_t table = 0; table < tables_drawn; ++table) {
      hits += codes[table] == codes[tables_drawn + table] ? 1 : 0;
    }
  }
  constexpr double trials = draws * tables_drawn;
  CHECK_THAT(hits / trials,
             WithinAbs(theory, (4.5 * std::sqrt(theory * (1 - theory) / trials)) + slack));
}

std::vector<float> pair_at_angle(std::size_t dimensions, double angle) {
  std::vector<float> pair(2 * dimensions);
  pair[3] = 2;
  pair[dimensions + 3] = static_cast<float>(std::cos(angle));
  pair[dimensions + 8] = static_cast<float>(std::sin(angle));
  return pair;
}

double choose(std::size_t from, std::size_t taken) {
  double ways = from < taken ? 0 : 1;
  for (std::size_t at = 0; at < taken && at < from; ++at) {
    ways *= static_cast<double>(from - at) / static_cast<double>(at + 1);
  }
  return ways;
}

/// The share of windows in which one coordinate is the greatest of both vectors, and is not zero.
double same_winner(const std::vector<float>& pair, std::size_t window) {
  const std::size_t size = pair.size() / 2;
  double windows = 0;
  for (std::size_t winner = 0; winner < size; ++winner) {
    std::size_t beaten = 0;
    for (std::size_t other = 0; other < size; ++other) {
      beaten += pair[other] < pair[winner] && pair[size + other] < pair[size + winner] ? 1U : 0U;
    }
    windows += choose(beaten, window - 1);
  }
  return windows / choose(size, window);
}

/// Under a truly random rotation, which is the same as for a random pair at that angle.
double same_signed_axis(std::size_t axes, double angle) {
  random_engine engine{8};
  constexpr int trials = 20'000;
  double hits = 0;
  for (int trial = 0; trial < trials; ++trial) {
    std::array<std::pair<double, std::size_t>, 2> best{};  // Each vector's size, and signed axis.
    for (std::size_t axis = 0; axis < axes; ++axis) {
      const double x = normal(engine);
      const double y = (x * std::cos(angle)) + (normal(engine) * std::sin(angle));
      best[0] = std::max(best[0], {std::abs(x), (2 * axis) + (x < 0 ? 1 : 0)});
      best[1] = std::max(best[1], {std::abs(y), (2 * axis) + (y < 0 ? 1 : 0)});
    }
    hits += best[0].second == best[1].second ? 1 : 0;
  }
  return hits / trials;
}

}  // namespace

TEST_CASE("simhash collides as the angle says") {
  const double angle = GENERATE(0.2, 1.0, 2.2);
  const std::size_t hashes = GENERATE(1U, 4U);
  check_collisions(hashing::simhash{hashes, tables_drawn}, pair_at_angle(19, angle),
                   std::pow(1 - (angle / std::numbers::pi), hashes));
}

TEST_CASE("wta collides on the windows that have the same winner") {
  const float noise = GENERATE(0.1F, 0.5F, 3.0F);
  const std::size_t hashes = GENERATE(1U, 3U);
  random_engine engine{1};
  auto pair = random_values<float>(engine, 80);
  for (std::size_t at = 0; at < 40; ++at) {
    pair[40 + at] = pair[at] + (noise * pair[40 + at]);
  }
  check_collisions(hashing::wta{hashes, tables_drawn, 5}, pair,
                   std::pow(same_winner(pair, 5), hashes));
}

TEST_CASE("densified wta collides as if no window were empty in both vectors") {
  const std::size_t shared = GENERATE(0U, 6U, 11U);
  constexpr std::size_t size = 100;
  constexpr std::size_t filled = 12;
  constexpr std::size_t window = 4;
  std::vector<float> pair(2 * size);
  for (std::size_t at = 0; at < filled; ++at) {
    pair[at] = static_cast<float>(1 + at);
    pair[size + (at < shared ? at : filled + at)] = static_cast<float>(1 + at);
  }
  const auto empty = [&](std::size_t used) {
    return choose(size - used, window) / choose(size, window);
  };
  const double both_empty = empty((2 * filled) - shared);
  const double one_empty = 2 * (empty(filled) - both_empty);
  // Borrowed windows repeat, so the trials are fewer than they seem.
  check_collisions(hashing::densified_wta{1, tables_drawn, window}, pair,
                   (same_winner(pair, window) + (one_empty / window)) / (1 - both_empty), 0.01);
}

TEST_CASE("minhash collides as the Jaccard similarity says") {
  const std::size_t shared = GENERATE(0U, 8U, 18U);
  const std::size_t largest = GENERATE(0U, 20U);
  std::vector<float> pair(120, largest == 0 ? 0.0F : 0.5F);
  std::fill_n(pair.data(), 20, 1.0F);
  std::fill_n(pair.data() + 80 - shared, 20, 3.0F);
  const double jaccard = static_cast<double>(shared) / static_cast<double>(40 - shared);
  check_collisions(hashing::minhash{2, tables_drawn, 3, largest}, pair,
                   std::pow(jaccard + ((1 - jaccard) / 8), 2));
}

TEST_CASE("cross-polytope collides as under a truly random rotation") {
  const double angle = GENERATE(0.3, 0.9);
  const double one_hash = same_signed_axis(16, angle);
  for (const std::size_t dimensions : {10U, 200U}) {
    const auto pair = pair_at_angle(dimensions, angle);
    check_collisions(hashing::cross_polytope{1, tables_drawn, 1}, pair,
                     1 - (angle / std::numbers::pi));
    check_collisions(hashing::cross_polytope{2, tables_drawn, 16}, pair, one_hash * one_hash, 0.01);
  }
}

TEST_CASE("probes are every bucket once, in order of the score that they lose") {
  // With a window as wide as the vector, a digit's values are the coordinates in some order.
  random_engine engine{2};
  const auto functions = hashing::wta{2, 3, 4}.draw(4, engine);
  const std::vector<float> query{9, 8, 6.5F, 2};
  std::vector<std::uint32_t> probes(std::size_t{3} * 17);
  functions.probe({query, 4}, {probes, probes.size()});
  const std::vector<float> units{1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1};
  const auto unit_codes = codes_of(functions, {units, 4});
  for (std::size_t table = 0; table < 3; ++table) {
    std::vector<float> totals(16);
    for (std::size_t code = 0; code < 16; ++code) {
      for (std::size_t coordinate = 0; coordinate < 4; ++coordinate) {
        const std::size_t own = unit_codes[(coordinate * 3) + table];
        totals[code] += own / 4 == code / 4 ? query[coordinate] : 0;
        totals[code] += own % 4 == code % 4 ? query[coordinate] : 0;
      }
    }
    std::set<std::uint32_t> distinct;
    std::vector<float> in_order;
    for (std::size_t rank = 0; rank < 16; ++rank) {
      distinct.insert(probes[(rank * 3) + table]);
      in_order.push_back(totals.at(probes[(rank * 3) + table]));
    }
    CHECK(distinct.size() == 16);
    CHECK(std::ranges::is_sorted(in_order, std::greater{}));
    CHECK(probes[table] == codes_of(functions, {query, 4})[table]);
    CHECK(probes[48 + table] == hashing::none);
  }
}

TEST_CASE("learned buckets hold the nearest vectors, and are probed by inner product") {
  const std::vector<float> centroids{1, 0, 5, 0, 0, 2};
  const auto functions = hashing::learned_buckets::functions(2, centroids);
  const std::vector<float> vectors{1.5F, 0.1F, 4, 3, 0, 9};
  CHECK(codes_of(functions, {vectors, 2}) == std::vector<std::uint32_t>{0, 1, 2});
  std::vector<std::uint32_t> probes(4);
  functions.probe(matrix_view{vectors, 2}.row_range(0, 1), {probes, 4});
  CHECK(probes == std::vector<std::uint32_t>{1, 0, 2, hashing::none});
}

TEST_CASE("a hasher refuses bad settings and shapes by name") {
  random_engine engine{3};
  const auto refused = [&](const auto& family) {
    return refusal([&] { return family.draw(6, engine); });
  };
  CHECK_THAT(refused(hashing::simhash{.hashes = 0}), says("simhash: hashes is 0"));
  CHECK_THAT(refused(hashing::simhash{.tables = 1025}), says("simhash: tables is 1025"));
  CHECK_THAT(refused(hashing::wta{}), says("wta: window is 8; it must be from 2 to 6"));
  CHECK_THAT(refused(hashing::densified_wta{16, 1, 4}), says("4^16 buckets"));
  CHECK_THAT(refused(hashing::minhash{.bits = 11}), says("minhash: bits is 11"));
  CHECK_THAT(refused(hashing::cross_polytope{.axes = 0}), says("cross_polytope: axes is 0"));
  const std::vector<float> five(5);
  CHECK_THAT(refusal([&] { return codes_of(hashing::simhash{}.draw(6, engine), {five, 5}); }),
             says("vectors is 1 x 5"));
}

TEST_CASE("learned buckets lie in the mean direction of their vectors, once they iterate",
          "[options]") {
  // About the mean, (10, 20), they are 5 away, and the mean of two neighbours is along an axis.
  const std::vector<float> points{14, 23, 14, 17, 6, 23, 6, 17};
  const auto heights = [&](std::size_t iterations) {
    std::set<long> all;
    for (std::uint64_t seed = 0; seed < 8; ++seed) {
      random_engine engine{seed};
      const auto learned = hashing::learned_buckets{2, iterations}.learn({points, 2}, 4, engine);
      CHECK_THAT(std::hypot(learned[0] - 10.0, learned[1] - 20.0), WithinAbs(5, 1e-4));
      all.insert(std::lround(std::abs(learned[1] - 20)));
    }
    return all;
  };
  CHECK(heights(0) == std::set<long>{3});
  CHECK(heights(5) == std::set<long>{0, 5});
}
