#pragma once

#include <algorithm>
#include <cstddef>
#include <memwall/io/detail/column_choice.hpp>
#include <memwall/io/detail/decimal_mark.hpp>
#include <memwall/io/detail/faults.hpp>
#include <memwall/io/detail/input.hpp>
#include <memwall/io/detail/margins.hpp>
#include <memwall/io/detail/numbers.hpp>
#include <memwall/io/detail/questions.hpp>
#include <memwall/io/detail/text_layout.hpp>
#include <memwall/io/detail/text_rows.hpp>
#include <memwall/io/detail/value_pieces.hpp>
#include <memwall/io/table.hpp>
#include <memwall/io/table_options.hpp>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace memwall::io::detail {

/// Reads delimited text. At a doubt or a fault it reads on, so that its one error settles them all.
class text_reader {
 public:
  text_reader(input& in, const table_options& options) : as_is_{options.as_is} {
    const text_sample sample = open_text(in, options.skip_lines);
    const text_layout found{sample, options, open_};
    in.consume(static_cast<std::size_t>(found.start - sample.text.data()));
    rows_ = {found.separator, found.line};
    skipped_ = found.skipped;
    std::ranges::sort(skipped_);
    has_row_ = rows_.advance(in);
    layout_ = {.width = found.width == 0 ? rows_.row().width() : found.width,
               .separator = found.separator,
               .header_line = found.has_header ? rows_.line() : 0};
    if (!has_row_) {
      in.refuse("it has no rows of numbers");
    }
    if (found.has_header) {
      names_.resize(layout_.width - std::min(rows_.row().width(), layout_.width));
      for (const auto cell : rows_.row().cells().first(layout_.width - names_.size())) {
        names_.push_back(unescaped(cell));
      }
    }
    chosen_ = choose_columns(in, layout_.width, names_, options, open_);
    mark_ = {options.decimal, chosen_.size()};
    are_listed_ = !options.columns.empty() || (found.has_header && !options.names.empty());
    if (found.is_header_in_doubt) {
      const bool may_be_point =
          std::ranges::all_of(chosen_, [&](auto col) { return is_numeric(names_[col]); });
      open_.ask("", "header=true",
                may_be_point || !found.is_header_worded ? "header=false" : "header=true");
    }
    if (found.has_header || is_left_out()) {
      advance(in);
    }
    if (!has_row_) {
      in.refuse("it has no rows of numbers");
    }
    layout_.first_line = rows_.line();
  }

  table read(input& in, std::size_t most_rows) {
    table read{.cols = chosen_.size()};
    for (std::size_t at = 0; at < chosen_.size() && !names_.empty(); ++at) {
      read.names.push_back(names_[chosen_[at]]);
    }
    value_pieces values;
    const auto is_sound = [&] { return open_.empty() && faults_.empty(); };
    for (; read.rows < most_rows && has_row_ && is_sound(); ++read.rows) {
      read_row(in, {values.extend(read.cols), read.cols});
    }
    if (!is_sound() || (!has_row_ && read.rows > 0)) {
      finish(in);
    }
    read.values = std::move(values).joined();
    read.layout = layout_;
    read.layout.decimal = mark_.known() != '\0' ? mark_.known() : mark_.doubted();
    return read;
  }

 private:
  static constexpr std::size_t most_bytes_ahead = std::size_t{1} << 26;

  /// A line that starts with # is a comment, unless that starts the label of a row.
  [[nodiscard]] bool is_left_out() const {
    if (!skipped_.empty() && std::ranges::binary_search(skipped_, rows_.line())) {
      return true;
    }
    if (!rows_.text().starts_with('#')) {
      return false;
    }
    const auto cells = rows_.row().cells();
    const auto numbers = static_cast<std::size_t>(std::ranges::count_if(cells, is_numeric));
    const bool is_word = cells[0] == "#" && numbers + 1 == layout_.width && chosen_[0] != 0;
    const bool is_label =
        !rows_.text().starts_with("# ") && (numbers > 0 || resembles_value(cells[0]));
    return rows_.row().width() != layout_.width || !(is_word || is_label);
  }

  void advance(input& in) {
    while ((has_row_ = rows_.advance(in)) && is_left_out()) {
    }
  }

  void read_row(input& in, std::span<double> values) {
    const auto cells = rows_.row().cells();
    ++count_;
    if (cells.size() < layout_.width || rows_.row().width() > layout_.width) {
      add_fault(in, faults::whole_row);
      advance(in);
      return;
    }
    for (std::size_t at = 0; at < values.size(); ++at) {
      const std::string_view cell = cells[chosen_[at]];
      const number read = parse_number(cell);
      const bool is_usual =
          read.state == number_state::finite && mark_.accepts(cell, read.mark, at);
      values[at] = is_usual ? read.value : unusual_value(in, at, read);
    }
    if (!as_is_) {
      watch(values);
    }
    advance(in);
  }

  [[gnu::noinline]] double unusual_value(const input& in, std::size_t at, number read) {
    const std::size_t col = chosen_[at];
    read = mark_.reread(rows_.row().cells()[col], read, at, [&] { return quoted(col); });
    if (read.state != number_state::finite) {
      add_fault(in, col);
      return 0;
    }
    return read.value;
  }

  /// While a mark is in doubt, sums are also looked for as if it grouped thousands. That is given
  /// up if the first rows raise no question.
  void watch(std::span<const double> values) {
    const auto cells = rows_.row().cells();
    if (const char mark = mark_.doubted(); mark != '\0' && !are_fractions_) {
      if (!in_thousands_) {
        in_thousands_ = margins_;
      }
      const std::span<double> grouped = in_thousands_->add(values.size(), rows_.line(), cells[0]);
      for (std::size_t at = 0; at < values.size(); ++at) {
        grouped[at] = values[at] * (decimal_mark::may_group(cells[chosen_[at]], mark) ? 1000 : 1);
      }
      are_fractions_ = count_ == sampled_rows && !mark_.is_unclear(count_, layout_.separator);
    }
    std::ranges::copy(values, margins_.add(values.size(), rows_.line(), cells[0]).begin());
  }

