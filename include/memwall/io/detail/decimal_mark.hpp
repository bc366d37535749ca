#pragma once

#include <algorithm>
#include <cmath>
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
      : known_{given.value_or('\0')}, is_given_{given.has_value()}, columns_(cols) {}

  [[nodiscard]] char known() const { return known_; }

  /// The mark of a cell in doubt, or 0.
  [[nodiscard]] char doubted() const {
    const char comma = !commas_.empty() && known_ != ',' ? ',' : '\0';
    return !points_.empty() && known_ != '.' ? '.' : comma;
  }

  /// Reads a cell of column `at`, which `place()` describes. One that is no finite number is 0,
  /// after `on_fault()`.
  [[gnu::always_inline]] double read(std::string_view cell, std::size_t at, const auto& place,
                                     const auto& on_fault) {
    const number plain = parse_number(cell);
    if (plain.state != number_state::finite || (plain.mark != '\0' && plain.mark != known_ &&
                                                (is_given_ || !may_group(cell, plain.mark)))) {
      const number read = reread(cell);
      if (read.state == number_state::finite) {
        return read.value;
      }
      on_fault();
      return 0;
    }
    if (plain.mark == '\0') {
      columns_[at].largest_whole = std::max(std::abs(plain.value), columns_[at].largest_whole);
    } else if (plain.mark != known_) {
      // 1.125 beside 3 is how a program writes fractions, but 1.200 beside 3 is not.
      const double least = plain.mark == '.' && cell.back() != '0' ? 10 : 0;
      columns_[at].telling_whole = std::min(columns_[at].telling_whole, least);
      if (std::string& first = plain.mark == '.' ? points_ : commas_; first.empty()) {
        first = place();
      }
    }
    return plain.value;
  }

  /// Whether the doubt is worth a question. Where the mark is the usual one, which is a comma only
  /// between semicolons, that takes whole numbers in the same column.
  [[nodiscard]] bool is_unclear(char separator) const {
    const auto is_mixed = [](const column& one) { return one.largest_whole >= one.telling_whole; };
    return doubted() != '\0' &&
           (known_ != '\0' || !(separator == ';' ? points_ : commas_).empty() ||
            std::ranges::any_of(columns_, is_mixed));
  }

  void ask(questions& open) const {
    const bool is_comma = doubted() == ',';
    const char* const other = is_comma ? "decimal=point" : "decimal=comma";
    const char* const own = is_comma ? "decimal=comma" : "decimal=point";
    open.ask((is_comma ? commas_ : points_) + " may be in thousands", other,
             known_ == '\0' ? own : other);
  }

 private:
  struct column {
    double largest_whole = -1;
    double telling_whole = HUGE_VAL;  ///< The least that is odd beside its cells in doubt.
  };

  /// A cell that shows the file's mark, or has groups of thousands, or is no number.
  [[gnu::noinline]] number reread(std::string_view cell) {
    if (is_given_) {
      return parse_grouped(cell, known_);
    }
    number read = parse_number(cell);
    for (const char mark : {'.', ','}) {
      if (read.state == number_state::not_a_number) {
        read = parse_grouped(cell, mark);
        read.mark = cell.find_first_of(".,") == std::string_view::npos ? '\0' : mark;
      }
    }
    known_ = known_ == '\0' && read.state == number_state::finite ? read.mark : known_;
    return read.mark == '\0' || read.mark == known_ ? read : number{};
  }

  char known_;
  bool is_given_;
  std::string points_;  ///< Where the first cell such as 1.200 lies.
  std::string commas_;
  std::vector<column> columns_;
};

}  // namespace memwall::io::detail
