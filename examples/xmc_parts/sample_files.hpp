#pragma once

// Reads a file of samples, and refuses one that a network could make nothing of.

#include <fmt/core.h>

#include <algorithm>
#include <cstddef>
#include <memwall/io/read_sparse.hpp>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "common/table_input.hpp"
#include "datasets/input_file.hpp"

namespace xmc_parts {

using memwall::io::sparse_samples;

struct sample_file : sparse_samples {
  std::string name;

  [[noreturn]] void refuse(std::string_view cause) const {
    throw std::runtime_error{fmt::format("{}: {}", name, cause)};
  }
};

/// A table or numbered samples, read as text, may meet a few numbers among a network's words.
inline bool has_words(const sparse_samples& set) {
  return set.feature_values.size() > set.unknown_words ||
         std::ranges::any_of(set.feature_values, [&](const auto& word) {
           return set.names.words[word.first].find_first_not_of("0123456789+-.,") !=
                  std::string::npos;
         });
}

inline sample_file read_samples(const std::string& path,
                                const memwall::io::sparse_options& limits) {
  datasets::input_file stream{path == "-" ? "/dev/stdin" : path};
  const std::string name = path == "-" ? "standard input" : path;
  sample_file set{memwall::io::read_sparse(stream, limits, name), name};
  if (set.names.is_text() && !has_words(set)) {
    set.refuse("the network was trained on text, and knows none of the words here");
  }
  if (set.feature_values.empty()) {
    set.refuse("no sample has a feature; a table's rows must be written as id:value pairs");
  }
  return set;
}

inline void drop_unlabelled(sparse_samples& set) {
  std::size_t kept = 0;
  std::size_t end = 0;
  for (std::size_t row = 0; row < set.size(); ++row) {
    const std::size_t start = std::exchange(end, set.feature_starts[row + 1]);
    if (set.label_starts[row + 1] > set.label_starts[kept]) {
      std::size_t to = set.feature_starts[kept++];
      for (std::size_t from = start; from < end; ++from) {
        set.feature_values[to++] = set.feature_values[from];
      }
      set.feature_starts[kept] = to;
      set.label_starts[kept] = set.label_starts[row + 1];
    }
  }
  set.feature_starts.resize(kept + 1);
  set.label_starts.resize(kept + 1);
  set.feature_values.resize(set.feature_starts.back());
}

/// As in fastText, a line of text with no label is not scored.
inline sample_file read_labelled(const std::string& path,
                                 const memwall::io::sparse_options& limits) {
  sample_file set = read_samples(path, limits);
  if (set.label_ids.empty()) {
    set.refuse("no sample has a label");
  }
  if (set.names.is_text()) {
    drop_unlabelled(set);
  }
  return set;
}

/// None if `path` is empty.
inline std::vector<float> read_weights(const std::string& path, const sample_file& set) {
  if (path.empty()) {
    return {};
  }
  const memwall::io::table read = examples::read_table_file(path, {.as_is = true}, false);
  if (read.rows != set.size() || read.cols != 1) {
    throw std::runtime_error{
        fmt::format("{}: it has {} rows of {} numbers; it must have one number for each of the {} "
                    "samples of {}",
                    path, read.rows, read.cols, set.size(), set.name)};
  }
  return std::visit([](const auto& held) { return std::vector<float>(held.begin(), held.end()); },
                    read.values);
}

}  // namespace xmc_parts
