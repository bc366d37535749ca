#pragma once

#include <map>
#include <memwall/io/detail/text/layout.hpp>
#include <memwall/io/detail/text/statistics.hpp>
#include <memwall/io/table.hpp>

namespace memwall::io::detail {

/// Passes over `skipped` lines, and then over all but the last of any comments.
inline line_reader open_text(input& in, std::size_t skipped) {
  line_reader lines{in, max_line_bytes, "row "};
  if (lower_case(in.window().substr(0, 256)).find("%matrixmarket matrix") != std::string::npos) {
    in.refuse("it is a Matrix Market file, which is not read; save it as .npy or CSV");
  }
  const auto is_note = [](std::optional<std::string_view> line) {
    return line && (line->empty() || is_comment(*line));
  };
  for (line_reader ahead = lines.look_ahead();
       (lines.number() < skipped || (is_note(ahead.next()) && is_note(ahead.next()))) &&
       lines.next();) {
    ahead = lines.look_ahead();
  }
  return lines;
}

/// Reads delimited text. At a doubt or a fault it reads on, so that its one error settles them all.
class text_reader {
 public:
  text_reader(input& in, const table_options& options)
      : lines_{open_text(in, options.skip_lines)},
        layout_{lines_, options, open_},
        chosen_{choose_columns(in, layout_.width, layout_.names, options, open_)},
        mark_{options.decimal, layout_.sample.separator, chosen_.size()},
        skipped_{options.skip_rows},
        as_is_{options.as_is},
        are_listed_{!options.columns.empty() ||
                    (!layout_.names.empty() && !options.names.empty())} {
    if (open_.offers("header=true") && !open_.offers("header=false")) {
      const auto is_number = [&](std::size_t col) { return is_numeric(layout_.names[col]); };
      open_.ask("", "", std::ranges::all_of(chosen_, is_number) ? "header=false" : "header=true");
    }
    std::ranges::sort(skipped_);
    if (advance(); !has_row_) {
      in.refuse("it has no rows of numbers");
    }
    first_line_ = lines_.number();
    label_ = layout_.sample.rows[std::min(layout_.sample.body, layout_.sample.rows.size() - 1)]
                 .kinds.find_first_not_of("ng");
    label_ = label_ < layout_.width ? label_ : 0;
  }

  /// The values gather in pieces, where a vector that doubled would touch twice their memory.
  table read(std::size_t most_rows) {
    constexpr std::size_t piece_size = std::size_t{1} << 22;
    const auto is_sound = [&] { return open_.empty() && faults_.empty(); };
    std::vector<std::vector<double>> pieces(1);
    table read{.cols = chosen_.size()};
    for (; read.rows < most_rows && has_row_ && is_sound(); ++read.rows, advance()) {
      std::vector<double>& last =
          pieces.back().size() < piece_size ? pieces.back() : pieces.emplace_back();
      if (last.size() + read.cols > last.capacity()) {
        last.reserve(room_after(read.rows * read.cols, piece_size) + read.cols);
      }
      const std::span<const double> values = read_row();
      last.insert(last.end(), values.begin(), values.end());
    }
    if (!is_sound() || (!has_row_ && read.rows > 0)) {
      finish();
    }
    std::vector<double> all = std::move(pieces[0]);
    all.reserve(read.rows * read.cols);
    for (std::vector<double>& piece : std::span{pieces}.subspan(1)) {
      all.insert(all.end(), piece.begin(), piece.end());
      piece = std::vector<double>{};
    }
    read.values = std::move(all);
    for (std::size_t at = 0; at < chosen_.size() && !layout_.names.empty(); ++at) {
      read.names.push_back(layout_.names[chosen_[at]]);
    }
    read.layout = {table_format::text, layout_.width,       layout_.sample.separator,
                   mark_.found(),      layout_.header_line, first_line_};
    return read;
  }

 private:
  static constexpr std::size_t whole_row = SIZE_MAX;
  static constexpr std::size_t most_skipped_rows = 8;  ///< More faults cost their column.

  /// A line that starts with # is a comment, unless that starts the label of a row.
  [[nodiscard]] bool is_comment_row() const {
    const std::string kinds = row_.kinds();
    const bool is_word =
        row_[0] == "#" && count_of(kinds, "ng") + 1 == layout_.width && chosen_[0] != 0;
    const bool is_label =
        !is_comment(lines_.text()) && (count_of(kinds, "ng") > 0 || kinds[0] == 'v');
    return row_.width() != layout_.width || !(is_word || is_label);
  }

  void advance() {
    while ((has_row_ = lines_.next().has_value())) {
      if (!lines_.text().empty() && row_.split_row(lines_) > 0 &&
          lines_.number() > layout_.title_end &&
          !std::ranges::binary_search(skipped_, lines_.number()) &&
          (lines_.text()[0] != '#' || !is_comment_row())) {
        return;
      }
    }
  }

  /// A cell that is no number counts as 0.
  std::span<const double> read_row() {
    ++rows_;
    if (row_.size() < layout_.width || row_.width() > layout_.width) {
      add_fault(whole_row);
      return {};
    }
    column_statistics::row& added = statistics_.add(chosen_.size(), lines_.number(), row_[label_]);
    for (std::size_t at = 0; at < chosen_.size(); ++at) {
      const number read =
          mark_.read(row_[chosen_[at]], at, [this, at] { return quoted(chosen_[at]); });
      added.values[at] = read.value;
      added.states[at] = read.state;
      if (read.state > number_state::ambiguous) {
        added.values[at] = 0;
        add_fault(chosen_[at]);
      }
    }
    return added.values;
  }

