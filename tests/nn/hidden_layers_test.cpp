// The ways in which a network's hidden layers save work, against the plain ways.

#include <cmath>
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
             .gradient_floor = 0},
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
