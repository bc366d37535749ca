#include "remat_parts/json_scanner.hpp"

#include <fmt/core.h>

#include <cstddef>
#include <stdexcept>
#include <string_view>
#include <utility>
#include <vector>

#include "remat_parts/named_graph.hpp"

namespace remat_parts {
namespace {

using nlohmann::json;

/// The parser's own message, less its code and the raw text that it quotes.
std::string cause_of(const json::exception& error, const std::string& token) {
  if (dynamic_cast<const json::out_of_range*>(&error) != nullptr) {
    return "the number is too large";
  }
  std::string cause = error.what();
  cause.erase(0, cause.find("] ") + 2);
  const std::string quotation = "; last read: '" + token + "'";
  if (const std::size_t at = cause.find(quotation); at != std::string::npos) {
    cause.erase(at, quotation.size());
  }
  const bool is_not_finite = (token.ends_with('N') || token.ends_with('I')) &&
                             cause.find("invalid string") == std::string::npos;
  return cause + (is_not_finite ? "; JSON has no NaN or Infinity" : "");
}

/// nlohmann-json's own builder keeps the last of two equal keys in silence, and with a callback it
/// takes quadratic time on a long list.
class graph_scanner final : public json::json_sax_t {
 public:
  graph_scanner(json& root, const std::function<void(const json&)>& take_node)
      : slot_{&root}, take_node_{&take_node} {}

  bool null() override { return add(nullptr); }
  bool boolean(bool value) override { return add(value); }
  bool number_integer(number_integer_t value) override { return add(value); }
  bool number_unsigned(number_unsigned_t value) override { return add(value); }
  bool number_float(number_float_t value, const string_t& /*text*/) override { return add(value); }
  bool string(string_t& value) override { return add(value); }
  bool binary(binary_t& /*value*/) override { return false; }
  bool start_object(std::size_t /*size*/) override { return open(json::value_t::object); }
  bool start_array(std::size_t /*size*/) override { return open(json::value_t::array); }
  bool end_object() override { return close(); }
  bool end_array() override { return close(); }

  bool key(string_t& name) override {
    if (open_.size() == 1) {
      top_key_ = name;
    } else if (open_.size() == node_depth) {
      node_key_ = name;
    }
    const std::size_t keys_before = open_.back()->size();
    slot_ = &(*open_.back())[name];
    if (open_.back()->size() == keys_before) {
      repetition_ = fmt::format("the key \"{}\" is given twice", printable(name));
      if (!is_in_node()) {
        throw std::invalid_argument{repetition_};
      }
    }
    return true;
  }

  bool parse_error(std::size_t /*position*/, const std::string& token,
                   const json::exception& error) override {
    std::string place;
    if (is_in_node()) {
      place = open_node() + ": ";
      place += node_key_.empty() ? "" : fmt::format("at \"{}\": ", printable(node_key_));
    }
    throw std::invalid_argument{place + cause_of(error, token)};
  }

 private:
  static constexpr std::size_t node_depth = 3;

  [[nodiscard]] bool is_in_list() const {
    return open_.size() >= 2 && top_key_ == "nodes" && open_[1]->is_array();
  }
  [[nodiscard]] bool is_in_node() const { return is_in_list() && open_.size() >= node_depth; }
  [[nodiscard]] std::string open_node() const {
    return node_called(nodes_taken_, name_in(open_[1]->back()));
  }

  json& next_slot() {
    return !open_.empty() && open_.back()->is_array() ? open_.back()->emplace_back() : *slot_;
  }

  bool add(json value) {
    next_slot() = std::move(value);
    return end_value();
  }

  bool open(json::value_t kind) {
    open_.push_back(&(next_slot() = kind));
    return true;
  }

  bool close() {
    open_.pop_back();
    return end_value();
  }

  bool end_value() {
    if (is_in_list() && !is_in_node()) {
      if (!repetition_.empty()) {
        throw std::invalid_argument{open_node() + ": " + repetition_};
      }
      (*take_node_)(open_.back()->back());
      open_.back()->clear();
      node_key_.clear();
      ++nodes_taken_;
    }
    return true;
  }

  std::vector<json*> open_;  ///< The objects and lists that have not ended, outermost first.
  json* slot_;               ///< Where the value of the last key goes.
  const std::function<void(const json&)>* take_node_;
  std::size_t nodes_taken_ = 0;
  std::string top_key_;
  std::string node_key_;
  std::string repetition_;  ///< In a node it is told at the end, when the name is known.
};

}  // namespace

json scan_graph_json(std::istream& text, const std::function<void(const json&)>& take_node) {
  json root;
  graph_scanner scanner{root, take_node};
  json::sax_parse(text, &scanner);
  return root;
}

std::string name_in(const json& node) {
  const auto name = node.find("name");
  return name != node.end() && name->is_string() ? name->get<std::string>() : "";
}

}  // namespace remat_parts
