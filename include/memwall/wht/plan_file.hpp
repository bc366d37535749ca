#pragma once

#include <memwall/core/process.hpp>
#include <memwall/wht/formula.hpp>
#include <string>
#include <string_view>
#include <vector>

namespace memwall::wht {
namespace detail {

inline constexpr std::string_view plan_magic = "memwall wht plan ";

template <class T>
std::string element_name() {
  return (std::is_integral_v<T> ? "int" : "float") + std::to_string(8 * sizeof(T));
}

MEMWALL_DECL std::string checksum_line(std::string_view lines);
MEMWALL_DECL std::string read_plan_file(const file_path& path);

/// The formulas of a whole and undamaged plan. `subject` starts each message.
MEMWALL_DECL std::vector<formula> formulas_in(std::string_view text, const std::string& element,
                                              const std::string& subject);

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
plan<T> load_plan(const file_path& path) {
  return detail::plan_in<T>(detail::read_plan_file(path), "wht::load_plan: " + path.string());
}

/// If it fails, any old file is left whole.
template <element T>
void save_plan(const plan<T>& formulas, const file_path& path) {
  replace_file("wht::save_plan", path, to_string(formulas));
}

}  // namespace memwall::wht

#ifndef MEMWALL_SEPARATE_COMPILATION
#include <memwall/wht/detail/search/plan_format.ipp>
#endif
