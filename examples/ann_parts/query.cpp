#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <limits>
#include <memwall/core/process.hpp>
#include <memwall/hashing/index_file.hpp>
#include <span>
#include <stdexcept>
#include <string>
#include <variant>
#include <vector>

#include "ann_parts/commands.hpp"
#include "ann_parts/report.hpp"
#include "ann_parts/searches.hpp"
#include "common/output_guard.hpp"
#include "common/recall.hpp"

namespace ann_parts {
namespace {

/// Doubles are made floats here, since a call of the library knows only its own rows' numbers.
memwall::io::table read_queries(const flags& given) {
  memwall::io::table_options reading = given.reading;
  // This reads only the head of the index.
  const auto head =
      memwall::hashing::load(given.index_file, {.checked_at_once = memwall::bytes{0}});
  if (!given.by_place) {
    reading.names = head.names();
  }
  memwall::io::table queries = examples::read_table_file(given.file, reading, true);
  if (queries.layout.format == memwall::io::table_format::npy && queries.cols == 1 &&
      queries.rows == head.dimensions()) {  // One vector, as NumPy saves it.
    std::swap(queries.rows, queries.cols);
  }
  if (queries.cols != head.dimensions()) {
    throw std::runtime_error{fmt::format("{} has {} columns; for this index it must have {}",
                                         given.file, queries.cols, head.dimensions())};
  }
  if (const auto* const wide = std::get_if<std::vector<double>>(&queries.values)) {
    for (std::size_t at = 0; at < wide->size(); ++at) {
      if (std::abs((*wide)[at]) > std::numeric_limits<float>::max()) {
        throw memwall::invalid_argument{
            fmt::format("row {}, column {} of the queries is {}; a float must hold it",
                        at / queries.cols, at % queries.cols, (*wide)[at])};
      }
    }
    queries.values = std::vector<float>(wide->begin(), wide->end());
  }
  return queries;
}

/// Many queries read most of a file, so it is checked before they are timed, if memory can hold it.
memwall::hashing::vector_index load_for(std::size_t queries, const std::string& path) {
  memwall::hashing::load_options settings;
  const std::uint64_t touched =
      std::min(std::uint64_t{queries} << 20U, memwall::memory_limit() / 2);
  settings.checked_at_once = std::max(settings.checked_at_once, memwall::bytes{touched});
  return memwall::hashing::load(path, settings);
}

template <class Value>
std::string as_lines(const std::vector<Value>& values, const std::vector<std::size_t>& ends) {
  std::string text;
  std::size_t first = 0;
  for (const std::size_t end : ends) {
    fmt::format_to(std::back_inserter(text), "{}\n",
                   fmt::join(std::span{values}.first(end).subspan(first), " "));
    first = end;
  }
  return text;
}

void write_matches(const flags& given, const memwall::hashing::matches& found) {
  // Files go first: a pipe whose reader has left, as `head` does, ends the program.
  for (const bool are_streams : {false, true}) {
    const auto write = [&](const examples::named_path& output, const auto& values) {
      if (!output.path.empty() && examples::is_stream(output.path) == are_streams) {
        write_output(output, as_lines(values, found.ends));
      }
    };
    write({"--ids", given.ids_file}, found.ids);
    write({"--scores", given.scores_file}, found.scores);
  }
}

json search_and_write(const flags& given) {
  examples::progress_line progress{given.progress, true};
  progress.show("reading " + given.file);
  const memwall::io::table queries = read_queries(given);
  progress.show("opening " + given.index_file);
  const memwall::hashing::vector_index index = load_for(queries.rows, given.index_file);

  examples::catch_interruptions();
  const timed_matches timed = search_all(index, queries, given, progress);

  json report = describe(index, queries);
  report["queries"] = queries.rows;
  report["matches"] = timed.found.ids.size();
  report["calibration_seconds"] = timed.calibration_seconds;
  report["search_seconds"] = timed.seconds;
  report["queries_per_second"] = static_cast<double>(queries.rows) / timed.seconds;
  if (given.check) {
    progress.show("checking by an exact scan");
    flags exact = given;
    exact.recall = 1;
    exact.batch = 0;
    report["recall_reached"] =
        examples::recall_of(timed.found, search_all(index, queries, exact, progress).found);
  }
  progress.clear();
  write_matches(given, timed.found);
  return report;
}

void print_searches(const json& report) {
  fmt::print("queries     {}, with {} matches\n", examples::dump(report["queries"]),
             examples::dump(report["matches"]));
  fmt::print("seconds     {:.3f}, after {:.3f} of calibration: {:.0f} queries a second\n",
             report["search_seconds"].get<double>(), report["calibration_seconds"].get<double>(),
             report["queries_per_second"].get<double>());
}

}  // namespace

void query(const flags& given) {
  const bool has_ids_out = examples::is_standard_output(given.ids_file);
  const bool has_scores_out = examples::is_standard_output(given.scores_file);
  const bool is_output_taken = has_ids_out || has_scores_out;
  if ((has_ids_out && has_scores_out) || (given.json && is_output_taken)) {
    throw std::runtime_error{"only one of --ids, --scores and --json can use standard output"};
  }
  examples::guard_outputs({{"the input", given.file}, {"--index", given.index_file}},
                          {{"--ids", given.ids_file}, {"--scores", given.scores_file}});
  const json report =
      examples::with_plain_errors(given.file, [&] { return search_and_write(given); });
  if (given.json) {
    fmt::print("{}\n", examples::dump(report));
    return;
  }
  if (!is_output_taken) {
    print_description(report);
    print_searches(report);
  }
  if (given.check) {
    fmt::print(is_output_taken ? stderr : stdout, "recall      {:.4f}, asked for {}\n",
               report["recall_reached"].get<double>(), given.recall);
  }
}

}  // namespace ann_parts
