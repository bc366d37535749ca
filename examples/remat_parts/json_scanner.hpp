#pragma once

#include <functional>
#include <istream>
#include <nlohmann/json.hpp>
#include <string>

namespace remat_parts {

/// Parses a JSON text, and gives each element of its top-level list "nodes" to `take_node` as it
/// ends, so that a large graph is never held as JSON. Returns the rest, in which that list is
/// empty. Bad syntax and repeated keys throw a `std::invalid_argument` that names the node.
nlohmann::json scan_graph_json(std::istream& text,
                               const std::function<void(const nlohmann::json&)>& take_node);

/// The "name" of an element of "nodes", or nothing if that is no text.
std::string name_in(const nlohmann::json& node);

}  // namespace remat_parts
