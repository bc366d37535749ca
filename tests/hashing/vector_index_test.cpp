#include <Eigen/Core>
#include <limits>
#include <memwall/hashing.hpp>
#include <numeric>
#include <stdexcept>
#include <thread>
#include <vector>

#include "hashing/plain_search.hpp"
#include "support/random_data.hpp"
#include "support/thread_pool.hpp"
#include "support/widths.hpp"

using namespace support;
namespace hashing = memwall::hashing;
using memwall::matrix_view;

TEST_CASE("a small index gives the true answer, by any code, at any size and width") {
  const auto set = each_width();
  memwall::random_engine engine{1};
  for (std::size_t round = 0; round < 18; ++round) {
    const auto by = static_cast<hashing::metric>(round % 3);
    const auto scanned = static_cast<hashing::code>(1 + (round / 3 % 3));
    const std::size_t cols = random_size(engine, 1, round < 9 ? 20 : 150);
    const std::size_t rows = round % 5 == 0 ? 10 : random_size(engine, 1, 100);
    const auto stored = vectors_of_kind(round % 2 == 0 ? "zeros" : "offset", rows, cols);
    const auto asked =
        vectors_of_kind(round % 2 == 0 ? "zeros" : "offset", 5, cols, round % 4 == 0 ? 0 : 1);
    const matrix_view queries{asked, cols};
    const hashing::vector_index index{
        matrix_view{stored, cols}, {.metric = by, .code = scanned}, set};
    const plain_index plain{by, {stored, cols}};
    CAPTURE(round, rows, cols);
    CHECK(index.layout().code == scanned);
    for (const std::size_t top : {1U, 7U, 200U}) {
      CHECK(plain.recall(queries, top, index.search(queries, top, {}, set)) > 0.9999);
      CHECK(plain.recall(queries, top, index.search(queries, top, {.recall = 1}, set)) > 0.9999);
    }
  }
}

TEST_CASE("the recall that is asked for is reached on awkward data", "[large]") {
  const std::string kind = GENERATE("plain", "offset", "skewed", "zeros", "copies", "near copies",
                                    "far apart", "huge", "tiny");
  const hashing::metric by = each_metric();
  constexpr std::size_t cols = 20;
  const auto stored = vectors_of_kind(kind, 2400, cols);
  const auto asked = vectors_of_kind(kind, 100, cols, 1);
  const matrix_view queries{asked, cols};
  const hashing::vector_index index{matrix_view{stored, cols}, {.metric = by}};
  CAPTURE(kind, by);
  CHECK(plain_index{by, {stored, cols}}.recall(queries, 10, index.search(queries, 10)) >= 0.93);
}

TEST_CASE("any hasher reaches the recall on offset data") {
  const std::vector<hashing::any_hasher> hashers{
      hashing::learned_buckets{7}, hashing::simhash{}, hashing::simhash{24, 1},      hashing::wta{},
      hashing::densified_wta{},    hashing::minhash{}, hashing::cross_polytope{2, 1}};
  const auto stored = vectors_of_kind("offset", 1500, 16);
  const auto asked = vectors_of_kind("offset", 60, 16, 1);
  const matrix_view queries{asked, 16};
  const plain_index plain{hashing::metric::euclidean, {stored, 16}};
  for (const hashing::any_hasher& family : hashers) {
    const hashing::vector_index index{matrix_view{stored, 16}, {.partition = family}};
    CHECK(plain.recall(queries, 10, index.search(queries, 10)) >= 0.93);
  }
}

