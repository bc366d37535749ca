#pragma once

// What the first rows of a text hold, and which separator cuts them.

#include <algorithm>
#include <cstddef>
#include <map>
#include <memwall/io/detail/cells.hpp>
#include <memwall/io/detail/numbers.hpp>
#include <memwall/io/detail/text_rows.hpp>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace memwall::io::detail {

inline constexpr std::size_t sampled_rows = 200;
inline constexpr std::size_t max_title_rows = 10'000;

/// A letter for each cell: n for a number, g for one in groups of thousands, w for a word, v for a
/// spoilt or missing value, and a space for nothing.
inline std::string kinds_of(const row_splitter& row) {
  std::string kinds;
  for (const std::string_view cell : row.cells().first(row.width())) {
    if (parse_number(cell).state != number_state::not_a_number) {
      kinds += 'n';
    } else if (is_numeric(cell)) {
      kinds += 'g';
    } else {
      kinds += cell.empty() ? ' ' : "wv"[resembles_value(cell) ? 1 : 0];
    }
  }
  return kinds;
}

inline std::size_t count_of(std::string_view kinds, std::string_view wanted) {
  std::size_t count = 0;
  for (const char kind : wanted) {
    count += static_cast<std::size_t>(std::ranges::count(kinds, kind));
  }
  return count;
}

/// A row that is not blank.
struct sample_row {
  std::string_view text;  ///< Less its line end, and the "# " of a comment.
  std::size_t line;
  std::string kinds;
  std::size_t cells;  ///< With those that are empty at its end.
  bool is_comment;
  std::size_t numbers = count_of(kinds, "ng");
  std::size_t texts = count_of(kinds, "wv");

  [[nodiscard]] std::size_t width() const { return kinds.size(); }
  [[nodiscard]] bool is_data() const {
    return !is_comment && (numbers > 0 || count_of(kinds, "w") == 0);
  }
};

inline std::vector<sample_row> cut_sample(const text_sample& sample, char separator,
                                          std::span<const std::size_t> skipped = {}) {
  std::vector<sample_row> rows;
  row_splitter row{separator};
  std::size_t line = sample.first_line;
  std::size_t data_rows = 0;
  for (std::string_view rest = sample.text;
       !rest.empty() && data_rows < sampled_rows && rows.size() < max_title_rows;) {
    const bool is_comment =
        rest.starts_with("# ") || rest.starts_with("#\n") || rest.starts_with("#\r");
    const std::size_t end = is_comment ? line_length(rest, true) : rest.size();
    const std::size_t start = is_comment ? 1 : 0;
    if (row.split(rest.substr(start, end - start), sample.is_whole || end < rest.size()) !=
        row_state::complete) {
      break;
    }
    if (row.width() > 0 && std::ranges::count(skipped, line) == 0) {
      const std::string_view text = rest.substr(start, row.length());
      rows.push_back({text.substr(0, text.find_last_not_of(" \r\n") + 1), line, kinds_of(row),
                      row.cells().size(), is_comment});
      data_rows += rows.back().is_data() ? 1U : 0U;
    }
    rest.remove_prefix(start + row.length());
    line += row.lines();
  }
  return rows;
}

/// The separator that cuts a line into numbers and the fewest texts; ties go to the earlier in the
/// list. A lone number gives a tab, which cuts no name or number.
inline std::optional<char> best_separator(std::string_view line) {
  std::optional<char> best;
  std::size_t fewest = ~std::size_t{0};
  bool is_lone_number = false;
  for (const char separator : {'\t', ';', ',', '|', ' '}) {
    row_splitter row{separator};
    if (fewest == 0 || row.split(line, true) != row_state::complete) {
      continue;
    }
    const std::string kinds = kinds_of(row);
    const std::size_t texts = count_of(kinds, separator == ',' ? "wvg" : "wv");
    if (row.cells().size() == 1) {
      is_lone_number = is_lone_number || count_of(kinds, "ng") == 1;
    } else if (count_of(kinds, "ng") > 0 && texts < fewest) {
      best = separator;
      fewest = texts;
    }
  }
  return fewest > 0 && is_lone_number ? '\t' : best;
}

/// By a vote of the lines. The later line breaks a tie, because titles come first. Where tabs cut
/// the rows evenly, a space parts nothing.
inline char find_separator(const text_sample& sample) {
  // With no number to go by, the error that is sure to come should still name the right cell.
  char winner = sample.text.find('\t') != std::string_view::npos ? '\t' : ',';
  winner = sample.text.find(';') != std::string_view::npos ? ';' : winner;
  std::map<char, std::size_t> votes;
  std::string_view rest = sample.text;
  for (std::size_t voters = 0; voters < sampled_rows && !rest.empty();) {
    const std::size_t length = line_length(rest, sample.is_whole);
    if (length == std::string_view::npos) {
      break;
    }
    const auto choice =
        rest.starts_with("# ") ? std::nullopt : best_separator(rest.substr(0, length));
    if (choice) {
      ++voters;
      ++votes[*choice];
      winner = votes[*choice] >= votes[winner] ? *choice : winner;
    }
    rest.remove_prefix(length);
  }
  std::vector<sample_row> rows =
      winner == ' ' ? cut_sample(sample, '\t') : std::vector<sample_row>{};
  std::erase_if(rows, [](const sample_row& row) { return !row.is_data(); });
  const bool are_tabs_even = !rows.empty() && std::ranges::all_of(rows, [&](const sample_row& row) {
    return row.width() > 1 && row.width() == rows[0].width() && count_of(row.kinds, " ") == 0;
  });
  return are_tabs_even ? '\t' : winner;
}

}  // namespace memwall::io::detail
