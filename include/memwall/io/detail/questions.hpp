#pragma once

// Gathers all that is wrong or in doubt in a file, so that one message gives all the options to
// set.

#include <cstddef>
#include <map>
#include <memwall/io/detail/input.hpp>
#include <set>
#include <string>
#include <vector>

namespace memwall::io::detail {

template <class... Parts>
std::string text_of(const Parts&... parts) {
  return memwall::detail::join_text({parts...});
}

class questions {
 public:
  /// Each answer is an option and its value, as in "header=true". An empty part is left out.
  void ask(const std::string& doubt, const std::string& if_so, const std::string& if_not) {
    if (!doubt.empty() && ++count_ <= most_named) {
      doubts_ += (doubts_.empty() ? "" : "; ") + doubt;
    }
    if_so_.insert(if_so);
    if_not_.insert(if_not);
  }

  /// Where there is only one way on.
  void tell(const std::string& fault, const std::string& answer) { ask(fault, answer, answer); }

  [[nodiscard]] bool empty() const { return doubts_.empty(); }
  [[nodiscard]] bool advises(const std::string& answer) const { return if_so_.contains(answer); }

  /// Throws the questions. With none, it throws `cause`, which their answers might have removed.
  [[noreturn]] void refuse(const input& in, const auto&... cause) const {
    if (empty()) {
      in.refuse(cause...);
    }
    in.refuse(doubts_, count_ > most_named ? "; and more" : "", "; set", joined(if_so_),
              if_so_ == if_not_ ? " to go on" : " if so, or" + joined(if_not_) + " if not");
  }

 private:
  static constexpr std::size_t most_named = 6;

  /// The values of one option become a list.
  static std::string joined(const std::set<std::string>& answers) {
    std::string text;
    std::string last;
    for (const std::string& answer : answers) {
      const std::string option = answer.substr(0, answer.find('=') + 1);
      if (!answer.empty()) {
        text += option == last ? ',' + answer.substr(option.size()) : ' ' + answer;
      }
      last = option;
    }
    return text;
  }

  std::string doubts_;
  std::size_t count_ = 0;
  std::set<std::string> if_so_;
  std::set<std::string> if_not_;
};

/// Cells that are not numbers, and rows of the wrong width. A few in a column cost their rows, and
/// more cost the column.
class faults {
 public:
  static constexpr std::size_t whole_row = ~std::size_t{0};

  [[nodiscard]] bool empty() const { return found_.empty(); }

  /// Throws once there are too many to leave out. `describe()` words the fault.
  void add(const input& in, std::size_t line, std::size_t col, const auto& describe) {
    auto& [text, lines] = found_[col];
    if (lines.empty()) {
      text = describe();
      first_ = first_.empty() ? text : first_;
    }
    if (lines.size() <= most_rows) {
      lines.push_back(line);
    }
    if (found_.size() > most_columns || (col == whole_row && lines.size() > most_rows)) {
      in.refuse(first_);
    }
  }

  /// Tells what to leave out of `rows` and `cols`, and throws if nothing would be left.
  /// `skipping(col)` is the answer that leaves out a column. Returns the count of rows left out.
  std::size_t tell(const input& in, questions& open, std::size_t rows, std::size_t cols,
                   const auto& skipping) const {
    std::set<std::size_t> lost;
    for (const auto& [col, found] : found_) {
      if (col != whole_row && (found.lines.size() > most_rows || 2 * found.lines.size() > rows)) {
        open.tell(found.text, skipping(col));
        --cols;
        continue;
      }
      for (const std::size_t line : found.lines) {
        const bool is_named = lost.insert(line).second && line == found.lines[0];
        open.tell(is_named ? found.text : "", text_of("skip_rows=", line));
      }
    }
    if (cols == 0 || lost.size() >= rows) {
      in.refuse(first_);
    }
    return lost.size();
  }

 private:
  static constexpr std::size_t most_rows = 8;
  static constexpr std::size_t most_columns = 64;

  struct fault {
    std::string text;                ///< Of the first.
    std::vector<std::size_t> lines;  ///< Up to one more than `most_rows`.
  };

  std::map<std::size_t, fault> found_;  ///< By column, or `whole_row`.
  std::string first_;
};

}  // namespace memwall::io::detail
