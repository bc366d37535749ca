#pragma once

#include <algorithm>
#include <cstddef>
#include <memwall/io/detail/column_choice.hpp>
#include <memwall/io/detail/decimal_mark.hpp>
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
    if (!rows_.advance(in)) {
      in.refuse("it has no rows of numbers");
    }
    layout_ = {.width = found.width == 0 ? rows_.row().width() : found.width,
               .separator = found.separator,
               .header_line = found.has_header ? rows_.line() : 0};
    if (found.has_header) {
      names_.resize(layout_.width - std::min(rows_.row().width(), layout_.width));
      for (const auto cell : rows_.row().cells().first(layout_.width - names_.size())) {
        names_.push_back(unescaped(cell));
        has_digits_for_name_ = has_digits_for_name_ || whole_number(cell);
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
    const auto cells = rows_.row().cells();
    label_ = static_cast<std::size_t>(std::ranges::find_if_not(cells, is_numeric) - cells.begin());
    label_ = label_ < std::min(cells.size(), layout_.width) ? label_ : 0;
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
      const auto place = [this, at] { return quoted(chosen_[at]); };
      values[at] = mark_.read(cells[chosen_[at]], at, place, [&] { add_fault(in, chosen_[at]); });
    }
    if (!as_is_) {
      watch(values);
    }
    advance(in);
  }

  /// While a mark is in doubt, sums are also looked for as if it grouped thousands. That is given
  /// up if the first rows raise no question.
  void watch(std::span<const double> values) {
    const auto cells = rows_.row().cells();
    if (const char mark = mark_.doubted(); mark != '\0' && !are_fractions_) {
      if (!in_thousands_) {
        in_thousands_ = margins_;
      }
      const std::span<double> grouped =
          in_thousands_->add(values.size(), rows_.line(), cells[label_]);
      for (std::size_t at = 0; at < values.size(); ++at) {
        grouped[at] = values[at] * (may_group(cells[chosen_[at]], mark) ? 1000 : 1);
      }
      are_fractions_ = count_ == sampled_rows && !mark_.is_unclear(layout_.separator);
    }
    std::ranges::copy(values, margins_.add(values.size(), rows_.line(), cells[label_]).begin());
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

  [[gnu::noinline]] void add_fault(const input& in, std::size_t col) {
    faults_.add(in, rows_.line(), col, [&] { return describe_fault(col); });
  }

  [[nodiscard]] std::string skipping(std::size_t col) const {
    return text_of(has_digits_for_name_ ? "skip_columns=place:" : "skip_columns=", col + 1);
  }

  /// Throws if anything is in doubt or at fault.
  void finish(input& in) {
    std::vector<double> values(has_row_ ? chosen_.size() : 0);
    for (std::size_t bytes = 0; has_row_ && bytes < most_bytes_ahead;) {
      bytes += rows_.text().size();
      read_row(in, values);
    }
    const std::size_t lost = faults_.tell(in, open_, count_, chosen_.size(),
                                          [&](std::size_t col) { return skipping(col); });
    const bool is_grouped = mark_.is_unclear(layout_.separator);
    if (is_grouped) {
      mark_.ask(open_);
    }
    if (!as_is_) {
      doubt_margins(is_grouped && in_thousands_ && !are_fractions_ ? *in_thousands_ : margins_,
                    lost + skipped_.size());
    }
    if (!open_.empty()) {
      open_.refuse(in);
    }
  }

  void doubt_margins(margins& seen, std::size_t gaps) {
    for (const std::size_t line : seen.summary_lines()) {
      if (const std::string answer = text_of("skip_rows=", line); !open_.advises(answer)) {
        open_.ask(text_of("row ", line, " may hold the sums or means of the others"), answer,
                  "as_is=true");
        ++gaps;
      }
    }
    places counters;
    std::size_t kept = 0;
    for (std::size_t at = 0; at < chosen_.size() && !are_listed_; ++at) {
      const std::size_t col = chosen_[at];
      if (!faults_.empty() && open_.advises(skipping(col))) {
        continue;
      }
      ++kept;
      const std::string name = names_.empty() ? "" : names_[col];
      if ((col == 0 && !names_.empty() && name.empty()) ||
          seen.numbers_rows(at, name, static_cast<double>(gaps))) {
        counters.push_back(col);
      }
    }
    // Many counters, or nothing but counters, are the data.
    for (std::size_t at = 0;
         at < counters.size() && counters.size() < std::min<std::size_t>(kept, 4); ++at) {
      open_.ask(column(counters[at]) + " may hold row numbers", skipping(counters[at]),
                "as_is=true");
    }
    if (!are_listed_ && seen.ends_with_sums()) {
      open_.ask(column(chosen_.back()) + " may hold sums", skipping(chosen_.back()), "as_is=true");
    }
  }

  decimal_mark mark_{std::nullopt, 0};
  bool as_is_;
  bool has_digits_for_name_ = false;
  bool are_listed_ = false;  ///< Whether the columns were asked for one by one.
  bool has_row_ = true;      ///< Whether `rows_` is at a row that has not been read.
  text_rows rows_{',', 1};
  table_layout layout_;
  std::size_t label_ = 0;  ///< The first column of text, or else the first.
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