TEST_CASE("an index follows the recall, top, filter and radius that it is asked for") {
  constexpr std::size_t cols = 24;
  memwall::random_engine engine{2};
  const auto stored = random_values<float>(engine, 2000 * cols);
  const auto asked = random_values<float>(engine, 50 * cols);
  const matrix_view queries{asked, cols};
  const hashing::metric by = each_metric();
  const hashing::vector_index index{matrix_view{stored, cols}, {.metric = by}};
  const plain_index plain{by, {stored, cols}};
  const auto reached = [&](std::size_t top, const hashing::search_options& settings) {
    return plain.recall(queries, top, index.search(queries, top, settings), settings);
  };
  CHECK_THAT(reached(10, {0.6}), WithinAbs(0.7, 0.13));
  CHECK(reached(10, {0.99}) >= 0.97);
  CHECK(reached(10, {1}) > 0.9999);
  CHECK(reached(80, {}) >= 0.93);
  CHECK(reached(900, {}) >= 0.93);
  CHECK(reached(10, {.filter = [&](std::uint64_t id) { return stored[id * cols] > 0.8F; }}) >=
        0.93);
  CHECK(reached(10, {.filter = [](std::uint64_t id) { return id % 500 == 3; }}) > 0.9999);
  CHECK(reached(10, {1, [](std::uint64_t id) { return id % 3 == 0; }}) > 0.9999);

  const std::vector<double> merits = plain.merits(asked.data());
  const double least = (merits[59] + merits[60]) / 2;
  const double radius = by == hashing::metric::euclidean ? -least : least;
  const hashing::matches all = index.search_within(queries, radius, {1});
  const hashing::matches most = index.search_within(queries, radius);
  CHECK(all.ids_of(0).size() == 60);
  CHECK(static_cast<double>(most.ids.size()) >= 0.93 * static_cast<double>(all.ids.size()));
  for (std::size_t query = 0; query < queries.rows(); ++query) {
    CHECK(std::ranges::all_of(most.ids_of(query), [&](std::uint64_t id) {
      return plain.merit(&queries(query, 0), plain.vectors.at(id)) >= least;
    }));
  }
}

TEST_CASE("a radius of 0 finds every copy of a stored vector") {
  const auto stored = vectors_of_kind("copies", 1600, 20);
  const matrix_view vectors{stored, 20};
  const hashing::matches found =
      hashing::vector_index{vectors}.search_within(vectors.row_range(0, 160), 0);
  CHECK(found.ids.size() == std::size_t{160} * 16);
  CHECK(found.ids_of(37).front() == 32);
  CHECK(found.ids_of(37).back() == 47);
  const hashing::vector_index by_cosine{vectors.row_range(0, 320),
                                        {.metric = hashing::metric::cosine}};
  CHECK(by_cosine.search_within(vectors.row_range(0, 320), 1).ids.size() == std::size_t{320} * 16);
}

TEST_CASE("an index fits itself to queries that are unlike its vectors") {
  // A stored vector's neighbours are all in its own cluster. These queries lie between the
  // clusters.
  constexpr std::size_t cols = 64;
  const auto stored = vectors_of_kind("plain", 2000, cols);
  memwall::random_engine engine{3};
  const auto asked = random_values<float>(engine, 360 * cols);
  const matrix_view all{asked, cols};
  const auto queries = all.row_range(300, 60);
  hashing::vector_index index{matrix_view{stored, cols},
                              {.metric = hashing::metric::inner_product}};
  const plain_index plain{hashing::metric::inner_product, {stored, cols}};
  CHECK(plain.recall(queries, 10, index.search(queries, 10)) < 0.85);
  index.fit_to(all.row_range(0, 300));
  CHECK(plain.recall(queries, 10, index.search(queries, 10)) >= 0.93);
}

TEST_CASE("without its vectors an index takes a third of their bytes, and loses little") {
  constexpr std::size_t cols = 256;
  const auto stored = vectors_of_kind("offset", 1000, cols);
  const auto asked = vectors_of_kind("offset", 20, cols, 1);
  const matrix_view queries{asked, cols};
  const hashing::metric by = each_metric();
  const hashing::vector_index index{matrix_view{stored, cols},
                                    {.metric = by, .keeps_vectors = false}};
  const plain_index plain{by, {stored, cols}};
  CHECK(3 * index.layout().memory.count() < stored.size() * sizeof(float));
  const hashing::matches found = index.search(queries, 10);
  CHECK(plain.recall(queries, 10, found, {}, true) >= 0.97);
  CHECK_THAT(found.scores[0], WithinRel(std::abs(plain.merits(asked.data())[0]), 0.01));
}

