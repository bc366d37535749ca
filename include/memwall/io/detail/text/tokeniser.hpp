#pragma once

#include <algorithm>
#include <cstdint>
#include <memwall/io/detail/line_reader.hpp>
#include <memwall/io/detail/numbers.hpp>
#include <string>
#include <vector>

namespace memwall::io::detail {

/// n for a number, g for one in groups of thousands, v for what looks like a spoilt or missing
/// value, w for any other word, and a space for nothing.
inline char kind_of(std::string_view cell) {
  constexpr number_state text = number_state::not_a_number;
  if (cell.empty() || parse_number(cell).state != text) {
    return cell.empty() ? ' ' : 'n';
  }
  if (parse_grouped(cell, '.').state != text || parse_grouped(cell, ',').state != text) {
    return 'g';
  }
  const std::size_t start = std::min(cell.find_first_not_of("+-.,($<>~"), cell.size() - 1);
  const bool is_value = is_digit(cell[start]) || cell.starts_with("\xE2\x88\x92") ||  // A minus.
                        is_among(cell, "NA N/A n/a null NULL None ? - #NAME? #N/A") ||
                        (cell.starts_with('#') && cell.ends_with('!'));
  return is_value ? 'v' : 'w';
}

constexpr bool is_number_kind(char kind) { return kind == 'n' || kind == 'g'; }
inline bool is_numeric(std::string_view cell) { return is_number_kind(kind_of(cell)); }

inline std::size_t count_of(std::string_view kinds, std::string_view wanted) {
  return static_cast<std::size_t>(std::ranges::count_if(
      kinds, [&](char kind) { return std::ranges::count(wanted, kind) > 0; }));
}

enum class stray_quote : std::uint8_t { none, misplaced, unclosed };

/// Cuts a row into cells, with the quotes of RFC 4180. A quote that is not closed at the end of a
/// cell, or that would swallow rows, is a letter.
class tokeniser {
 public:
  /// A space stands for any run of spaces and tabs.
  explicit tokeniser(char separator) : separator_{separator} {}

  [[nodiscard]] std::size_t size() const { return cells_.size(); }
  /// The cells up to the last that holds something. It is 0 for a blank row.
  [[nodiscard]] std::size_t width() const { return width_; }
  /// Without its quotes or the blanks around it.
  std::string_view operator[](std::size_t col) const {
    return {text_ + cells_[col].first, cells_[col].second};
  }

  /// The `kind_of` each cell.
  [[nodiscard]] std::string kinds() const {
    std::string found(size(), ' ');
    for (std::size_t col = 0; col < size(); ++col) {
      found[col] = kind_of((*this)[col]);
    }
    return found;
  }

  /// Splits the current line, and joins to it any lines that its quotes hold. Returns the width.
  std::size_t split_row(line_reader& lines) {
    if (split(lines.text(), lines) == stray_quote::unclosed && !lines.text().starts_with('#')) {
      join_quoted_lines(lines);
    }
    return width_;
  }

  /// Says whether a cell starts with a quote that is a letter.
  stray_quote split(std::string_view text, const line_reader& lines) {
    const char separator = separator_;
    const char other = separator == ' ' ? '\t' : separator;
    const auto is_blank = [&](char byte) {
      return byte == ' ' || (byte == '\t' && separator != '\t');
    };
    const auto ends_cell = [&](std::size_t at) {
      return at == text.size() || text[at] == separator || text[at] == other;
    };
    const auto skip_blanks = [&](std::size_t at) {
      while (at < text.size() && is_blank(text[at])) {
        ++at;
      }
      return at;
    };
    text_ = text.data();
    cells_.clear();
    width_ = 0;
    stray_quote stray = stray_quote::none;
    for (std::size_t at = skip_blanks(0); at < text.size() + (separator == ' ' ? 0 : 1);
         at = skip_blanks(at + 1)) {
      std::size_t first = at;
      std::size_t last = 0;
      if (at < text.size() && text[at] == '"') {
        const std::size_t close = closing_quote(text, at);
        const std::size_t after = separator == ' ' ? close + 1 : skip_blanks(close + 1);
        if (close < text.size() && ends_cell(after)) {
          first = skip_blanks(first + 1), last = close, at = after;
        } else {
          stray = close < text.size() ? stray_quote::misplaced : stray_quote::unclosed;
        }
      }
      while (!ends_cell(at)) {
        ++at;
      }
      for (last = last > 0 ? last : at; last > first && is_blank(text[last - 1]);) {
        --last;
      }
      cells_.emplace_back(static_cast<std::uint32_t>(first),
                          static_cast<std::uint32_t>(last - first));
      // A lone "" is how a missing value is written in a table of one column: no blank row.
      width_ = last > first || text == "\"\"" ? cells_.size() : width_;
      if (cells_.size() > max_columns + (last > first ? 0 : 1)) {
        lines.refuse("it is over the limit of ", max_columns, " columns");
      }
    }
    return stray;
  }

 private:
  static std::size_t closing_quote(std::string_view text, std::size_t opening) {
    std::size_t close = text.find('"', opening + 1);
    while (close < text.size() && text.substr(close, 2) == "\"\"") {
      close = text.find('"', close + 2);
    }
    return std::min(close, text.size());
  }

  /// Two lines are rows, and so lie in no quotes, if they have as many cells and a number in the
  /// same column.
  [[gnu::noinline]] void join_quoted_lines(line_reader& lines) {
    line_reader joined = lines;
    std::string above = kinds();
    bool are_rows = false;
    std::size_t quotes = 1;
    for (std::optional<std::string_view> line;
         quotes % 2 == 1 && !are_rows && (line = joined.extend());) {
      quotes += count_of(*line, "\"");
      split(*line, lines);
      const std::string below = kinds();
      for (std::size_t col = 0; col < below.size() && below.size() == above.size(); ++col) {
        are_rows = are_rows || (is_number_kind(above[col]) && is_number_kind(below[col]));
      }
      above = width_ > 0 && !line->starts_with("# ") ? below : above;
    }
    if (!are_rows && split(joined.text(), lines) == stray_quote::none) {
      lines = joined;
    } else {
      split(lines.text(), lines);
    }
  }

  char separator_;
  const char* text_ = nullptr;
  std::vector<std::pair<std::uint32_t, std::uint32_t>>
      cells_;  ///< Where each starts, and its size.
  std::size_t width_ = 0;
};

}  // namespace memwall::io::detail
