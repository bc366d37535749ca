#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memwall/core.hpp>
#include <memwall/mpi/network.hpp>
#include <memwall/nn.hpp>
#include <span>
#include <stdexcept>
#include <string>
#include <system_error>
#include <utility>
#include <vector>

#include "mpi/world.hpp"
#include "support/catch.hpp"

namespace {

namespace mw = memwall;
namespace nn = memwall::nn;
using support::is_last_rank;
using support::refusal;
using support::says;
using support::WithinAbs;
using support::WithinRel;
using support::world;

/// A sample has two of its first label's three features, and one at random.
struct topics {
  std::vector<std::vector<std::pair<std::uint64_t, float>>> features;
  std::vector<std::vector<std::uint64_t>> labels;

  topics(std::size_t rows, std::uint64_t label_count, std::uint64_t seed) {
    mw::random_engine engine{seed};
    while (labels.size() < rows) {
      const std::uint64_t label = mw::uniform_below(engine, label_count);
      const std::uint64_t turn = mw::uniform_below(engine, 3);
      features.push_back({{(3 * label) + turn, 1.0F},
                          {(3 * label) + ((turn + 1) % 3), 1.0F},
                          {mw::uniform_below(engine, 3 * label_count), 0.5F}});
      labels.push_back(turn == 0 ? std::vector{label, label / 2} : std::vector{label});
    }
  }
};

/// One path for all the ranks.
class shared_file {
 public:
  shared_file() {
    int id = getpid();
    MPI_Bcast(&id, 1, MPI_INT, 0, world().handle());
    path = "network_" + std::to_string(id);
  }
  shared_file(const shared_file&) = delete;
  shared_file& operator=(const shared_file&) = delete;
  ~shared_file() {
    MPI_Barrier(MPI_COMM_WORLD);
    std::error_code ignored;
    std::filesystem::remove(path, ignored);
    MPI_Barrier(MPI_COMM_WORLD);
  }

  std::filesystem::path path;
};

}  // namespace

TEST_CASE("with a full softmax, ranks take the steps of one process") {
  using layers = std::vector<nn::any_layer>;
  const layers shape =
      GENERATE(layers{nn::sparse_input{16}, nn::lsh{}}, layers{nn::dense{}},
               layers{nn::dense{12}, nn::dense{}},
               layers{nn::sparse_input{16}, nn::lsh{.width = 24, .active = 24}, nn::dense{}});
  const topics set{300, 11, 1};
  const nn::train_options exact{
      .epochs = 1,
      .batch_size = 64,
      .group_size = 24,
      .negatives = {nn::all_labels{}},
      .gradient_floor = 0,
      .held_out = 0,
      .loss = shape.size() == 1 ? nn::any_loss{nn::sigmoid_loss{}} : nn::softmax_loss{}};
  nn::network whole{{.features = 33, .labels = 11, .layers = shape}};
  whole.train(set.features, set.labels, exact);
  const shared_file file;
  world().together([&] {
    if (world().rank() == 0) {
      save_network(whole, file.path);
    }
  });
  auto sharded =
      mw::mpi::load_network(file.path, mw::mpi::communicator{world().handle(), mw::threads{2}});

  const nn::train_result found = sharded.train(set.features, set.labels, exact);
  const nn::train_result expected = whole.train(set.features, set.labels, exact);
  CHECK_THAT(found.losses.at(0), WithinRel(expected.losses.at(0), 1e-4));
  mw::mpi::save_network(sharded, file.path);
  const nn::network loaded = nn::load_network(file.path);
  CHECK(loaded.epochs() == 2);
  CHECK(loaded.frequencies().counts == whole.frequencies().counts);
  for (std::size_t layer = 0; layer < shape.size(); ++layer) {
    CHECK(std::ranges::equal(loaded.weights(layer).values, whole.weights(layer).values,
                             [](float a, float b) { return std::abs(a - b) < 1e-3F; }));
  }
  const std::size_t top = GENERATE(1U, 11U);
  CHECK(sharded.predict(set.features, top).labels == loaded.predict(set.features, top).labels);
}

