#pragma once

// A plan as lines of text:
//
//   memwall wht plan 1     the magic and the format's version
//   float32                the element
//   [3,7]                  a formula, for each size that has one, in ascending order
//   crc32 1a2b3c4d         of the lines above, each trimmed and ended by one line feed

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memwall/core/detail/checksum.hpp>
#include <memwall/core/detail/whole_file.hpp>
#include <memwall/core/error.hpp>
#include <memwall/wht/formula.hpp>
#include <memwall/wht/plan.hpp>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace memwall::wht {
namespace detail {

inline constexpr std::string_view plan_magic = "memwall wht plan ";
inline constexpr std::size_t max_plan_bytes = 65536;  // The longest plan has under 4,000.

template <class T>
std::string element_name() {
  return (std::is_integral_v<T> ? "int" : "float") + std::to_string(8 * sizeof(T));
}

inline std::string checksum_line(std::string_view lines) {
  const std::uint32_t sum = memwall::detail::crc32(lines);
  std::string line = "crc32 ";
  for (int shift = 28; shift >= 0; shift -= 4) {
    line += "0123456789abcdef"[(sum >> shift) % 16];
  }
  return line;
}

/// Trimmed, and without the blank ones or a byte-order mark.
inline std::vector<std::string_view> filled_lines(std::string_view text) {
  constexpr std::string_view blanks = " \t\r\n";
  std::vector<std::string_view> lines;
  std::size_t at = text.starts_with("\xEF\xBB\xBF") ? 3 : 0;
  while ((at = text.find_first_not_of(blanks, at)) != std::string_view::npos) {
    const std::string_view line = text.substr(at, text.find_first_of("\r\n", at) - at);
    lines.push_back(line.substr(0, line.find_last_not_of(blanks) + 1));
    at += line.size();
  }
  return lines;
}

/// The formulas of a whole and undamaged plan. `subject` starts each message.
inline std::vector<formula> formulas_in(std::string_view text, const std::string& element,
                                        const std::string& subject) {
  const std::vector<std::string_view> lines = filled_lines(text);
  if (lines.empty() || !lines[0].starts_with(plan_magic) ||
      lines[0].find_first_not_of("0123456789", plan_magic.size()) != std::string_view::npos) {
    fail<file_error>(subject, " is not a plan: it must be UTF-8, and start with \"", plan_magic,
                     "1\"");
  }
  if (lines[0].substr(plan_magic.size()) != "1") {
    fail<file_error>(subject, " has a format other than version 1, the only one known here");
  }
  std::string summed;
  for (std::size_t at = 0; at + 1 < lines.size(); ++at) {
    (summed += lines[at]) += '\n';
  }
  if (lines.size() < 3 || lines.back() != checksum_line(summed)) {
    fail<file_error>(subject, " is cut short or changed: its last line is not its checksum");
  }
  if (lines[1] != element) {
    fail<file_error>(subject, " is for ", lines[1].substr(0, 16), ", not ", element);
  }
  std::vector<formula> trees;
  for (std::size_t at = 2; at + 1 < lines.size(); ++at) {
    try {
      trees.push_back(formula::parse(lines[at]));
    } catch (const invalid_argument& error) {
      fail<file_error>(subject, ", formula ", at - 1, ": ", error.what());
    }
    if (at > 2 && trees.back().bits() <= trees[trees.size() - 2].bits()) {
      fail<file_error>(subject, ", formula ", at - 1, ": it must be larger than the one before");
    }
  }
  return trees;
}

template <element T>
plan<T> plan_in(std::string_view text, const std::string& subject) {
  plan<T> formulas;
  for (const formula& tree : formulas_in(text, element_name<T>(), subject)) {
    formulas.set(tree);
  }
  return formulas;
}

}  // namespace detail

template <element T>
std::string to_string(const plan<T>& formulas) {
  std::string text = std::string{detail::plan_magic} + "1\n" + detail::element_name<T>() + '\n';
  for (unsigned bits = 0; bits <= max_bits; ++bits) {
    if (const formula* tree = formulas.find(bits)) {
      text += to_string(*tree) + '\n';
    }
  }
  return text + detail::checksum_line(text) + '\n';
}

/// Reads what `to_string` writes. This and the two below throw `file_error`.
template <element T>
plan<T> parse_plan(std::string_view text) {
  return detail::plan_in<T>(text, "wht::parse_plan: the text");
}

template <element T>
plan<T> load_plan(const std::filesystem::path& path) {
  return detail::plan_in<T>(
      memwall::detail::read_small_file("wht::load_plan", path, detail::max_plan_bytes),
      "wht::load_plan: " + path.string());
}

/// If it fails, any old file is left whole.
template <element T>
void save_plan(const plan<T>& formulas, const std::filesystem::path& path) {
  memwall::detail::write_whole_file("wht::save_plan", path, to_string(formulas));
}

}  // namespace memwall::wht