  [[nodiscard]] std::string column(std::size_t col) const {
    const bool has_name = col < names_.size() && !names_[col].empty();
    return text_of("column ", col + 1, has_name ? " (" + excerpt(names_[col]) + ")" : "");
  }

  [[nodiscard]] std::string quoted(std::size_t col) const {
    const std::string_view cell = rows_.row().cells()[col];
    return text_of("row ", rows_.line(), ", ", column(col), ": ",
                   cell.empty() ? "the cell" : excerpt(cell));
  }

  [[nodiscard]] std::string describe_fault(std::size_t col) const {
    const row_splitter& row = rows_.row();
    if (col == faults::whole_row) {
      const std::size_t count =
          row.cells().size() < layout_.width ? row.cells().size() : row.width();
      return text_of("row ", rows_.line(), ", ", column(std::min(count, layout_.width)),
                     ": the row has ", count, count == 1 ? " cell" : " cells", ", where the ",
                     names_.empty() ? "table has " : "header has ", layout_.width);
    }
    const number_state state = parse_number(row.cells()[col]).state;
    if (state == number_state::not_finite || state == number_state::out_of_range) {
      return quoted(col) + (state == number_state::not_finite ? " is not a finite number"
                                                              : " is beyond the range of a double");
    }
    if (is_numeric(row.cells()[col])) {
      return quoted(col) + " is not a number with the decimal mark '" + mark_.known() + "'";
    }
    return quoted(col) + (row.cells()[col].empty() ? " is empty" : " is not a number");
  }

  void add_fault(const input& in, std::size_t col) {
    faults_.add(in, rows_.line(), col, [&] { return describe_fault(col); });
  }

  [[nodiscard]] std::string skipping(std::size_t col) const {
    const std::string place = text_of(col + 1);
    return (std::ranges::count(names_, place) == 0 ? "skip_columns=" : "skip_columns=place:") +
           place;
  }

  /// Throws if anything is in doubt or at fault.
  void finish(input& in) {
    std::vector<double> values(has_row_ ? chosen_.size() : 0);
    for (std::size_t bytes = 0; has_row_ && bytes < most_bytes_ahead;) {
      bytes += rows_.text().size();
      read_row(in, values);
    }
    const omissions omitted = faults_.omit(
        in, count_, chosen_.size(),
        [&](const std::string& fault, std::size_t col) { open_.tell(fault, skipping(col)); },
        [&](const std::string& fault, std::size_t line) {
          open_.tell(fault, text_of("skip_rows=", line));
        });
    const bool is_grouped = mark_.is_unclear(count_ - omitted.lines.size(), layout_.separator);
    if (is_grouped) {
      mark_.ask(open_);
    }
    if (!as_is_) {
      doubt_margins(is_grouped && in_thousands_ && !are_fractions_ ? *in_thousands_ : margins_,
                    omitted);
    }
    open_.refuse_if_any(in);
  }

  [[nodiscard]] bool numbers_rows(const margins& seen, std::size_t at, std::size_t gaps) const {
    if (names_.empty()) {
      return seen.counts_rows(at, 6, gaps);
    }
    const std::string name = lower_case(names_[chosen_[at]]);
    const bool is_hinted = name.ends_with("id") || name.starts_with("row") || name == "#" ||
                           name == "idx" || name == "no" || name == "no." || name == "nr";
    return name == "id" || name == "index" || name.starts_with("unnamed: 0") ||
           (name.empty() && chosen_[at] == 0) || seen.counts_rows(at, is_hinted ? 3 : 6, gaps);
  }

  void doubt_margins(margins& seen, omissions omitted) {
    for (const std::size_t line : seen.summary_lines()) {
      if (omitted.lines.insert(line).second) {
        open_.ask(text_of("row ", line, " may hold the sums or means of the others"),
                  text_of("skip_rows=", line), "as_is=true");
      }
    }
    places counters;
    for (std::size_t at = 0; at < chosen_.size() && !are_listed_; ++at) {
      if (!omitted.columns.contains(chosen_[at]) &&
          numbers_rows(seen, at, omitted.lines.size() + skipped_.size())) {
        counters.push_back(chosen_[at]);
      }
    }
    if (counters.size() > 3 || counters.size() + omitted.columns.size() == chosen_.size()) {
      counters.clear();  // They are the data.
    }
    for (const std::size_t col : counters) {
      open_.ask(column(col) + " may hold row numbers", skipping(col), "as_is=true");
    }
    if (!are_listed_ && seen.ends_with_sums()) {
      open_.ask(column(chosen_.back()) + " may hold sums", skipping(chosen_.back()), "as_is=true");
    }
  }

  decimal_mark mark_{std::nullopt, 0};
  bool as_is_;
  bool are_listed_ = false;  ///< Whether the columns were asked for one by one.
  bool has_row_ = true;      ///< Whether `rows_` is at a row that has not been read.
  text_rows rows_{',', 1};
  table_layout layout_;
  std::size_t count_ = 0;  ///< Rows so far.
  std::vector<std::size_t> skipped_;
  std::vector<std::string> names_;
  places chosen_;
  questions open_;
  faults faults_;
  margins margins_;
  std::optional<margins> in_thousands_;
  bool are_fractions_ = false;
};

}  // namespace memwall::io::detail
