#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <memwall/core/unit_text.hpp>
#include <string>
#include <vector>

#include "common/scatter_plot.hpp"
#include "remat_parts/outcome.hpp"
#include "remat_parts/timeline.hpp"

namespace remat_parts {
namespace {

using memwall::to_text;

/// Finer than the picture's pixels, along either axis.
constexpr std::size_t drawn_cells = 1000;

/// The unit of the memory axes.
struct memory_unit {
  double size = 1;
  const char* name = "bytes";

  explicit memory_unit(memwall::bytes most) {
    for (const char* const larger : {"KiB", "MiB", "GiB", "TiB", "PiB"}) {
      if (static_cast<double>(most.count()) >= 4096 * size) {
        size *= 1024;
        name = larger;
      }
    }
  }

  [[nodiscard]] double of(std::uint64_t count) const { return static_cast<double>(count) / size; }
  [[nodiscard]] double of(memwall::bytes count) const { return of(count.count()); }
};

examples::scatter_plot cost_plot(const outcome& found, const memory_unit& unit) {
  examples::curve plans{"The heuristic at each budget"};
  for (const auto& [memory, cost] : found.curve) {
    plans.points.push_back({unit.of(memory), 100 * found.overhead_of(cost)});
  }
  return {.title = "Cost against memory",
          .x_label = fmt::format("Arena ({})", unit.name),
          .y_label = "Overhead (% of the whole cost)",
          .points = {{unit.of(found.schedule.arena()), 100 * found.overhead(),
                      fmt::format("This plan: {:.3g}% in {}", 100 * found.overhead(),
                                  to_text(found.schedule.arena()))},
                     {unit.of(found.store_all.peak()), 0,
                      "Storing everything: " + to_text(found.store_all.peak())}},
          .curves = {plans}};
}

/// Stairs, each as high as the highest of the steps that it stands for.
std::vector<examples::point> live_bytes_outline(const timeline& played, const memory_unit& unit) {
  const std::size_t stride = 1 + (played.steps.size() / drawn_cells);
  std::vector<examples::point> outline;
  for (std::size_t first = 0; first < played.steps.size(); first += stride) {
    const std::size_t end = std::min(first + stride, played.steps.size());
    std::uint64_t most = 0;
    for (std::size_t step = first; step < end; ++step) {
      most = std::max(most, played.steps[step].live_bytes);
    }
    outline.push_back({static_cast<double>(first), unit.of(most)});
    outline.push_back({static_cast<double>(end), unit.of(most)});
  }
  return outline;
}

/// Whether the stretch crosses the middle of a cell, of which `extent` has `drawn_cells`.
bool is_visible(std::uint64_t from, std::uint64_t to, std::uint64_t extent) {
  const auto cell = [&](std::uint64_t at) {
    return std::round(drawn_cells * static_cast<double>(at) / static_cast<double>(extent));
  };
  return from < to && cell(from) < cell(to);
}

std::vector<examples::box_group> arena_boxes(const outcome& found, const timeline& played,
                                             const memory_unit& unit) {
  std::vector<examples::box_group> groups{{"Computed for the first time", "#8fbfe0"},
                                          {"Recomputed", "#e8833a"},
                                          {"Workspace", "#b3b3b3"},
                                          {"Loaded from slow memory", "#3db894"}};
  for (const arena_block& block : played.blocks) {
    if (is_visible(block.first_step, block.end_step, played.steps.size()) &&
        is_visible(block.offset, block.offset + block.size, found.schedule.arena().count())) {
      // No block comes from a store, so workspaces have that kind's place.
      const step_kind group = block.is_workspace ? step_kind::store : block.origin;
      groups.at(static_cast<unsigned>(group))
          .boxes.push_back(
              {{static_cast<double>(block.first_step), unit.of(block.offset)},
               {static_cast<double>(block.end_step), unit.of(block.offset + block.size)},
               fmt::format("{}: {} at {}", found.graph.label(block.node),
                           to_text(memwall::bytes{block.size}), block.offset)});
    }
  }
  std::erase_if(groups, [](const examples::box_group& group) { return group.boxes.empty(); });
  return groups;
}

examples::scatter_plot arena_plot(const outcome& found, const memory_unit& unit) {
  const memwall::pebbling::graph& problem = found.graph.problem;
  const timeline played = timeline_of(problem, found.schedule.placed());
  const timeline stored = timeline_of(problem, found.store_all.placed());
  examples::scatter_plot plot{
      .title = "Memory over time",
      .x_label = "Step",
      .y_label = fmt::format("Offset in the arena ({})", unit.name),
      .curves = {{"Live when storing everything", live_bytes_outline(stored, unit), "#8c8c8c",
                  "none", false}},
      .box_groups = arena_boxes(found, played, unit)};
  // With more steps, this line would cover the short-lived blocks, which the recomputed ones are.
  if (played.steps.size() <= drawn_cells / 2) {
    plot.curves.push_back(
        {"Live in this plan", live_bytes_outline(played, unit), "#003f63", "none", false});
  }
  // A budget far above all else would squash the picture.
  if (found.has_budget() && problem.budget / 2 <= found.store_all.peak()) {
    const double height = unit.of(problem.budget);
    plot.curves.push_back({"Budget: " + to_text(problem.budget),
                           {{0, height}, {static_cast<double>(played.steps.size()), height}},
                           "#c00000",
                           "7 4",
                           false});
  }
  return plot;
}

}  // namespace

std::string plan_svg(const outcome& found) {
  const memory_unit unit{found.store_all.peak()};
  return examples::to_stacked_svg({cost_plot(found, unit), arena_plot(found, unit)});
}

}  // namespace remat_parts
