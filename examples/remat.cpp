// Plans a graph of operations within a memory budget: what to recompute, and where each value lies.

#include <fmt/core.h>

#include <memwall/pebbling.hpp>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>

#include "common/output_guard.hpp"
#include "common/program.hpp"
#include "common/progress_line.hpp"
#include "common/stopwatch.hpp"
#include "datasets/input_file.hpp"
#include "remat_parts/budget.hpp"
#include "remat_parts/graph_reader.hpp"
#include "remat_parts/outcome.hpp"
#include "remat_parts/results.hpp"

namespace {

namespace pebbling = memwall::pebbling;

struct flags {
  std::string file;
  std::optional<remat_parts::budget_flag> budget;
  std::string moves_file;
  std::string svg_file;
  bool exact = false;
  bool keeps_order = false;
  bool keeps_results = false;
  bool curve = false;
  bool json = false;
};

remat_parts::named_graph graph_of(const flags& given) {
  const bool is_piped = given.file == "-";
  datasets::input_file file{is_piped ? "/dev/stdin" : given.file};
  auto graph = remat_parts::read_graph(file, is_piped ? "standard input" : given.file);
  graph.problem.reorders = !given.keeps_order;
  if (given.keeps_results) {
    for (const std::size_t node : remat_parts::unread_values(graph.problem)) {
      graph.problem.nodes[node].is_kept = true;
    }
  }
  return graph;
}

std::optional<pebbling::graph_schedule> exact_plan(const pebbling::graph& problem,
                                                   examples::progress_line& progress) {
  try {
    return pebbling::plan(problem, progress);
  } catch (const pebbling::too_large&) {
    return std::nullopt;
  }
}

remat_parts::outcome outcome_of(remat_parts::named_graph graph, const flags& given) {
  pebbling::graph& problem = graph.problem;
  pebbling::graph_schedule store_all = pebbling::plan_store_all(problem);
  if (given.budget) {
    problem.budget = given.budget->in_bytes(store_all.peak());
  }
  try {
    examples::progress_line progress{false};
    const examples::stopwatch planning;
    auto exact = given.exact ? exact_plan(problem, progress) : std::nullopt;
    const bool is_exact = exact.has_value();
    auto schedule = is_exact ? std::move(*exact) : pebbling::plan_heuristic(problem, progress);
    const double seconds = planning.seconds();
    return {std::move(graph), std::move(store_all), std::move(schedule), is_exact, seconds};
  } catch (const pebbling::infeasible& error) {
    const memwall::bytes smallest{error.smallest_budget()};
    throw std::runtime_error{
        fmt::format("a budget of {} bytes is infeasible; the smallest that was found to work is {} "
                    "bytes, or {}",
                    problem.budget.count(), smallest.count(),
                    remat_parts::share_text(smallest, store_all.peak()))};
  }
}

void solve(const flags& given) {
  const examples::named_path moves{"--moves", given.moves_file};
  const examples::named_path svg{"--svg", given.svg_file};
  const bool has_moves_out = examples::is_standard_output(moves.path);
  const bool has_svg_out = examples::is_standard_output(svg.path);
  const bool is_output_taken = has_moves_out || has_svg_out;
  if ((has_moves_out && has_svg_out) || (is_output_taken && (given.json || given.curve))) {
    throw std::runtime_error{
        "only one of --moves, --svg and the report (--json, --curve) can use standard output"};
  }
  examples::guard_outputs({{"the graph", given.file}}, {moves, svg});

  remat_parts::outcome found = outcome_of(graph_of(given), given);
  if (given.curve || !svg.path.empty()) {
    pebbling::graph unlimited = found.graph.problem;
    unlimited.budget = memwall::bytes{pebbling::unlimited};
    examples::progress_line progress{false};
    found.curve = pebbling::cost_curve(unlimited, progress);
  }
  if (!moves.path.empty()) {
    examples::write_output(moves, moves_text(found));
  }
  if (!svg.path.empty()) {
    examples::write_output(svg, plan_svg(found));
  }
  if (given.json) {
    auto figures = plan_json(found);
    if (given.curve) {
      figures["curve"] = curve_json(found);
    }
    fmt::print("{}\n", figures.dump(-1, ' ', true));
  } else if (!is_output_taken) {
    fmt::print("{}{}", plan_text(found), given.curve ? curve_text(found) : "");
  }
}

}  // namespace

int main(int argc, char** argv) {
  return examples::run_program("remat", argc, argv, [given = flags{}](CLI::App& app) mutable {
    app.description(
        "Plans a graph of operations within a memory budget: what to recompute, and where in one "
        "arena each value lies. docs/remat.md has the formats.");
    app.add_option("GRAPH", given.file, "JSON, gzipped or not; - is standard input")
        ->required()
        ->check(examples::not_empty());
    app.add_option("--budget")
        ->description("Bytes (1000000, 1.5GiB) or a share of storing everything (50%); else none")
        ->type_name("SIZE")
        ->each([&](const std::string& text) {
          try {
            given.budget.emplace(text);
          } catch (const std::invalid_argument& error) {
            throw CLI::ValidationError{error.what()};
          }
        });
    app.add_flag("--exact", given.exact, "Search for the optimum, if the graph is small enough");
    app.add_flag("--keep-order", given.keeps_order, "First compute the nodes in the file's order");
    app.add_flag("--keep-results", given.keeps_results,
                 "Keep to the end every value that nothing reads, such as weights' gradients");
    app.add_flag("--curve", given.curve, "Add the overhead at each size of the arena");
    app.add_option("--svg", given.svg_file, "Draw cost against memory, and memory over time")
        ->type_name("OUT")
        ->check(examples::not_empty());
    app.add_option("--moves", given.moves_file, "Write the moves, one a line")
        ->type_name("OUT")
        ->check(examples::not_empty());
    app.add_flag("--json", given.json, "Print one JSON object");
    app.callback([&] { solve(given); });
  });
}
