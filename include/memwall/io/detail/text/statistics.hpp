#pragma once

// Running statistics of each column, which show what is no data: rows of sums or means, and columns
// of row numbers.

#include <algorithm>
#include <array>
#include <cmath>
#include <memwall/io/detail/text/decimal_mark.hpp>
#include <vector>

namespace memwall::io::detail {

/// The place value of the last digit that is not 0, of at most 12 digits. For 0 it is vast.
inline double last_digit_of(double value) {
  const double size = std::abs(value);
  double unit = size < 1e-290 ? 1e300 : std::pow(10.0, std::floor(std::log10(size)));
  for (int digits = 1;
       digits < 12 && size >= 1e-290 && std::abs(std::remainder(size, unit)) > 1e-13 * size;
       ++digits) {
    unit /= 10;
  }
  return unit;
}

struct summary {
  double sum = 0;
  double low = 1e300;
  double high = -1e300;

  void add(const summary& more, double scale = 1) {
    sum += scale * more.sum;
    low = std::min(low, scale * more.low);
    high = std::max(high, scale * more.high);
  }
  [[nodiscard]] double largest() const { return std::max(high, -low); }

  /// None unless `value` is within `slack` of `target`. Then how seldom a point would come as near,
  /// in bits: its distance from the `count` others over its error, and more if it dwarfs them.
  [[nodiscard]] std::optional<double> surprise(double value, double target, double slack,
                                               double count, double last) const {
    const double size = std::abs(value);
    const double noise = 1e-9 * largest();
    if (std::abs(value - target) > (size > noise ? slack : noise)) {
      return std::nullopt;
    }
    // People type 0, and 3 after 1 and 2, far more often than chance would.
    if (size <= noise || std::abs(size - (1.5 * largest())) <= noise) {
      return 0;
    }
    const double error =
        std::max(std::min({last_digit_of(value), last_digit_of(last), last_digit_of(high)}),
                 2 * std::abs(value - target));
    const double distance =
        std::min({std::abs(value - low), std::abs(value - high), std::abs(value - last)});
    return std::log2(std::max(distance / error, 1.0)) +
           (std::min(count, 4.0) * std::log2(std::max(size / largest(), 1.0)));
  }
};

class column_statistics {
 public:
  struct row {
    std::vector<double> values;
    std::vector<number_state> states;
    std::size_t line = 0;
    std::size_t label_size = 0;  ///< With 1 added, or 0 if it has no label.
    bool is_named = false;       ///< As "Total" is.

    [[nodiscard]] double at(std::size_t col, double scale) const {
      return values[col] * (states[col] == number_state::ambiguous ? scale : 1);
    }
  };

  explicit column_statistics(const decimal_mark& mark) : mark_{&mark} {}

  /// Returns room for the next row. The last three are held back, as they may sum up the rest.
  [[gnu::always_inline]] row& add(std::size_t cols, std::size_t line, std::string_view label) {
    row& next = held_[added_++ % held_.size()];
    settle(next, false);
    if (next.values.empty()) {
      next = {std::vector<double>(cols), std::vector<number_state>(cols)};
    }
    next.line = line;
    next.label_size = !label.empty() && label[0] > ' ' && label[0] <= '9' ? 0 : label.size() + 1;
    next.is_named =
        next.label_size > 3 && trusts_names_ &&
        is_among(
            lower_case(label.substr(0, label.find_first_of(" :"))),
            "total totals grand subtotal sum summe gesamt all mean avg average median min max");
    return next;
  }

  /// Ends the table, and returns the lines that sum up the rest.
  const std::vector<std::size_t>& finish() {
    for (std::size_t at = 0; at < held_.size(); ++at) {
      settle(held_[(added_ + at) % held_.size()], true);
    }
    if (rows_ > 2 && sums_up(first_, true)) {
      found_.push_back(first_.line);
    }
    return found_;
  }

  /// Whether a column holds row numbers, if the table has lost `gaps` rows. One that is named as an
  /// index need only be whole, and one named as a counter may count from anywhere.
  [[nodiscard]] bool counts_rows(std::size_t at, const std::string& name, std::size_t gaps) const {
    const std::string key = lower_case(name.substr(0, name.find_last_not_of('.') + 1));
    if (rows_ == 0 || first_.values[at] != std::floor(first_.values[at])) {
      return false;
    }
    const bool counts =
        rows_ >= 3 && columns_[at].steps > 0 && columns_[at].steps + 1 + (2 * gaps) >= rows_;
    const double second = counts ? columns_[at].parts[0].low : 0;
    return is_among(key, "id index") || key.starts_with("unnamed: 0") ||
           (counts &&
            (key.ends_with("id") || key.starts_with("row") ||
             is_among(key, "# i n no nr num number idx obs seq case line record sample ...1") ||
             (rows_ >= 6 && columns_[at].steps >= 4 && !is_among(key, "x y z") && second >= 0 &&
              second <= static_cast<double>(2 + gaps))));
  }

  /// Whether the last column sums the others, as it does in a cross table with margins.
  [[nodiscard]] bool ends_with_sums() const {
    double others = 0;
    for (std::size_t at = 0; at + 1 < columns_.size(); ++at) {
      others += summary_of(at, scale(), true).sum;
    }
    return !found_.empty() && columns_.size() > 2 &&
           std::abs(others - summary_of(columns_.size() - 1, scale(), true).sum) <
               1e-9 * std::abs(others);
  }

