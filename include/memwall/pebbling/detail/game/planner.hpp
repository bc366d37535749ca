#pragma once

#include <memwall/pebbling/detail/game/heuristic.hpp>

namespace memwall::pebbling::detail {

/// It is also the table's `Search` at run time, which uses vectors and tells the observer.
template <std::same_as<game> Game>
class planner<Game> {
 public:
  planner(const context& run, const Game& rules) : run_{run}, rules_{rules} {}

  [[nodiscard]] game_plan plan_exactly() const { return solve_game(run_.caller(), rules_, *this); }

  [[nodiscard]] game_plan plan_quickly() const {
    check_pebbles(run_.caller(), rules_);
    return pebbles_in(rules_) > edges_in(rules_) ? plan_exactly()
                                                 : game_heuristic<Game>{run_, rules_}.plan();
  }

  [[nodiscard]] std::vector<curve_point> cost_curve() const {
    check_pebbles(run_.caller(), rules_);
    if (edges_in(rules_) == 0) {
      return {{fewest_pebbles(rules_), rules_.gradient}};
    }
    const game_table<planner> table{run_.caller(), rules_, *this};
    const std::uint64_t free = rules_.first_is_free ? 1 : 0;
    const double gradients = rules_.gradient * static_cast<double>(rules_.length + 1);
    std::vector<curve_point> points;
    for (std::uint64_t red = fewest_pebbles(rules_); red + free <= pebbles_in(rules_); ++red) {
      extend_curve(points, {red, table.least_energies[red + free - 2] + gradients});
    }
    return points;
  }

  [[nodiscard]] cheapest_pair find_cheapest(price_list a, price_list b, std::size_t count) const {
    return simd::dispatch(run_.detail_isa(),
                          [&](auto target) { return find_cheapest_pair(target, a, b, count); });
  }

  void report(const progress& now) const { notify_or_cancel(run_, now); }

 private:
  const context& run_;
  Game rules_;
};

}  // namespace memwall::pebbling::detail