TEST_CASE("each type of element gives the answer of its floats, in either order") {
  const auto set = each_width();
  memwall::random_engine engine{4};
  const auto whole = random_values<int>(engine, std::size_t{60} * 37, 0, 100);
  const Eigen::MatrixXf floats =
      Eigen::Map<const Eigen::MatrixXi>{whole.data(), 60, 37}.cast<float>();
  const auto check_as = [&]<class T>(T /*type*/, const Eigen::MatrixXf& values) {
    const hashing::matches expected =
        hashing::vector_index{values, {}, set}.search(values, 3, {}, set);
    const Eigen::Matrix<T, -1, -1> by_column = values.cast<T>();
    const Eigen::Matrix<T, -1, -1, Eigen::RowMajor> by_row = by_column;
    CHECK(hashing::vector_index{by_column, {}, set}.search(by_row, 3, {}, set) == expected);
    CHECK(hashing::vector_index{by_row, {}, set}.search(by_column, 3, {}, set) == expected);
  };
  const Eigen::MatrixXf with_signs = floats.array() - 50;
  check_as(std::uint8_t{}, 2 * floats);
  check_as(std::int8_t{}, with_signs);
  check_as(std::int16_t{}, 300 * with_signs);
  check_as(double{}, with_signs);
  check_as(Eigen::bfloat16{}, with_signs);
  check_as(Eigen::half{}, with_signs * 0x1p-19F);  // Some are subnormal.
  const std::vector<memwall::float16> halves{{0x3C00}, {0xC000}};
  CHECK(hashing::vector_index{matrix_view{halves, 1}}.search(matrix_view{halves, 1}, 2).scores ==
        std::vector<float>{0, 3, 0, 3});
}

TEST_CASE("an index keeps its vectors in the narrowest type that loses nothing") {
  const auto set = each_width();
  constexpr std::size_t cols = 37;
  const std::vector<float> zeros(cols);
  for (const auto& [value, size] : {std::pair{255.0F, 1U},
                                    {-128.0F, 1U},
                                    {256.0F, 2U},
                                    {-0x1p-24F, 2U},
                                    {0x1.008p3F, 2U},
                                    {0x1p100F, 2U},
                                    {-32767.0F, 2U},
                                    {0x1.8p-24F, 2U},
                                    {0x1.008p-20F, 4U},
                                    {32769.0F, 4U},
                                    {0.1F, 4U}}) {
    for (const std::size_t col : {3U, 36U}) {
      std::vector<float> stored(64 * cols, 1);
      hashing::vector_index index{matrix_view{stored, cols}, {.code = hashing::code::floats}, set};
      const auto before = static_cast<double>(index.layout().memory.count());
      stored.assign(cols, 0);
      stored[col] = value;
      index.update(matrix_view{stored, cols}, std::vector<std::uint64_t>{9}, set);
      CAPTURE(value, col);
      const hashing::matches found = index.search(matrix_view{zeros, cols}, 64, {1}, set);
      CHECK(std::ranges::count(found.scores, std::abs(value)) == 1);
      CHECK((size == 1 || std::round((static_cast<double>(index.layout().memory.count()) - before) /
                                     (64 * cols)) == size - 1));
    }
  }
}

TEST_CASE("neither threads nor batches change an index's results") {
  const auto stored = vectors_of_kind("plain", 1500, 16);
  const matrix_view vectors{stored, 16};
  const auto queries = vectors.row_range(0, 70);
  thread_pool pool{3};
  const hashing::vector_index alone{vectors};
  const hashing::vector_index shared{vectors, {}, pool};
  const hashing::matches expected = alone.search(queries, 20, {0.8});
  std::vector<hashing::matches> found(3);
  {
    std::vector<std::jthread> searchers;
    searchers.reserve(found.size());
    for (hashing::matches& each : found) {  // They race to make the plan for this top.
      searchers.emplace_back([&] { each = shared.search(queries, 20, {0.8}); });
    }
  }
  CHECK(found == std::vector(3, expected));
  CHECK(shared.search(queries, 20, {0.8}, pool) == expected);
  CHECK(std::ranges::equal(alone.search(queries.row_range(69, 1), 20, {0.8}).ids,
                           expected.ids_of(69)));
}

