#pragma once

// Finds a text table's header and first row of data, from a sample of its first lines.

#include <algorithm>
#include <cstddef>
#include <map>
#include <memwall/io/detail/column_choice.hpp>
#include <memwall/io/detail/line_reader.hpp>
#include <memwall/io/detail/numeric_header.hpp>
#include <memwall/io/detail/questions.hpp>
#include <memwall/io/detail/text_sample.hpp>
#include <memwall/io/table_options.hpp>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace memwall::io::detail {

/// Where it is in doubt, the layout is that of the answers "if so".
class text_layout {
 public:
  char separator;
  std::vector<std::size_t> skipped;  ///< Lines.
  const char* start;                 ///< In the sample: the header, or else the first point.
  std::size_t line;
  std::size_t width = 0;  ///< 0 leaves it to the first row.
  bool has_header;
  bool is_header_in_doubt = false;
  bool is_header_worded = false;  ///< It has no number above a column of them.

  text_layout(const text_sample& sample, const table_options& options, questions& open)
      : separator{options.separator ? *options.separator : find_separator(sample)},
        skipped{options.skip_rows},
        start{sample.text.data()},
        line{sample.first_line},
        has_header{options.header.value_or(false)} {
    cut(sample);
    if (!options.separator) {
      doubt_separator(sample, open);
    }
    const auto top = std::ranges::find(rows_, false, &sample_row::is_comment);
    if (top == rows_.end()) {
      return;
    }
    start_at(*top);
    if (data_.empty()) {
      has_header = options.header.value_or(true);
    } else if (options.header == true) {
      take_header(rows_[0].is_comment && header_at() < rows_.size() ? rows_[header_at()] : *top);
    } else if (options.header != false) {
      find_start(options, open);
    }
  }

 private:
  /// The table's shape is the width and the count of texts that are commonest in the rows of data.
  void cut(const text_sample& sample) {
    rows_ = cut_sample(sample, separator, skipped);
    std::map<std::pair<std::size_t, std::size_t>, std::size_t> counts;
    std::pair<std::size_t, std::size_t> usual{0, 0};
    for (const sample_row& row : rows_) {
      const std::pair shape{row.width(), row.texts};
      if (row.is_data() && std::pair{++counts[shape], shape} >= std::pair{counts[usual], usual}) {
        usual = shape;
      }
    }
    width = usual.first;
    if (separator == ' ' && usual.second == 1) {
      adopt_word_vectors();
    }
    // Above this, a row with a number in it may be a title, such as "Rows,150".
    const auto body = std::ranges::find_if(rows_, [&](const sample_row& row) {
      return row.is_data() && ((row.width() == width && row.texts <= usual.second) ||
                               (row.numbers > 1 && row.texts == 0));
    });
    body_ = static_cast<std::size_t>(body - rows_.begin());
    data_.assign(body, rows_.end());
    std::erase_if(data_, [](const sample_row& row) { return !row.is_data(); });
  }

  /// word2vec's first line counts the words and the dimensions, and "#" is a word.
  void adopt_word_vectors() {
    if (sample_row& top = rows_[0]; top.is_comment && top.kinds == std::string(width - 1, 'n')) {
      top = {{top.text.data() - 1, top.text.size() + 1}, top.line, 'w' + top.kinds, width, false};
    } else if (top.kinds == "nn" && top.text.ends_with(text_of(" ", width - 1))) {
      rows_.erase(rows_.begin());
    }
  }

