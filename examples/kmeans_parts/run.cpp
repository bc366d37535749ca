#include "kmeans_parts/run.hpp"

#include <fmt/format.h>

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memwall/kmeans/model_file.hpp>
#include <memwall/kmeans/predict.hpp>
#include <vector>

#include "common/interruption.hpp"
#include "common/progress_line.hpp"
#include "kmeans_parts/inputs.hpp"
#include "kmeans_parts/outputs.hpp"
#include "kmeans_parts/policies.hpp"
#include "kmeans_parts/report.hpp"

namespace kmeans_parts {
namespace {

namespace kmeans = memwall::kmeans;
using std::chrono::steady_clock;

json fit_file(const flags& given, examples::progress_line& progress) {
  const memwall::io::table points = read_points(given);
  const std::vector<double> weights = read_weights(given, points);
  const policies chosen{given, points, weights, read_start(given, points)};
  progress.show(fmt::format("clustering {} x {}", points.rows, points.cols));
  const auto began = steady_clock::now();
  examples::catch_interruptions();
  kmeans::result fitted = chosen.fit(points, memwall::threads{given.threads}, progress);
  const double seconds = seconds_since(began);
  progress.clear();
  fitted.names = points.names;
  write_outputs(given, fitted, fitted.labels);
  return describe(points, fitted, seconds);
}

json label_file(flags given, examples::progress_line& progress) {
  kmeans::model saved = kmeans::load_model(given.model_file);
  if (!given.by_place) {
    given.reading.names = saved.names;
  }
  const memwall::io::table points = read_points(given);
  const auto began = steady_clock::now();
  const std::vector<std::uint32_t> labels = points.visit([&](auto view) {
    return kmeans::predict(saved, view, memwall::threads{given.threads}, progress);
  });
  const double seconds = seconds_since(began);
  progress.clear();
  saved.names = saved.names.empty() ? points.names : saved.names;
  write_outputs(given, saved, labels);

  std::vector<std::size_t> sizes(saved.clusters());
  for (const std::uint32_t label : labels) {
    ++sizes[label];
  }
  json report = describe(points, sizes);
  report["predict_seconds"] = seconds;
  return report;
}

}  // namespace

void run(const flags& given) {
  check_outputs(given);
  examples::progress_line progress{given.progress};
  progress.show("reading " + given.file);
  print_report(given, [&] {
    return given.model_file.empty() ? fit_file(given, progress) : label_file(given, progress);
  });
}

}  // namespace kmeans_parts
