#include "kmeans_parts/report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>
#include <string>

#include "common/table_report.hpp"
#include "kmeans_parts/outputs.hpp"

namespace kmeans_parts {
namespace {

namespace kmeans = memwall::kmeans;
using examples::dump;
using examples::first_few;

const char* name_of(kmeans::stop_reason reason) {
  switch (reason) {
    case kmeans::stop_reason::converged:
      return "converged";
    case kmeans::stop_reason::max_iterations:
      return "max_iterations";
    case kmeans::stop_reason::tolerance:
      return "tolerance";
    case kmeans::stop_reason::too_few_distinct_points:
      return "too_few_distinct_points";
    case kmeans::stop_reason::cancelled:
      break;
  }
  return "cancelled";
}

void print_summary(const json& report) {
  fmt::print("points      {} x {}\n", dump(report["points"]), dump(report["dimensions"]));
  if (!report["columns"].empty()) {
    fmt::print("columns     {}\n", first_few(report["columns"]));
  }
  const json& sizes = report["sizes"];
  const auto empty = std::count(sizes.begin(), sizes.end(), 0);
  fmt::print("clusters    {}{}\n", sizes.size(), empty > 0 ? fmt::format(", {} empty", empty) : "");
  fmt::print("sizes       {}\n", first_few(sizes));
  if (report.contains("inertia")) {
    fmt::print("inertia     {}\n", report["inertia"].get<double>());
    fmt::print("iterations  {} ({})\n", dump(report["iterations"]),
               report["stopped"].get<std::string>());
  }
  fmt::print("seconds     {:.3f}\n",
             report.value("fit_seconds", report.value("predict_seconds", 0.0)));
  fmt::print("read as     {}\n", examples::how_it_was_read(report));
}

}  // namespace

double seconds_since(std::chrono::steady_clock::time_point start) {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

json describe(const memwall::io::table& points, const std::vector<std::size_t>& sizes) {
  json report{{"points", std::reduce(sizes.begin(), sizes.end())}};
  report.update(examples::describe_table(points));
  report["clusters"] = sizes.size();
  report["sizes"] = sizes;
  return report;
}

json describe(const memwall::io::table& points, const kmeans::result& fitted, double seconds) {
  json report = describe(points, fitted.sizes);
  report["iterations"] = fitted.iterations;
  report["stopped"] = name_of(fitted.stopped);
  report["inertia"] = fitted.inertia;
  report["fit_seconds"] = seconds;
  return report;
}

void print_report(const flags& given, const std::function<json()>& work) {
  const json report = examples::with_plain_errors(given.file, work);
  if (given.json) {
    fmt::print("{}\n", dump(report));
  } else if (!uses_standard_output(given)) {
    print_summary(report);
  }
}

}  // namespace kmeans_parts
