// Solves the red-blue pebble game for the gradient of a chain.

#include <fmt/core.h>

#include <cstdint>
#include <cstdio>
#include <memwall/pebbling.hpp>
#include <nlohmann/json.hpp>
#include <sstream>
#include <stdexcept>
#include <string>

#include "common/output_guard.hpp"
#include "common/program.hpp"
#include "pebbling_parts/any_size.hpp"
#include "pebbling_parts/strategy.hpp"

namespace {

namespace pebbling = memwall::pebbling;
using pebbling::move_kind;

constexpr std::uint64_t most_listed_moves = 20'000'000;

struct flags {
  pebbling::game rules{.length = 100, .red = 11};
  std::string svg;
  bool moves = false;
  bool json = false;
};

/// Prints words in lines of up to 100 letters.
class wrapped_lines {
 public:
  void add(std::string_view word) {
    const char* const gap = width_ + word.size() >= 100 ? "\n" : " ";
    fmt::print("{}{}", width_ == 0 ? "" : gap, word);
    width_ = word.size() + (width_ == 0 || *gap == '\n' ? 0 : width_ + 1);
  }

  void end() {
    fmt::print("\n");
    width_ = 0;
  }

 private:
  std::size_t width_ = 0;
};

void print_for_people(const pebbling::game_schedule& schedule) {
  fmt::print("energy {} in {} moves: {} computes, {} stores, {} loads\n", schedule.cost(),
             schedule.size(), schedule.count(move_kind::compute) + schedule.count(move_kind::slide),
             schedule.count(move_kind::store), schedule.count(move_kind::load));
  if (!schedule.is_optimal()) {
    fmt::print("The game is too long to plan exactly. This is the heuristic's plan, {}.\n",
               examples::verdict_on(schedule));
  }
  fmt::print("\n");
  if (schedule.size() > most_listed_moves) {
    fmt::print("That is too many moves to describe. --moves lists them.\n");
    return;
  }
  wrapped_lines out;
  for (const std::string& paragraph : examples::explain(schedule)) {
    std::istringstream words{paragraph};
    for (std::string word; words >> word;) {
      out.add(word);
    }
    out.end();
  }
  out.end();
  for (const pebbling::game_move move : schedule) {
    out.add(to_string(move));
  }
  out.end();
}

void solve(const flags& given) {
  examples::guard_outputs({}, {{"--svg", given.svg}});
  const auto schedule = examples::plan_any_size(given.rules);
  if (!given.svg.empty()) {
    examples::write_output({"--svg", given.svg}, examples::to_svg(schedule));
  }
  if (given.moves) {
    if (!schedule.is_optimal()) {
      fmt::print(stderr, "pebble: the heuristic's energy is {}, {}\n", schedule.cost(),
                 examples::verdict_on(schedule));
    }
    for (const pebbling::game_move move : schedule) {
      fmt::print("{}\n", to_string(move));
    }
  } else if (given.json) {
    const nlohmann::ordered_json object{
        {"energy", schedule.cost()},
        {"moves", schedule.size()},
        {"computes", schedule.count(move_kind::compute) + schedule.count(move_kind::slide)},
        {"stores", schedule.count(move_kind::store)},
        {"loads", schedule.count(move_kind::load)},
        {"optimal", schedule.is_optimal()},
        {"lower_bound", schedule.lower_bound()},
        {"gap", examples::gap_of(schedule)}};
    fmt::print("{}\n", object.dump());
  } else {
    print_for_people(schedule);
  }
}

}  // namespace

int main(int argc, char** argv) {
  flags given;
  return examples::run_program("pebble", argc, argv, [&](CLI::App& app) {
    app.description("Finds the red-blue pebbling of a chain's gradient that takes least energy.");
    app.add_option("--length", given.rules.length, "Layers: the nodes are 0 to this")
        ->transform(examples::whole_number());
    app.add_option("--red", given.rules.red, "Values that fast memory holds")
        ->transform(examples::whole_number());
    app.add_option("--compute", given.rules.compute, "Energy to compute a node")
        ->check(examples::not_empty());
    app.add_option("--store", given.rules.store, "Energy to write one to slow memory")
        ->check(examples::not_empty());
    app.add_option("--load", given.rules.load, "Energy to read it back")
        ->check(examples::not_empty());
    app.add_option("--gradient", given.rules.gradient, "Energy to take a gradient")
        ->check(examples::not_empty());
    app.add_flag("--sliding", given.rules.sliding, "A red pebble may slide to the next node");
    app.add_flag("--first-is-free", given.rules.first_is_free, "Node 0 takes no red pebble");
    app.add_flag("--loss-node", given.rules.has_loss_node, "The first gradient needs a node more");
    app.add_option("--svg", given.svg, "Draw the schedule in this file")
        ->check(examples::not_empty());
    app.add_flag("--moves", given.moves, "Print the move list alone")
        ->excludes(app.add_flag("--json", given.json, "Print one JSON object"));
    app.callback([&] { solve(given); });
  });
}
