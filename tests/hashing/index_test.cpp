#include <algorithm>
#include <limits>
#include <memwall/hashing.hpp>
#include <numeric>
#include <vector>

#include "support/random_data.hpp"
#include "support/thread_pool.hpp"
#include "support/widths.hpp"

using namespace support;
namespace hashing = memwall::hashing;
using memwall::matrix_view;
using memwall::random_engine;

namespace {

/// Small whole numbers, so that products are exact, and often tie.
std::vector<float> whole_values(random_engine& engine, std::size_t count) {
  const auto whole = random_values<int>(engine, count, -4, 4);
  return {whole.begin(), whole.end()};
}

template <class Admits>
hashing::neighbours plain_search(matrix_view<const float> vectors, matrix_view<const float> queries,
                                 std::size_t top, const Admits& admits) {
  hashing::neighbours found{top};
  for (std::size_t query = 0; query < queries.rows(); ++query) {
    std::vector<std::pair<float, std::uint32_t>> all(
        top, {std::numeric_limits<float>::max(), hashing::none});
    for (std::uint32_t id = 0; id < vectors.rows(); ++id) {
      float product = 0;
      for (std::size_t col = 0; col < vectors.cols(); ++col) {
        product += vectors(id, col) * queries(query, col);
      }
      if (admits(query, id)) {
        all.emplace_back(-product, id);
      }
    }
    std::ranges::sort(all);
    for (const auto& [negated, id] : std::span{all}.first(top)) {
      found.ids.push_back(id);
      found.scores.push_back(-negated);
    }
  }
  return found;
}

void check_equal(const hashing::neighbours& found, const hashing::neighbours& expected) {
  CHECK(found.ids == expected.ids);
  CHECK(found.scores == expected.scores);
}

/// A hasher as a user would write it: table t has a bucket for each value of coordinate t.
struct by_coordinate {
  std::size_t count = 1;
  std::uint32_t spacing = 1;

  [[nodiscard]] by_coordinate draw(std::size_t /*dimensions*/, random_engine& /*engine*/) const {
    return *this;
  }
  [[nodiscard]] std::size_t tables() const { return count; }
  [[nodiscard]] static std::size_t buckets() { return 9; }
  void hash(matrix_view<const float> vectors, matrix_view<std::uint32_t> codes) const {
    for (std::size_t at = 0; at < codes.rows() * count; ++at) {
      codes(at / count, at % count) =
          spacing * static_cast<std::uint32_t>(vectors(at / count, at % count) + 4);
    }
  }
};

}  // namespace

TEST_CASE(
    "a search ranks exactly the vectors that share a bucket if enough do, and a scan ranks all") {
  const auto set = each_width();
  random_engine engine{1};
  thread_pool pool{3};
  for (const std::size_t count : {1U, 3U, 40U}) {
    const std::size_t cols = random_size(engine, 2, 40);
    const std::size_t tables = 1 + (count % 3 == 0 ? 1U : 0U);
    const std::size_t top = random_size(engine, 1, 40);
    const auto stored = whole_values(engine, 150 * cols);
    const auto asked = whole_values(engine, count * cols);
    const auto vectors = matrix_view{stored, 150}.transposed();
    const matrix_view queries{asked, cols};
    const hashing::inner_product_index index{vectors, {by_coordinate{tables}}, pool};
    check_equal(index.scan(queries, top, set, pool),
                plain_search(vectors, queries, top, [](auto, auto) { return true; }));
    const auto shares_bucket = [&](std::size_t query, std::size_t id) {
      return queries(query, 0) == vectors(id, 0) ||
             queries(query, tables - 1) == vectors(id, tables - 1);
    };
    check_equal(index.search(queries, top, {.probes = 1}, set, pool),
                plain_search(vectors, queries, top, [&](std::size_t query, std::size_t id) {
                  std::size_t candidates = 0;
                  for (std::size_t other = 0; other < vectors.rows(); ++other) {
                    candidates += shares_bucket(query, other) ? 1U : 0U;
                  }
                  return candidates < top || shares_bucket(query, id);
                }));
    CHECK(index.search(queries, top, {}, set, pool).scores == index.scan(queries, top).scores);
  }
}

TEST_CASE("every hasher finds more near vectors with more probes, and most by default") {
  const std::vector<hashing::any_hasher> hashers{
      hashing::learned_buckets{},       hashing::simhash{10, 3},
      hashing::simhash{13, 8},          hashing::wta{4, 3},
      hashing::densified_wta{4, 3},     hashing::minhash{2, 3, 5, 8},
      hashing::cross_polytope{2, 3, 16}};
  const std::size_t which = GENERATE(range(0U, 7U));
  constexpr std::size_t cols = 48;
  random_engine engine{2};
  const auto stored = random_values<float>(engine, 3000 * cols);
  auto asked = random_values<float>(engine, 200 * cols, -0.6, 0.6);
  std::ranges::transform(asked, stored, asked.begin(), std::plus{});
  const hashing::inner_product_index index{{stored, cols}, {hashers[which]}};
  const auto truth = index.scan({asked, cols}, 1).ids;
  const auto recall = [&](std::size_t probes) {
    const auto found = index.search({asked, cols}, 1, {.probes = probes}).ids;
    return std::inner_product(found.begin(), found.end(), truth.begin(), 0.0, std::plus{},
                              std::equal_to{}) /
           200;
  };
  CAPTURE(which);
  const double with_one = recall(1);
  const double with_many = recall(16);
  CHECK(with_many > std::max(with_one + 0.1, 0.75));
  CHECK(recall(0) >= 0.93);
}

