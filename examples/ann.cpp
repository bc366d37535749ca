// Builds an index of the rows of a file, and finds those that best match the rows of another.

#include <string>

#include "ann_parts/commands.hpp"
#include "ann_parts/flags.hpp"
#include "common/flag_group.hpp"
#include "common/program.hpp"
#include "common/table_flags.hpp"

namespace {

using ann_parts::flags;
using examples::flag_group;

void add_shared_flags(CLI::App& command, flags& given) {
  const flag_group add{command, "Options"};
  add.count("--threads", given.threads, "0 takes every processor that it may use")
      ->check(CLI::Range(0, 4096));
  add.flag("--progress", given.progress, "Show progress even if standard error is no terminal");
  add.flag("--json", given.json, "Print one JSON object");
  examples::add_reading_flags(command, given.reading);
}

void add_build(CLI::App& app, flags& given) {
  CLI::App& command = *app.add_subcommand("build", "Build an index of the rows of FILE");
  command.callback([&given] { ann_parts::build(given); });
  examples::add_table_file(command, given.file, "One vector a row");
  const flag_group add{command, "Options"};
  add.value("--metric", given.metric, "Euclidean distance, cosine or inner product")
      ->check(CLI::IsMember(ann_parts::metric_names));
  add.path("--save", given.index_file, "The index, for ann query --index");
  add.value("--code", given.code, "What a search reads first of each vector")
      ->check(CLI::IsMember(ann_parts::code_names));
  add.flag("--no-vectors", given.no_vectors, "Keep only the codes, so that scores are estimates");
  add.value("--hasher", given.hasher, "What puts the vectors into buckets")
      ->check(CLI::IsMember(ann_parts::hasher_names()));
  add.count("--buckets", given.buckets, "How many to learn; 0 chooses")
      ->check(CLI::Range(0, 1 << 20));
  add.count("--seed", given.seed, "For every random choice");
  auto* const fit_to =
      add.path("--fit-to", given.sample_file, "Set the probes by this table of real queries")
          ->transform(examples::with_standard_input);
  add.flag("--by-place", given.by_place, "Do not match its columns to FILE's by their names")
      ->needs(fit_to);
  given.machine.add_to(command)->description(
      "Choose the layout for this machine, as `probe --save` writes it");
  add_shared_flags(command, given);
}

void add_query(CLI::App& app, flags& given) {
  CLI::App& command = *app.add_subcommand("query", "Find the best matches for each row of FILE");
  command.callback([&given] { ann_parts::query(given); });
  examples::add_table_file(command, given.file, "One query a row");
  const flag_group add{command, "Options"};
  add.path("--index", given.index_file, "As ann build --save writes it")->required();
  add.flag("--by-place", given.by_place, "Do not match the columns to the index's by their names");
  add.count("--top", given.top, "Matches for each query");
  add.value("--radius", given.radius,
            "Instead, all within this distance, or with at least this cosine or product")
      ->default_str("")
      ->excludes("--top")
      ->each([&given](const std::string& /*text*/) { given.has_radius = true; });
  add.value("--recall", given.recall, "The share of the true matches to find; 1 is an exact scan");
  add.count("--batch", given.batch, "Queries in each call of the library; 0 is all");
  add.flag("--check", given.check, "Then scan exactly, and report the recall that was reached");
  const flag_group out{command, "Writing (- is standard output)"};
  out.path("--ids", given.ids_file, "A line for each query: its matches' rows, from 0, best first");
  out.path("--scores", given.scores_file, "Their distances, cosines or products");
  add_shared_flags(command, given);
}

}  // namespace

int main(int argc, char** argv) {
  flags given;
  return examples::run_program("ann", argc, argv, [&](CLI::App& app) {
    app.description("Indexes the rows of a file, and finds those that best match each query.");
    app.require_subcommand(1);
    add_build(app, given);
    add_query(app, given);
  });
}
