// Two chips of your own, and what the compiler plans for each.

#include <cstddef>
#include <cstdint>
#include <iostream>
#include <memwall/hardware.hpp>
#include <memwall/pebbling.hpp>
#include <memwall/wht/analytic_cost.hpp>

#include "composition/examples.hpp"

namespace composition {
namespace {

namespace mw = memwall;
using namespace mw::literals;

constexpr mw::machine chip_with(std::size_t ways, mw::bytes_per_second memory) {
  const mw::access_cost near{.bandwidth = 100_GB_per_s};
  const mw::access_cost far{.bandwidth = memory};
  return mw::make_machine(
      mw::level{.name = "cache",
                .capacity = 32_KiB,
                .block_size = 64_B,
                .associativity = ways,
                .read = near,
                .write = near,
                .compute = mw::processor{10_Gop_per_s}},
      mw::level{
          .name = "memory", .capacity = 1_GiB, .block_size = 64_B, .read = far, .write = far});
}

constexpr mw::machine stacked = chip_with(16, 50_GB_per_s);
constexpr mw::machine embedded = chip_with(2, 0.1_GB_per_s);

// Two ways cannot hold the eight rows of a large stride, so the leaves get smaller.
constexpr auto formula_on_stacked = mw::wht::best_formula<float>(stacked, 16);
constexpr auto formula_on_embedded = mw::wht::best_formula<float>(embedded, 16);
static_assert(formula_on_stacked != formula_on_embedded);

// Four of ten layers' activations fit the cache. Fast memory takes the rest; with slow, recompute.
constexpr std::uint64_t stores_on(const mw::machine& chip) {
  const mw::pebbling::workload layers{
      .steps = 10, .state_size = 8_KiB, .forward_operations = 50'000};
  return plan(game_on(layers, chip, mw::pebbling::least_time))
      .count(mw::pebbling::move_kind::store);
}
static_assert(stores_on(stacked) > 0);
static_assert(stores_on(embedded) == 0);

}  // namespace

void own_machine() {
  std::cout << "stacked:  " << to_string(formula_on_stacked) << ", " << stores_on(stacked)
            << " stores\n"
            << "embedded: " << to_string(formula_on_embedded) << ", " << stores_on(embedded)
            << " stores\n";
}

}  // namespace composition
