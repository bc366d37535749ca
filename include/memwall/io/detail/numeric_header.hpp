#pragma once

// Whether a first row of numbers may name the columns, as positions, years or wavelengths do.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <functional>
#include <memwall/io/detail/cells.hpp>
#include <memwall/io/detail/numbers.hpp>
#include <memwall/io/detail/text_sample.hpp>
#include <set>
#include <span>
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

  [[nodiscard]] bool is_years() const {
    return wholes == values.size() && std::ranges::min(values) >= 1800 &&
           std::ranges::max(values) <= 2100;
  }
};

/// Each sign that `rows[0]` is unlike the rest scores by how seldom a point shows it by chance.
inline bool is_unlike_points(std::span<const sample_row> rows, char separator, bool as_is) {
  if (rows.size() < 2) {
    return false;
  }
  const number_series top{rows[0], rows[0], separator};
  const std::size_t count = top.values.size();
  const bool is_whole = top.wholes == count;
  if (count < 2 || count_of(rows[0].kinds, "n") != rows[0].numbers || (as_is && !is_whole) ||
      !std::ranges::all_of(top.values, memwall::detail::is_finite) ||
      std::set(top.values.begin(), top.values.end()).size() < count) {
    return false;
  }
  std::vector<number_series> below;
  std::size_t wholes = 0;
  for (const sample_row& row : rows.subspan(1)) {
    wholes += below.emplace_back(row, rows[0], separator).wholes;
  }
  bool is_outside = below.size() >= 3;
  bool is_tenfold = below.size() >= 2;
  for (std::size_t at = 0; at < count; ++at) {
    const auto value = [&](const number_series& row) { return row.values[at]; };
    const auto [least, most] = std::ranges::minmax_element(below, {}, value);
    const double low = least->values[at];
    const double high = most->values[at];
    // Sorted data starts with its extreme.
    const bool is_sorted = below.size() >= 6 && low < high &&
                           (std::ranges::is_sorted(below, {}, value) ||
                            std::ranges::is_sorted(below, std::greater{}, value));
    is_outside = is_outside && !is_sorted &&
                 std::abs(top.values[at] - ((low + high) / 2)) > 1.5 * (high - low);
    is_tenfold = is_tenfold && std::abs(top.values[at]) > 10 * std::max(high, -low);
  }
  const auto is_rare = [&](const auto test) {
    return std::invoke(test, top) && 2 * std::ranges::count_if(below, test) < std::ssize(below);
  };
  const bool is_long = below.size() >= 10;
  const bool is_even = is_rare(&number_series::is_even);
  const bool counts = is_whole && (is_even || count == 2) && top.values[1] == top.values[0] + 1;
  const auto score = [](bool sign, std::size_t weight) { return sign ? weight : 0; };
  return score(top.is_ordered(), 2) + score(is_long, 1) + score(is_outside, 2) +
             score(is_tenfold, 1) + score(rows[0].kinds[0] == ' ', 3) +
             score(is_whole && 20 * wholes < count * below.size(), 2) + score(is_even, count - 2) +
             score(is_rare(&number_series::is_years), 3) +
             score(counts && top.values[0] == 0, count == 2 ? 1 : 2) +
             score(counts && top.values[0] == 1 && is_long, 1) +
             score(count >= 8 && top.is_ordered() &&
                       std::ranges::none_of(below, &number_series::is_ordered),
                   2) >=
         5;
}

}  // namespace memwall::io::detail
