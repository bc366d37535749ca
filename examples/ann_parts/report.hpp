#pragma once

// What both commands report.

#include <fmt/core.h>

#include <cstddef>
#include <memwall/core/unit_text.hpp>
#include <memwall/hashing/vector_index.hpp>
#include <string>

#include "ann_parts/flags.hpp"
#include "common/table_report.hpp"

namespace ann_parts {

using examples::json;

inline json describe(const memwall::hashing::vector_index& index, const memwall::io::table& read) {
  const memwall::hashing::index_layout layout = index.layout();
  json report{{"vectors", index.size()},
              {"metric", metric_names.at(static_cast<std::size_t>(index.metric()))},
              {"code", code_names.at(static_cast<std::size_t>(layout.code))},
              {"buckets", layout.buckets},
              {"keeps_vectors", layout.keeps_vectors},
              {"index_bytes", layout.memory.count()}};
  report.update(examples::describe_table(read));
  return report;
}

/// The lines of a summary for the keys of `describe`.
inline void print_description(const json& report) {
  const auto count = [&](const char* key) { return report[key].get<std::size_t>(); };
  fmt::print("index       {} x {} by {}, in {}\n", count("vectors"), count("dimensions"),
             report["metric"].get<std::string>(),
             memwall::to_text(memwall::bytes{count("index_bytes")}));
  fmt::print("layout      {} in {} bucket(s), {} the vectors\n", report["code"].get<std::string>(),
             count("buckets"), report["keeps_vectors"].get<bool>() ? "with" : "without");
  fmt::print("read as     {}\n", examples::how_it_was_read(report));
  if (!report["columns"].empty()) {
    fmt::print("columns     {}\n", examples::first_few(report["columns"]));
  }
}

}  // namespace ann_parts
