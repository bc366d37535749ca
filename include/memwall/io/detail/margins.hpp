#pragma once

// Watches a table's rows for what is no data: rows of sums or means, and columns of row numbers.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <memwall/io/detail/cells.hpp>
#include <numeric>
#include <optional>
#include <ranges>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace memwall::io::detail {

inline bool is_summary_label(std::string_view cell) {
  constexpr std::array<std::string_view, 14> labels{"total", "totals", "grand",   "subtotal", "sum",
                                                    "summe", "gesamt", "all",     "mean",     "avg",
                                                    "min",   "max",    "average", "median"};
  const std::string_view word{cell.begin(), std::ranges::find_if(cell, [](char byte) {
                                return byte == ' ' || byte == ':';
                              })};
  return std::ranges::any_of(labels, [&](std::string_view label) {
    return std::ranges::equal(word, label, {}, [](char letter) { return letter | ('a' - 'A'); });
  });
}

/// The place value of the last digit that is not 0, of at most 12 digits. For 0 it is vast.
inline double last_digit_of(double value) {
  if (std::abs(value) < 1e-290) {
    return 1e300;
  }
  double unit = std::pow(10.0, std::floor(std::log10(std::abs(value))));
  for (int digits = 1;
       digits < 12 && std::abs(std::remainder(value, unit)) > 1e-13 * std::abs(value); ++digits) {
    unit /= 10;
  }
  return unit;
}

struct column_summary {
  double sum = 0;
  double low = HUGE_VAL;
  double high = -HUGE_VAL;
  double steps = 0;  ///< Values that are one more than the last.

  void add(double value) {
    sum += value;
    low = std::min(low, value);
    high = std::max(high, value);
  }

  [[nodiscard]] double largest() const { return std::max(high, -low); }
};

/// None unless `value` is within `slack` of `target`. Then the chance, as a power of 2, that a
/// point would come as near: its error over its distance from the column's other values, and far
/// less once it is larger than them all.
inline std::optional<double> luck_of(double value, double target, double slack,
                                     const column_summary& others, double count, double last) {
  const double size = std::abs(value);
  const double noise = 1e-9 * others.largest();
  const double error = std::abs(value - target);
  if (error > (size > noise ? slack : noise)) {
    return std::nullopt;
  }
  // People type 0, and 3 after 1 and 2, far more often than chance would.
  if (size <= noise || std::abs(size - (1.5 * others.largest())) <= noise) {
    return 0;
  }
  const double grain =
      std::min({last_digit_of(value), last_digit_of(last), last_digit_of(others.high)});
  const double width = std::max(grain, 2 * error);
  const double distance = std::min(
      {std::abs(value - others.low), std::abs(value - others.high), std::abs(value - last)});
  return std::log2(width / std::max(distance, width)) +
         (std::min(count, 4.0) * std::log2(std::min(others.largest() / size, 1.0)));
}

/// How well a row matches the sums or means of the others.
struct match {
  double luck = 0;      ///< A column that is neither makes it 32 times as likely a point.
  double sum_luck = 0;  ///< Of the columns that are sums.
  int sums = 0;
  int means = 0;
  int misses = 0;

  /// Each of the `count` terms may have been rounded, and so may the result.
  void add(double value, const column_summary& others, double count, double last) {
    const double unit = last_digit_of(value);
    const double slack =
        std::clamp(unit * (0.5 + std::sqrt(count)), 1e-6 * std::abs(value), 0.01 * std::abs(value));
    const auto sum = luck_of(value, others.sum, slack, others, count, last);
    const auto mean =
        luck_of(value, others.sum / count, 0.6 * std::min(unit, 1.0), others, count, last);
    luck += std::min(sum.value_or(5), mean.value_or(5));
    sum_luck += sum.value_or(0);
    sums += sum ? 1 : 0;
    means += mean ? 1 : 0;
    misses += sum || mean ? 0 : 1;
  }
};

class margins {
 public:
  /// Returns room for the next row's values.
  std::span<double> add(std::size_t width, std::size_t line, std::string_view label) {
    row& oldest = tail_[oldest_];
    oldest_ = oldest_ + 1 == tail_.size() ? 0 : oldest_ + 1;
    settle(oldest, false);
    if (oldest.values.empty()) {
      oldest.values.resize(width);
    }
    oldest.line = line;
    const bool is_number = !label.empty() && label[0] > ' ' && label[0] <= '9';
    oldest.label_size = is_number ? 0 : label.size() + 1;
    oldest.is_named = !is_number && !are_names_data_ && is_summary_label(label);
    return oldest.values;
  }

  /// Ends the table. Returns the lines that sum up the rest: its first row, its last three and any
  /// with a label such as "Total" are tried.
  const std::vector<std::size_t>& summary_lines() {
    for (std::size_t at = 0; at < tail_.size(); ++at) {
      settle(tail_[(oldest_ + at) % tail_.size()], true);
    }
    if (rows_ > 2 && sums_up(first_, true)) {
      found_.push_back(first_.line);
    }
    return found_;
  }

