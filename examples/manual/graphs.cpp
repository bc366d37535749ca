#include <iostream>
#include <memwall/pebbling.hpp>

namespace pebbling = memwall::pebbling;
using namespace memwall::literals;

int main() {
  pebbling::graph forward{.nodes = {{.cost = 0, .size = 1_MiB, .is_recomputable = false}}};
  for (std::size_t last = 0; last < 24; last += 2) {  // A dear layer and a cheap one, 12 times.
    forward.nodes.push_back({.cost = 20, .size = 4_MiB, .inputs = {last}});
    forward.nodes.push_back({.cost = 1, .size = 4_MiB, .inputs = {last + 1}});
  }
  pebbling::graph training = pebbling::with_gradients(forward);

  const pebbling::graph_schedule all = pebbling::plan_store_all(training);
  training.budget = all.peak() * 6 / 10;
  const pebbling::graph_schedule moves = pebbling::plan_heuristic(training);
  std::cout << "cost " << all.cost() << " in " << all.arena().count() << " bytes, or "
            << moves.cost() << " in " << moves.arena().count() << '\n';
  std::cout << "no schedule costs under " << moves.lower_bound() << '\n';
}
