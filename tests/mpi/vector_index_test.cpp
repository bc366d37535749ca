#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <limits>
#include <memwall/hashing/index_file.hpp>
#include <memwall/mpi/vector_index.hpp>
#include <string>
#include <vector>

#include "hashing/plain_search.hpp"
#include "mpi/world.hpp"
#include "support/catch.hpp"

namespace sharded_search {
namespace {

namespace mw = memwall;
using mw::hashing::metric;
using support::is_last_rank;
using support::refusal;
using support::says;

/// Of three ranks, the first has two fifths of the rows, and the second has none.
struct sharded_data {
  static constexpr std::size_t cols = 12;
  mw::mpi::communicator<> world = support::world();
  std::vector<float> values;
  std::vector<float> asked;
  mw::matrix_view<const float> all{values, cols};
  mw::matrix_view<const float> queries{asked, cols};
  mw::matrix_view<const float> shard =
      all.row_range(start(world.rank()), start(world.rank() + 1) - start(world.rank()));

  sharded_data(std::size_t rows, std::size_t query_count, const char* kind = "plain")
      : values{support::vectors_of_kind(kind, rows, cols)},
        asked{support::vectors_of_kind(kind, query_count, cols, 1)} {}

  [[nodiscard]] std::size_t start(std::size_t rank) const {
    return rank == world.size() ? all.rows() : std::min<std::size_t>(rank, 1) * all.rows() * 2 / 5;
  }
};

// The reference's REQUIREs cannot part the ranks, as all have the same matches.
TEST_CASE("a sharded index finds what a plain search of all the rows does") {
  const metric by = support::each_metric();
  const sharded_data data{3000, 60};
  const support::plain_index plain{by, data.all};
  const mw::mpi::sharded_index index{
      data.shard, {.metric = by}, mw::mpi::communicator{MPI_COMM_WORLD, mw::threads{2}}};
  CHECK(index.local().size() == data.shard.rows());
  CHECK(plain.recall(data.queries, 10, index.search(data.queries, 10)) > 0.92);
  const mw::hashing::search_options odd{1, [](std::uint64_t id) { return id % 2 == 1; }};
  CHECK(plain.recall(data.queries, 7, index.search(data.queries, 7, odd), odd) > 0.9999);
  CHECK(index.search(data.queries.row_range(0, 0), 3).queries() == 0);

  const std::vector<double> merits = plain.merits(data.asked.data());
  const double least = (merits[99] + merits[100]) / 2;
  const auto within =
      index.search_within(data.queries, by == metric::euclidean ? -least : least, {.recall = 1});
  CHECK(plain.recall(data.queries.row_range(0, 1), 100,
                     index.search(data.queries.row_range(0, 1), 100, {.recall = 1})) > 0.9999);
  for (std::size_t query = 0; query < 60; query += 59) {
    const auto count = static_cast<std::size_t>(std::ranges::count_if(
        plain.merits(&data.queries(query, 0)), [&](double merit) { return merit >= least; }));
    const auto best = index.search(data.queries.row_range(query, 1), 3000, {.recall = 1});
    CHECK(std::ranges::equal(within.ids_of(query), best.ids_of(0).first(count)));
  }
}

TEST_CASE("a sharded index gives ties to the lower id, and all that it has for a large top") {
  const auto world = support::world();
  const std::vector<std::uint8_t> twice{3, 4, 3, 4};
  const std::array<std::uint64_t, 2> ids{100 - world.rank(), world.rank()};
  const mw::mpi::sharded_index index{mw::matrix_view{twice, 2}, {.ids = ids}, world};
  const std::vector<float> origins(std::size_t{2} * 40'000);  // Their matches fill several runs.
  const auto found = index.search(mw::matrix_view{origins, 2}, 99);
  std::vector<std::uint64_t> expected;
  for (std::size_t query = 0; query < 40'000; ++query) {
    for (std::size_t at = 0; at < 2 * world.size(); ++at) {
      expected.push_back(at < world.size() ? at : 101 + at - (2 * world.size()));
    }
  }
  CHECK((found.ids == expected));
  CHECK(found.ids_of(39'999).size() == 2 * world.size());
  CHECK(std::ranges::count(found.scores, 5.0F) == std::ssize(expected));
}

TEST_CASE("each rank's own index can be saved, wrapped again and changed") {
  const sharded_data data{200, 5};
  const auto& world = data.world;
  const auto shard = data.shard;
  const auto queries = data.queries;
  const mw::mpi::sharded_index index{shard, {.metric = mw::hashing::metric::cosine}, world};
  const mw::hashing::matches found = index.search(queries, 10, {.recall = 0.95});
  const std::string path =
      "shard_" + std::to_string(world.rank()) + "_of_" + std::to_string(world.size()) + ".index";
  save(index.local(), path);
  const mw::mpi::sharded_index again{world.together([&] { return mw::hashing::load(path); }),
                                     world};
  CHECK(again.search(queries, 10) == found);

  mw::mpi::sharded_index changed{mw::hashing::load(path), world};
  if (is_last_rank()) {
    changed.local().add(queries.row_range(3, 1), std::array<std::uint64_t, 1>{777});
  }
  CHECK(changed.search(queries, 1).ids[3] == 777);
  std::filesystem::remove(path);
}

TEST_CASE("a sharded index reports its own work, and the matches that it sends") {
  const sharded_data data{200, 50};
  const mw::mpi::sharded_index index{data.shard, {}, data.world};
  struct sent_ledger {
    std::uint64_t sent = 0;
    std::uint64_t local = 0;
    void read(mw::place /*where*/, mw::bytes size, std::uint64_t /*count*/ = 1) {
      local += size.count();
    }
    void write(mw::place where, mw::bytes size, std::uint64_t /*count*/ = 1) {
      sent += where.working_set() == mw::mpi::other_ranks.working_set() ? size.count() : 0;
    }
    void compute(mw::place /*where*/, std::uint64_t /*count*/) {}
  };
  sent_ledger few;
  sent_ledger many;
  static_cast<void>(index.search(data.queries, 1, {}, few));
  static_cast<void>(index.search(data.queries, 4, {}, many));
  // Two ranks have rows, and each has 3 more matches of 16 bytes for each of 50 queries.
  const std::size_t more = std::size_t{2} * 3 * 16 * 50;
  CHECK(many.sent - few.sent == more - (more / data.world.size()));
  CHECK(few.local >= data.shard.rows() * sharded_data::cols);
}

TEST_CASE("a sharded index fails on all ranks together, and can then be used") {
  sharded_data data{200, 5};
  const auto& world = data.world;
  const mw::mpi::sharded_index index{data.shard, {}, world};
  const auto before = index.search(data.queries, 3);
  const auto stop = [](const mw::progress& /*now*/) { return !is_last_rank(); };
  const std::string last = "(on rank " + std::to_string(world.size() - 1) + ")";
  CHECK_THAT(refusal<mw::cancelled>([&] { return index.search(data.queries, 3, {}, stop); }),
             says(last));
  CHECK_THAT(
      refusal<mw::cancelled>([&] { return mw::mpi::sharded_index(data.shard, {}, world, stop); }),
      says(last));
  data.values.back() = std::numeric_limits<float>::infinity();
  CHECK_THAT(refusal([&] { return mw::mpi::sharded_index(data.shard, {}, world); }), says(last));
  CHECK(index.search(data.queries, 3) == before);
}

TEST_CASE("a sharded index refuses ranks that disagree") {
  const sharded_data data{20, 2};
  const auto& world = data.world;
  if (world.size() == 1) {
    return;
  }
  const std::size_t odd = is_last_rank() ? 1 : 0;
  const auto built = [&](std::size_t cols, const mw::hashing::vector_index_options& settings) {
    const mw::matrix_view row{std::span{data.values}.first(cols), cols};
    return refusal([&] { return mw::mpi::sharded_index(row, settings, world); });
  };
  CHECK_THAT(built(2 + odd, {}), says("same number of columns"));
  CHECK_THAT(built(2, {.metric = static_cast<metric>(odd)}), says("same metric"));
  const std::array<std::uint64_t, 1> zero{};
  CHECK_THAT(built(2, {.ids = std::span{zero}.first(odd)}), says("rank 0 has id 0 too"));
  CHECK_THAT(
      refusal([&] { return mw::mpi::sharded_index(mw::hashing::vector_index{data.shard}, world); }),
      says("distinct over the ranks"));

  const mw::mpi::sharded_index index{data.shard, {}, world};
  CHECK_THAT(refusal([&] { return index.search(data.queries.row_range(odd, 1), 3); }),
             says("same queries"));
  CHECK_THAT(refusal([&] { return index.search(data.queries, 3 + odd); }), says("top"));
}

}  // namespace
}  // namespace sharded_search
