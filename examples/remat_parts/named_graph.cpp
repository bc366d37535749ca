#include "remat_parts/named_graph.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <bit>
#include <charconv>
#include <cstdint>
#include <map>

namespace remat_parts {
namespace {

bool disturbs_a_line(std::uint32_t code) {
  const auto is_within = [code](std::uint32_t least, std::uint32_t most) {
    return code >= least && code <= most;
  };
  return code < 0x20 || is_within(0x7F, 0x9F) || code == 0x61C || is_within(0x200E, 0x200F) ||
         is_within(0x2028, 0x202E) || is_within(0x2066, 0x2069) || is_within(0xFFFE, 0xFFFF);
}

/// Takes the name of a field of `node` off the front of `rest`, and gives the file's key for it.
std::string take_key(std::string_view& rest) {
  const std::map<std::string_view, std::string_view> renamed{
      {"size", "bytes"}, {"is_kept", "kept"}, {"is_recomputable", "recomputable"}};
  const std::string_view field =
      rest.substr(0, rest.find_first_not_of("abcdefghijklmnopqrstuvwxyz_"));
  rest.remove_prefix(field.size());
  return std::string{renamed.contains(field) ? renamed.at(field) : field};
}

}  // namespace

std::string printable(std::string_view text) {
  constexpr int most_characters = 80;
  std::string shown;
  for (int characters = 0; !text.empty() && characters < most_characters; ++characters) {
    const auto lead = static_cast<unsigned char>(text.front());
    const auto ones = static_cast<unsigned>(std::countl_one(lead));
    const std::string_view character = text.substr(0, std::max(ones, 1U));
    std::uint32_t code = lead & (0x7FU >> ones);
    for (const char more : character.substr(1)) {
      code = (code << 6U) | (static_cast<unsigned char>(more) & 0x3FU);
    }
    shown += disturbs_a_line(code) ? fmt::format("\\u{:04x}", code) : std::string{character};
    text.remove_prefix(character.size());
  }
  return text.empty() ? shown : shown + "...";
}

std::string node_called(std::size_t number, std::string_view name) {
  return name.empty() ? fmt::format("node {}", number)
                      : fmt::format("node {} (\"{}\")", number, printable(name));
}

std::string named_graph::label(std::size_t node) const {
  return names[node].empty() ? fmt::format("node {}", numbers[node])
                             : fmt::format("{} ({})", printable(names[node]), numbers[node]);
}

std::string named_graph::in_file_terms(std::string_view message) const {
  if (const std::size_t caller_end = message.find(": "); caller_end != std::string_view::npos) {
    message.remove_prefix(caller_end + 2);
  }
  constexpr std::string_view opening = "nodes[";
  std::string told;
  for (std::size_t at = message.find(opening); at != std::string_view::npos;
       at = message.find(opening)) {
    const std::size_t end = message.find(']', at);
    std::size_t node = 0;
    std::from_chars(&message[at + opening.size()], &message[end], node);
    told.append(message.substr(0, at)).append(node_called(numbers.at(node), names.at(node)));
    message.remove_prefix(end + 1);
    if (message.starts_with('.')) {
      message.remove_prefix(1);
      told += fmt::format(": \"{}\"", take_key(message));
    }
  }
  return told.append(message);
}

}  // namespace remat_parts
