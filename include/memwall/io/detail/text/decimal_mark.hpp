#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <memwall/io/detail/numbers.hpp>
#include <memwall/io/detail/questions.hpp>
#include <vector>

namespace memwall::io::detail {

/// A file has one decimal mark. A cell such as 1,200 is read as a fraction, and is ambiguous unless
/// a cell such as 0,5 bears that out.
class decimal_mark {
 public:
  decimal_mark(std::optional<char> given, char separator, std::size_t cols)
      : known_{given.value_or('\0')},
        is_given_{given.has_value()},
        usual_{separator == ';' ? ',' : '.'},
        seen_(cols) {}

  /// The file's, or 0 until a number has had one.
  [[nodiscard]] char found() const { return known_ != '\0' ? known_ : doubted(); }

  /// Reads a cell of column `at`, which `place()` describes.
  [[gnu::always_inline]] number read(std::string_view cell, std::size_t at, const auto& place) {
    number read = parse_number(cell);
    if (read.state == number_state::finite && read.mark == '\0') {
      seen_[at] |= std::abs(read.value) < 10 ? whole : long_whole;
    } else if (read.state != number_state::finite || read.mark != known_) {
      if (read.state != number_state::finite || is_given_ || !may_group(cell, read.mark)) {
        return reread(cell);
      }
      // 1.125 beside 3 is how a program writes fractions, but 1.200 beside 3 is not.
      seen_[at] |= read.mark == '.' && cell.back() != '0' ? doubts_long : doubts_any;
      if (std::string& first = first_ambiguous_[read.mark == ',' ? 1 : 0]; first.empty()) {
        first = place();
      }
      read.state = number_state::ambiguous;
    }
    return read;
  }

  /// Whether a question is due. With the usual mark, that takes whole numbers in the same column.
  [[nodiscard]] bool may_be_thousands() const {
    const auto is_mixed = [](std::byte seen) { return (seen & (seen >> 2U)) != std::byte{}; };
    return doubted() != '\0' &&
           (known_ != '\0' || !first_ambiguous_[usual_ == ',' ? 0 : 1].empty() ||
            std::ranges::any_of(seen_, is_mixed));
  }

  void ask(questions& open) const {
    const std::array<std::string, 2> answers{"decimal=point", "decimal=comma"};
    if (const std::size_t own = doubted() == ',' ? 1 : 0; may_be_thousands()) {
      open.ask(first_ambiguous_[own] + " may be in thousands", answers[1 - own],
               answers[known_ == '\0' ? own : 1 - own]);
    }
  }

 private:
  /// What a column has had: whole numbers, those from 10 up, and cells that are odd beside either.
  static constexpr std::byte whole{0b0001}, long_whole{0b0011}, doubts_any{0b0100},
      doubts_long{0b1000};

  [[nodiscard]] char doubted() const {
    const char comma = !first_ambiguous_[1].empty() && known_ != ',' ? ',' : '\0';
    return !first_ambiguous_[0].empty() && known_ != '.' ? '.' : comma;
  }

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
  char usual_;
  std::array<std::string, 2>
      first_ambiguous_;  ///< Where the first 1.200 lies, and the first 1,200.
  std::vector<std::byte> seen_;
};

}  // namespace memwall::io::detail
