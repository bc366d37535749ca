#pragma once

// A saved network's note holds the flags that it was trained with, which --resume takes up, and
// the markers of its samples.

#include <nlohmann/json.hpp>
#include <string>
#include <vector>

#include "xmc_parts/flags.hpp"
#include "xmc_parts/markers.hpp"

namespace xmc_parts {

/// Calls `visit(name, value)` for each flag that says how to train, but for `--rate`.
void for_each_saved_flag(auto& given, const auto& visit) {
  visit("--batch", given.training.batch_size);
  visit("--group", given.training.group_size);
  visit("--optimiser", given.optimiser);
  visit("--decay", given.training.decay);
  visit("--loss", given.loss);
  visit("--held-out", given.training.held_out);
  visit("--no-rerank", given.no_rerank);
  visit("--mined", given.training.rerank.negatives);
  visit("--mined-by", given.mined_by);
  visit("--frequent", given.frequent);
  visit("--uniform", given.uniform);
  visit("--own-uniform", given.own_uniform);
  visit("--no-batch-labels", given.no_batch_labels);
  visit("--retrieved", given.retrieved);
  visit("--retrieved-for", given.retrieved_for);
  visit("--retrieval-probes", given.retrieval_probes);
  visit("--candidates", given.candidates);
}

inline std::string note_of(const flags& given, const std::vector<marker>& markers) {
  nlohmann::json saved{{"markers", markers}};
  for_each_saved_flag(given, [&](const char* name, const auto& value) { saved[name] = value; });
  if (given.rate) {
    saved["--rate"] = *given.rate;
  }
  return saved.dump();
}

inline std::vector<marker> saved_markers(const std::string& note) {
  const auto saved = nlohmann::json::parse(note, nullptr, false);
  return saved.contains("markers") ? saved.at("markers").get<std::vector<marker>>()
                                   : std::vector<marker>{};
}

/// What the command line names comes first. A note that another program wrote changes nothing.
inline flags with_saved_flags(flags given, const std::string& note) {
  const auto saved = nlohmann::ordered_json::parse(note, nullptr, false);
  for_each_saved_flag(given, [&](const char* name, auto& value) {
    if (saved.contains(name) && !given.named.contains(name)) {
      saved.at(name).get_to(value);
    }
  });
  if (!given.rate && saved.contains("--rate") &&
      saved.value("--optimiser", "") == given.optimiser) {
    given.rate = saved.at("--rate").get<double>();
  }
  return given;
}

}  // namespace xmc_parts
