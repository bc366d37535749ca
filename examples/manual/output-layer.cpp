#include <iostream>
#include <memwall/core.hpp>
#include <memwall/nn/output_layer.hpp>
#include <span>
#include <vector>

namespace mw = memwall;

int main() {
  mw::random_engine engine{1};
  std::vector<float> weights(5000 * std::size_t{64});
  for (float& weight : weights) {
    weight = static_cast<float>(mw::normal(engine));
  }
  const mw::nn::output_layer head{mw::matrix_view{weights, 64}};

  const auto state = std::span{weights}.subspan(42 * std::size_t{64}, 64);
  const mw::nn::ranking best = head.predict(state, 3, {.agreement = 0.999});
  std::cout << "of " << head.labels() << " labels, the best is " << best.labels[0] << '\n';
}
