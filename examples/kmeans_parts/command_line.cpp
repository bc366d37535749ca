#include "kmeans_parts/command_line.hpp"

#include <string>
#include <vector>

#include "common/flag_group.hpp"
#include "common/program.hpp"
#include "common/table_flags.hpp"
#include "kmeans_parts/policies.hpp"

namespace kmeans_parts {
namespace {

using examples::flag_group;

/// Returns them, because a saved model takes the place of all.
std::vector<CLI::Option*> add_fitting_flags(CLI::App& app, flags& given) {
  const flag_group add{app, "Fitting"};
  memwall::kmeans::options& fitting = given.fitting;
  return {
      add.count("-k,--clusters", fitting.clusters, "How many clusters")
          ->each([&](const std::string& /*text*/) { given.has_clusters = true; }),
      add.value("--init", given.init, "How to choose the starting centroids")
          ->check(CLI::IsMember(seeder_names())),
      add.path("--init-from", given.init_file, "Start from the centroids in this table")
          ->excludes("--init"),
      add.count("--seed", fitting.seed, "For the random choices of the start"),
      add.count("--restarts", fitting.restarts, "Fits to run, of which the best is kept"),
      add.count("--max-iterations", fitting.max_iterations, "0 labels the points by the start"),
      add.value("--tolerance", fitting.tolerance,
                "Stop at moves this small, relative to the variance"),
      add.value("--assigner", given.assigner, "Changes the time, and never the result")
          ->check(CLI::IsMember(assigner_names())),
      add.value("--empty", given.empty,
                "An empty cluster takes the farthest point, or keeps its centroid")
          ->check(CLI::IsMember({"refill", "keep"})),
      add.count("--memory-budget", given.memory_megabytes,
                "MB beyond the data; 0 lets the fit choose")
          ->check(CLI::Range(0, 1'000'000'000)),
      add.flag("--spherical", fitting.spherical, "Cluster directions, by cosine"),
      add.path("--weights", given.weights_file, "A table of one column: each point's weight"),
      add.value("--weights-column", given.weights_column, "The column of FILE that holds weights")
          ->excludes("--weights")};
}

}  // namespace

void add_flags(CLI::App& app, flags& given, bool takes_model) {
  examples::add_table_file(app, given.file, "One point a row");
  const flag_group add{app, "Options"};
  add.count("--threads", given.threads, "0 takes every processor that it may use")
      ->check(CLI::Range(0, 4096));
  add.flag("--progress", given.progress, "Show progress even if standard error is no terminal");
  add.flag("--json", given.json, "Print one JSON object");
  add.flag("--by-place", given.by_place, "Do not match columns to saved centroids by their names");
  std::vector<CLI::Option*> fitting = add_fitting_flags(app, given);
  const flag_group out{app, "Writing (- is standard output)"};
  out.path("--labels", given.labels_file, "Each point's cluster, from 0, one a line");
  out.path("--centroids", given.centroids_file, "The centroids, as CSV");
  fitting.push_back(out.path("--save", given.save_file, "The model, for kmeans --model"));
  if (takes_model) {
    auto* const model =
        add.path("--model", given.model_file, "Label the points by this saved model");
    for (CLI::Option* const option : fitting) {
      option->excludes(model);
    }
  }
  examples::add_reading_flags(app, given.reading);
}

}  // namespace kmeans_parts
