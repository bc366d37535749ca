// What a result alone would not show: the observer, and options that change the work.

#include <cstdint>
#include <numeric>
#include <span>
#include <vector>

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

/// An optimiser that counts the rows of 9 weights that it is given, and changes none.
struct counted_updates {
  int* times;

  [[nodiscard]] static std::size_t state_size(std::size_t /*width*/) { return 1; }
  [[nodiscard]] auto at(nn::optimiser_step /*step*/) const {
    return [count = times](std::span<float> weights, auto... /*rest*/) {
      *count += weights.size() == 9 ? 1 : 0;
    };
  }
};

}  // namespace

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
                .rebuilds = nn::fixed_period{1},
                .held_out = 0});
    return times;
  };
  CHECK(times_learned(9) == 1);  // With the negative, at most 10 of 40.
  CHECK(times_learned(11) == 3);
}

TEST_CASE("groups of similar samples share more of their negatives", "[options]") {
  const toy_set set{1024, 400};
  nn::network trained = set.network({nn::sparse_input{8}, nn::lsh{}});
  trained.train(set.features, set.labels, {.negatives = {nn::batch_labels{}}});
  const auto rows_updated = [&](nn::sharing shared_by) {
    int updates = 0;
    nn::network{trained}.train(set.features, set.labels,
                               {.epochs = 1,
                                .batch_size = 64,
                                .optimiser = counted_updates{&updates},
                                .negatives = {nn::lsh_negatives{8, shared_by, {.probes = 1}}},
                                .gradient_floor = 0,
                                .held_out = 0});
    return updates;
  };
  CHECK(rows_updated(nn::sharing::similar) < 0.7 * rows_updated(nn::sharing::group));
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
