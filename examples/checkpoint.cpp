// Plans the checkpoints of an adjoint computation, in RAM and on a disk.

#include <fmt/core.h>

#include <chrono>
#include <functional>
#include <map>
#include <memwall/pebbling.hpp>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "common/program.hpp"
#include "pebbling_parts/any_size.hpp"

namespace {

namespace pebbling = memwall::pebbling;
using planner = std::function<pebbling::schedule(const pebbling::chain&)>;

struct flags {
  pebbling::chain problem{.steps = 1000, .tiers = {{10}, {0}}};
  std::string planner_name = "exact";
  bool curve = false;
  bool actions = false;
  bool json = false;
};

std::map<std::string, planner> planners() {
  return {{"exact", examples::plan_any_size<pebbling::chain>},
          {"heuristic", [](const auto& problem) { return pebbling::plan_heuristic(problem); }},
          {"square-root", pebbling::plan_square_root<>},
          {"store-all", pebbling::plan_store_all<>}};
}

nlohmann::ordered_json figures_of(const pebbling::schedule& actions, double seconds) {
  nlohmann::ordered_json object{
      {"total_cost", actions.cost()},     {"plan_seconds", seconds},
      {"optimal", actions.is_optimal()},  {"lower_bound", actions.lower_bound()},
      {"gap", examples::gap_of(actions)}, {"forward_steps", actions.forward_steps()},
      {"actions", actions.size()}};
  for (const auto& [name, used] :
       {std::pair{"ram", actions.tiers()[0]}, {"disk", actions.tiers()[1]}}) {
    object[name] = {{"peak", used.peak}, {"writes", used.writes}, {"reads", used.reads}};
  }
  return object;
}

void print_summary(const pebbling::schedule& actions, double seconds) {
  fmt::print("cost {}, {}; planned in {:.3g} s\n", actions.cost(), examples::verdict_on(actions),
             seconds);
  fmt::print("{} forward steps, in {} actions\n", actions.forward_steps(), actions.size());
  for (const auto& [name, used] :
       {std::pair{"RAM", actions.tiers()[0]}, {"disk", actions.tiers()[1]}}) {
    fmt::print("{}: {} slots at the peak, {} writes, {} reads\n", name, used.peak, used.writes,
               used.reads);
  }
}

void solve(const flags& given) {
  const planner plan = planners().at(given.planner_name);
  const auto start = std::chrono::steady_clock::now();
  const pebbling::schedule actions = plan(given.problem);
  const std::chrono::duration<double> took = std::chrono::steady_clock::now() - start;
  const auto curve =
      given.curve ? pebbling::cost_curve(given.problem) : std::vector<pebbling::curve_point>{};
  if (given.actions) {
    for (const pebbling::action next : actions) {
      fmt::print("{}\n", to_string(next));
    }
  } else if (given.json) {
    auto object = figures_of(actions, took.count());
    for (const auto& [slots, cost] : curve) {
      object["curve"].push_back({{"ram", slots}, {"total_cost", cost}});
    }
    fmt::print("{}\n", object.dump());
  } else {
    print_summary(actions, took.count());
    fmt::print("{}", given.curve ? "\nRAM slots  Least cost\n" : "");
    for (const auto& [slots, cost] : curve) {
      fmt::print("{:9}  {:10}\n", slots, cost);
    }
  }
}

CLI::Validator count_or_unlimited() {
  const auto check = [](std::string& text) {
    if (text != "unlimited") {
      return examples::whole_number()(text);
    }
    text = std::to_string(pebbling::unlimited);
    return std::string{};
  };
  return {check, "or unlimited"};
}

}  // namespace

int main(int argc, char** argv) {
  return examples::run_program("checkpoint", argc, argv, [given = flags{}](CLI::App& app) mutable {
    app.description("Finds the checkpoints that reverse a chain of equal steps at the least cost.");
    pebbling::chain& problem = given.problem;
    const auto add_cost = [&](const char* name, double& cost, const char* help) {
      app.add_option(name, cost, help)->check(examples::not_empty());
    };
    app.add_option("--steps", problem.steps, "Steps to reverse")
        ->transform(examples::whole_number());
    app.add_option("--ram", problem.tiers[0].slots, "States that RAM holds, at no cost")
        ->transform(count_or_unlimited());
    app.add_option("--disk", problem.tiers[1].slots, "States that the disk holds")
        ->transform(count_or_unlimited());
    add_cost("--forward", problem.forward, "Cost of a step");
    add_cost("--backward", problem.backward, "Cost of its adjoint");
    add_cost("--write", problem.tiers[1].write, "Cost of writing a state to the disk");
    add_cost("--read", problem.tiers[1].read, "Cost of reading it back");
    app.add_flag("--tapes", problem.holds_tapes, "A slot in RAM may hold a step's tape instead");
    app.add_option("--planner", given.planner_name,
                   "The exact one falls back on the heuristic; the others are baselines")
        ->check(CLI::IsMember(planners()));
    CLI::Option* const curve =
        app.add_flag("--curve", given.curve, "Add the least cost for each size of RAM");
    app.add_flag("--actions", given.actions, "Print the actions alone")
        ->excludes(curve, app.add_flag("--json", given.json, "Print one JSON object"));
    app.callback([&] { solve(given); });
  });
}
