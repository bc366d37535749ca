#pragma once

#include "remat_parts/named_graph.hpp"

namespace remat_parts {

/// Puts every node after those that it names, and renumbers what they name. At each place goes the
/// file's first node that can, so a sorted graph stays as it is. An unknown node or a cycle throws
/// a `std::invalid_argument` that names the node.
void sort_topologically(named_graph& graph);

}  // namespace remat_parts
