#pragma once

// Checks the input, and finds the ranges that scales and exact sums are chosen from.

#include <memwall/kmeans/detail/points/row_reader.hpp>

namespace memwall::kmeans::detail {

/// They keep the inertia finite.
inline constexpr double most_coordinate = 1e120;
inline constexpr double most_weight = 1e30;
/// Below this, the square of a spherical row's length would lose digits.
inline constexpr double least_length = 1e-140;

/// The magnitudes in a column. Without any but 0, both are 0.
struct magnitudes {
  double most = 0;
  double least = 0;  ///< At most the least that is not 0.

  [[nodiscard]] bool covers(magnitudes other) const noexcept {
    return other.most == 0 || (most >= other.most && least <= other.least);
  }

  void include(magnitudes other) noexcept {
    least = most == 0 || (other.most > 0 && other.least < least) ? other.least : least;
    most = std::max(most, other.most);
  }
};

/// Of all the points that have been added.
class statistics {
 public:
  std::size_t rows = 0;
  buffer<magnitudes> columns;
  magnitudes weights;
  int digits = 0;  ///< Significant bits of a value.
  bool is_weighted = false;
  bool is_whole = true;  ///< Whether every value is an integer.

  /// `name` is what messages call the points. Rows are numbered on from those added before.
  void add(const workspace& work, const point_set& points, std::string_view name = "the points") {
    columns.resize(points.cols);
    add_weights(work.run.caller(), points);
    const bool is_scanned = !points.is_whole || points.spherical;
    if (is_scanned && !scan(work, points)) {
      refuse(work, points, name);
    }
    for (std::size_t col = 0; !is_scanned && col < points.cols; ++col) {
      columns[col].include({std::ldexp(1, points.digits), 1});
    }
    is_whole = is_whole && !is_scanned;
    digits = std::max(digits, points.spherical ? 53 : points.digits);
    rows += points.rows;
  }

  /// Makes these the statistics of `all_rows` on several ranks. `greatest(numbers)` replaces each
  /// number by its greatest over the ranks.
  void pool(std::size_t all_rows, const auto& greatest) {
    constexpr double none = std::numeric_limits<double>::lowest();
    buffer<double> numbers;
    columns.push_back(weights);
    for (const magnitudes each : columns) {
      numbers.push_back(rows > 0 ? each.most : none);
      numbers.push_back(rows > 0 && each.most > 0 ? -each.least : none);
    }
    for (const int each : {digits, is_weighted ? 1 : 0, is_whole ? 0 : 1}) {
      numbers.push_back(rows > 0 ? each : none);
    }
    greatest(numbers);
    const double* next = numbers.data();
    for (magnitudes& each : columns) {
      each = {next[0], next[0] > 0 ? -next[1] : 0};
      next += 2;
    }
    weights = columns[columns.size() - 1];
    columns.resize(columns.size() - 1);
    digits = static_cast<int>(next[0]);
    is_weighted = next[1] > 0;
    is_whole = next[2] == 0;
    rows = all_rows;
  }

  /// Whether what suits these points also suits those of `other`.
  [[nodiscard]] bool covers(const statistics& other) const {
    return rows >= other.rows && digits >= other.digits && (other.is_whole || !is_whole) &&
           (is_weighted || !other.is_weighted) && weights.covers(other.weights) &&
           std::equal(columns.data(), columns.end(), other.columns.begin(), other.columns.end(),
                      [](magnitudes own, magnitudes its) { return own.covers(its); });
  }

  /// Of all the columns together.
  [[nodiscard, gnu::noinline]] magnitudes values() const noexcept {
    magnitudes all;
    for (const magnitudes column : columns) {
      all.include(column);
    }
    return all;
  }