  void doubt_separator(const text_sample& sample, questions& open) {
    if (const char other = other_separator(); other != '\0') {
      const std::string if_so = other == ' ' ? "separator=space" : "separator=tab";
      const auto fits = [&](const sample_row& row) {
        return !row.is_data() || row.width() == width;
      };
      const bool may_be_cut = cells_above() <= width && std::ranges::all_of(rows_, fits);
      const std::string as_cut = separator == ',' ? "separator=comma" : "separator=space";
      open.ask(text_of("row ", data_[0].line, ": ", excerpt(data_[0].text),
                       other == ' ' ? " may end in one number" : " may be one number"),
               if_so, may_be_cut ? as_cut : if_so);
      if (may_be_cut && separator == ',' && sample.text.find('.') != std::string_view::npos) {
        open.ask("", "", "decimal=point");
      }
      separator = other;
      cut(sample);
    }
    if (separator == ' ' && 2 * std::ranges::count_if(data_, has_spaced_thousands) >=
                                std::max<std::ptrdiff_t>(std::ssize(data_), 1)) {
      open.tell("its spaces may also group thousands, and then it needs saving with semicolons",
                "separator=space");
    }
  }

  static bool has_spaced_thousands(const sample_row& row) {
    std::string_view rest = row.text;
    for (auto last = take_word(rest), word = last; !word.empty(); last = word) {
      word = take_word(rest);
      if (word.find(',') == 3 && is_numeric(text_of(last, " ", word))) {
        return true;
      }
    }
    return false;
  }

  /// In the row above the data, unless that is a comment.
  [[nodiscard]] std::size_t cells_above() const {
    return body_ > 0 && !rows_[body_ - 1].is_comment ? rows_[body_ - 1].cells : 0;
  }

  /// Where the commas or spaces may lie within numbers, the separator that leaves those whole: a
  /// tab for 1,05 or 1 234,5, and a space for "Oslo 1,200". Otherwise 0.
  [[nodiscard]] char other_separator() const {
    if ((separator != ',' && separator != ' ') || (separator == ',' && has_words_above(body_)) ||
        width < 2) {
      return '\0';
    }
    const auto ends_in_fraction = [&](const sample_row& row) {
      const std::string_view last = row.text.substr(row.text.rfind(' ') + 1);
      return is_numeric(last) && last.find(',') < last.size() &&
             (cells_above() == 1 || may_group(last, ',') || has_spaced_thousands(row));
    };
    if (!std::ranges::all_of(data_, is_numeric, &sample_row::text)) {
      return separator == ',' && width == 2 && std::ranges::all_of(data_, ends_in_fraction) ? ' '
                                                                                            : '\0';
    }
    // Of 64 groups of three digits, one would start with 0.
    const bool is_short = data_.size() < 64;
    const auto is_one_number = [&](std::string_view text) {
      const std::size_t cut = text.rfind(separator);
      const std::string_view last = text.substr(cut + 1);
      return cut == std::string_view::npos ||
             (last.size() > 1 && last[0] == '0' && is_digit(last[1])) ||
             last.find(',') != std::string_view::npos ||
             (is_short && (text.find('.') != std::string_view::npos || text[1] == ' '));
    };
    return cells_above() == 1 || std::ranges::any_of(data_, is_one_number, &sample_row::text)
               ? '\t'
               : '\0';
  }

  /// A row is a point if it has a number, or has words only where the data has, as "Oslo,," does.
  [[nodiscard]] bool is_point(const sample_row& row) const {
    return row.is_data() ||
           (!row.is_comment && row.cells > 1 && !has_word_above_number(row, data_[0]));
  }

  static bool has_word_above_number(const sample_row& row, const sample_row& below) {
    for (std::size_t col = 0; col < row.width(); ++col) {
      if (row.kinds[col] == 'w' && (col >= below.width() || below.kinds[col] != 'w')) {
        return true;
      }
    }
    return false;
  }

  /// The header is the last row of words above the data. It is as wide as the data, or else it lies
  /// right above and has several cells, so that a mismatch is an error and not a lost row.
  [[nodiscard]] std::size_t header_at() const {
    for (std::size_t at = body_; at-- > 0;) {
      const sample_row& row = rows_[at];
      const bool is_next = rows_[at + 1].is_data() && row.line + 1 == rows_[at + 1].line;
      const bool fits = row.width() == width;
      if (row.is_comment ? is_next && fits && row.numbers == 0 && !has_words_above(at)
                         : !is_point(row) && (fits || (is_next && row.width() > 1))) {
        return at;
      }
    }
    return rows_.size();
  }