TEST_CASE("an index that grows, changes and shrinks agrees with a plain map") {
  constexpr std::size_t cols = 20;
  const hashing::metric by = each_metric();
  const auto pool = vectors_of_kind("zeros", 4000, cols);
  const auto asked = vectors_of_kind("plain", 30, cols, 1);
  const matrix_view queries{asked, cols};
  matrix_view<const float> unused{pool, cols};
  hashing::vector_index index{unused.row_range(0, 0), {.metric = by}};
  plain_index plain{by, {}};
  CHECK(index.search(queries, 3).ends == std::vector<std::size_t>(30));
  const auto next_rows = [&](const std::vector<std::uint64_t>& ids) {
    const auto rows = unused.row_range(0, ids.size());
    unused = unused.row_range(ids.size(), unused.rows() - ids.size());
    for (std::size_t row = 0; row < ids.size(); ++row) {
      plain.vectors[ids[row]].assign(&rows(row, 0), &rows(row, 0) + cols);
    }
    return rows;
  };
  const auto some_ids = [&](std::size_t step) {
    std::vector<std::uint64_t> ids;
    for (std::size_t at = 0; const auto& each : plain.vectors) {
      if (at++ % step == 0) {
        ids.push_back(each.first);
      }
    }
    return ids;
  };
  std::uint64_t fresh = std::uint64_t{1} << 63;
  for (const std::size_t count : {1U, 9U, 1U, 300U, 20U, 1200U, 90U, 90U}) {
    std::vector<std::uint64_t> ids(count);
    std::iota(ids.begin(), ids.end(), std::exchange(fresh, fresh + count));
    index.add(next_rows(ids), ids);
    ids = some_ids(17);
    index.update(next_rows(ids), ids);
    ids = some_ids(23);
    index.remove(ids);
    std::erase_if(plain.vectors,
                  [&](auto& each) { return std::ranges::binary_search(ids, each.first); });
    CHECK(index.size() == plain.vectors.size());
    CHECK(!index.contains(ids[0]));
    if (index.size() > 0) {
      CHECK(index.contains(plain.vectors.rbegin()->first));
      CHECK(plain.recall(queries, 10, index.search(queries, 10, {0.99})) >= 0.97);
    }
  }
  CHECK(index.layout().buckets > 10);
  CHECK(plain.recall(queries, 10, index.search(queries, 10, {1})) > 0.9999);
  index.remove(some_ids(1));
  CHECK(index.search(queries, 1).ids.empty());
}

TEST_CASE("vectors of a new kind are found as they arrive") {
  constexpr std::size_t cols = 32;
  const auto stored = vectors_of_kind("plain", 8000, cols);
  memwall::random_engine engine{6};
  auto others = random_values<float>(engine, 340 * cols);
  for (std::size_t at = 0; at < others.size(); ++at) {
    others[at] = at % cols < 8 ? 3 * others[at] : 0;
  }
  const matrix_view<const float> arrivals{others, cols};
  hashing::vector_index index{matrix_view{stored, cols}};
  const hashing::index_layout built = index.layout();
  for (std::uint64_t row = 0; row < arrivals.rows(); ++row) {
    index.add(arrivals.row_range(row, 1), std::vector<std::uint64_t>{row + 9000});
    if (row % 170 == 169) {  // While they wait in one list, and once they have several.
      const std::vector<float> nearest =
          index.search(arrivals.row_range(0, row + 1), 1, {0.99}).scores;
      CHECK(20 * std::ranges::count(nearest, 0.0F) >= 19 * std::ssize(nearest));
      CHECK((index.layout().buckets == built.buckets + 1) == (row == 169));
    }
  }
  std::vector<std::uint64_t> some(100);
  std::iota(some.begin(), some.end(), 0);
  index.remove(some);
  CHECK(index.layout().memory.count() < built.memory.count() * 7 / 4);
}

TEST_CASE("searches from an observer or a filter, or that throw, change no later answer") {
  constexpr std::size_t cols = 32;
  const auto stored = vectors_of_kind("plain", 1500, cols);
  const auto far_off = vectors_of_kind("offset", 60, cols);
  const matrix_view vectors{stored, cols};
  const matrix_view strays{far_off, cols};
  std::vector<std::uint64_t> ids(strays.rows());
  std::iota(ids.begin(), ids.end(), 9000);
  hashing::vector_index index{vectors};
  const hashing::matches before = index.search(vectors.row_range(0, 3), 5);
  const auto search_again = [&](const auto& /*unused*/) {
    return index.search(vectors.row_range(0, 3), 5) == before;
  };
  CHECK(index.search(vectors.row_range(0, 1), 1, {.filter = search_again}).ids ==
        std::vector<std::uint64_t>{0});
  const auto refuse = [](std::uint64_t /*id*/) -> bool { throw std::range_error{"refused"}; };
  CHECK_THROWS_AS(index.search(vectors, 5, {.filter = refuse}), std::range_error);

  index.add(strays, ids, [&](const memwall::progress& now) { return search_again(now); });
  CHECK(index.search(strays, 1).ids == ids);
}

