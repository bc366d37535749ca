#include <algorithm>
#include <iostream>
#include <memwall/pebbling.hpp>
#include <numeric>

namespace pebbling = memwall::pebbling;
using namespace memwall::literals;

int main() {
  // The sum of x * (x + 1)^4, for 256 values of x. Storing everything takes 3 KiB.
  const pebbling::graph problem{.nodes = {{.size = 1_KiB},                 // x
                                          {.size = 1_KiB, .inputs = {0}},  // x + 1
                                          {.size = 1_KiB, .inputs = {1}},  // Its square
                                          {.size = 1_KiB, .inputs = {2}, .overwrites = 2},
                                          {.size = 1_KiB, .inputs = {3, 0}, .overwrites = 3},
                                          {.size = 4_B, .inputs = {4}}},
                                .budget = 2_KiB,
                                .alignment = 4_B};
  const auto compute = [](const pebbling::operation& op) {
    const std::span<float> out = op.output_as<float>();
    if (op.node == 0) {
      std::cout << (op.is_replay ? "x is made again\n" : "x is made\n");
      std::ranges::fill(out, 2);
      return;
    }
    const std::span<const float> in = op.input_as<float>(0);
    if (op.node == 1) {
      std::ranges::transform(in, out.begin(), [](float x) { return x + 1; });
    } else if (op.node < 5) {
      const std::span<const float> other = op.node == 4 ? op.input_as<float>(1) : in;
      std::ranges::transform(in, other, out.begin(), [](float a, float b) { return a * b; });
    } else {
      out[0] = std::accumulate(in.begin(), in.end(), 0.0F);
    }
  };

  const pebbling::graph_schedule moves = pebbling::plan(problem);
  const pebbling::kept_values kept = pebbling::run(problem, moves, compute);
  std::cout << "sum " << kept.as<float>(5)[0] << ", in " << moves.arena().count() << " bytes\n";
}