TEST_CASE("learned buckets cope with few, equal and zero vectors") {
  for (const std::vector<float>& stored :
       {std::vector<float>{3, 4}, std::vector<float>(40), std::vector<float>(40, 2)}) {
    const hashing::inner_product_index index{{stored, 2}};
    const std::vector<float> query{1, 1};
    check_equal(index.search({query, 2}, 1), {1, {0}, {stored[0] + stored[1]}});
  }
}

TEST_CASE("an index refuses bad input by name") {
  std::vector<float> stored{1, 2, 3, 4};
  const hashing::inner_product_index index{{stored, 2}, {by_coordinate{}}};
  CHECK_THAT(refusal([&] { return index.search({stored, 2}, 3); }), says("top is 3"));
  CHECK_THAT(refusal([&] { return index.search({stored, 4}, 1); }), says("have 4 columns"));
  CHECK_THAT(refusal([&] { return index.search({stored, 2}, 1, {.probes = 2}); }),
             says("no probe()"));
  CHECK_THAT(
      refusal([&] { return hashing::inner_product_index{{stored, 2}, {by_coordinate{1, 2}}}; }),
      says("gave bucket 10"));
  CHECK_THAT(refusal<memwall::cancelled>([&] {
               return index.scan({stored, 2}, 1, [](const memwall::progress&) { return false; });
             }),
             says("cancelled"));
  stored[3] = std::numeric_limits<float>::max();
  CHECK_THAT(refusal<memwall::numeric_error>([&] { return index.scan({stored, 2}, 1); }),
             says("is inf"));
  stored[3] = std::numeric_limits<float>::quiet_NaN();
  CHECK_THAT(refusal([&] { return index.scan({stored, 2}, 1); }),
             says("row 1, column 1 of the queries is nan"));
}

TEST_CASE("a product that overflows downwards is refused if its place in the list is asked for") {
  const std::vector<float> stored{1, 1, 1, -1e30F};
  const hashing::inner_product_index index{{stored, 2}, {hashing::simhash{}}};
  const std::size_t rows = GENERATE(1U, 20U);  // One by one, and in a matrix product.
  std::vector<float> queries(2 * rows, 1);
  queries.back() = 1e30F;
  CHECK(index.scan({queries, 2}, 1).ids == std::vector<std::uint32_t>(rows, 0));
  CHECK_THAT(refusal<memwall::numeric_error>([&] { return index.scan({queries, 2}, 2); }),
             says("is -inf"));
}

TEST_CASE("an index heeds its seed, and what a full bucket keeps", "[options]") {
  random_engine engine{4};
  const auto stored = random_values<float>(engine, std::size_t{200} * 8);
  const auto found = [&](const hashing::index_options& settings) {
    return hashing::inner_product_index{{stored, 8}, settings}
        .search({stored, 8}, 3, {.probes = 1})
        .ids;
  };
  for (const hashing::any_hasher& family :
       {hashing::any_hasher{hashing::learned_buckets{9}}, {hashing::simhash{6, 1}}}) {
    CHECK(found({.hasher = family, .seed = 1}) == found({.hasher = family, .seed = 1}));
    CHECK(found({.hasher = family, .seed = 1}) != found({.hasher = family, .seed = 2}));
  }
  CHECK(found({}) == found({hashing::learned_buckets{}}));

  const std::vector<float> equal(50, 1);
  const hashing::inner_product_index index{{equal, 1},
                                           {by_coordinate{}, 2, hashing::overflow::fifo}};
  CHECK(index.search({equal.data(), 1, 1}, 2).ids == std::vector<std::uint32_t>{48, 49});
}

TEST_CASE("learned buckets stay even among zero vectors") {
  random_engine engine{5};
  auto stored = random_values<float>(engine, std::size_t{900} * 64);
  std::fill_n(stored.begin(), 9 * 64, 0.0F);
  const matrix_view<const float> vectors{stored, 64};
  const auto functions = hashing::learned_buckets::functions(
      64, hashing::learned_buckets{30}.learn(vectors, 900, engine));
  std::vector<std::uint32_t> codes(900);
  functions.hash(vectors, {codes, 1});
  for (std::uint32_t bucket = 0; bucket < 30; ++bucket) {
    CHECK(std::ranges::count(codes, bucket) < 60);
  }
}
