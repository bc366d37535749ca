#pragma once

// Watches a table's rows for what is no data: rows of sums or means, and columns of row numbers.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <memwall/io/detail/cells.hpp>
#include <numeric>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace memwall::io::detail {

inline bool is_summary_label(std::string_view cell) {
  if (cell.empty() || std::string_view{"TtGgSsMmAa"}.find(cell[0]) == std::string_view::npos) {
    return false;
  }
  constexpr std::array<std::string_view, 10> labels{"summe", "gesamt", "total", "totals",  "grand",
                                                    "sum",   "all",    "mean",  "average", "avg"};
  return std::ranges::count(labels, lower_case(cell.substr(0, cell.find_first_of(" :")))) != 0;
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

class margins {
 public:
  /// Returns room for the next row's values. `label` is its first cell.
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
    oldest.is_labelled = !is_number && is_summary_label(label);
    return oldest.values;
  }

  /// Ends the table. Returns the lines that sum up the rest: its first row, its last three and any
  /// with a label such as "Total" are tried.
  const std::vector<std::size_t>& summary_lines() {
    for (std::size_t at = 0; at < tail_.size(); ++at) {
      settle(tail_[(oldest_ + at) % tail_.size()], true);
    }
    if (rows_ > 2 && sums_up(first_, true, true)) {
      found_.push_back(first_.line);
    }
    return found_;
  }

  /// Whether a column counts `least` rows or more from 0 or 1, and all but `gaps` of them.
  [[nodiscard]] bool counts_rows(std::size_t at, std::size_t least, std::size_t gaps) const {
    return rows_ >= least && columns_[at].steps + 2 >= least &&
           columns_[at].steps + 1 + (2 * gaps) >= rows_;
  }

  /// Whether the last column sums the others, as it does in a cross table with margins.
  [[nodiscard]] bool ends_with_sums() const {
    const auto ends_with_sum = [](const std::vector<double>& values) {
      const double sum = std::accumulate(values.begin(), values.end() - 1, 0.0);
      return std::abs(sum - values.back()) < 1e-9 * std::abs(sum);
    };
    return !found_.empty() && columns_.size() > 2 && ends_with_sum(first_.values) &&
           ends_with_sum(last_);
  }

 private:
  static constexpr std::size_t most_gaps = 64;

  struct row {
    std::vector<double> values;
    std::size_t line = 0;
    std::size_t label_size = 0;  ///< With 1 added, or 0 for a number.
    bool is_labelled = false;
  };

  /// Of the rows of data after the first.
  struct column {
    double sum = 0;
    double largest = 0;
    double terms = 0;       ///< Values that are not 0.
    std::size_t steps = 0;  ///< Values that are one more than the last, and near the row's number.
  };

  void settle(row& next, bool is_at_end) {
    if (next.values.empty()) {
      return;
    }
    if (rows_ == 0) {
      first_ = next;
    } else if ((is_at_end || (next.is_labelled && !is_label_usual_)) && rows_ > 1 &&
               sums_up(next, false, is_at_end)) {
      found_.push_back(next.line);
      return;
    } else {
      labels_differ_ = labels_differ_ || (rows_ > 1 && next.label_size != label_size_);
      label_size_ = next.label_size;
      is_label_usual_ = is_label_usual_ || next.is_labelled;
      if (rows_ == 1) {
        columns_.resize(next.values.size());
      }
      const auto highest = static_cast<double>(next.line - first_.line + 1);
      for (std::size_t at = 0; at < next.values.size(); ++at) {
        const double value = next.values[at];
        column& seen = columns_[at];
        seen.sum += value;
        seen.largest = std::max(seen.largest, std::abs(value));
        seen.terms += static_cast<double>(std::abs(value) > 0);
        if (seen.steps + most_gaps >= rows_ && value == last_[at] + 1 && value > 0 &&
            value <= highest) {
          ++seen.steps;
        }
      }
    }
    std::swap(last_, next.values);
    ++rows_;
  }

  /// The bits by which `value` agrees with a sum beyond chance, if it does. Each term may have been
  /// rounded, and so may the sum.
  static std::optional<double> as_sum(double value, const column& others, double grain) {
    const double size = std::abs(value);
    const double error = std::abs(value - others.sum);
    const double slack =
        std::max(last_digit_of(value) * (0.5 + std::sqrt(others.terms)), 1e-6 * size);
    if (error > std::min(slack, 0.01 * size)) {
      return std::nullopt;
    }
    // A copy of the only term is no sum, nor is the last of 1, 2, 3, nor 11 after 1 and 10.
    const double excess = std::abs(size - others.largest);
    if (others.terms < 2 || excess < grain / 2 ||
        (others.terms == 2 && std::abs((3 * excess) - size) < 1e-9 * size)) {
      return 0;
    }
    const double digits = std::log2(std::max(excess / std::max(grain, 2 * error), 1.0));
    return size > others.largest
               ? digits + std::min({others.terms - 1, 3 * excess / others.largest, 12.0})
               : std::max(digits - 4, 0.0);
  }

  /// The same for a mean. The step from the last row stands for the column's spread.
  static std::optional<double> as_mean(double value, double mean, double last) {
    const double unit = last_digit_of(value);
    const double steps = std::abs(value - last) / unit;
    if (std::abs(value - mean) > 0.6 * std::min(unit, 1.0)) {
      return std::nullopt;
    }
    return steps < 4 ? 0 : std::log2(3 * steps);
  }

  /// How far a row's columns agree with one summary. One that does not costs 4 bits.
  struct agreement {
    double bits = 0;
    int agreeing = 0;
    int all = 0;

    void add(std::optional<double> column_bits) {
      bits += column_bits.value_or(-4);
      agreeing += column_bits ? 1 : 0;
      ++all;
    }

    [[nodiscard]] bool is_full() const { return agreeing > 0 && agreeing == all; }
  };

  /// With the others' sums, and with their means. Columns of zeros or of row numbers have no say.
  [[nodiscard]] std::pair<agreement, agreement> compare(const row& tried, bool is_first) const {
    const auto count = static_cast<double>(is_first ? rows_ - 1 : rows_);
    agreement sums;
    agreement means;
    for (std::size_t at = 0; at < columns_.size(); ++at) {
      const double value = tried.values[at];
      const double first = is_first ? 0 : first_.values[at];
      const column others{columns_[at].sum + first, std::max(columns_[at].largest, std::abs(first)),
                          columns_[at].terms + (first != 0 ? 1 : 0)};
      if (others.terms == 0 ||
          (rows_ > 2 && columns_[at].steps + 1 == rows_ && value <= count + 1)) {
        continue;
      }
      if (const double noise = 1e-9 * others.largest; std::abs(value) <= noise) {
        const auto bits = std::abs(others.sum) <= noise ? std::optional{0.0} : std::nullopt;
        sums.add(bits);
        means.add(bits);
      } else {
        const double grain =
            std::min({last_digit_of(value), last_digit_of(last_[at]), last_digit_of(first)});
        sums.add(as_sum(value, others, grain));
        means.add(as_mean(value, others.sum / count, last_[at]));
      }
    }
    return {sums, means};
  }

  /// Whether a row is too like the others' sums, or their means, for chance. A label lowers the bar
  /// if it says so, or if it alone has another length.
  [[gnu::noinline, nodiscard]] bool sums_up(const row& tried, bool is_first, bool is_at_end) const {
    const auto [sums, means] = compare(tried, is_first);
    const bool is_named = tried.is_labelled && !is_label_usual_;
    const bool stands_out = !labels_differ_ && (is_first || first_.label_size == label_size_) &&
                            tried.label_size != label_size_;
    const bool is_sum = sums.bits >= (sums.all > 1 && sums.is_full() ? 6 : 9) ||
                        (is_named && sums.agreeing > 0 && 3 * sums.agreeing >= sums.all) ||
                        (stands_out && sums.is_full() && sums.bits > 0);
    return is_sum || (is_at_end && (means.bits >= 10 || (is_named && means.is_full())));
  }

  std::array<row, 3> tail_;  ///< The latest rows, which are not yet settled.
  std::size_t oldest_ = 0;
  std::size_t rows_ = 0;  ///< Settled as data.
  std::size_t label_size_ = 0;
  bool labels_differ_ = false;
  bool is_label_usual_ = false;  ///< Whether a row of data has one such as "Average".
  row first_;
  std::vector<double> last_;
  std::vector<column> columns_;
  std::vector<std::size_t> found_;
};

}  // namespace memwall::io::detail
