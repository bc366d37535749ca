#include "pebbling_parts/any_size.hpp"

#include "support/catch.hpp"

namespace {

struct unproved_schedule {
  double bound;

  [[nodiscard]] static double cost() { return 300; }
  [[nodiscard]] double lower_bound() const { return bound; }
  [[nodiscard]] static bool is_optimal() { return false; }
};

}  // namespace

TEST_CASE("a gap is printed only over a bound that is above 0") {
  CHECK(examples::verdict_on(unproved_schedule{240}) ==
        "and no schedule costs under 240 (a gap of 25%)");
  CHECK(examples::verdict_on(unproved_schedule{0}) == "and the best schedule may cost nothing");
}
