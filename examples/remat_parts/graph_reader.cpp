#include "remat_parts/graph_reader.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <cmath>
#include <cstdint>
#include <initializer_list>
#include <memwall/pebbling.hpp>
#include <optional>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include "remat_parts/json_scanner.hpp"
#include "remat_parts/node_order.hpp"

namespace remat_parts {
namespace {

namespace pebbling = memwall::pebbling;
using nlohmann::json;

std::string lower_case_letters(std::string_view key) {
  std::string letters;
  for (const char letter : key) {
    if (letter != '_' && letter != '-' && letter != ' ') {
      letters += static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
    }
  }
  return letters;
}

/// Whether they differ by at most one letter added, dropped or changed, or by two that are swapped.
bool is_one_slip_apart(std::string_view one, std::string_view other) {
  for (; !one.empty() && other.starts_with(one.front()); one.remove_prefix(1)) {
    other.remove_prefix(1);
  }
  for (; !one.empty() && other.ends_with(one.back()); one.remove_suffix(1)) {
    other.remove_suffix(1);
  }
  return (one.size() <= 1 && other.size() <= 1) ||
         (one.size() == 2 && other == std::string{one[1], one[0]});
}

/// Lists and objects are not written out: they may be of any depth.
std::string described(const json& value) {
  if (value.is_structured()) {
    return value.is_array() ? "a list" : "an object";
  }
  return value.is_string() ? fmt::format("the text \"{}\"", printable(value.get<std::string>()))
                           : value.dump();
}

/// Reads the values of a JSON object. A key that is not `required` may be absent or null.
class field_reader {
 public:
  /// `place` starts every error.
  field_reader(const json& object, std::string place) : object_{&object}, place_{std::move(place)} {
    if (!object.is_object()) {
      refuse("it", object, "an object");
    }
  }

  void require(const char* key) const {
    if (!object_->contains(key)) {
      throw std::invalid_argument{fmt::format("{}the key \"{}\" is missing", place_, key)};
    }
    if (find(key) == nullptr) {
      refuse(quoted(key), nullptr, "given");
    }
  }

  /// Unknown keys are ignored, so one that was meant for `key` would change the plan in silence.
  void refuse_misspelt(const char* key, std::initializer_list<std::string_view> synonyms) const {
    if (object_->contains(key)) {
      return;
    }
    const std::string meant = lower_case_letters(key);
    for (const auto& [given, value] : object_->get_ref<const json::object_t&>()) {
      const std::string letters = lower_case_letters(given);
      if (is_one_slip_apart(letters, meant) || std::ranges::count(synonyms, letters) != 0) {
        throw std::invalid_argument{fmt::format(R"({}the key "{}" is unknown; did you mean "{}"?)",
                                                place_, printable(given), key)};
      }
    }
  }

  /// Null unless the key has a value, which must satisfy `is_allowed`.
  const json* typed(const char* key, bool (json::*is_allowed)() const noexcept,
                    const char* allowed) const {
    const json* const value = find(key);
    if (value != nullptr && !(value->*is_allowed)()) {
      refuse(quoted(key), *value, allowed);
    }
    return value;
  }

  [[nodiscard]] bool flag(const char* key, bool otherwise) const {
    const json* const value = typed(key, &json::is_boolean, "true or false");
    return value == nullptr ? otherwise : value->get<bool>();
  }

  /// The library checks its range.
  [[nodiscard]] double cost(const char* key) const {
    const json* const value = typed(key, &json::is_number, "a number");
    return value == nullptr ? 0 : value->get<double>();
  }

  [[nodiscard]] memwall::bytes size(const char* key, std::uint64_t otherwise = 0) const {
    const json* const value = find(key);
    return memwall::bytes{value == nullptr ? otherwise : whole(*value, quoted(key), size_rule)};
  }

  [[nodiscard]] std::optional<std::size_t> node(const char* key) const {
    const json* const value = find(key);
    return value == nullptr ? std::nullopt : std::optional{whole(*value, quoted(key), node_rule)};
  }

  [[nodiscard]] std::vector<std::size_t> nodes(const char* key) const {
    std::vector<std::size_t> numbers;
    if (const json* const list = typed(key, &json::is_array, "a list of nodes' numbers")) {
      const std::string subject = "one of " + quoted(key);
      for (const json& value : *list) {
        numbers.push_back(whole(value, subject, node_rule));
      }
    }
    return numbers;
  }

