#pragma once

// Whether a first row of numbers may name the columns, as positions, years or wavelengths do.

#include <cmath>
#include <memwall/io/detail/text/sample.hpp>
#include <set>

namespace memwall::io::detail {

/// What holds for a row's numbers in the columns `cols`.
struct series {
  bool rises = true;
  bool falls = true;
  bool is_ordered = true;
  bool is_even = true;  ///< Evenly spaced.
  bool is_whole = true;
  bool is_years = true;
  bool is_digits = true;

  series(const sample_row& row, const std::vector<std::size_t>& cols) {
    const auto value = [&](std::size_t at) { return row.values[cols[at]].value; };
    for (std::size_t at = 0; at < cols.size(); ++at) {
      is_whole = is_whole && row.values[cols[at]].mark == '\0';
      is_years = is_years && is_whole && value(at) >= 1800 && value(at) <= 2100;
      is_digits = is_digits && value(at) < 10;
      if (at > 0) {
        const double step = value(at) - value(at - 1);
        rises = rises && step > 0;
        falls = falls && step < 0;
        is_ordered = rises || falls;
        is_even = is_even && std::abs(step - (value(1) - value(0))) <= 0.02 * std::abs(step);
      }
    }
  }
};

/// How the `top` row differs from those `below`, column by column.
struct contrast {
  bool is_outside;  ///< Beyond each column's range, by as much again.
  bool is_tenfold;
  bool is_sorted = false;   ///< Some column is, and sorted data starts with its extreme.
  std::size_t respelt = 0;  ///< Columns where it is whole above fractions, or the reverse.

  contrast(const sample_row& top, std::span<const sample_row> below,
           const std::vector<std::size_t>& cols)
      : is_outside{below.size() >= 3}, is_tenfold{below.size() >= 2} {
    for (const std::size_t col : cols) {
      const number own = top.values[col];
      const auto value = [&](const sample_row& row) { return row.values[col].value; };
      const auto is_spelt_alike = [&](const sample_row& row) {
        return (row.values[col].mark == '\0') == (own.mark == '\0');
      };
      const auto [least, most] = std::ranges::minmax_element(below, {}, value);
      const double low = value(*least);
      const double high = value(*most);
      is_sorted = is_sorted || (below.size() >= 6 && low < high &&
                                (std::ranges::is_sorted(below, {}, value) ||
                                 std::ranges::is_sorted(below, std::greater{}, value)));
      is_outside = is_outside && std::abs(own.value - ((low + high) / 2)) > 1.5 * (high - low);
      is_tenfold = is_tenfold && std::abs(own.value) > 10 * std::max(high, -low);
      respelt += 20 * std::ranges::count_if(below, is_spelt_alike) < std::ssize(below) ? 1U : 0U;
    }
  }
};

/// Whether the numbers of `rows[0]` all differ, and either are what columns are often named, or
/// show three signs of being unlike the rest.
inline bool is_unlike_points(std::span<const sample_row> rows, bool as_is) {
  std::vector<std::size_t> cols;
  std::set<double> values;
  for (std::size_t col = 0; col < rows[0].values.size(); ++col) {
    if (rows[0].values[col].state == number_state::finite) {
      cols.push_back(col);
      values.insert(rows[0].values[col].value);
    }
  }
  std::vector<sample_row> below{rows.begin() + 1, rows.end()};
  std::erase_if(below,
                [&](const sample_row& row) { return !row.is_data() || row.width < rows[0].width; });
  const series top{rows[0], cols};
  if (below.empty() || cols.empty() || values.size() < cols.size() ||
      (as_is && (!top.is_whole || cols.size() == 1))) {
    return false;
  }
  const auto is_rare = [&](bool series::* trait, std::ptrdiff_t many) {
    const auto has_it = [&](const sample_row& row) { return series{row, cols}.*trait; };
    return top.*trait && many * std::ranges::count_if(below, has_it) < std::ssize(below);
  };
  const contrast found{rows[0], below, cols};
  const bool is_long = below.size() >= 10;
  const bool is_respelt = 2 * found.respelt > cols.size();
  const double first = rows[0].values[cols[0]].value;
  if (cols.size() == 1) {
    return (first == 0 || top.is_years) && is_rare(&series::is_whole, 200) && is_long &&
           !found.is_sorted;
  }
  const double step = rows[0].values[cols[1]].value - first;
  const bool is_even = is_rare(&series::is_even, 2);
  const bool are_places =
      top.is_whole && first == 0 && step == 1 &&
      (is_even || is_respelt || (below.size() >= 3 && is_rare(&series::is_digits, 20)));
  const bool are_names = are_places || is_rare(&series::is_years, 2) ||
                         (cols.size() >= 5 && is_even) ||
                         (cols.size() >= 8 && is_long && is_rare(&series::is_ordered, 200));
  // Three small numbers are often evenly spaced by chance.
  const bool is_spaced = is_even && (cols.size() > 3 || !is_long ||
                                     (top.is_whole && (std::abs(step) >= 10 || first == step)));
  const std::array signs{top.is_ordered,   is_spaced,
                         is_respelt,       found.is_outside && !found.is_sorted,
                         found.is_tenfold, is_long};
  return (top.is_ordered && are_names) || std::ranges::count(signs, true) >= 3;
}

}  // namespace memwall::io::detail
