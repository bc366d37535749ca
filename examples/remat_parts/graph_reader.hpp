#pragma once

#include <istream>
#include <string_view>

#include "remat_parts/named_graph.hpp"

namespace remat_parts {

/// Reads a graph's JSON, sorts it, and has the library check it. Its budget is unlimited. A fault
/// is a `memwall::file_error`, which starts with `source` and names the node.
named_graph read_graph(std::istream& text, std::string_view source);

}  // namespace remat_parts
