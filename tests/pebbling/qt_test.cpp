// The manual's way to reach `tier::slots` where Qt has defined that word away.

#include <cstdint>

#include "support/catch.hpp"

#pragma push_macro("slots")
#ifndef slots
#define slots
#endif

#include <memwall/pebbling.hpp>

namespace {

#pragma push_macro("slots")
#undef slots
std::uint64_t& slots_of(memwall::pebbling::tier& tier) { return tier.slots; }
#pragma pop_macro("slots")

}  // namespace

TEST_CASE("a tier's slots can be set and read after Qt's macro") {
  memwall::pebbling::tier disk{.write = 2, .read = 2};
  slots_of(disk) = 10;
  CHECK(slots_of(disk) == 10);
  CHECK(memwall::pebbling::plan({.steps = 1000, .tiers = {{5}, disk}}).cost() == 5491);
  CHECK(memwall::pebbling::plan({.steps = 1000, .tiers = {{5}, {10, 2, 2}}}).cost() == 5491);
}

#pragma pop_macro("slots")