TEST_CASE("with sampled negatives, ranks are as accurate as one process, and hold a share") {
  const topics set{6000, 601, 2};
  const topics test{1200, 601, 3};
  const bool uses_tables = GENERATE(false, true);
  const nn::network_options shape{.features = 1803,
                                  .labels = 601,
                                  .layers = {nn::sparse_input{32}, nn::lsh{}},
                                  .bfloat16 = uses_tables};
  nn::train_options how{.negatives = {nn::batch_labels{}, nn::frequent_negatives{64}},
                        .held_out = 0};
  if (uses_tables) {
    how.negatives.emplace_back(nn::lsh_negatives{});
  }
  nn::network whole{shape};
  mw::mpi::network sharded{shape, world()};
  const nn::train_result expected = whole.train(set.features, set.labels, how);
  const nn::train_result found = sharded.train(set.features, set.labels, how);
  CHECK_THAT(found.losses.back(), WithinRel(expected.losses.back(), 0.1));
  const nn::ranking best = sharded.predict(test.features);
  const double precision = nn::precision_at(1, best, test.labels);
  CHECK(precision > 0.9);
  CHECK_THAT(precision,
             WithinAbs(nn::precision_at(1, whole.predict(test.features), test.labels), 0.01));

  const std::size_t others = 601 - sharded.own_labels();
  CHECK(sharded.own_labels() <= (601 / world().size()) + 1);
  CHECK(whole.memory().parameters - sharded.memory().parameters ==
        mw::bytes{others * 33 * (uses_tables ? 2 : 4)});
  CHECK_THAT(refusal([&] { return sharded.predict_by_tables(test.features); }),
             says("rebuild_tables"));
  sharded.rebuild_tables();
  CHECK(nn::precision_at(1, sharded.predict_by_tables(test.features), test.labels) >
        precision - 0.03);

  const shared_file file;
  mw::mpi::save_network(sharded, file.path);
  nn::network loaded = nn::load_network(file.path);
  CHECK(loaded.predict(test.features).labels == best.labels);
  loaded.rebuild_tables();
  CHECK(nn::precision_at(1, loaded.predict_by_tables(test.features), test.labels) >
        precision - 0.03);
}

TEST_CASE("ranks that each give their own part train as if all gave every sample") {
  const topics set{800, 41, 8};
  std::vector<float> weights(800, 1);
  std::fill_n(weights.begin(), 50, 0);
  std::fill_n(weights.begin() + 500, 200, 3);
  nn::train_options how{.epochs = 2,
                        .sample_weights = weights,
                        .held_out = GENERATE(22U, 40U),
                        .rerank{.mined_by = nn::miner::tables}};
  const nn::network_options shape{
      .features = 120, .labels = 36, .layers = {nn::sparse_input{3}, nn::lsh{}}};
  mw::mpi::network whole{shape, world()};
  mw::mpi::network parted{shape, mw::mpi::communicator{world().handle(), mw::threads{2}}};
  whole.grow(123, 41);
  parted.grow(123, 41);
  const nn::train_result expected = whole.train(set.features, set.labels, how);
  CHECK(expected.held_out.p_at_1 > expected.held_out.logits_p_at_1 + 0.2);

  // Of three ranks or more, the second has no sample.
  const auto start_of = [](std::size_t rank) {
    return rank == world().size() ? 800 : 100 * (rank == 2 ? 1 : rank);
  };
  const auto own = [&](const auto& all) {
    const std::size_t first = start_of(world().rank());
    return std::span{all}.subspan(first, start_of(world().rank() + 1) - first);
  };
  how.sample_weights = own(weights);
  const nn::train_result found = parted.train_on_parts(own(set.features), own(set.labels), how);
  CHECK(found.losses == expected.losses);
  CHECK(std::ranges::equal(found.sample_losses, own(expected.sample_losses)));
  CHECK(parted.predict(set.features, {.top = 3, .threshold = 0.1}).probabilities ==
        whole.predict(set.features, 3).probabilities);
  const topics unseen{100, 41, 9};
  CHECK(parted.calibrate(unseen.features, unseen.labels).p_at_1 ==
        precision_at(1, parted.predict(unseen.features), unseen.labels));
}

