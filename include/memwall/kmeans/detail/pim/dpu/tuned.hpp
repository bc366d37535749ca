#pragma once

#include <memwall/kmeans/detail/pim/dpu/steps.hpp>

namespace memwall::kmeans::detail::dpu {

// The 8-bit multiplier takes either byte of a code, so choosing one is free.
constexpr std::uint8_t high_byte(code value) noexcept {
  return static_cast<std::uint8_t>(value >> 8);
}
constexpr std::uint8_t low_byte(code value) noexcept { return static_cast<std::uint8_t>(value); }

enum class rounding : std::uint8_t { down, up };

/// A bound on a square root, good to 8 bits: a binary search on the leading 16. Up needs a `square`
/// below 2^62.
std::uint32_t root_bound(auto& t, std::uint64_t square, rounding way) {
  t.spend(std::uint64_t{4} * t.traits().costs.operation);  // Count the zeros, and round to even.
  const unsigned half_shift =
      (std::max(static_cast<unsigned>(std::bit_width(square)), 16U) - 15) / 2;
  const auto leading = static_cast<std::uint32_t>(t.shift_right(square, 2 * half_shift));
  std::uint8_t root = t.move(std::uint8_t{0});
  for (unsigned bit = 128; bit > 0; bit /= 2) {
    const std::uint8_t tried = t.bit_or(root, static_cast<std::uint8_t>(bit));
    if (!t.less(leading, t.multiply(tried, tried))) {
      root = t.move(tried);
    }
  }
  return t.shift_left(t.add(std::uint32_t{root}, way == rounding::up ? 1 : 0), half_shift);
}

std::uint32_t subtract_to_zero(auto& t, std::uint32_t a, std::uint32_t b) {
  return t.less(b, a) ? t.subtract(a, b) : t.move(0U);
}

/// A search that gives the baseline's labels from 8-bit products alone.
///
/// A coarse distance is that between bytes of a `coarse_window`. It overstates the true one by less
/// than sqrt(dimensions) coarse steps, so most centroids are ruled out at one product a coordinate,
/// and only the rest are measured in full.
template <class Tasklet>
class tuned_search {
 public:
  static constexpr bool keeps_bounds = true;

  static std::uint32_t step_cost(const Tasklet& /*t*/) { return 0; }

  static std::uint64_t distance(Tasklet& t, const layout& at, codes point, codes centroid) {
    const auto gap_at = [&](std::size_t i) {
      const code a = t.load(point, i);
      return gap_between(t, a, t.load(centroid, i));
    };
    auto sum = t.move(std::uint64_t{0});
    if (t.traits().multiplier_bits != 8) {
      unrolled(t, at.dimensions, 0, [&](std::size_t i) {
        const code gap = gap_at(i);
        sum = t.add(sum, t.multiply(gap, gap));
      });
      return sum;
    }
    // A square is three products of bytes, which are summed apart and shifted only at the end.
    auto lows = t.move(0U);
    auto crosses = t.move(0U);
    auto highs = t.move(0U);
    unrolled(t, at.dimensions, 0, [&](std::size_t i) {
      const code gap = gap_at(i);
      lows = t.add(lows, t.multiply(low_byte(gap), low_byte(gap)));
      crosses = t.add(crosses, t.multiply(low_byte(gap), high_byte(gap)));
      highs = t.add(highs, t.multiply(high_byte(gap), high_byte(gap)));
    });
    sum = t.add(t.shift_left(std::uint64_t{crosses}, 9), lows);
    return t.add(sum, t.shift_left(std::uint64_t{highs}, 16));
  }

  /// Goes on with `best` through `count` centroids, of which the first has `first_label`.
  static void scan(Tasklet& t, const layout& at, codes point, codes centroids,
                   std::size_t first_label, std::size_t count, nearest& best) {
    const tuned_search search{t, at, point, centroids, first_label, best};
    if (at.coarse_pairs == 0 || count < layout::fewest_filtered) {
      for (const std::size_t row : t.loop(count)) {
        search.measure(row);
      }
      return;
    }
    const std::uint32_t norm = search.coarsen_point();
    for (const std::size_t first : t.loop(0, count, layout::coarse_group)) {
      search.filter(first, std::min(layout::coarse_group, count - first), norm);
    }
  }

  static std::uint32_t margin(Tasklet& t, const nearest& best) {
    const std::uint32_t others = root_bound(t, best.runner_up, rounding::down);
    return subtract_to_zero(t, others, root_bound(t, best.distance, rounding::up));
  }

 private:
  /// Centroids that share each load of the point. Their sums and rows take 16 of the 24 registers.
  static constexpr std::size_t block = 8;
  static constexpr std::uint32_t none = std::numeric_limits<std::uint32_t>::max();

  tuned_search(Tasklet& t, const layout& at, codes point, codes centroids, std::size_t first_label,
               nearest& best)
      : t_{t},
        at_{at},
        point_{point},
        centroids_{centroids},
        first_label_{first_label},
        best_{best} {}

  [[nodiscard]] codes centroid(std::size_t row) const {
    return row_of(t_, centroids_, row, at_.centroid_stride);
  }

  void offer_runner_up(std::uint64_t square) const {
    if (t_.less(square, best_.runner_up)) {
      best_.runner_up = t_.move(square);
    }
  }

