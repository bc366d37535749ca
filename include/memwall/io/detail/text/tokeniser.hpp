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
    return {text_.data() + cells_[col].first, cells_[col].second};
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
    text_ = text;
    cells_.clear();
    width_ = 0;
    stray_quote stray = stray_quote::none;
    const std::size_t end = text.size() + (separator_ == ' ' ? 0 : 1);
    for (std::size_t at = skip_blanks(0); at < end; at = skip_blanks(at + 1)) {
      at = at < text.size() && text[at] == '"' ? add_quoted(at, stray) : add_plain(at);
      if (cells_.size() > max_columns + (width_ == cells_.size() ? 0 : 1)) {
        lines.refuse("it is over the limit of ", max_columns, " columns");
      }
    }
    // A lone "" is how a missing value is written in a table of one column: no blank row.
    width_ = text == "\"\"" ? 1 : width_;
    return stray;
  }

 private:
  [[nodiscard]] bool is_blank(char byte) const {
    return byte == ' ' || (byte == '\t' && separator_ != '\t');
  }

  [[nodiscard]] bool ends_cell(std::size_t at) const {
    return at == text_.size() || text_[at] == separator_ || text_[at] == other_separator_;
  }

  [[nodiscard]] std::size_t skip_blanks(std::size_t at) const {
    while (at < text_.size() && is_blank(text_[at])) {
      ++at;
    }
    return at;
  }

  [[gnu::always_inline]] void add_trimmed(std::size_t first, std::size_t last) {
    while (last > first && is_blank(text_[last - 1])) {
      --last;
    }
    cells_.emplace_back(static_cast<std::uint32_t>(first),
                        static_cast<std::uint32_t>(last - first));
    width_ = last > first ? cells_.size() : width_;
  }

  /// This and `add_quoted` return where the cell ends.
  [[gnu::always_inline]] std::size_t add_plain(std::size_t first) {
    std::size_t at = first;
    while (!ends_cell(at)) {
      ++at;
    }
    add_trimmed(first, at);
    return at;
  }

  [[gnu::noinline]] std::size_t add_quoted(std::size_t first, stray_quote& stray) {
    std::size_t close = text_.find('"', first + 1);
    while (close < text_.size() && text_.substr(close, 2) == "\"\"") {
      close = text_.find('"', close + 2);
    }
    const std::size_t after = separator_ == ' ' ? close + 1 : skip_blanks(close + 1);
    if (close >= text_.size() || !ends_cell(after)) {
      stray = close < text_.size() ? stray_quote::misplaced : stray_quote::unclosed;
      return add_plain(first);
    }
    add_trimmed(skip_blanks(first + 1), close);
    return after;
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
  char other_separator_ = separator_ == ' ' ? '\t' : separator_;
  std::string_view text_;
  std::vector<std::pair<std::uint32_t, std::uint32_t>>
      cells_;  ///< Where each starts, and its size.
  std::size_t width_ = 0;
};

}  // namespace memwall::io::detail
