#pragma once

#include <algorithm>
#include <memwall/pebbling/schedule.hpp>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "remat_parts/named_graph.hpp"

namespace remat_parts {

/// All that the program found out, and the ways to show it.
struct outcome {
  named_graph graph;
  memwall::pebbling::graph_schedule store_all;
  memwall::pebbling::graph_schedule schedule;
  bool is_exact = false;  ///< The exact planner made the schedule.
  double plan_seconds = 0;
  std::vector<memwall::pebbling::curve_point> curve{};

  [[nodiscard]] bool has_budget() const {
    return graph.problem.budget.count() != memwall::pebbling::unlimited;
  }

  /// As a share of the whole cost, or as it is if that is 0. Sums that were taken in another order
  /// may differ by rounding, which is no overhead.
  [[nodiscard]] double overhead_of(double cost) const {
    const double whole = store_all.cost();
    const double share = (cost - whole) / (whole > 0 ? whole : 1);
    return share > 1e-13 ? share : 0;
  }
  [[nodiscard]] double overhead() const { return overhead_of(schedule.cost()); }
  [[nodiscard]] double least_overhead() const {
    return std::min(overhead(), overhead_of(schedule.lower_bound()));
  }
};

/// For people: a summary, the extra work, and the steps.
std::string plan_text(const outcome& found);
std::string curve_text(const outcome& found);

nlohmann::ordered_json plan_json(const outcome& found);
nlohmann::ordered_json curve_json(const outcome& found);

/// A line for each move, as docs/remat.md has them.
std::string moves_text(const outcome& found);

/// Cost against memory, and the arena over time.
std::string plan_svg(const outcome& found);

}  // namespace remat_parts