  /// Whether a column holds row numbers, if the table has lost `gaps` rows. One that is named as an
  /// index need only be whole, and one named as a counter may count from anywhere.
  [[nodiscard]] bool numbers_rows(std::size_t at, const std::string& name, double gaps) const {
    constexpr std::array<std::string_view, 15> counters{
        "#",   "i",   "n",    "no",   "nr",     "num",    "number", "idx",
        "obs", "seq", "case", "line", "record", "sample", "...1"};
    const std::string key = lower_case(name.substr(0, name.find_last_not_of('.') + 1));
    if (rows_ == 0 || first_.values[at] != std::floor(first_.values[at])) {
      return false;
    }
    if (key == "id" || key == "index" || key.starts_with("unnamed: 0")) {
      return true;
    }
    const auto rows = static_cast<double>(rows_);
    if (rows < 3 || columns_[at].steps < std::max(rows - 1 - (2 * gaps), 1.0)) {
      return false;
    }
    const double second = columns_[at].low;
    const bool is_axis = key == "x" || key == "y" || key == "z";
    return key.ends_with("id") || key.starts_with("row") || std::ranges::count(counters, key) > 0 ||
           (rows >= 6 && columns_[at].steps >= 4 && !is_axis && second >= 0 && second <= 2 + gaps);
  }

  /// Whether the last column sums the others, as it does in a cross table with margins.
  [[nodiscard]] bool ends_with_sums() const {
    const auto ends_with_sum = [](const auto& values) {
      const double sum = std::accumulate(values.begin(), values.end() - 1, 0.0);
      return std::abs(sum - values.back()) < 1e-9 * std::abs(sum);
    };
    // In a longer table the first row is not asked, as it may be a header that was not found.
    return !found_.empty() && columns_.size() > 2 &&
           ends_with_sum(columns_ | std::views::transform(&column_summary::sum)) &&
           ends_with_sum(rows_ > 2 ? last_ : first_.values);
  }

 private:
  struct row {
    std::vector<double> values;
    std::size_t line = 0;
    std::size_t label_size = 0;  ///< With 1 added, or 0 for a number.
    bool is_named = false;       ///< As a summary is.
  };

  void settle(row& next, bool is_at_end) {
    if (next.values.empty()) {
      return;
    }
    if (rows_ == 0) {
      first_ = next;
      columns_.resize(next.values.size());
    } else if ((is_at_end || next.is_named) && rows_ > 1 && sums_up(next, is_at_end)) {
      found_.push_back(next.line);
      return;
    } else {
      labels_differ_ = labels_differ_ || (rows_ > 1 && next.label_size != label_size_);
      label_size_ = next.label_size;
      are_names_data_ = are_names_data_ || next.is_named;
      const double* value = next.values.data();
      const double* last = last_.data();
      for (column_summary& column : columns_) {
        column.add(*value);
        if (*value++ == *last++ + 1) {
          ++column.steps;
        }
      }
    }
    std::swap(last_, next.values);
    ++rows_;
  }

  /// Whether a row is too like the others' sums, or their means, for chance.
  [[gnu::noinline, nodiscard]] bool sums_up(const row& tried, bool is_at_end) const {
    const bool is_first = &tried == &first_;
    const auto count = static_cast<double>(is_first ? rows_ - 1 : rows_);
    match found;
    for (std::size_t at = 0; at < columns_.size(); ++at) {
      const double value = tried.values[at];
      column_summary others = columns_[at];
      if (!is_first) {
        others.add(first_.values[at]);
      }
      // Zeros, row numbers and a copy of the column before have no say.
      if (others.largest() > 0 &&
          (rows_ == 2 || others.steps + 1 < static_cast<double>(rows_) ||
           value > others.high + 1) &&
          (at == 0 || value != tried.values[at - 1] || columns_[at].sum != columns_[at - 1].sum)) {
        found.add(value, others, count, last_[at]);
      }
    }
    if (tried.is_named && !are_names_data_ &&
        (!found_.empty() || (found.sums > 0 && 2 * found.sums >= found.misses) ||
         (is_at_end && found.means > 0 && found.misses == 0))) {
      return true;
    }
    // Sums are likelier in several columns, in a first or last row with a label, and most if that
    // label alone has its length.
    const bool is_at_edge = is_first || &tried == &tail_[(oldest_ + 2) % tail_.size()];
    const bool stands_out = !labels_differ_ && (is_first || first_.label_size == label_size_) &&
                            tried.label_size != label_size_;
    const bool is_likely = (found.sums > 1 && found.sum_luck < -6) ||
                           (is_at_edge && tried.label_size > 0 && found.sum_luck < -4) ||
                           (stands_out && found.sum_luck < 0);
    return found.luck < -8 || (found.misses == 0 && is_likely);
  }

  std::array<row, 3> tail_;  ///< The latest rows, which are not yet settled.
  std::size_t oldest_ = 0;
  std::size_t rows_ = 0;  ///< Settled as data.
  std::size_t label_size_ = 0;
  bool labels_differ_ = false;
  bool are_names_data_ = false;  ///< Whether a point has a label such as "Average".
  row first_;
  std::vector<double> last_;
  std::vector<column_summary> columns_;  ///< Of the points after the first.
  std::vector<std::size_t> found_;
};

}  // namespace memwall::io::detail
