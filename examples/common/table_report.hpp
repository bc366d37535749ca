#pragma once

// What a program tells its user of the table that it read.

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <new>
#include <nlohmann/json.hpp>
#include <stdexcept>
#include <string>

#include "common/table_input.hpp"

namespace examples {

using json = nlohmann::ordered_json;

/// Users' text need not be valid UTF-8.
inline std::string dump(const json& value) {
  return value.dump(-1, ' ', false, json::error_handler_t::replace);
}

inline std::string first_few(const json& list) {
  constexpr std::size_t most = 20;
  std::string text;
  for (std::size_t at = 0; at < std::min(list.size(), most); ++at) {
    text += (at == 0 ? "" : ", ") + dump(list[at]);
  }
  return list.size() > most ? fmt::format("{} and {} more", text, list.size() - most) : text;
}

/// As the flags spell it, or null.
inline json spelt(char mark) {
  const std::map<char, json> names{{'\0', nullptr}, {',', "comma"}, {';', "semicolon"},
                                   {'\t', "tab"},   {' ', "space"}, {'.', "point"}};
  return names.contains(mark) ? names.at(mark) : json(std::string{mark});
}

inline json describe_table(const memwall::io::table& read) {
  return {{"dimensions", read.cols},
          {"columns", read.names},
          {"format", format_names().at(static_cast<std::size_t>(read.layout.format))},
          {"separator", spelt(read.layout.width > 1 ? read.layout.separator : '\0')},
          {"decimal", spelt(read.layout.decimal)},
          {"header_row", read.layout.header_line},
          {"first_row", read.layout.first_line},
          {"file_columns", read.layout.width}};
}

/// `report` has the keys of `describe_table`.
inline std::string how_it_was_read(const json& report) {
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

inline std::string without_caller(const std::string& message) {
  const bool has_caller = message.starts_with("kmeans::") || message.starts_with("hashing::");
  return message.substr(has_caller ? message.find(' ') + 1 : 0);
}

/// Drops the library function's name, and says how it counts, which is not as the reader does.
inline std::string in_users_terms(std::string message) {
  message = without_caller(message);
  const bool has_row = message.find("row ") != std::string::npos;
  return has_row ? message + " (counting from 0, among the rows and columns read)" : message;
}

/// Returns `work()`, which reads `file`, and words its failures for the program's user.
json with_plain_errors(const std::string& file, const auto& work) {
  try {
    return work();
  } catch (const std::bad_alloc&) {
    throw std::runtime_error{"there is not enough memory for " + file};
  } catch (const memwall::invalid_argument& error) {
    throw std::runtime_error{in_users_terms(error.what())};
  } catch (const memwall::file_error& error) {
    throw std::runtime_error{without_caller(error.what())};
  } catch (const memwall::numeric_error& error) {
    throw std::runtime_error{without_caller(error.what())};
  }
}

}  // namespace examples
