#include "kmeans_parts/report.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <new>
#include <numeric>
#include <stdexcept>
#include <string>

#include "kmeans_parts/inputs.hpp"
#include "kmeans_parts/outputs.hpp"

namespace kmeans_parts {
namespace {

namespace kmeans = memwall::kmeans;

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

/// Users' text need not be valid UTF-8.
std::string dump(const json& value) {
  return value.dump(-1, ' ', false, json::error_handler_t::replace);
}

std::string first_few(const json& list) {
  constexpr std::size_t most = 20;
  std::string text;
  for (std::size_t at = 0; at < std::min(list.size(), most); ++at) {
    text += (at == 0 ? "" : ", ") + dump(list[at]);
  }
  return list.size() > most ? fmt::format("{} and {} more", text, list.size() - most) : text;
}

/// As the flags spell it, or null.
json spelt(char mark) {
  const std::map<char, json> names{{'\0', nullptr}, {',', "comma"}, {';', "semicolon"},
                                   {'\t', "tab"},   {' ', "space"}, {'.', "point"}};
  return names.contains(mark) ? names.at(mark) : json(std::string{mark});
}

std::string how_it_was_read(const json& report) {
  std::string text = report["format"];
  if (report["format"] == "text") {
    for (const char* key : {"separator", "decimal"}) {
      text +=
          report[key].is_null() ? "" : fmt::format(", {} {}", key, report[key].get<std::string>());
    }
    text +=
        report["header_row"] == 0 ? ", no header" : ", header in row " + dump(report["header_row"]);
    text += ", points from row " + dump(report["first_row"]);
  }
  return fmt::format("{}, {} of {} columns", text, dump(report["dimensions"]),
                     dump(report["file_columns"]));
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
  fmt::print("read as     {}\n", how_it_was_read(report));
}

/// Drops the library function's name, and says how it counts, which is not as the reader does.
std::string in_users_terms(std::string message) {
  if (message.starts_with("kmeans::")) {
    message.erase(0, message.find(' ') + 1);
  }
  const bool has_row = message.find("row ") != std::string::npos;
  return has_row ? message + " (counting from 0, among the rows and columns read)" : message;
}

}  // namespace

double seconds_since(std::chrono::steady_clock::time_point start) {
  return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

json describe(const memwall::io::table& points, const std::vector<std::size_t>& sizes) {
  return {{"points", std::reduce(sizes.begin(), sizes.end())},
          {"dimensions", points.cols},
          {"columns", points.names},
          {"format", format_names().at(static_cast<std::size_t>(points.layout.format))},
          {"separator", spelt(points.layout.width > 1 ? points.layout.separator : '\0')},
          {"decimal", spelt(points.layout.decimal)},
          {"header_row", points.layout.header_line},
          {"first_row", points.layout.first_line},
          {"file_columns", points.layout.width},
          {"clusters", sizes.size()},
          {"sizes", sizes}};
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
  json report;
  try {
    report = work();
  } catch (const std::bad_alloc&) {
    throw std::runtime_error{"there is not enough memory for " + given.file};
  } catch (const memwall::invalid_argument& error) {
    throw std::runtime_error{in_users_terms(error.what())};
  }
  if (given.json) {
    fmt::print("{}\n", dump(report));
  } else if (!uses_standard_output(given)) {
    print_summary(report);
  }
}

}  // namespace kmeans_parts
