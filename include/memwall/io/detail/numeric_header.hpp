#pragma once

// Whether a first row of numbers may name the columns, as positions, years or wavelengths do.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <functional>
#include <initializer_list>
#include <memwall/io/detail/cells.hpp>
#include <memwall/io/detail/numbers.hpp>
#include <memwall/io/detail/text_sample.hpp>
#include <set>
#include <span>
#include <utility>
#include <vector>

namespace memwall::io::detail {

/// A row's values in the first columns where `top` has a number.
struct number_series {
  std::vector<double> values;
  std::size_t wholes = 0;  ///< Those written with digits alone.

  number_series(const sample_row& row, const sample_row& top, char separator) {
    row_splitter cut{separator};
    cut.split(row.text, true);
    for (std::size_t col = 0; col < top.width() && values.size() < 64; ++col) {
      if (top.kinds[col] == 'n') {
        const auto cell = col < cut.cells().size() ? cut.cells()[col] : "";
        values.push_back(parse_number(cell).value);
        wholes += whole_number(without_sign(cell)) ? 1U : 0U;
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

  [[nodiscard]] bool is_small() const { return std::ranges::max(values) < 10; }

  [[nodiscard]] bool is_years() const {
    return wholes == values.size() && std::ranges::min(values) >= 1800 &&
           std::ranges::max(values) <= 2100;
  }
};

/// 2 if `top` lies beyond each column's range by as much again, and 1 more if it is ten times as
/// large as anything below. Sorted data starts with its extreme, so that is not beyond.
inline std::size_t distance_score(const number_series& top, std::span<const number_series> below) {
  bool is_outside = below.size() >= 3;
  bool is_tenfold = below.size() >= 2;
  for (std::size_t at = 0; at < top.values.size(); ++at) {
    const auto value = [&](const number_series& row) { return row.values[at]; };
    const double low = value(*std::ranges::min_element(below, {}, value));
    const double high = value(*std::ranges::max_element(below, {}, value));
    is_tenfold = is_tenfold && std::abs(value(top)) > 10 * std::max(high, -low);
    const bool is_sorted = below.size() >= 6 && low < high &&
                           (std::ranges::is_sorted(below, {}, value) ||
                            std::ranges::is_sorted(below, std::greater{}, value));
    is_outside =
        is_outside && !is_sorted && std::abs(value(top) - ((low + high) / 2)) > 1.5 * (high - low);
  }
  return (is_outside ? 2U : 0U) + (is_tenfold ? 1U : 0U);
}

/// Each sign that `rows[0]` is unlike the rest scores by how seldom a point shows it by chance.
inline bool is_unlike_points(std::span<const sample_row> rows, char separator, bool as_is) {
  if (rows.size() < 2 || rows[0].numbers == 0 || count_of(rows[0].kinds, "g") > 0) {
    return false;
  }
  const number_series top{rows[0], rows[0], separator};
  const std::size_t count = top.values.size();
  const bool is_whole = top.wholes == count;
  if ((as_is && (!is_whole || count == 1)) ||
      !std::ranges::all_of(top.values, memwall::detail::is_finite) ||
      std::set(top.values.begin(), top.values.end()).size() < count) {
    return false;
  }
  std::vector<number_series> below;
  std::size_t wholes = 0;
  for (const sample_row& row : rows.subspan(1)) {
    wholes += below.emplace_back(row, rows[0], separator).wholes;
  }
  const bool is_long = below.size() >= 10;
  if (count == 1) {
    return is_long && is_whole && wholes == 0 &&
           (top.is_years() ||
            (top.values[0] == 0 && !std::ranges::is_sorted(below, {}, &number_series::values)));
  }
  // Whether the first row has a trait that under one in `many` of the others has.
  const auto is_rare = [&](const auto trait, std::ptrdiff_t many) {
    return std::invoke(trait, top) &&
           many * std::ranges::count_if(below, trait) < std::ssize(below);
  };
  const bool is_even = is_rare(&number_series::is_even, 2);
  const double step = is_whole ? top.values[1] - top.values[0] : 0;
  const bool are_places = step == 1 && top.values[0] == 0;
  const std::initializer_list<std::pair<bool, std::size_t>> signs{
      {is_long, 1},
      {rows[0].kinds[0] == ' ' || (are_places && rows[0].width() < rows[1].width()), 3},
      {top.is_ordered(), 2},
      {count >= 8 && is_rare(&number_series::is_ordered, std::ssize(below)), 2},
      {is_whole && 20 * wholes < count * below.size(), 2},
      {is_rare(&number_series::is_years, 2), 3},
      {is_even, count - 2},
      {is_even && is_long && (std::abs(step) >= 10 || (step == 1 && top.values[0] == 1)), 1},
      {are_places, is_even ? 2 : 1},
      {are_places && below.size() >= 3 && is_rare(&number_series::is_small, 20), 2}};
  std::size_t score = distance_score(top, below);
  for (const auto& [is_shown, weight] : signs) {
    score += weight * static_cast<std::size_t>(is_shown);
  }
  return score >= 5;
}

}  // namespace memwall::io::detail
