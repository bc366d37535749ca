#pragma once

#include <cstddef>
#include <map>
#include <memwall/io/detail/input.hpp>
#include <set>
#include <string>
#include <vector>

namespace memwall::io::detail {

/// The rows and columns to leave out.
struct omissions {
  std::set<std::size_t> lines;
  std::set<std::size_t> columns;
};

/// Cells that are not numbers, and rows of the wrong width. A few in a column cost their rows, and
/// more cost the column.
class faults {
 public:
  static constexpr std::size_t whole_row = ~std::size_t{0};

  [[nodiscard]] bool empty() const { return found_.empty(); }

  /// Throws once there are too many to leave out. `describe()` words the fault.
  void add(const input& in, std::size_t line, std::size_t col, const auto& describe) {
    fault& found = found_[col];
    if (found.lines.empty()) {
      found.first = describe();
      first_ = first_.empty() ? found.first : first_;
    }
    if (found.lines.size() <= most_rows) {
      found.lines.push_back(line);
    }
    if (found_.size() > most_columns || (col == whole_row && found.lines.size() > most_rows)) {
      in.refuse(first_);
    }
  }

  /// Calls `skip_column(fault, col)` or `skip_row(fault, line)` for each, among `rows` and `cols`.
  /// Throws if nothing would be left.
  [[nodiscard]] omissions omit(const input& in, std::size_t rows, std::size_t cols,
                               const auto& skip_column, const auto& skip_row) const {
    omissions omitted;
    for (const auto& [col, found] : found_) {
      if (col != whole_row && (found.lines.size() > most_rows || 2 * found.lines.size() > rows)) {
        omitted.columns.insert(col);
        skip_column(found.first, col);
        continue;
      }
      for (const std::size_t line : found.lines) {
        const bool is_named = omitted.lines.insert(line).second && line == found.lines[0];
        skip_row(is_named ? found.first : "", line);
      }
    }
    if (omitted.columns.size() == cols || omitted.lines.size() >= rows) {
      in.refuse(first_);
    }
    return omitted;
  }

 private:
  static constexpr std::size_t most_rows = 8;
  static constexpr std::size_t most_columns = 64;

  struct fault {
    std::string first;
    std::vector<std::size_t> lines;  ///< Up to one more than `most_rows`.
  };

  std::map<std::size_t, fault> found_;  ///< By column, or `whole_row`.
  std::string first_;
};

}  // namespace memwall::io::detail
