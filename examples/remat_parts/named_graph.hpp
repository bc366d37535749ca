#pragma once

#include <cstddef>
#include <memwall/pebbling/problems.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace remat_parts {

/// A graph in topological order, with what its file calls each node.
struct named_graph {
  memwall::pebbling::graph problem{};
  std::vector<std::string> names{};    ///< In UTF-8, as the file has them. They may be empty.
  std::vector<std::size_t> numbers{};  ///< Each node's place in the file.

  /// For lists, as in "relu (7)".
  [[nodiscard]] std::string label(std::size_t node) const;

  /// An error of the library's, with the file's numbers, names and keys.
  [[nodiscard]] std::string in_file_terms(std::string_view message) const;
};

/// False for a view, and for a further output.
inline bool is_operation(const memwall::pebbling::node& one) {
  return !one.view_of && !one.output_of;
}

/// Valid UTF-8, made fit for a terminal or for XML: cut short if it is long, and with escapes for
/// characters that control, break or turn a line.
std::string printable(std::string_view text);

/// For errors, as in `node 7 ("relu")`.
std::string node_called(std::size_t number, std::string_view name);

}  // namespace remat_parts