 private:
  static constexpr const char* size_rule = "a whole number of bytes, not negative";
  static constexpr const char* node_rule = "a node's number, counted from 0";

  static std::string quoted(const char* key) { return '"' + std::string{key} + '"'; }

  [[nodiscard]] const json* find(const char* key) const {
    const auto found = object_->find(key);
    return found == object_->end() || found->is_null() ? nullptr : &*found;
  }

  [[noreturn]] void refuse(std::string_view subject, const json& value, const char* rule) const {
    throw std::invalid_argument{
        fmt::format("{}{} is {}; it must be {}", place_, subject, described(value), rule)};
  }

  [[nodiscard]] std::uint64_t whole(const json& value, std::string_view subject,
                                    const char* rule) const {
    if (value.is_number_unsigned()) {
      return value.get<std::uint64_t>();
    }
    const double number = value.is_number() ? value.get<double>() : -1;
    if (number < 0 || number != std::floor(number)) {
      refuse(subject, value, rule);
    }
    if (number >= 0x1p64) {
      refuse(subject, value, "far smaller");
    }
    return static_cast<std::uint64_t>(number);
  }

  const json* object_;
  std::string place_;
};

void add_node(named_graph& graph, const json& object) {
  const std::size_t number = graph.names.size();
  graph.numbers.push_back(number);
  const field_reader fields{object,
                            node_called(number, graph.names.emplace_back(name_in(object))) + ": "};
  fields.typed("name", &json::is_string, "a text");
  fields.refuse_misspelt("recomputable", {"isrecomputable", "recompute", "recomputeable"});
  fields.refuse_misspelt("kept", {"iskept", "keep"});
  fields.refuse_misspelt("workspace", {"workspacebytes", "workspacesize"});
  fields.refuse_misspelt("view_of", {});
  fields.refuse_misspelt("output_of", {});
  fields.refuse_misspelt("overwrites", {"inplace"});
  fields.refuse_misspelt("after", {});
  const pebbling::node& made = graph.problem.nodes.emplace_back(
      pebbling::node{.cost = fields.cost("cost"),
                     .size = fields.size("bytes"),
                     .inputs = fields.nodes("inputs"),
                     .is_recomputable = fields.flag("recomputable", true),
                     .is_kept = fields.flag("kept", false),
                     .workspace = fields.size("workspace"),
                     .view_of = fields.node("view_of"),
                     .output_of = fields.node("output_of"),
                     .overwrites = fields.node("overwrites"),
                     .after = fields.nodes("after")});
  if (is_operation(made)) {
    fields.require("cost");
    fields.require("inputs");
  }
  if (!made.view_of) {
    fields.require("bytes");
  }
}

void read_top_level(pebbling::graph& problem, const json& root) {
  const field_reader fields{root, ""};
  fields.require("nodes");
  fields.typed("nodes", &json::is_array, "a list");
  if (problem.nodes.empty()) {
    throw std::invalid_argument{"the list \"nodes\" is empty"};
  }
  fields.refuse_misspelt("alignment", {"align"});
  fields.refuse_misspelt("spill", {});
  problem.alignment = fields.size("alignment", 1);
  if (const json* const spill = fields.typed("spill", &json::is_object, "an object")) {
    const field_reader costs{*spill, "in \"spill\": "};
    costs.require("write");
    costs.require("read");
    problem.spill = {.write = costs.cost("write"), .read = costs.cost("read")};
  }
}

}  // namespace

named_graph read_graph(std::istream& text, std::string_view source) {
  named_graph graph{.problem = {.budget = memwall::bytes{pebbling::unlimited}}};
  try {
    read_top_level(graph.problem,
                   scan_graph_json(text, [&](const json& node) { add_node(graph, node); }));
    sort_topologically(graph);
    static_cast<void>(pebbling::plan_store_all(graph.problem));
  } catch (const memwall::invalid_argument& error) {
    throw memwall::file_error{fmt::format("{}: {}", source, graph.in_file_terms(error.what()))};
  } catch (const std::invalid_argument& error) {
    throw memwall::file_error{fmt::format("{}: {}", source, error.what())};
  }
  return graph;
}

}  // namespace remat_parts
