#pragma once

// Cuts text into rows and cells, with the quotes of RFC 4180. A line ends in LF, CR LF or CR.
// A quote that is not closed at the end of a cell, or that would swallow rows, is a letter.

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <memwall/io/detail/input.hpp>
#include <memwall/io/detail/numbers.hpp>
#include <ranges>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace memwall::io::detail {

/// The length of the first line with its end, or `npos` if `text` may stop short of that.
constexpr std::size_t line_length(std::string_view text, bool is_whole) {
  const auto size = static_cast<std::size_t>(
      std::ranges::find_if(text, [](char byte) { return byte == '\n' || byte == '\r'; }) -
      text.begin());
  const std::string_view end = text.substr(size, 2);
  if (!is_whole && (end.empty() || end == "\r")) {
    return std::string_view::npos;
  }
  return size + (end == "\r\n" ? 2 : std::min<std::size_t>(end.size(), 1));
}

/// A cell as a column's name: each pair of quotes stands for one.
inline std::string unescaped(std::string_view cell) {
  std::string name;
  for (std::size_t at = 0; at < cell.size(); ++at) {
    name += cell[at];
    at += cell.substr(at, 2) == "\"\"" ? 1U : 0U;
  }
  return name;
}

/// Of ASCII letters, whatever the locale.
inline std::string lower_case(std::string_view text) {
  std::string lowered{text};
  for (char& letter : lowered) {
    letter = letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
  }
  return lowered;
}

enum class row_state : std::uint8_t { complete, needs_more_text, too_wide };

/// Holds the row that it split last, as views of the text.
class row_splitter {
 public:
  explicit row_splitter(char separator) : separator_{separator} {}

  /// Splits the first row of `text`. `is_whole` says that nothing follows the text.
  row_state split(std::string_view text, bool is_whole) {
    const row_state state = cut(text, is_whole, false);
    return state == row_state::complete && has_open_quote_ ? cut_across_lines(text, is_whole)
                                                           : state;
  }

  /// Without their quotes or the blanks around them.
  [[nodiscard]] std::span<const std::string_view> cells() const { return cells_; }
  /// The cells up to the last that holds something. It is 0 for a blank row.
  [[nodiscard]] std::size_t width() const { return width_; }
  /// In bytes, with the line end.
  [[nodiscard]] std::size_t length() const { return length_; }
  /// More than 1 if quotes hold line feeds.
  [[nodiscard]] std::size_t lines() const { return lines_; }

 private:
  row_state cut(std::string_view text, bool is_whole, bool may_cross) {
    cells_.clear();
    lines_ = 1;
    has_open_quote_ = false;
    const char* const first = text.data();
    const char* const end = first + text.size();
    const char* at = skip_padding(first, end);
    const bool starts_with_quote = at != end && *at == '"';
    for (;; at = skip_padding(at + 1, end)) {
      if (cells_.size() > max_columns) {
        return row_state::too_wide;
      }
      at = at != end && *at == '"' ? add_quoted(at, end, may_cross) : add_plain(at, end);
      if (at == end || is_line_end(*at)) {
        break;
      }
    }
    const std::size_t line_end = at != end && *at == '\n' ? 1 : line_length({at, end}, is_whole);
    if (line_end == std::string_view::npos || (may_cross && has_open_quote_ && !is_whole)) {
      return row_state::needs_more_text;
    }
    length_ = static_cast<std::size_t>(at - first) + line_end;
    width_ = cells_.size();
    // A lone "" is how a missing value is written in a table of one column: no blank row.
    while (width_ > 0 && cells_[width_ - 1].empty() && (cells_.size() > 1 || !starts_with_quote)) {
      --width_;
    }
    if (separator_ == ' ') {
      cells_.resize(width_);
    }
    return width_ > max_columns ? row_state::too_wide : row_state::complete;
  }

  /// The count of cells, and where the first number lies and the last ends.
  [[nodiscard]] std::array<std::ptrdiff_t, 3> shape() const {
    return {std::ssize(cells_), std::ranges::find_if(cells_, is_numeric) - cells_.begin(),
            cells_.rend() - std::ranges::find_if(std::views::reverse(cells_), is_numeric)};
  }

  /// Two lines are rows if they are as wide, and their numbers start or end in one column. The
  /// quote holds line ends only if no two that follow each other, up to the next quote, are rows.
  [[gnu::noinline]] row_state cut_across_lines(std::string_view text, bool is_whole) {
    bool are_rows = text.starts_with('#');
    auto above = shape();
    for (std::string_view rest = text.substr(length_); !are_rows && !(rest.empty() && is_whole);) {
      if (const row_state state = cut(rest, is_whole, false); state != row_state::complete) {
        return state;
      }
      if (const auto own = shape(); width_ > 0 && !rest.starts_with('#')) {
        are_rows = own[0] == above[0] && own[2] > 0 && (own[1] == above[1] || own[2] == above[2]);
        above = own;
      }
      if (rest.substr(0, length_).find('"') != std::string_view::npos) {
        break;
      }
      rest.remove_prefix(length_);
    }
    return cut(text, is_whole, !are_rows);
  }

  static bool is_line_end(char byte) { return byte == '\n' || byte == '\r'; }

  [[nodiscard]] bool is_padding(char byte) const {
    return byte == ' ' || (byte == '\t' && separator_ != '\t');
  }

  [[nodiscard]] bool ends_cell(char byte) const {
    return byte == separator_ || (static_cast<unsigned char>(byte) <= '\r' &&
                                  (is_line_end(byte) || (byte == '\t' && separator_ == ' ')));
  }

  const char* skip_padding(const char* at, const char* end) const {
    while (at != end && is_padding(*at)) {
      ++at;
    }
    return at;
  }

  [[gnu::always_inline]] void add_trimmed(const char* first, const char* last) {
    while (last != first && is_padding(last[-1])) {
      --last;
    }
    cells_.emplace_back(first, static_cast<std::size_t>(last - first));
  }

  /// Returns where the cell ends.
  [[gnu::always_inline]] const char* add_plain(const char* first, const char* end) {
    const char* at = first;
    while (at != end && !ends_cell(*at)) {
      ++at;
    }
    add_trimmed(first, at);
    return at;
  }

  [[gnu::noinline]] const char* add_quoted(const char* first, const char* end, bool may_cross) {
    const auto stops = [&](char byte) { return byte == '"' || (!may_cross && is_line_end(byte)); };
    const char* close = std::find_if(first + 1, end, stops);
    while (end - close > 1 && close[0] == '"' && close[1] == '"') {
      close = std::find_if(close + 2, end, stops);
    }
    if (close == end || *close != '"') {
      has_open_quote_ = true;
      return add_plain(first, end);
    }
    const char* const after = separator_ == ' ' ? close + 1 : skip_padding(close + 1, end);
    if (after != end && !ends_cell(*after)) {
      return add_plain(first, end);
    }
    lines_ += static_cast<std::size_t>(std::count(first, close, '\n'));
    add_trimmed(skip_padding(first + 1, close), close);
    return after;
  }

  char separator_;
  std::vector<std::string_view> cells_;
  std::size_t width_ = 0;
  std::size_t length_ = 0;
  std::size_t lines_ = 0;
  bool has_open_quote_ = false;
};

}  // namespace memwall::io::detail