TEST_CASE("over ranks, chunks add up, names are saved, and only labels are predicted") {
  // With two or three ranks, the first holds both labels.
  topics first{100, 2, 6};
  topics second{50, 2, 7};
  std::vector<std::uint32_t> counts(7);
  for (topics* const set : {&first, &second}) {
    for (auto& labels : set->labels) {
      labels = {6 * labels[0]};
      ++counts[labels[0]];
    }
  }
  const mw::io::vocabulary names{.labels = {"a", "b", "c", "d", "e", "f", "g"}};
  mw::mpi::network sharded{
      {.features = 6, .labels = 7, .layers = {nn::sparse_input{16}, nn::lsh{}}, .names = names},
      world()};
  sharded.train(first.features, first.labels);
  const shared_file file;
  mw::mpi::save_network(sharded, file.path);
  auto loaded = mw::mpi::load_network(file.path, world());
  loaded.train(second.features, second.labels);
  loaded.train(first.features, first.labels);
  CHECK(loaded.names() == names);
  CHECK(loaded.frequencies().samples == 150);
  CHECK(loaded.frequencies().counts == counts);
  const nn::ranking best = loaded.predict(second.features, 5);
  CHECK(best.top == 2);
  CHECK(std::ranges::count(best.labels, 0U) == 50);
  CHECK(std::ranges::count(best.labels, 6U) == 50);
  CHECK(nn::precision_at(5, best, second.labels) == 0.2);
}

TEST_CASE("a rank whose labels weigh nothing as negatives draws none") {
  struct first_only {
    std::size_t count = 4;
    nn::sharing shared_by = nn::sharing::group;
    static double weight(std::uint32_t label, std::uint64_t /*frequency*/) {
      return label == 0 ? 1 : 0;
    }
  };
  const topics set{400, 7, 5};
  mw::mpi::network sharded{{.features = 21, .labels = 7}, world()};
  sharded.train(set.features, set.labels,
                {.negatives = {nn::batch_labels{}, first_only{}}, .held_out = 0});
  CHECK(nn::precision_at(1, sharded.predict(set.features), set.labels) > 0.9);
}

TEST_CASE("a sharded network's errors reach every rank, and leave it whole") {
  topics set{100, 7, 4};
  mw::mpi::network sharded{
      {.features = 21, .labels = 7, .layers = {nn::sparse_input{8}, nn::lsh{}}}, world()};
  const auto train = [&](const nn::train_options& how) {
    return refusal([&] { return sharded.train(set.features, set.labels, how); });
  };
  CHECK_THAT(train({.hogwild = true}), says("hogwild"));
  CHECK_THAT(train({.loss = [](auto... /*spans*/) { return 0.0; }}), says("the loss is your own"));
  CHECK_THAT(train({.negatives = {nn::lsh_negatives{8, nn::sharing::similar}}}), says("similar"));
  CHECK_THAT(refusal<std::runtime_error>([&] {
               return sharded.train(set.features, set.labels, {}, [](const mw::progress& /*now*/) {
                 return is_last_rank() ? throw std::logic_error{"enough"} : true;
               });
             }),
             says("enough"));
  const shared_file file;
  mw::mpi::save_network(sharded, file.path);
  CHECK(sharded.predict(set.features, 7).labels ==
        nn::load_network(file.path).predict(set.features, 7).labels);
  CHECK_THAT(
      refusal<mw::file_error>([&] { mw::mpi::save_network(sharded, "absent/folder/model"); }),
      says("(on rank 0)"));
  CHECK_THAT(refusal<mw::file_error>([&] {
               return mw::mpi::load_network(is_last_rank() ? "absent" : file.path, world());
             }),
             says("absent"));
  if (world().size() > 1) {
    CHECK_THAT(train({.epochs = world().rank()}), says("the same options"));
    CHECK_THAT(train({.optimiser = nn::sgd{is_last_rank() ? 1.0F : 2.0F}}),
               says("the same optimiser"));
    std::ranges::rotate(set.labels, set.labels.begin() + (is_last_rank() ? 1 : 0));
    CHECK_THAT(train({}), says("the same samples"));
    CHECK_THAT(refusal([] { return mw::mpi::network{{.features = 1, .labels = 1}, world()}; }),
               says("the number of ranks"));
  }
  set.labels[0] = {is_last_rank() ? 7U : 0U};
  CHECK_THAT(train({}), says("has label 7"));
  set = topics{100, 7, 4};
  sharded.drop_optimiser_state();
  CHECK_THAT(refusal<mw::numeric_error>([&] {
               return sharded.train(set.features, set.labels, {.optimiser = nn::sgd{1e12F}});
             }),
             says("at step"));
}