TEST_CASE("a query that is far nearer to the mean than any vector looks into every list") {
  memwall::random_engine engine{7};
  const auto stored = random_values<float>(engine, std::size_t{2000} * 48);
  const auto asked = random_values<float>(engine, std::size_t{10} * 48, -0.1, 0.1);
  const matrix_view queries{asked, 48};
  const hashing::vector_index index{matrix_view{stored, 48}};
  // Its observer uses the index, while that measures its recall for this top.
  const auto found = index.search(
      queries, 20, {}, [&](const memwall::progress& /*now*/) { return index.contains(3); });
  CHECK(plain_index{hashing::metric::euclidean, {stored, 48}}.recall(queries, 20, found) >= 0.99);
}

TEST_CASE("vectors and queries may be far beyond those that an index was built from") {
  const auto stored = vectors_of_kind("tiny", 50, 4);
  hashing::vector_index index{matrix_view{stored, 4}};
  const std::vector<float> far{1e30F, 0, 0, 0};
  CHECK(index.search(matrix_view{far, 4}, 1).scores == std::vector{1e30F});
  index.add(matrix_view{far, 4}, std::vector<std::uint64_t>{77});
  CHECK(index.search(matrix_view{far, 4}, 1).ids == std::vector<std::uint64_t>{77});
  CHECK(index.search(matrix_view{stored, 4}.row_range(31, 1), 1).ids ==
        std::vector<std::uint64_t>{31});
}

TEST_CASE("a vector index refuses bad input by name, and stays as it was") {
  using ids = std::vector<std::uint64_t>;
  const std::vector<std::uint8_t> stored{1, 2, 3, 4, 5, 6};
  const matrix_view vectors{stored, 2};
  hashing::vector_index index{vectors};
  const hashing::matches before = index.search(vectors, 3);
  std::vector<float> floats{7, 8, 9, 0.5F};
  const matrix_view others{floats, 2};
  CHECK_THAT(refusal([&] { index.add(vectors, ids{8, 9}); }), says("there are 2 ids"));
  CHECK_THAT(refusal([&] { index.add(vectors, ids{8, 9, 8}); }), says("id 8 is given twice"));
  CHECK_THAT(refusal([&] { index.add(vectors, ids{8, 9, 2}); }), says("id 2 is already"));
  CHECK_THAT(refusal([&] { index.update(vectors, ids{0, 1, 9}); }), says("id 9 is not in"));
  CHECK_THAT(refusal([&] { index.remove(ids{0, 9}); }), says("id 9 is not in"));
  CHECK_THAT(refusal([&] { index.add(matrix_view{stored, 3}, ids{8, 9}); }),
             says("have 3 columns"));
  CHECK_THAT(refusal([&] { return index.search(vectors, 0); }), says("top is 0"));
  CHECK_THAT(refusal([&] { return index.search(vectors, 1, {95}); }), says("recall is 95"));
  CHECK_THAT(refusal([&] { return index.search_within(vectors, -1); }), says("radius is -1"));
  const auto stop = [](const memwall::progress& /*now*/) { return false; };
  CHECK_THAT(refusal<memwall::cancelled>([&] { index.add(vectors, ids{7, 8, 9}, stop); }),
             says("cancelled"));
  floats[2] = std::numeric_limits<float>::infinity();
  CHECK_THAT(refusal([&] { return index.search(others, 1); }),
             says("row 1, column 0 of the queries is inf"));
  CHECK_THAT(refusal([&] { return hashing::vector_index{others}; }),
             says("row 1, column 0 of the vectors is inf"));
  CHECK_THAT(refusal([&] {
               return hashing::vector_index{
                   vectors, {.code = hashing::code::floats, .keeps_vectors = false}};
             }),
             says("keeps_vectors must be true"));
  CHECK(index.search(vectors, 3) == before);
}