 private:
  struct column {
    std::array<summary, 2> parts;  ///< Of the points after the first: plain cells, and ambiguous.
    std::size_t steps = 0;         ///< Values that are one more than the last.
  };

  /// What an ambiguous cell is multiplied by, if the answers are "if so".
  [[nodiscard]] double scale() const { return mark_->may_be_thousands() ? 1000 : 1; }

  [[nodiscard]] summary summary_of(std::size_t at, double scale, bool with_first) const {
    summary all = columns_[at].parts[0];
    all.add(columns_[at].parts[1], scale);
    const double first = first_.at(at, scale);
    all.add(with_first ? summary{first, first, first} : summary{});
    return all;
  }

  [[gnu::always_inline]] void settle(row& next, bool is_at_end) {
    if (next.values.empty()) {
      return;
    }
    if ((is_at_end || next.is_named) && rows_ > 1 && sums_up(next, is_at_end)) {
      found_.push_back(next.line);
      return;
    }
    if (rows_++ == 0) {
      std::swap(first_, next);
      return;
    }
    if (rows_ == 2) {
      columns_.resize(next.values.size());
      last_ = first_;
    }
    for (std::size_t at = 0; at < columns_.size(); ++at) {
      const double value = next.values[at];
      columns_[at].parts[next.states[at] == number_state::ambiguous ? 1 : 0].add(
          {value, value, value});
      columns_[at].steps += value == last_.values[at] + 1 ? 1U : 0U;
    }
    labels_differ_ = labels_differ_ || (rows_ > 2 && next.label_size != last_.label_size);
    trusts_names_ = trusts_names_ && !next.is_named;
    last_.values.swap(next.values);
    last_.states.swap(next.states);
    last_.label_size = next.label_size;
  }

  /// Zeros, row numbers and a copy of the column before are no evidence.
  [[nodiscard]] bool is_evidence(const row& tried, std::size_t at, double factor) const {
    const double value = tried.at(at, factor);
    const summary others = summary_of(at, factor, &tried != &first_);
    const bool is_counter =
        rows_ > 2 && columns_[at].steps + 1 == rows_ && value <= others.high + 1;
    const bool is_copy = at > 0 && value == tried.at(at - 1, factor) &&
                         others.sum == summary_of(at - 1, factor, &tried != &first_).sum;
    return others.largest() != 0 && !is_counter && !is_copy;
  }

  /// Whether a row is too like the others' sums, or their means, for chance.
  [[gnu::noinline, nodiscard]] bool sums_up(const row& tried, bool is_at_end) const {
    const bool is_first = &tried == &first_;
    const auto count = static_cast<double>(is_first ? rows_ - 1 : rows_);
    const double factor = scale();
    double bits = 0;  // A column that is neither a sum nor a mean takes 5 away.
    double sum_bits = 0;
    int sums = 0;
    int means = 0;
    int misses = 0;
    for (std::size_t at = 0; at < columns_.size(); ++at) {
      const double value = tried.at(at, factor);
      const summary others = summary_of(at, factor, !is_first);
      if (!is_evidence(tried, at, factor)) {
        continue;
      }
      // Each term may have been rounded, and so may the result.
      const double unit = last_digit_of(value);
      const double slack = std::clamp(unit * (0.5 + std::sqrt(count)), 1e-6 * std::abs(value),
                                      0.01 * std::abs(value));
      const auto sum = others.surprise(value, others.sum, slack, count, last_.at(at, factor));
      const auto mean = others.surprise(value, others.sum / count, 0.6 * std::min(unit, 1.0), count,
                                        last_.at(at, factor));
      bits += std::max(sum.value_or(-5), mean.value_or(-5));
      sum_bits += sum.value_or(0);
      sums += sum ? 1 : 0;
      means += mean ? 1 : 0;
      misses += sum || mean ? 0 : 1;
    }
    const bool is_named = tried.is_named && trusts_names_ &&
                          (!found_.empty() || (sums > 0 && 2 * sums >= misses) ||
                           (is_at_end && means > 0 && misses == 0));
    // Sums need fewer bits in several columns, fewer still under a label at the top or bottom, and
    // any at all if that label alone has its length.
    const bool is_labelled =
        tried.label_size > 0 && (is_first || &tried == &held_[(added_ - 1) % held_.size()]);
    const bool stands_out = !labels_differ_ &&
                            (is_first || first_.label_size == last_.label_size) &&
                            tried.label_size != last_.label_size;
    return is_named || bits > 8 ||
           (misses == 0 && ((sums > 1 && sum_bits > 6) || (is_labelled && sum_bits > 4) ||
                            (stands_out && sum_bits > 0)));
  }

  const decimal_mark* mark_;
  std::array<row, 3> held_;
  std::size_t added_ = 0;
  std::size_t rows_ = 0;  ///< Taken for points.
  row first_;
  row last_;
  std::vector<column> columns_;  ///< Empty until there are two points.
  bool labels_differ_ = false;
  bool trusts_names_ = true;  ///< Until a point has a label such as "Average".
  std::vector<std::size_t> found_;
};

}  // namespace memwall::io::detail
