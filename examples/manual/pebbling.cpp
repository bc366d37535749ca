#include <iostream>
#include <memwall/pebbling.hpp>

namespace pebbling = memwall::pebbling;

int main() {
  // A tier is {slots, cost of a write, cost of a read}.
  // 5 states fit in RAM, at no cost. The disk holds 10, and a write or a read costs 2 steps.
  const pebbling::chain problem{.steps = 1000, .tiers = {{5}, {10, 2, 2}}};
  const pebbling::schedule actions = pebbling::plan(problem);
  std::cout << "cost " << actions.cost() << ", with " << actions.tiers()[1].writes
            << " writes to disk, from \"" << to_string(*actions.begin()) << "\"\n";
  std::cout << "the verifier finds " << pebbling::verify(problem, actions).cost << '\n';

  static_assert(pebbling::plan(pebbling::game{.length = 11, .red = 11}).cost() == 12);
}
