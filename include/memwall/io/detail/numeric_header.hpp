#pragma once

// Whether a first row of numbers may name the columns, as positions, years or wavelengths do.

#include <algorithm>
#include <array>
#include <bitset>
#include <cmath>
#include <cstddef>
#include <functional>
#include <memwall/io/detail/text_sample.hpp>
#include <ranges>
#include <set>
#include <span>
#include <vector>

namespace memwall::io::detail {

/// A row's values in the first columns where `top` has a number.
struct number_series {
  std::vector<double> values;
  std::bitset<64> wholes;  ///< Those written with digits alone.

  number_series(const sample_row& row, const sample_row& top, char separator) {
    row_splitter cut{separator};
    cut.split(row.text, true);
    for (std::size_t col = 0; col < top.width() && values.size() < wholes.size(); ++col) {
      if (top.kinds[col] == 'n') {
        const auto cell = col < cut.cells().size() ? cut.cells()[col] : "";
        wholes[values.size()] = whole_number(without_sign(cell)).has_value();
        values.push_back(parse_number(cell).value);
      }
    }
  }

  [[nodiscard]] bool is_ordered() const {
    return std::ranges::adjacent_find(values, std::greater_equal{}) == values.end() ||
           std::ranges::adjacent_find(values, std::less_equal{}) == values.end();
  }

  [[nodiscard]] bool is_even() const {
    const double step = values[1] - values[0];
    return std::ranges::adjacent_find(values, [&](double one, double next) {
             return std::abs(next - one - step) > 0.02 * std::abs(step);
           }) == values.end();
  }

  [[nodiscard]] bool is_whole() const { return wholes.count() == values.size(); }
  [[nodiscard]] bool starts_at_0() const { return is_whole() && values[0] == 0; }
  [[nodiscard]] bool is_small() const { return std::ranges::max(values) < 10; }

  [[nodiscard]] bool is_years() const {
    return is_whole() && std::ranges::min(values) >= 1800 && std::ranges::max(values) <= 2100;
  }
};

/// How the first row differs from those below it, column by column.
struct contrast {
  bool is_outside;  ///< Beyond each range by as much again. Sorted data starts with its extreme.
  bool is_tenfold;
  std::size_t respelt = 0;  ///< Columns where it is whole above fractions, or the reverse.

  contrast(const number_series& top, std::span<const number_series> below)
      : is_outside{below.size() >= 3}, is_tenfold{below.size() >= 2} {
    for (std::size_t at = 0; at < top.values.size(); ++at) {
      const auto value = [&](const number_series& row) { return row.values[at]; };
      const auto is_whole = [&](const number_series& row) { return row.wholes[at]; };
      const auto [low, high] = std::ranges::minmax(below | std::views::transform(value));
      const bool is_sorted = below.size() >= 6 && low < high &&
                             (std::ranges::is_sorted(below, {}, value) ||
                              std::ranges::is_sorted(below, std::greater{}, value));
      is_outside = is_outside && !is_sorted &&
                   std::abs(value(top) - ((low + high) / 2)) > 1.5 * (high - low);
      is_tenfold = is_tenfold && std::abs(value(top)) > 10 * std::max(high, -low);
      respelt +=
          20 * std::ranges::count(below, is_whole(top), is_whole) < std::ssize(below) ? 1U : 0U;
    }
  }
};

/// Whether `rows[0]` has numbers that all differ, and that either are what columns are often named
/// or show three signs of being unlike the rest.
inline bool is_unlike_points(std::span<const sample_row> rows, char separator, bool as_is) {
  if (rows.size() < 2 || rows[0].numbers == 0 || count_of(rows[0].kinds, "g") > 0) {
    return false;
  }
  const number_series top{rows[0], rows[0], separator};
  const std::size_t count = top.values.size();
  if ((as_is && (!top.is_whole() || count == 1)) ||
      !std::ranges::all_of(top.values, memwall::detail::is_finite) ||
      std::set(top.values.begin(), top.values.end()).size() < count) {
    return false;
  }
  std::vector<number_series> below;
  for (const sample_row& row : rows.subspan(1)) {
    below.emplace_back(row, rows[0], separator);
  }
  // Whether the first row has a trait that under one in `many` of the others has.
  const auto is_rare = [&](const auto trait, std::ptrdiff_t many) {
    return std::invoke(trait, top) &&
           many * std::ranges::count_if(below, trait) < std::ssize(below);
  };
  const contrast found{top, below};
  const bool is_long = below.size() >= 10;
  const bool is_respelt = 2 * found.respelt > count;
  const bool has_corner = rows[0].kinds[0] == ' ';
  if (count == 1) {
    return (top.starts_at_0() || top.is_years()) &&
           (has_corner || (is_long && !std::ranges::is_sorted(below, {}, &number_series::values) &&
                           std::ranges::none_of(below, [](auto& row) { return row.wholes[0]; })));
  }
  const bool is_even = is_rare(&number_series::is_even, 2);
  const double step = top.values[1] - top.values[0];
  const bool are_places = top.starts_at_0() && step == 1 &&
                          (is_even || is_respelt || rows[0].width() < rows[1].width() ||
                           (below.size() >= 3 && is_rare(&number_series::is_small, 20)));
  const bool are_names = has_corner || are_places || is_rare(&number_series::is_years, 2) ||
                         (count >= 5 && is_even) ||
                         (count >= 8 && is_long && is_rare(&number_series::is_ordered, 200));
  // Three small numbers are often evenly spaced by chance.
  const bool is_spaced =
      is_even && (count > 3 || !is_long ||
                  (top.is_whole() && (std::abs(step) >= 10 || top.values[0] == step)));
  const std::array signs{top.is_ordered(), is_spaced,        is_respelt,
                         found.is_outside, found.is_tenfold, is_long};
  return (top.is_ordered() && are_names) || std::ranges::count(signs, true) >= 3;
}

}  // namespace memwall::io::detail
