// What training reports, and the groups that a machine chooses by it.

#include <cstdint>
#include <memwall/hardware/cost_model.hpp>
#include <vector>

#include "hashing/with_caches.hpp"
#include "nn/toy_set.hpp"
#include "support/catch.hpp"
#include "support/thread_pool.hpp"

using namespace support;
namespace nn = memwall::nn;

namespace {

memwall::machine with_speeds(double gigaoperations, double gigabytes) {
  using namespace memwall::literals;
  memwall::level memory = memwall::presets::ddr4_3200;
  memory.read.bandwidth = memory.write.bandwidth = 1_GB_per_s * gigabytes;
  memory.overlap = 16;
  return memwall::make_machine(cache_level(1U << 21, 64, 8).with({1_Gop_per_s * gigaoperations}),
                               memory);
}

/// A cost model for which moving data is free.
struct operations_alone {
  memwall::cost operator()(const memwall::machine& /*host*/, const memwall::traffic& moved) const {
    return {memwall::seconds{static_cast<double>(moved.total().operations)}};
  }
};

}  // namespace

TEST_CASE("a step fetches and writes back the rows that it uses, with their state", "[ledger]") {
  constexpr memwall::machine host = with_caches(16, 64);
  toy_set set{1, 10};
  set.options.features = 20'000;
  set.features = {{{2, 1}, {5, 1}, {11, 1}}};
  set.labels = {{7}};
  set.options.bfloat16 = GENERATE(false, true);
  nn::network net = set.network({nn::sparse_input{32}, nn::dense{}});
  // Of the first layer it uses 3 rows and the biases, and of the second all 10. Those have a bias,
  // so that they are padded to 48 weights. All are whole lines.
  const std::uint64_t weights =
      set.options.bfloat16 ? (4 * 64) + (10 * 128) : (4 * 128) + (10 * 192);
  constexpr std::uint64_t moments = (4 * 256) + (10 * 320);

  memwall::traffic trained;
  net.train(set.features, set.labels,
            {.epochs = 1, .optimiser = nn::lazy_adam{}, .gradient_floor = 0, .held_out = 0},
            trained);
  CHECK_THAT(in_double(trained.at(host, 2).read),
             WithinAbs(static_cast<double>(weights + moments), 64));
  CHECK_THAT(in_double(trained.at(host, 2).written),
             WithinAbs(static_cast<double>(weights + moments), 64));
  CHECK(trained.total().operations > std::uint64_t{2} * 3 * ((4 * 32) + (10 * 33)));

  memwall::traffic predicted;
  static_cast<void>(net.predict(set.features, 1, predicted));
  CHECK(predicted.at(host, 2).read.count() >= (set.options.bfloat16 ? weights : 512) - 64);
  CHECK(predicted.at(host, 2).read.count() <= weights);
  CHECK(predicted.at(host, 2).written.count() == 0);
}

TEST_CASE("the steps that are traced stand for those that are not", "[ledger]") {
  constexpr memwall::machine host = with_caches(4, 64);
  const toy_set set{1280, 300};
  const auto for_a_sample = [&](std::size_t rows, auto&&... threads) {
    memwall::traffic moved;
    set.network({nn::sparse_input{16}, nn::lsh{}})
        .train(std::span{set.features}.first(rows), std::span{set.labels}.first(rows),
               {.epochs = 1, .batch_size = 16, .group_size = 8, .held_out = 0}, moved, threads...);
    return in_double(moved.at(host, 1).read) / static_cast<double>(rows);
  };
  const double short_run = for_a_sample(128);
  CHECK_THAT(for_a_sample(1280), WithinRel(short_run, 0.1));
  CHECK_THAT(for_a_sample(1280, thread_pool{2}), WithinRel(short_run, 0.3));
}

TEST_CASE("a machine and a cost model choose the groups", "[ledger]") {
  toy_set set{1024, 8000};
  for (std::vector<std::uint32_t>& own : set.labels) {
    for (const std::uint32_t more : {1U, 3000U, 5000U}) {
      own.push_back((own[0] + more) % 8000);
    }
  }
  const nn::network start = set.network({nn::sparse_input{200}, nn::lsh{}});
  struct outcome {
    nn::train_result result;
    memwall::traffic moved;
  };
  const auto trained = [&](std::size_t group_size, auto&&... steering) {
    outcome made;
    made.result =
        nn::network{start}.train(set.features, set.labels,
                                 {.epochs = 1,
                                  .batch_size = 128,
                                  .group_size = group_size,
                                  .negatives = {nn::batch_labels{}, nn::uniform_negatives{256}},
                                  .held_out = 0},
                                 made.moved, steering...);
    return made;
  };
  const memwall::machine slow_memory = with_speeds(500, 0.5);
  const memwall::machine slow_processor = with_speeds(0.5, 50);
  const outcome for_memory = trained(128, slow_memory);
  const outcome for_processor = trained(128, slow_processor);
  CHECK(for_memory.result.group_size == 128);
  CHECK(for_processor.result.group_size < 128);
  CHECK(estimate(slow_memory, for_memory.moved).time <
        estimate(slow_memory, for_processor.moved).time);
  CHECK(estimate(slow_processor, for_processor.moved).time <
        estimate(slow_processor, for_memory.moved).time);

  CHECK(trained(128, slow_memory, operations_alone{}).result.group_size ==
        for_processor.result.group_size);
  // The size is all that a machine changes, and without one it is as the options say.
  CHECK(trained(for_processor.result.group_size).result.losses == for_processor.result.losses);
  CHECK(trained(128, slow_processor, thread_pool{2}).result.losses == for_processor.result.losses);
  CHECK(trained(128).result.losses == for_memory.result.losses);
}
