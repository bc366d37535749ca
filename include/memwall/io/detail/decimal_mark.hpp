#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <memwall/io/detail/numbers.hpp>
#include <memwall/io/detail/questions.hpp>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace memwall::io::detail {

/// A file has one decimal mark. A cell such as 1,200 is read as a fraction, and stays in doubt
/// unless a cell such as 0,5 bears that out.
class decimal_mark {
 public:
  decimal_mark(std::optional<char> given, std::size_t cols)
      : known_{given.value_or('\0')}, is_given_{given.has_value()}, cols_{cols} {}

  [[nodiscard]] char known() const { return known_; }

  /// Whether a finite number in column `at` tells nothing new. Otherwise it takes `reread`.
  [[gnu::always_inline]] bool accepts(std::string_view cell, char mark, std::size_t at) {
    if (mark == '\0' || mark == known_) {
      return true;
    }
    if (doubts_[mark == '.' ? 0 : 1].mark == '\0' || !may_group(cell, mark)) {
      return false;
    }
    ++doubtful_[at];
    return true;
  }
  /// The mark of the first cell in doubt, or 0.
  [[nodiscard]] char doubted() const {
    const auto* const found = std::ranges::find_if(
        doubts_, [&](const doubt& one) { return one.mark != '\0' && one.mark != known_; });
    return found == doubts_.end() ? '\0' : found->mark;
  }

  [[gnu::always_inline]] static bool may_group(std::string_view cell, char mark) {
    const std::string_view text = without_sign(cell);
    return text.size() >= 5 && text.size() <= 7 && text[0] != '0' &&
           text[text.size() - 4] == mark && is_digit(text[text.size() - 3]) &&
           is_digit(text[text.size() - 2]);
  }

  /// Reads a cell of column `at` that was not accepted, or that `parse_number` refused.
  /// `place()` describes it.
  number reread(std::string_view cell, number read, std::size_t at, const auto& place) {
    if (is_given_) {
      return parse_grouped(cell, known_);
    }
    if (read.state == number_state::finite && may_group(cell, read.mark)) {
      doubtful_.resize(cols_);
      ++doubtful_[at];
      doubts_[read.mark == '.' ? 0 : 1] = {read.mark, place()};
      return read;
    }
    for (const char mark : {'.', ','}) {
      if (read.state == number_state::not_a_number) {
        read = parse_grouped(cell, mark);
        read.mark = cell.find_first_of(".,") == std::string_view::npos ? '\0' : mark;
      }
    }
    known_ = known_ == '\0' && read.state == number_state::finite ? read.mark : known_;
    return read.mark == '\0' || read.mark == known_ ? read : number{};
  }

  /// Whether the doubt, after so many rows, is worth a question. Where the mark is the usual one,
  /// which is a comma only between semicolons, that takes a column that also has whole numbers.
  [[nodiscard]] bool is_unclear(std::size_t rows, char separator) const {
    const auto is_mixed = [&](std::size_t count) { return count > 0 && count < rows; };
    return doubted() != '\0' && (known_ != '\0' || doubts_[separator == ';' ? 0 : 1].mark != '\0' ||
                                 std::ranges::any_of(doubtful_, is_mixed));
  }

  void ask(questions& open) const {
    const bool is_comma = doubted() == ',';
    const char* const other = is_comma ? "decimal=point" : "decimal=comma";
    const char* const own = is_comma ? "decimal=comma" : "decimal=point";
    open.ask(doubts_[is_comma ? 1 : 0].place + " may be in thousands", other,
             known_ == '\0' ? own : other);
  }

 private:
  struct doubt {
    char mark = 0;
    std::string place;
  };

  char known_;
  bool is_given_;
  std::size_t cols_;
  std::array<doubt, 2> doubts_{};      ///< The first such cell with a point, and with a comma.
  std::vector<std::size_t> doubtful_;  ///< How many each column has.
};

}  // namespace memwall::io::detail
