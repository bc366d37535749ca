#pragma once

// Finds a text table's title, header and first point, from its sample.

#include <memwall/io/detail/column_choice.hpp>
#include <memwall/io/detail/text/numeric_header.hpp>
#include <memwall/io/detail/text/separator.hpp>

namespace memwall::io::detail {

/// Where it is in doubt, the layout is that of the answers "if so". A row that is neither title nor
/// header is left among the points, so that it is refused and not lost.
class text_layout {
 public:
  text_sample sample;
  std::size_t width = sample.width;
  std::size_t header_line = 0;
  std::size_t title_end = 0;  ///< The last line above the points, which may be the header.
  name_list names;

  text_layout(const line_reader& lines, const table_options& options, questions& open)
      : sample{options.separator ? text_sample{lines, *options.separator, options.skip_rows}
                                 : find_separator(lines, options.skip_rows, open)} {
    const std::vector<sample_row>& rows = sample.rows;
    const std::size_t top = !rows.empty() && rows[0].is_comment ? 1 : 0;
    if (top == rows.size()) {
      lines.file().refuse("it has no rows of numbers");
    }
    width = width == 0 ? rows[top].width : width;
    if (options.header == true || (!options.header && sample.width == 0)) {
      take_header(lines, rows[rows[top].is_data() && rows[0].width == width ? 0 : top]);
    } else if (!options.header) {
      for (const std::size_t end = find_header(lines); title_end + 1 < end; ++title_end) {
        open.ask(
            join_text({"row ", title_end + 1, " may be a note under the header, as units are"}),
            join_text({"skip_rows=", title_end + 1}), join_text({"skip_rows=", title_end}));
      }
    }
    if (!options.header && header_line == 0) {
      doubt_first_point(lines, options, open);
    }
  }

 private:
  /// A row is a point if it has a number, or has words only where the data has, as "Oslo,," does.
  [[nodiscard]] bool is_point(const sample_row& row) const {
    const std::string& usual = sample.rows[sample.body].kinds;
    bool may_be_point = !row.is_comment && row.kinds.size() > 1;
    for (std::size_t col = 0; col < row.width; ++col) {
      may_be_point =
          may_be_point && (row.kinds[col] != 'w' || (col < usual.size() && usual[col] == 'w'));
    }
    return may_be_point || row.is_data();
  }

  /// The header is the last row of words above the data that is as wide, or the first of several
  /// that touch. The title ends at a point, or at several words right above one.
  /// Returns the line after those that touch.
  std::size_t find_header(const line_reader& lines) {
    const sample_row* header = nullptr;
    bool is_title = true;
    std::size_t words_end = 0;
    for (std::size_t at = 0; at < sample.body; ++at) {
      const sample_row& row = sample.rows[at];
      const bool is_last =
          sample.rows[at + 1].is_data() && sample.rows[at + 1].line == row.line + 1;
      const bool fits =
          row.width == width || (is_last && row.width >= std::max<std::size_t>(width - 1, 2) &&
                                 row.width <= sample.rows[sample.body].kinds.size());
      const bool is_numpy_header =
          header == nullptr && is_last && row.width == width && row.numbers == 0;
      if (row.is_comment ? is_numpy_header : fits && !is_point(row)) {
        header = row.line == words_end ? header : &row;
        words_end = row.is_comment ? 0 : row.line + 1;
      }
      if (!row.is_comment) {
        is_title = is_title && !is_point(row) && (!is_last || row.width == 1);
        title_end = is_title ? row.line : title_end;
      }
    }
    if (header != nullptr) {
      take_header(lines, *header);
    }
    return words_end;
  }

  /// The first row with numbers is the header if the options name a column by it. It may be the
  /// header if it has a word, or lacks its first cell, where the others have a number.
  void doubt_first_point(const line_reader& lines, const table_options& options, questions& open) {
    std::vector<sample_row> points = sample.rows;
    std::erase_if(points, [&](const sample_row& row) {
      const bool is_short =
          row.width + 1 == width && row.values[0].value == 0;  // As pandas prints.
      return !row.is_data() || (row.width != width && !is_short);
    });
    const sample_row& top = points[0];
    const bool has_keys =
        options.columns.size() + options.skip_columns.size() + options.names.size() > 0;
    const name_list cells = has_keys ? cells_of(lines, top) : name_list{};
    const auto is_name = [&](const std::string& key) {
      return places_in(key, width).empty() && !places_named(cells, key).empty();
    };
    const bool is_named =
        std::ranges::any_of(options.columns, is_name) ||
        std::ranges::any_of(options.skip_columns, is_name) ||
        (!options.names.empty() &&
         std::ranges::count(pair_names(cells, options.names), std::optional<std::size_t>{}) == 0);
    const bool lacks_number =
        points.size() > 1 &&
        std::all_of(points.begin() + 1, points.end(), [&](const sample_row& row) {
          return row.words < top.words || (top.kinds[0] == ' ' && row.kinds[0] != ' ') ||
                 top.kinds.size() < row.width;
        });
    if (!is_named && !lacks_number && !is_unlike_points(points, options.as_is)) {
      return;
    }
    take_header(lines, top);
    if (!is_named) {
      open.ask(join_text({"row ", top.line, " may hold the columns' names"}), "header=true",
               lacks_number ? "" : "header=false");
      open.tell("", top.line > sample.rows[0].line ? join_text({"skip_lines=", top.line - 1}) : "");
    }
  }

  /// Each pair of quotes stands for one.
  [[nodiscard]] name_list cells_of(const line_reader& lines, const sample_row& header) const {
    line_reader at = lines.look_ahead();
    while (at.number() < header.line && at.next()) {
    }
    tokeniser row{sample.separator};
    split_sampled(row, at);
    name_list cells(row.width());
    for (std::size_t col = 0; col < row.width(); ++col) {
      for (std::size_t letter = 0; letter < row[col].size(); ++letter) {
        cells[col] += row[col][letter];
        letter += row[col].substr(letter, 2) == "\"\"" ? 1U : 0U;
      }
    }
    return cells;
  }

  /// R's header has no cell above the rows' names.
  void take_header(const line_reader& lines, const sample_row& row) {
    names = cells_of(lines, row);
    names.insert(names.begin(), row.width + 1 == width ? 1 : 0, "");
    width = names.size();
    header_line = title_end = row.line;
  }
};

}  // namespace memwall::io::detail
