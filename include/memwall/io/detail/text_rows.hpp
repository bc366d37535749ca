#pragma once

#include <algorithm>
#include <cstddef>
#include <memwall/io/detail/cells.hpp>
#include <memwall/io/detail/input.hpp>
#include <string>
#include <string_view>

namespace memwall::io::detail {

inline constexpr std::size_t max_row_bytes = std::size_t{1} << 26;

struct text_sample {
  std::string_view text;
  bool is_whole;  ///< Nothing follows it.
  std::size_t first_line;
};

/// Doubles the window, so that parsing a long row again and again stays linear.
inline void widen(input& in, std::size_t line) {
  const std::size_t size = in.window().size();
  if (size > max_row_bytes) {
    in.refuse("row ", line, ": it is over the limit of ", max_row_bytes,
              " bytes, or a quote in it is never closed");
  }
  in.peek(std::min((2 * size) + 1, max_row_bytes + 2));
}

/// Passes over a byte-order mark and `skipped` lines, and returns the start of what follows.
inline text_sample open_text(input& in, std::size_t skipped) {
  if (in.peek(3).starts_with("\xEF\xBB\xBF")) {
    in.consume(3);
  }
  std::size_t line = 1;
  while (line <= skipped && !in.peek(1).empty()) {
    if (const std::size_t length = line_length(in.window(), in.is_drained());
        length == std::string_view::npos) {
      widen(in, line);
    } else {
      in.consume(length);
      ++line;
    }
  }
  constexpr std::size_t usual_bytes = std::size_t{1} << 16;
  constexpr std::ptrdiff_t least_lines = 8;
  const auto lines = [&] {
    return std::max(std::ranges::count(in.window(), '\n'), std::ranges::count(in.window(), '\r'));
  };
  if (in.peek(usual_bytes).find('\0') != std::string_view::npos) {
    in.refuse("it holds a NUL byte, and is no known array; if it is text, save it as UTF-8");
  }
  if (lower_case(in.window().substr(0, 256)).find("%matrixmarket matrix") != std::string::npos) {
    in.refuse("it is a Matrix Market file, which is not read; save it as .npy or CSV");
  }
  while (!in.is_drained() && in.window().size() <= max_row_bytes && lines() < least_lines) {
    widen(in, line);
  }
  return {in.window(), in.is_drained(), line};
}

/// Walks the rows of text that are not blank.
class text_rows {
 public:
  text_rows(char separator, std::size_t first_line) : row_{separator}, next_line_{first_line} {}

  /// Returns false at the end. The row lasts until `in` is next used.
  bool advance(input& in) {
    while (!in.peek(1).empty()) {
      line_ = next_line_;
      switch (row_.split(in.window(), in.is_drained())) {
        case row_state::needs_more_text:
          widen(in, line_);
          break;
        case row_state::too_wide:
          in.refuse("row ", line_, ": it is over the limit of ", max_columns, " columns");
        case row_state::complete:
          text_ = in.window().substr(0, row_.length());
          in.consume(row_.length());
          next_line_ += row_.lines();
          if (row_.width() > 0) {
            return true;
          }
      }
    }
    return false;
  }

  [[nodiscard]] const row_splitter& row() const { return row_; }
  [[nodiscard]] std::string_view text() const { return text_; }
  /// Where the row starts, from 1.
  [[nodiscard]] std::size_t line() const { return line_; }

 private:
  row_splitter row_;
  std::string_view text_;
  std::size_t line_ = 0;
  std::size_t next_line_;
};

}  // namespace memwall::io::detail
