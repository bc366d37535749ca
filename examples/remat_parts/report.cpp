// The plan in words and in JSON.

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <memwall/core/unit_text.hpp>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "remat_parts/budget.hpp"
#include "remat_parts/outcome.hpp"
#include "remat_parts/results.hpp"
#include "remat_parts/timeline.hpp"

namespace remat_parts {
namespace {

using memwall::bytes;
using memwall::to_text;

constexpr std::size_t most_listed_nodes = 12;
constexpr std::size_t most_step_lines = 48;

/// How often one node has a kind of step, and what those steps cost together.
struct node_tally {
  std::size_t node = 0;
  std::uint64_t times = 0;
  double cost = 0;
};

/// The dearest first.
std::vector<node_tally> tallies_of(const outcome& found, const timeline& played, step_kind kind) {
  std::vector<node_tally> tallies(found.graph.names.size());
  for (const plan_step& step : played.steps) {
    if (step.kind == kind) {
      node_tally& tally = tallies[step.node];
      tally = {step.node, tally.times + 1, tally.cost + step.cost};
    }
  }
  std::erase_if(tallies, [](const node_tally& tally) { return tally.times == 0; });
  std::ranges::sort(tallies, {},
                    [](const node_tally& one) { return std::pair{-one.cost, one.node}; });
  return tallies;
}

/// Hundredths, to three digits or to the unit.
std::string in_points(double share) {
  return share < 1 ? fmt::format("{:.3g}", 100 * share) : fmt::format("{:.0f}", 100 * share);
}

std::string percent(double share) { return in_points(share) + '%'; }

std::string summary_text(const outcome& found) {
  const memwall::pebbling::graph_schedule& schedule = found.schedule;
  const bytes whole = found.store_all.peak();
  const auto size_text = [&](bytes size) {
    return fmt::format("{} ({} bytes), {} of storing everything", to_text(size), size.count(),
                       share_text(size, whole));
  };
  std::string text = fmt::format("Nodes     {}, which cost {:g}; storing everything takes {}\n",
                                 found.graph.names.size(), found.store_all.cost(), to_text(whole));
  text += fmt::format("Budget    {}\n",
                      found.has_budget()
                          ? fmt::format("{} ({} bytes)", to_text(found.graph.problem.budget),
                                        found.graph.problem.budget.count())
                          : "none");
  text += fmt::format("Arena     {}; at most {} is live\n", size_text(schedule.arena()),
                      to_text(schedule.peak()));
  if (schedule.spilled_peak().count() > 0) {
    text += fmt::format("Spilled   at most {} at once\n", to_text(schedule.spilled_peak()));
  }
  const auto& problem = found.graph.problem;
  if (const std::size_t unread = unread_values(problem).size();
      unread > 0 && std::ranges::none_of(problem.nodes, &memwall::pebbling::node::is_kept)) {
    text += fmt::format("Unread    {} of the values, which are freed; --keep-results keeps them\n",
                        unread);
  }
  text += fmt::format("Overhead  {}; the lower bound is {}, so the gap is {} points{}\n",
                      percent(found.overhead()), percent(found.least_overhead()),
                      in_points(found.overhead() - found.least_overhead()),
                      schedule.is_optimal() ? ": proved optimal" : "");
  return text + fmt::format("Planner   {}, in {}\n", found.is_exact ? "exact" : "heuristic",
                            to_text(memwall::seconds{found.plan_seconds}));
}

std::string tally_text(const outcome& found, const std::vector<node_tally>& tallies,
                       const char* heading) {
  if (tallies.empty()) {
    return "";
  }
  const auto share = [&](double cost) {
    return percent(found.overhead_of(found.store_all.cost() + cost));
  };
  std::string text = fmt::format("\nTimes   Overhead       Size  {}\n", heading);
  double unlisted_cost = 0;
  for (std::size_t at = 0; at < tallies.size(); ++at) {
    const auto& [node, times, cost] = tallies[at];
    if (at < most_listed_nodes) {
      text += fmt::format("{:5}  {:>9}  {:>9}  {}\n", times, share(cost),
                          to_text(found.graph.problem.nodes[node].size), found.graph.label(node));
    } else {
      unlisted_cost += cost;
    }
  }
  if (tallies.size() > most_listed_nodes) {
    text += fmt::format("{:>16}{:13}and {} more, which --json lists\n", share(unlisted_cost), "",
                        tallies.size() - most_listed_nodes);
  }
  return text;
}

/// Names the ends alone of a long list.
std::string list_text(const named_graph& graph, const std::vector<std::size_t>& nodes) {
  if (nodes.size() > 3) {
    return fmt::format("{}, {} others, {}", graph.label(nodes.front()), nodes.size() - 2,
                       graph.label(nodes.back()));
  }
  std::string text;
  for (const std::size_t node : nodes) {
    text += (text.empty() ? "" : ", ") + graph.label(node);
  }
  return text;
}

/// `run` is steps of one kind, of which the first has the number `first`.
std::string run_text(const named_graph& graph, std::span<const plan_step> run, std::size_t first,
                     bool has_details) {
  constexpr std::array verbs{"compute", "recompute", "store", "load"};
  std::vector<std::size_t> nodes;
  for (const plan_step& step : run) {
    nodes.push_back(step.node);
  }
  const bytes most_live{std::ranges::max_element(run, {}, &plan_step::live_bytes)->live_bytes};
  std::string text =
      fmt::format("{:7}  {:>9}  {:9}  {}", first, to_text(most_live),
                  verbs.at(static_cast<unsigned>(run[0].kind)), list_text(graph, nodes));
  if (has_details) {
    text += run[0].kind == step_kind::store ? "" : fmt::format(" at {}", run[0].offset);
    text += run[0].freed.empty() ? "" : "; free " + list_text(graph, run[0].freed);
  }
  return text + '\n';
}

/// A line for each step if they are few, and otherwise for each run of steps of one kind.
std::string steps_text(const named_graph& graph, std::span<const plan_step> steps) {
  const bool is_short = steps.size() <= most_step_lines;
  std::string text = "\n   Step       Live  Plan\n";
  std::size_t first = 0;
  for (std::size_t lines = 0; first < steps.size() && lines < most_step_lines; ++lines) {
    std::size_t end = first + 1;
    while (!is_short && end < steps.size() && steps[end].kind == steps[first].kind) {
      ++end;
    }
    text += run_text(graph, steps.subspan(first, end - first), first, is_short);
    first = end;
  }
  if (first < steps.size()) {
    text += fmt::format("{:20}and {} more steps\n", "", steps.size() - first);
  }
  return text + (is_short ? "" : "--moves OUT writes every move, with its offset.\n");
}

}  // namespace

std::string plan_text(const outcome& found) {
  const timeline played = timeline_of(found.graph.problem, found.schedule.placed());
  return summary_text(found) +
         tally_text(found, tallies_of(found, played, step_kind::recompute), "Recomputed") +
         tally_text(found, tallies_of(found, played, step_kind::store), "Stored") +
         tally_text(found, tallies_of(found, played, step_kind::load), "Loaded") +
         steps_text(found.graph, played.steps);
}

std::string curve_text(const outcome& found) {
  std::string text =
      fmt::format("\n{:>15}  {:>9}  {:>7}  {:>9}\n", "Bytes", "Arena", "Share", "Overhead");
  for (const auto& [memory, cost] : found.curve) {
    text += fmt::format("{:15}  {:>9}  {:>7}  {:>9}\n", memory, to_text(bytes{memory}),
                        share_text(bytes{memory}, found.store_all.peak()),
                        percent(found.overhead_of(cost)));
  }
  return text;
}

nlohmann::ordered_json plan_json(const outcome& found) {
  using object = nlohmann::ordered_json;
  const memwall::pebbling::graph_schedule& schedule = found.schedule;
  object figures{
      {"overhead", found.overhead()},
      {"lower_bound", found.least_overhead()},
      {"optimal", schedule.is_optimal()},
      {"peak", schedule.arena().count()},
      {"live_peak", schedule.peak().count()},
      {"spilled_peak", schedule.spilled_peak().count()},
      {"store_all_peak", found.store_all.peak().count()},
      {"budget", found.has_budget() ? object(found.graph.problem.budget.count()) : object()},
      {"cost", schedule.cost()},
      {"store_all_cost", found.store_all.cost()},
      {"planner", found.is_exact ? "exact" : "heuristic"},
      {"plan_seconds", found.plan_seconds}};
  const timeline played = timeline_of(found.graph.problem, schedule.placed());
  for (const auto& [key, kind] : {std::pair{"recomputed", step_kind::recompute},
                                  {"stored", step_kind::store},
                                  {"loaded", step_kind::load}}) {
    object& list = figures[key] = object::array();
    for (const node_tally& tally : tallies_of(found, played, kind)) {
      list.push_back({{"node", found.graph.numbers[tally.node]},
                      {"name", found.graph.names[tally.node]},
                      {"times", tally.times}});
    }
  }
  return figures;
}

nlohmann::ordered_json curve_json(const outcome& found) {
  auto points = nlohmann::ordered_json::array();
  for (const auto& [memory, cost] : found.curve) {
    points.push_back({{"peak", memory}, {"overhead", found.overhead_of(cost)}});
  }
  return points;
}

std::string moves_text(const outcome& found) {
  using enum memwall::pebbling::move_kind;
  std::string text;
  for (const memwall::pebbling::placed_move& move : found.schedule.placed()) {
    const memwall::pebbling::node& one = found.graph.problem.nodes[move.node];
    const std::size_t number = found.graph.numbers[move.node];
    if (move.kind == compute && is_operation(one) && one.workspace.count() > 0) {
      text += fmt::format("workspace {} {}\n", number, move.workspace);
    }
    if (move.kind == compute || move.kind == load) {
      text +=
          fmt::format("{} {} {}\n", move.kind == load ? "load" : "compute", number, move.offset);
    } else if (move.kind == store) {
      text += fmt::format("store {}\n", number);
    } else {
      text += fmt::format("{} {}\n", move.kind == delete_red ? "free" : "discard", number);
    }
  }
  return text;
}

}  // namespace remat_parts