 private:
  void add_weights(std::string_view caller, const point_set& points) {
    if (points.weights.empty()) {
      weights.include({1, 1});
      return;
    }
    if (points.chosen == nullptr && points.weights.size() != points.rows) {
      fail(caller, ": there are ", points.weights.size(), " weights; there must be ", points.rows,
           ", one for each point");
    }
    is_weighted = true;
    for (std::size_t row = 0; row < points.rows; ++row) {
      const double weight = points.weight(row);
      if (!memwall::detail::is_finite_and_not_negative(weight) || weight > most_weight) {
        fail(caller, ": the weight of row ", rows + row, " is ", weight, "; it must be from 0 to ",
             most_weight);
      }
      weights.include({weight, weight});
    }
  }

  /// Returns whether every value is allowed.
  [[nodiscard]] bool scan(const workspace& work, point_set points) const {
    constexpr auto none = std::numeric_limits<std::int64_t>::max();
    const bool spherical = std::exchange(points.spherical, false);
    const std::size_t stride = points.stride();
    const buffer<std::int64_t> most(work.tallies.size() * stride);
    const buffer<std::int64_t> least(most.size(), none);
    const buffer<double> origin(stride);
    work.run.for_each_block(points.rows, points.block_rows(), [&](block part) {
      std::int64_t* const own = &most[part.worker * stride];
      row_reader{points, work, part.worker}.for_each_batch(
          {part.first, part.size}, [&](std::size_t /*first*/, row_batch batch) {
            for (std::size_t at = 0; spherical && at < batch.count; ++at) {
              const double length =
                  std::sqrt(work.kernels.squared_distance(batch[at], origin.data(), stride));
              own[0] = length >= least_length && length <= most_coordinate ? own[0] : none;
              work.kernels.multiply_row(batch[at], stride, 1 / length);
            }
            work.kernels.track_ranges(batch, own, &least[part.worker * stride]);
          });
    });
    for (std::size_t at = 0; at < most.size(); ++at) {
      if (most[at] > std::bit_cast<std::int64_t>(most_coordinate)) {
        return false;
      }
      if (most[at] > 0 && at % stride < points.cols) {
        columns[at % stride].include(
            {std::bit_cast<double>(most[at]), std::bit_cast<double>(least[at] + 1)});
      }
    }
    return true;
  }

  /// Names the first fault.
  [[gnu::cold]] void refuse(const workspace& work, point_set points, std::string_view name) const {
    const bool spherical = std::exchange(points.spherical, false);
    const buffer<double> origin(points.stride());
    row_reader reader{points, work, 0};
    for (std::size_t row = 0; row < points.rows; ++row) {
      const double* const point = reader[row];
      for (std::size_t col = 0; col < points.cols; ++col) {
        if (!memwall::detail::is_finite(point[col]) || std::abs(point[col]) > most_coordinate) {
          fail(work.run.caller(), ": row ", rows + row, ", column ", col, " of ", name, " is ",
               point[col], "; it must be finite, and at most ", most_coordinate, " in magnitude");
        }
      }
      const double length =
          std::sqrt(work.kernels.squared_distance(point, origin.data(), origin.size()));
      if (spherical && (length < least_length || length > most_coordinate)) {
        fail(work.run.caller(), ": row ", rows + row, " of ", name, " has length ", length,
             "; for spherical k-means it must be from ", least_length, " to ", most_coordinate);
      }
    }
  }
};

/// Checks the points, and returns their greatest magnitude.
[[gnu::noinline]] inline double checked_magnitude(const workspace& work, const point_set& points,
                                                  std::string_view name = "the points") {
  statistics seen;
  seen.add(work, points, name);
  return seen.values().most;
}

/// Checks centroids that come from outside, scales spherical ones, and returns their magnitude.
inline double admit_centroids(const workspace& work, double_matrix& centroids, bool spherical,
                              std::string_view name) {
  const point_set given = points_of(centroids, work, spherical);
  const double magnitude = checked_magnitude(work, given, name);
  if (spherical) {
    centroids = copy_rows(work, given, {0, given.rows});
  }
  return spherical ? 1 : magnitude;
}

}  // namespace memwall::kmeans::detail
