// What a result alone would not show: the ledger, the observer, and options that change the work.

#include <cstdint>
#include <memwall/hardware/traffic.hpp>
#include <numeric>
#include <span>
#include <vector>

#include "hashing/itemised_ledger.hpp"
#include "nn/toy_set.hpp"
#include "support/catch.hpp"

using namespace support;
namespace nn = memwall::nn;
namespace hashing = memwall::hashing;

namespace {

/// A learned hasher that counts how often it learns.
struct counted_learning {
  int* times;

  [[nodiscard]] static std::size_t sample_size(std::size_t /*count*/) { return 1; }
  [[nodiscard]] std::vector<float> learn(memwall::matrix_view<const float> /*sample*/,
                                         std::size_t /*count*/,
                                         memwall::random_engine& /*engine*/) const {
    ++*times;
    return {};
  }
  [[nodiscard]] static one_bucket functions(std::size_t /*dimensions*/,
                                            std::span<const float> /*parameters*/) {
    return {};
  }
};

}  // namespace

TEST_CASE("a step reports the rows that it reads and writes, with their state", "[ledger]") {
  using sizes = itemised_ledger::size_and_count;
  toy_set set{1, 10};
  set.features = {{{2, 1}, {5, 1}, {11, 1}}};
  set.labels = {{7}};
  set.options.bfloat16 = GENERATE(false, true);
  nn::network net = set.network({nn::sparse_input{8}, nn::dense{}});
  // Of the first layer it uses 3 rows and the biases, and of the second all 10, each with a bias.
  const std::uint64_t weight_bytes = set.options.bfloat16 ? 2 : 4;
  constexpr std::uint64_t used = (4 * 8) + (10 * 9);
  constexpr std::uint64_t all = (21 * 8) + (10 * 9);
  constexpr std::uint64_t adam_bytes = 8;

  itemised_ledger book{all * (weight_bytes + adam_bytes)};
  net.train(set.features, set.labels,
            {.epochs = 1, .optimiser = nn::lazy_adam{}, .gradient_floor = 0}, book);
  CHECK(book.stored_reads == sizes{used * ((2 * weight_bytes) + adam_bytes), 28});
  CHECK(book.stored_writes == sizes{used * (weight_bytes + adam_bytes), 14});
  // Sums of rows: 4 forward, and 11 back, for the label has a gradient of its own. An update sums
  // its row's terms, and counts as 3 more. The product is two tiles, and a logit 20 operations.
  constexpr std::uint64_t summed = (4 * 8) + (11 * 8) + (4 * 8) + (11 * 9) + (3 * used);
  CHECK(book.operand_bytes == 4 * (summed + (std::uint64_t{2} * 9 * 22)));
  CHECK(book.operations == (2 * (summed + 90)) + 200);

  book = {all * weight_bytes};
  static_cast<void>(net.predict(set.features, 1, book));
  CHECK(book.stored_reads == sizes{used * weight_bytes, 14});
  CHECK(book.stored_writes == sizes{});
  CHECK(book.operations == 2 * used);

  book = {all * weight_bytes};
  set.network({nn::sparse_input{8}, nn::lsh{.hasher = hashing::simhash{}}}).rebuild_tables(book);
  CHECK(book.stored_reads == sizes{90 * weight_bytes, 10});
}

TEST_CASE("a prediction tells its observer, and stops when asked", "[options]") {
  const toy_set set{1500, 5};
  const nn::network net = set.network({nn::dense{}});
  std::vector<std::uint64_t> told;
  static_cast<void>(net.predict(set.features, 1,
                                [&](const memwall::progress& now) { told.push_back(now.done); }));
  CHECK(told == std::vector<std::uint64_t>{1024, 1500});
  CHECK_THAT(refusal<memwall::cancelled>([&] {
               return net.predict(set.features, 1, [](const memwall::progress&) { return false; });
             }),
             says("nn::network::predict: cancelled"));
}

TEST_CASE("a layer's buckets hold no more than their capacity", "[options]") {
  const toy_set set{40, 30};
  nn::network net = set.network(
      {nn::lsh{.hasher = one_bucket{}, .capacity = 2, .when_full = hashing::overflow::fifo}});
  net.rebuild_tables();
  CHECK(std::ranges::min(net.predict_by_tables(set.features).labels) == 28);
}

TEST_CASE("a hasher learns again only once a quarter of the neurons have changed", "[options]") {
  toy_set set{1, 40};
  const auto times_learned = [&](std::uint32_t labels) {
    set.labels[0].resize(labels);
    std::iota(set.labels[0].begin(), set.labels[0].end(), 0U);
    int times = 0;
    set.network({nn::sparse_input{4}, nn::lsh{.hasher = counted_learning{&times}}})
        .train(set.features, set.labels,
               {.epochs = 3,
                .optimiser = nn::sgd{0},
                .negatives = {nn::lsh_negatives{1}},
                .rebuilds = nn::fixed_period{1}});
    return times;
  };
  CHECK(times_learned(9) == 1);  // With the negative, at most 10 of 40.
  CHECK(times_learned(11) == 3);
}

TEST_CASE("groups of similar samples share more of their negatives", "[options]") {
  const toy_set set{1024, 400};
  nn::network trained = set.network({nn::sparse_input{8}, nn::lsh{}});
  trained.train(set.features, set.labels, {.negatives = {nn::batch_labels{}}});
  const auto operations = [&](nn::sharing shared_by) {
    memwall::traffic moved;
    nn::network{trained}.train(set.features, set.labels,
                               {.epochs = 1,
                                .batch_size = 64,
                                .negatives = {nn::lsh_negatives{8, shared_by, {.probes = 1}}}},
                               moved);
    return static_cast<double>(moved.total().operations);
  };
  CHECK(operations(nn::sharing::similar) < 0.7 * operations(nn::sharing::group));
}

TEST_CASE("the seed decides the order of the samples, as well as the first weights", "[options]") {
  toy_set set{20, 4};
  nn::network first = set.network({nn::dense{}});
  set.options.seed = 1;
  nn::network second = set.network({nn::dense{}});
  CHECK(all_weights(first) != all_weights(second));
  second.set_weights(0, first.weights(0));
  const nn::train_options exact{.epochs = 1, .batch_size = 1, .gradient_floor = 0};
  CHECK(first.train(set.features, set.labels, exact).sample_losses !=
        second.train(set.features, set.labels, exact).sample_losses);
}
