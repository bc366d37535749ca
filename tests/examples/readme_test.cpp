// The README's line or two for each family.

#include <cmath>
#include <cstdint>
#include <memwall/batching.hpp>
#include <memwall/kmeans.hpp>
#include <memwall/nn.hpp>
#include <memwall/pebbling.hpp>
#include <memwall/wht.hpp>
#include <utility>
#include <vector>

#include "support/catch.hpp"

namespace mw = memwall;

TEST_CASE("the README's rotation spreads an outlier") {
  std::vector<float> weights(2000);
  weights[0] = 100;
  const mw::wht::rotation<float> rotation{{.dimensions = 1000, .seed = 7}};
  rotation.apply(mw::wht::rows(mw::matrix_view{weights, 1000}));
  double squares = 0;
  for (const float weight : weights) {
    squares += weight * weight;
    REQUIRE(std::abs(weight) < 20);
  }
  CHECK_THAT(squares, support::WithinRel(1e4, 1e-4));
}

TEST_CASE("the README's fit finds two pairs") {
  const std::vector<float> points{0, 0, 0, 2, 9, 9, 9, 11};
  const auto fit = mw::kmeans::fit(mw::matrix_view{points, 2}, {.clusters = 2}, mw::threads{});
  CHECK(fit.inertia == 4);
}

TEST_CASE("the README's schedule shows each adjoint its own state") {
  std::uint64_t state = 0;
  std::uint64_t matches = 0;
  std::uint64_t taped = 0;
  const auto forward = [&](std::uint64_t& count, mw::pebbling::forward_step) { taped = count++; };
  const auto adjoint = [&](std::uint64_t& /*count*/, std::uint64_t step) {
    matches += taped == step ? 1 : 0;
  };
  const auto schedule = mw::pebbling::plan({.steps = 1000, .tiers = {{10}}});
  // Room for 10 states.
  mw::pebbling::run(schedule, state, forward, adjoint);
  CHECK(matches == 1000);
}

TEST_CASE("the README's network learns two samples") {
  const std::vector<std::vector<std::pair<int, float>>> features{{{0, 1.0F}}, {{3, 1.0F}}};
  const std::vector<std::vector<int>> labels{{40}, {900}};
  mw::nn::network network{{.features = 10, .labels = 1000}};
  network.train(features, labels, {.epochs = 10});
  const auto best = network.predict(features, 3);
  CHECK(mw::nn::precision_at(1, best, labels) == 1);
}

TEST_CASE("the README's batcher trains on a part of the stream") {
  const std::vector<int> data(9000);
  std::size_t trained = 0;
  const auto train_on = [&](const auto& items) {
    trained += items.size();
    return std::vector<float>(items.size(), 1);
  };
  mw::batching::batcher batcher{{}, mw::batching::static_size{100}, mw::batching::surprisal{}};
  for (const auto& batch : batcher.batches(data)) {
    batcher.report(batch, train_on(batch.items));
  }
  CHECK(trained == 3000);
}