  /// Whether a row that is no comment, and may be the header, lies above `rows_[end]`.
  [[nodiscard]] bool has_words_above(std::size_t end) const {
    return std::ranges::any_of(std::span{rows_}.first(end), [&](const sample_row& row) {
      return !row.is_comment && row.width() == width && !is_point(row);
    });
  }

  void find_start(const table_options& options, questions& open) {
    std::size_t at = header_at();
    if (at == rows_.size()) {
      start_at(*std::ranges::find_if(rows_, [&](const sample_row& row) { return is_point(row); }));
      doubt_first_point(options, open);
      return;
    }
    if (const std::size_t cells = rows_[at].width(); cells + 1 < width || cells > data_[0].cells) {
      open.tell(text_of("row ", rows_[at].line, " has ", cells,
                        " cells, where the rows below have ", width),
                text_of("skip_lines=", rows_[at].line));
      start_at(rows_[at + 1]);
      return;
    }
    const auto has_names_above = [&] {
      const sample_row& above = rows_[at - 1];
      return !above.is_comment && above.width() == width && above.numbers == 0 &&
             above.line + 1 == rows_[at].line;
    };
    for (const std::size_t last = at;
         at > 0 && last - at < 8 && !rows_[at].is_comment && has_names_above(); --at) {
      skipped.push_back(rows_[at].line);
      open.ask(text_of("row ", rows_[at].line, " may be a note under the header, as units are"),
               text_of("skip_rows=", rows_[at].line), text_of("skip_rows=", rows_[at - 1].line));
    }
    take_header(rows_[at]);
  }

  /// A row with numbers is the header if the options name a column by it.
  [[nodiscard]] bool is_named_by(const sample_row& top, const table_options& options) const {
    if (options.columns.empty() && options.skip_columns.empty() && options.names.empty()) {
      return false;
    }
    row_splitter row{separator};
    row.split(top.text, true);
    name_index index{{row.cells().begin(), row.cells().end()}};
    const auto is_name = [&](const std::string& key) {
      return places_in(key, width).empty() && !index.find(key).empty();
    };
    return std::ranges::any_of(options.columns, is_name) ||
           std::ranges::any_of(options.skip_columns, is_name) ||
           (!options.names.empty() &&
            std::ranges::count(index.match(options.names), std::string::npos) == 0);
  }

  void doubt_first_point(const table_options& options, questions& open) {
    std::vector<sample_row> points = rows_;
    std::erase_if(points, [&](const sample_row& row) { return row.line < line || !is_point(row); });
    const sample_row& top = points[0];
    const bool is_named = is_named_by(top, options);
    const bool is_worded =
        points.size() > 1 && std::all_of(points.begin() + 1, points.end(), [&](auto& below) {
          return count_of(below.kinds, "w") < count_of(top.kinds, "w");
        });
    if (top.width() + 1 < width || top.width() > width ||
        !(is_named || is_worded || is_unlike_points(points, separator, options.as_is))) {
      return;
    }
    take_header(top);
    is_header_in_doubt = !is_named;
    is_header_worded = is_worded || top.kinds[0] == ' ' || top.width() < width;
    if (is_header_in_doubt) {
      open.tell(text_of("row ", line, " may hold the columns' names"),
                line > rows_[0].line ? text_of("skip_lines=", line - 1) : "");
    }
  }

  void start_at(const sample_row& row) {
    start = row.text.data();
    line = row.line;
  }

  /// R's header has no cell above the rows' names.
  void take_header(const sample_row& row) {
    start_at(row);
    has_header = true;
    width = row.width() + 1 == width ? width : row.width();
  }

  std::vector<sample_row> rows_;
  std::vector<sample_row> data_;  ///< Those of data, from `rows_[body_]` on.
  std::size_t body_ = 0;
};

}  // namespace memwall::io::detail