  void measure(std::size_t row) const {
    const std::uint64_t found = distance(t_, at_, point_, centroid(row));
    const auto label = static_cast<std::uint32_t>(first_label_ + row);
    if (t_.less(best_.distance, found) ||
        (t_.equal(best_.distance, found) && t_.less(best_.label, label))) {
      offer_runner_up(found);
    } else {
      offer_runner_up(best_.distance);
      best_.distance = t_.move(found);
      best_.label = t_.move(label);
    }
  }

  /// Stores the point's coarse bytes in pairs, and gives the sum of their squares.
  [[nodiscard]] std::uint32_t coarsen_point() const {
    const std::uint32_t shift = t_.receive(at_.window_shift);
    auto norm = t_.move(0U);
    const auto coarse_at = [&](std::size_t i) {
      const code value = t_.load(point_, i);
      const auto steps =
          t_.shift_right(subtract_to_zero(t_, value, t_.load(at_.window_lows, i)), shift);
      const auto coarse = static_cast<std::uint8_t>(t_.less(255U, steps) ? t_.move(255U) : steps);
      norm = t_.add(norm, t_.multiply(coarse, coarse));
      return code{coarse};
    };
    unrolled(t_, at_.coarse_pairs, 0, [&](std::size_t i) {
      code pair = coarse_at(2 * i);
      if ((2 * i) + 1 < at_.dimensions) {
        pair = t_.bit_or(pair, t_.shift_left(coarse_at((2 * i) + 1), 8));
      }
      t_.store(t_.own(at_.coarse_points), i, pair);
    });
    return norm;
  }

  /// Stores the coarse distances of `count` rows from `first`, and gives the place of the least.
  [[nodiscard]] std::size_t coarse_distances(std::size_t first, std::size_t count,
                                             std::uint32_t norm) const {
    std::uint32_t least = t_.move(none);
    std::size_t place_of_least = 0;
    for (const std::size_t start : t_.loop(0, count, block)) {
      const std::size_t lanes = std::min(block, count - start);
      std::array<codes, block> rows;
      std::array<std::uint32_t, block> dots{};
      for (std::size_t lane = 0; lane < lanes; ++lane) {
        rows[lane] = centroid(first + start + lane);
        dots[lane] = t_.move(0U);
      }
      unrolled(t_, at_.coarse_pairs, 0, [&](std::size_t i) {
        const code ours = t_.load(t_.own(at_.coarse_points), i);
        for (std::size_t lane = 0; lane < lanes; ++lane) {
          const code theirs = t_.load(rows[lane], at_.dimensions + i);
          dots[lane] = t_.add(dots[lane], t_.multiply(low_byte(ours), low_byte(theirs)));
          dots[lane] = t_.add(dots[lane], t_.multiply(high_byte(ours), high_byte(theirs)));
        }
      });
      const std::size_t norm_at = at_.dimensions + at_.coarse_pairs;
      for (std::size_t lane = 0; lane < lanes; ++lane) {
        const auto upper = t_.shift_left(std::uint32_t{t_.load(rows[lane], norm_at)}, 16);
        const auto norms = t_.add(norm, t_.bit_or(upper, t_.load(rows[lane], norm_at + 1)));
        const std::uint32_t square = t_.subtract(norms, t_.shift_left(dots[lane], 1));
        t_.store(t_.own(at_.coarse_distances), start + lane, square);
        if (t_.less(square, least)) {
          least = t_.move(square);
          place_of_least = t_.move(static_cast<std::uint32_t>(start + lane));
        }
      }
    }
    return place_of_least;
  }

  /// The coarse distance beyond which a centroid is farther than the best so far.
  [[nodiscard]] std::uint32_t coarse_limit() const {
    const std::uint32_t steps =
        t_.shift_right(root_bound(t_, best_.distance, rounding::up), t_.receive(at_.window_shift));
    const std::uint32_t needed = t_.add(steps, at_.slack + 1);
    const auto reach = static_cast<code>(t_.less(65'535U, needed) ? t_.move(65'535U) : needed);
    return t_.multiply(reach, reach);
  }

  void filter(std::size_t first, std::size_t count, std::uint32_t norm) const {
    const std::size_t likeliest = coarse_distances(first, count, norm);
    measure(first + likeliest);
    std::uint32_t limit = coarse_limit();
    std::uint32_t least_beyond = t_.move(none);
    for (const std::size_t place : t_.loop(count)) {
      const std::uint32_t square = t_.load(t_.own(at_.coarse_distances), place);
      if (t_.equal(static_cast<std::uint32_t>(place), static_cast<std::uint32_t>(likeliest))) {
        continue;
      }
      if (!t_.less(limit, square)) {
        measure(first + place);
        limit = t_.equal(best_.label, first_label_ + first + place) ? coarse_limit() : limit;
      } else if (t_.less(square, least_beyond)) {
        least_beyond = t_.move(square);
      }
    }
    if (!t_.equal(least_beyond, none)) {
      const auto steps = static_cast<code>(subtract_to_zero(
          t_, root_bound(t_, least_beyond, rounding::down), static_cast<std::uint32_t>(at_.slack)));
      const std::uint32_t shift = t_.receive(at_.window_shift);
      offer_runner_up(
          t_.shift_left(std::uint64_t{t_.multiply(steps, steps)}, t_.add(shift, shift)));
    }
  }

  Tasklet& t_;
  const layout& at_;
  codes point_;
  codes centroids_;
  std::size_t first_label_;
  nearest& best_;
};

}  // namespace memwall::kmeans::detail::dpu
