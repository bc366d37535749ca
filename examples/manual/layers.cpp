#include <algorithm>
#include <iostream>
#include <memwall/core.hpp>
#include <memwall/nn.hpp>
#include <vector>

namespace mw = memwall;
namespace nn = memwall::nn;

int main() {
  constexpr std::size_t classes = 100;  // Each is a point of 16 coordinates.
  mw::random_engine engine{1};
  std::vector<float> points(classes * 16);
  std::ranges::generate(points, [&] { return static_cast<float>(mw::normal(engine)); });

  nn::lsh_layer hidden{16, {.width = 1024, .active = 32}, {.seed = 1, .sends_back = false}};
  nn::sparse_input_layer middle{1024, {.width = 32}, {.seed = 2}};
  nn::lsh_layer output{32, {.width = classes, .then = nn::activation::linear, .active = 4}};

  for (int step = 0; step < 60; ++step) {
    std::vector<std::vector<std::size_t>> forced(classes);
    for (std::size_t row = 0; row < classes; ++row) {
      forced[row] = {row, uniform_below(engine, classes)};  // The label, and a negative.
    }
    const nn::sparse_batch& logits = output.forward(middle.forward(hidden.forward(points)), forced);

    std::vector<float> gradients(logits.size());
    for (std::size_t row = 0; row < logits.rows(); ++row) {
      std::vector<float> targets{1};
      targets.resize(logits.ids_of(row).size());
      nn::softmax_loss{}(logits.values_of(row), targets, logits.part_of(gradients, row));
    }
    hidden.backward(middle.backward(output.backward(gradients)));
    hidden.update();
    middle.update();
    output.update();
  }

  output.rebuild_tables();
  const nn::sparse_batch& logits = output.forward(middle.forward(hidden.forward(points)));
  const auto scores = logits.values_of(42);
  const auto best = static_cast<std::size_t>(std::ranges::max_element(scores) - scores.begin());
  std::cout << "point 42 is of class " << logits.ids_of(42)[best] << '\n';
}
