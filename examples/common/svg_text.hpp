#pragma once

#include <fmt/core.h>

#include <string>
#include <string_view>

namespace examples {

inline std::string escaped_for_svg(std::string_view words) {
  std::string escaped;
  for (const char letter : words) {
    const bool is_markup = letter == '<' || letter == '>' || letter == '&';
    escaped += is_markup ? fmt::format("&#{};", int{letter}) : std::string{letter};
  }
  return escaped;
}

/// `words` are plain, and are escaped.
inline std::string text_at(double x, double y, std::string_view words,
                           std::string_view style = "") {
  return fmt::format("<text x='{:.1f}' y='{:.1f}' {}>{}</text>\n", x, y, style,
                     escaped_for_svg(words));
}

/// A whole picture, 760 wide, whose text is centred unless it says otherwise.
inline std::string svg_page(double height, std::string_view content) {
  return fmt::format(
      "<svg xmlns='http://www.w3.org/2000/svg' width='760' height='{0}' viewBox='0 0 760 {0}' "
      "font-family='sans-serif' font-size='13' text-anchor='middle'>\n"
      "<rect width='760' height='{0}' fill='white'/>\n{1}</svg>\n",
      height, content);
}

}  // namespace examples
