#include "kmeans_parts/command_line.hpp"

#include <algorithm>
#include <string>
#include <vector>

#include "common/flag_group.hpp"
#include "common/program.hpp"
#include "kmeans_parts/inputs.hpp"
#include "kmeans_parts/policies.hpp"

namespace kmeans_parts {
namespace {

using examples::flag_group;

void add_reading_flags(CLI::App& app, memwall::io::table_options& reading) {
  constexpr const char* heading = "Reading FILE (by default, found from the file)";
  const flag_group add{app, heading};
  add.list("--columns", reading.columns,
           "Read these: names, or places from 1, as in x,y,5-9, name:1 or place:1");
  add.list("--skip-columns", reading.skip_columns, "Leave these out");
  add.character("--separator", reading.separator,
                {{"comma", ','}, {"semicolon", ';'}, {"tab", '\t'}, {"space", ' '}},
                "comma, semicolon, tab, space, | or :");
  add.character("--decimal", reading.decimal, {{"point", '.'}, {"comma", ','}},
                "point or comma; the other may then group thousands");
  app.add_flag_callback(
         "--header", [&] { reading.header = true; }, "The first row names the columns")
      ->group(heading)
      ->excludes(app.add_flag_callback(
                        "--no-header", [&] { reading.header = false; }, "The first row is a point")
                     ->group(heading));
  add.count("--skip-lines", reading.skip_lines, "Lines at the top to pass over")->take_last();
  add.count("--skip-rows", reading.skip_rows, "Leave out the rows on these lines, from 1")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->default_str("");
  add.flag("--as-is", reading.as_is, "What looks like sums or row numbers is data");
  const std::vector<std::string> formats = format_names();
  app.add_option("--format", "Needed only for vectors whose bytes do not tell")
      ->type_name("TEXT")
      ->check(CLI::IsMember(formats))
      ->each([&reading, formats](const std::string& name) {
        reading.format = static_cast<memwall::io::table_format>(std::ranges::find(formats, name) -
                                                                formats.begin());
      })
      ->group(heading);
}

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
  app.add_option("FILE", given.file,
                 "One point a row: CSV, TSV, .npy, IDX or .fvecs and its kin, gzipped or not")
      ->required()
      ->transform([](const std::string& path) { return path == "-" ? "/dev/stdin" : path; })
      ->check(examples::not_empty());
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
  add_reading_flags(app, given.reading);
}

}  // namespace kmeans_parts