  [[nodiscard]] std::string column(std::size_t col) const {
    const bool has_name = col < layout_.names.size() && !layout_.names[col].empty();
    return join_text(
        {"column ", col + 1, has_name ? " (" + excerpt(layout_.names[col]) + ")" : ""});
  }

  [[nodiscard]] std::string quoted(std::size_t col) const {
    return join_text({"row ", lines_.number(), ", ", column(col), ": ",
                      row_[col].empty() ? "the cell" : excerpt(row_[col])});
  }

  [[nodiscard]] std::string describe_fault(std::size_t col) const {
    if (col == whole_row) {
      const std::size_t count = row_.size() < layout_.width ? row_.size() : row_.width();
      return join_text({"row ", lines_.number(), ", ", column(std::min(count, layout_.width)),
                        ": the row has ", count, count == 1 ? " cell" : " cells", ", where the ",
                        layout_.names.empty() ? "table has " : "header has ", layout_.width});
    }
    const number_state state = parse_number(row_[col]).state;
    if (state == number_state::not_finite || state == number_state::out_of_range) {
      return quoted(col) + (state == number_state::not_finite ? " is not a finite number"
                                                              : " is beyond the range of a double");
    }
    if (is_numeric(row_[col])) {
      return quoted(col) + " is not a number with the decimal mark '" + mark_.found() + "'";
    }
    return quoted(col) + (row_[col].empty() ? " is empty" : " is not a number");
  }

  /// Throws once there are too many to leave out.
  [[gnu::noinline]] void add_fault(std::size_t col) {
    auto& [text, lines] = faults_[col];
    if (lines.empty()) {
      text = describe_fault(col);
      first_fault_ = first_fault_.empty() ? text : first_fault_;
    }
    if (lines.size() <= most_skipped_rows) {
      lines.push_back(lines_.number());
    }
    if (faults_.size() > 64 || (col == whole_row && lines.size() > most_skipped_rows)) {
      lines_.file().refuse(first_fault_);
    }
  }

  /// A bare place might be taken for a name that is a number.
  [[nodiscard]] std::string skipping(std::size_t col) const {
    const bool may_be_name = !places_named(layout_.names, join_text({col + 1})).empty();
    return join_text({may_be_name ? "skip_columns=place:" : "skip_columns=", col + 1});
  }

  /// Throws if anything is in doubt or at fault.
  void finish() {
    for (std::size_t bytes = 0; has_row_ && bytes < max_line_bytes; advance()) {
      bytes += lines_.bytes_held();
      read_row();
    }
    std::set<std::size_t> lost_rows;
    std::set<std::size_t> lost_columns;
    for (const auto& [col, fault] : faults_) {
      const auto& [text, lines] = fault;
      if (col != whole_row && (lines.size() > most_skipped_rows || 2 * lines.size() > rows_)) {
        open_.tell(text, skipping(col));
        lost_columns.insert(col);
        continue;
      }
      for (const std::size_t line : lines) {
        open_.tell(lost_rows.insert(line).second && line == lines[0] ? text : "",
                   join_text({"skip_rows=", line}));
      }
    }
    if (lost_columns.size() == chosen_.size() || lost_rows.size() == rows_) {
      lines_.file().refuse(first_fault_);
    }
    mark_.ask(open_);
    if (!as_is_) {
      doubt_margins(lost_rows, lost_columns);
    }
    if (!open_.empty()) {
      open_.refuse(lines_.file());
    }
  }

  void doubt_margins(std::set<std::size_t>& lost_rows, const std::set<std::size_t>& lost_columns) {
    for (const std::size_t line : statistics_.finish()) {
      if (lost_rows.insert(line).second) {
        open_.ask(join_text({"row ", line, " may hold the sums or means of the others"}),
                  join_text({"skip_rows=", line}), "as_is=true");
      }
    }
    places counters;
    for (std::size_t at = 0; at < chosen_.size() && !are_listed_; ++at) {
      const std::string name = layout_.names.empty() ? "" : layout_.names[chosen_[at]];
      if (!lost_columns.contains(chosen_[at]) &&
          ((chosen_[at] == 0 && !layout_.names.empty() && name.empty()) ||
           statistics_.counts_rows(at, name, lost_rows.size() + skipped_.size()))) {
        counters.push_back(chosen_[at]);
      }
    }
    // Many counters, or nothing but counters, are the data.
    counters.resize(counters.size() < std::min<std::size_t>(chosen_.size() - lost_columns.size(), 4)
                        ? counters.size()
                        : 0);
    for (const std::size_t col : counters) {
      open_.ask(column(col) + " may hold row numbers", skipping(col), "as_is=true");
    }
    if (!are_listed_ && statistics_.ends_with_sums()) {
      open_.ask(column(chosen_.back()) + " may hold sums", skipping(chosen_.back()), "as_is=true");
    }
  }

  questions open_;
  line_reader lines_;
  text_layout layout_;
  tokeniser row_{layout_.sample.separator};
  places chosen_;
  decimal_mark mark_;
  column_statistics statistics_{mark_};
  std::vector<std::size_t> skipped_;  ///< Lines.
  bool as_is_;
  bool are_listed_;        ///< Whether the columns were asked for one by one.
  bool has_row_ = true;    ///< Whether `row_` holds a row that has not been read.
  std::size_t label_ = 0;  ///< The first column of text, or else the first.
  std::size_t first_line_ = 0;
  std::size_t rows_ = 0;
  /// By column, or `whole_row`: the first fault in words, and the lines of the first few.
  std::map<std::size_t, std::pair<std::string, std::vector<std::size_t>>> faults_;
  std::string first_fault_;
};

}  // namespace memwall::io::detail
