// The ways in which a network's hidden layers save work, against the plain ways.

#include <cmath>
#include <memwall/hardware/cost_model.hpp>
#include <vector>

#include "nn/toy_set.hpp"
#include "support/thread_pool.hpp"
#include "support/widths.hpp"

using namespace support;
namespace nn = memwall::nn;

namespace {

/// The weights after one step on the whole set, taken in groups of `group_size`.
std::vector<std::vector<float>> after_a_step(nn::network net, const toy_set& set,
                                             std::size_t group_size, auto&&... optional) {
  net.train(set.features, set.labels,
            {.epochs = 1,
             .batch_size = set.labels.size(),
             .group_size = group_size,
             .optimiser = nn::sgd{1},
             .negatives = {nn::all_labels{}},
             .gradient_floor = 0,
             .held_out = 0},
            optional...);
  return all_weights(net);
}

float greatest_difference(const std::vector<float>& a, const std::vector<float>& b) {
  float most = 0;
  for (std::size_t at = 0; at < a.size(); ++at) {
    most = std::max(most, std::abs(a[at] - b.at(at)));
  }
  return most;
}

}  // namespace

TEST_CASE("sparse-input layers take the same step by products as by rows") {
  const auto width = each_width();
  toy_set set{80, 9};
  memwall::random_engine engine{1};
  for (auto& row : set.features) {
    for (std::uint32_t id = 0; id < set.options.features; ++id) {
      row.emplace_back(id, uniform_real(engine) - 0.5);
    }
  }
  const nn::network start =
      set.network({nn::sparse_input{21}, nn::sparse_input{13, nn::activation::relu}, nn::dense{}});
  const auto by_rows = after_a_step(start, set, 1, width);
  const auto by_products = after_a_step(start, set, 40, width);
  for (std::size_t layer = 0; layer < 3; ++layer) {
    const float step = greatest_difference(by_rows[layer], start.weights(layer).values);
    CHECK(greatest_difference(by_products[layer], by_rows[layer]) < 1e-3F * step);
  }
  CHECK(after_a_step(start, set, 40, width, thread_pool{3}) == by_products);
}

TEST_CASE("every kind of layer takes the same step from a list of inputs as from whole rows") {
  const auto width = each_width();
  const toy_set set{70, 11};
  // Its 4 active neurons are a list. Those of the other are whole rows, since 5 might be active,
  // but its buckets hold only 4.
  const auto step_with = [&](std::size_t active, std::vector<nn::any_layer> layers) {
    const nn::lsh hidden{.width = 64, .hasher = one_bucket{}, .active = active, .capacity = 4};
    layers.insert(layers.begin(), {nn::sparse_input{10}, hidden});
    nn::network net = set.network(layers);
    memwall::random_engine engine{1};
    for (std::size_t layer = 0; layer < net.layers(); ++layer) {
      const nn::layer_weights shape = net.weights(layer);
      const auto values = random_values<float>(engine, shape.values.size());
      net.set_weights(layer, {values, shape.cols});
    }
    const auto before = all_weights(net);
    const auto after = after_a_step(net, set, 25, width);
    CHECK(greatest_difference(after[0], before[0]) > 1e-3F);
    return after;
  };
  using layers = std::vector<nn::any_layer>;
  for (const layers& rest :
       {layers{nn::dense{}}, layers{nn::lsh{}}, layers{nn::dense{6}, nn::dense{}},
        layers{nn::sparse_input{6}, nn::dense{}}}) {
    const auto from_list = step_with(4, rest);
    const auto from_rows = step_with(5, rest);
    for (std::size_t layer = 0; layer < from_list.size(); ++layer) {
      CHECK(greatest_difference(from_list[layer], from_rows[layer]) < 1e-5F);
    }
  }
}

TEST_CASE("a prediction after a hidden LSH layer does not depend on the samples before it") {
  const toy_set set{600, 11};
  const nn::network net =
      set.network({nn::sparse_input{10}, nn::lsh{.width = 64, .active = 4}, nn::dense{}});
  const std::vector<float> all = net.predict(set.features).scores;
  const std::vector<float> last = net.predict(std::span{set.features}.last(50)).scores;
  CHECK(greatest_difference(last, {all.end() - 50, all.end()}) < 1e-4F * std::abs(all.back()));
}

TEST_CASE("a hidden LSH layer is rebuilt once, unless a schedule is given") {
  const toy_set set{350, 11};
  const auto rebuilds = [&](const nn::any_rebuild_schedule& schedule) {
    return set.network({nn::sparse_input{4}, nn::lsh{32}, nn::dense{}})
        .train(set.features, set.labels,
               {.epochs = 1, .batch_size = 1, .rebuilds = schedule, .held_out = 0})
        .rebuilds;
  };
  CHECK(rebuilds({}) == 1);
  CHECK(rebuilds(nn::growing_period{}) == 2);
}

TEST_CASE("the work of a network's step grows far less than a hidden layer's width", "[ledger]") {
  const toy_set set{256, 11};
  const bool is_last = GENERATE(false, true);
  const auto operations = [&](std::size_t width) {
    std::vector<nn::any_layer> layers{
        nn::sparse_input{16}, nn::lsh{.width = width, .active = 16, .retrieval = {.probes = 2}},
        nn::sparse_input{16}, nn::dense{}};
    layers.erase(layers.begin() + 2, layers.begin() + (is_last ? 3 : 2));
    memwall::traffic moved;
    after_a_step(set.network(layers), set, 128, moved);
    return moved.total().operations;
  };
  CHECK(operations(4096) < 3 * operations(256));
}
