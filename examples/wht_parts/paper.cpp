#include "wht_parts/paper.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <limits>
#include <memwall/core.hpp>
#include <memwall/hardware/presets.hpp>
#include <memwall/wht/access_pattern.hpp>
#include <memwall/wht/decision_tree.hpp>
#include <memwall/wht/search.hpp>
#include <memwall/wht/simulated_cost.hpp>
#include <string>
#include <vector>

namespace wht_parts {
namespace {

namespace wht = memwall::wht;
using nlohmann::ordered_json;

constexpr unsigned least_bits = 12;
constexpr wht::formula_space binary{.min_leaf = 2, .binary = true};
constexpr wht::formula_space rightmost{.min_leaf = 2, .binary = true, .rightmost = true};

/// From the tables of Singer and Veloso (2001), for 2^12 and up. They generated none for 2^21.
struct published_row {
  double category_error;
  double formula_error;
  const char* generated;
};
constexpr std::array<published_row, 10> published{{{0.5, 12.7, "101"},
                                                   {1.7, 8.6, "86"},
                                                   {0.9, 6.7, "101"},
                                                   {0.9, 5.2, "86"},
                                                   {0.7, 4.6, "101"},
                                                   {1.7, 8.2, "86"},
                                                   {1.7, 8.2, "101"},
                                                   {1.7, 7.9, "86"},
                                                   {1.6, 8.1, "101"},
                                                   {1.6, 10.4, "-"}}};

/// A Pentium III's first data cache. Only its geometry matters.
constexpr memwall::level their_cache = [] {
  memwall::level cache = memwall::presets::sram(memwall::bytes{16384});
  cache.block_size = memwall::bytes{32};
  cache.associativity = 4;
  return cache;
}();
constexpr wht::miss_categories categories{their_cache, wht::scalar_access<double>};

std::vector<wht::leaf_sample> training_set(wht::simulated_cost& simulated,
                                           const paper_options& given) {
  memwall::random_engine engine{given.seed};
  std::vector<wht::leaf_sample> kept;
  for (const wht::formula& tree : wht::all_formulas(given.train_bits, binary)) {
    for (const wht::leaf_sample& sample : simulated.sample(tree)) {
      if (uniform_below(engine, 10) == 0) {
        kept.push_back({sample.leaf, categories.nearest(sample.cost)});
      }
    }
  }
  return kept;
}

double total_of(const std::vector<wht::leaf_sample>& samples) {
  double total = 0;
  for (const wht::leaf_sample& sample : samples) {
    total += sample.cost;
  }
  return total;
}

ordered_json evaluate(wht::simulated_cost& simulated, const wht::decision_tree& learned,
                      unsigned bits, const wht::formula_space& space) {
  double leaves = 0;
  double wrong = 0;
  double relative_errors = 0;
  double optimum = std::numeric_limits<double>::max();
  for (const wht::formula& tree : wht::all_formulas(bits, space)) {
    const auto samples = simulated.sample(tree);
    for (const wht::leaf_sample& sample : samples) {
      ++leaves;
      wrong += learned(sample.leaf) == categories.nearest(sample.cost) ? 0 : 1;
    }
    const double misses = total_of(samples);
    relative_errors += std::abs(misses - wht::cost_of(tree, learned)) / misses;
    optimum = std::min(optimum, misses);
  }

  const auto generated = wht::tied_formulas(bits, learned, binary);
  double best = std::numeric_limits<double>::max();
  for (const wht::costed_formula& one : generated) {
    best = std::min(best, total_of(simulated.sample(one.tree)));
  }
  const std::uint64_t formulas = wht::count_formulas(bits, space);
  return {{"bits", bits},
          {"rightmost", space.rightmost},
          {"formulas", formulas},
          {"category_error", wrong / leaves},
          {"formula_error", relative_errors / static_cast<double>(formulas)},
          {"generated", generated.size()},
          {"holds_optimum", best <= optimum}};
}

}  // namespace

ordered_json reproduce_paper(const paper_options& given) {
  wht::simulated_cost simulated{their_cache, wht::scalar_access<double>};
  const auto samples = training_set(simulated, given);
  const auto learned = wht::decision_tree::classifier(samples);
  ordered_json found{{"binary_trees", wht::count_formulas(10, {.binary = true})},
                     {"all_trees", wht::count_formulas(10)},
                     {"train_bits", given.train_bits},
                     {"training_leaves", samples.size()},
                     {"tree_nodes", learned.size()}};
  for (unsigned bits = least_bits; bits <= given.most_bits; ++bits) {
    found["sizes"].push_back(
        evaluate(simulated, learned, bits, bits <= given.train_bits ? binary : rightmost));
  }
  return found;
}

void print_paper(const ordered_json& found) {
  fmt::print(
      "Singer and Veloso's tables, simulated: 16 KiB, 4 ways, 32-byte lines, doubles\n\n"
      "WHT(2^10) has {} binary split trees, and {} in all.\n"
      "A decision tree of {} nodes learned from {} leaves: a tenth of those of size 2^{}.\n"
      "Their figures, from a real cache, are in brackets.\n\n",
      found["binary_trees"].dump(), found["all_trees"].dump(), found["tree_nodes"].dump(),
      found["training_leaves"].dump(), found["train_bits"].dump());
  fmt::print(
      "size  tested on          category error  formula error   generated  holds the optimum\n");
  for (const ordered_json& row : found["sizes"]) {
    const auto bits = row["bits"].get<unsigned>();
    const published_row& theirs = published.at(bits - least_bits);
    fmt::print("2^{}  {:>6} {:<9}   {:5.2f}% ({:.1f}%)   {:5.2f}% ({:4.1f}%)  {:>4} {:<5}  {}\n",
               bits, row["formulas"].dump(), row["rightmost"].get<bool>() ? "rightmost" : "binary",
               100 * row["category_error"].get<double>(), theirs.category_error,
               100 * row["formula_error"].get<double>(), theirs.formula_error,
               row["generated"].dump(), fmt::format("({})", theirs.generated),
               row["holds_optimum"].get<bool>() ? "yes" : "no");
  }
}

}  // namespace wht_parts
