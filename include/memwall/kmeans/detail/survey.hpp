#pragma once

// Checks the input, and finds the ranges that scales and exact sums are chosen from.

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <memwall/core/detail/numeric.hpp>
#include <memwall/core/detail/system/resources.hpp>
#include <memwall/kmeans/detail/point_set.hpp>
#include <memwall/kmeans/options.hpp>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace memwall::kmeans::detail {

/// They keep the inertia finite.
inline constexpr double most_coordinate = 1e120;
inline constexpr double most_weight = 1e30;
/// Below this, the square of a spherical row's length would lose digits.
inline constexpr double least_length = 1e-140;

inline void check_shape(std::string_view caller, std::size_t points, std::size_t dimensions) {
  constexpr std::size_t most_dimensions = std::size_t{1} << 22;
  if (points == 0 || dimensions == 0 || dimensions > most_dimensions) {
    fail(caller, ": points is ", points, " x ", dimensions,
         "; it must have at least 1 row, and 1 to ", most_dimensions, " columns");
  }
}

inline void check_options(std::string_view caller, std::size_t points, const options& settings) {
  const std::size_t most = std::min<std::size_t>(points, std::numeric_limits<std::int32_t>::max());
  if (settings.clusters == 0 || settings.clusters > most) {
    fail(caller, ": clusters is ", settings.clusters, "; for ", points,
         " points it must be from 1 to ", most);
  }
  const std::string prefix = std::string{caller} + ": ";
  memwall::detail::require_within(prefix + "tolerance", settings.tolerance, 0, 1e6);
  memwall::detail::require_within(prefix + "restarts", settings.restarts, 1, 1'000'000);
}

/// At most half of what the data leaves of the process's `memory`.
inline std::size_t default_budget(std::size_t data_bytes, std::uint64_t memory) {
  const std::size_t usual = std::max<std::size_t>(256'000'000, data_bytes);
  // Data beyond the memory is mapped from a file, and gives way.
  return std::min<std::size_t>(usual, (memory - (data_bytes < memory ? data_bytes : 0)) / 2);
}

/// What may be used beyond `data_bytes` of points.
inline std::size_t budget_for(const options& settings, std::size_t data_bytes) {
  static const std::uint64_t memory = memwall::detail::memory_limit_under("");
  const std::size_t given = settings.memory_budget.count();
  return given > 0 ? given : default_budget(data_bytes, memory);
}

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

/// Of all the points seen so far.
class survey {
 public:
  /// `name` is what messages call the points. Rows are numbered on from those seen before.
  void add(context& run, const point_set& points, std::string_view name = "the points") {
    columns_.resize(points.cols);
    check_weights(run, points);
    const bool is_scanned = !points.is_whole || points.spherical;
    if (is_scanned && !scan(run, points)) {
      refuse(run, points, name);
    }
    for (magnitudes& column : columns_) {
      column.include(is_scanned ? magnitudes{} : magnitudes{std::ldexp(1, points.digits), 1});
    }
    is_whole_ = is_whole_ && !is_scanned;
    digits_ = std::max(digits_, points.spherical ? 53 : points.digits);
    rows_ += points.rows;
  }

  /// Makes it the survey of `all_rows` in several shards. `greatest(numbers)` replaces each by its
  /// greatest over them.
  template <class Greatest>
  void widen(std::size_t all_rows, const Greatest& greatest) {
    constexpr double none = std::numeric_limits<double>::lowest();
    std::vector<double> numbers{static_cast<double>(digits_), is_weighted_ ? 1.0 : 0.0,
                                is_whole_ ? 0.0 : 1.0};
    columns_.push_back(weights_);
    for (const magnitudes each : columns_) {
      numbers.insert(numbers.end(), {each.most, each.most > 0 ? -each.least : none});
    }
    if (rows_ == 0) {
      std::ranges::fill(numbers, none);
    }
    greatest(std::span{numbers});
    for (std::size_t at = 0; at < columns_.size(); ++at) {
      const double most = numbers[3 + (2 * at)];
      columns_[at] = {most, most > 0 ? -numbers[4 + (2 * at)] : 0};
    }
    weights_ = columns_.back();
    columns_.pop_back();
    digits_ = static_cast<int>(numbers[0]);
    is_weighted_ = numbers[1] > 0;
    is_whole_ = numbers[2] == 0;
    rows_ = all_rows;
  }

  void require_weight(std::string_view caller) const {
    if (weights_.most == 0) {
      fail(caller, ": every weight is 0; at least one must be above it");
    }
  }

  /// Whether what suits these points also suits those of `other`.
  [[nodiscard]] bool covers(const survey& other) const {
    return rows_ >= other.rows_ && digits_ >= other.digits_ && (other.is_whole_ || !is_whole_) &&
           (is_weighted_ || !other.is_weighted_) && weights_.covers(other.weights_) &&
           std::ranges::equal(columns_, other.columns_, &magnitudes::covers);
  }

  [[nodiscard]] std::size_t rows() const noexcept { return rows_; }
  [[nodiscard]] const std::vector<magnitudes>& columns() const noexcept { return columns_; }
  [[nodiscard]] magnitudes weights() const noexcept { return weights_; }
  [[nodiscard]] bool is_weighted() const noexcept { return is_weighted_; }
  [[nodiscard]] bool is_whole() const noexcept { return is_whole_; }
  [[nodiscard]] int digits() const noexcept { return digits_; }
  [[nodiscard]] double magnitude() const {
    return std::ranges::max(columns_, {}, &magnitudes::most).most;
  }
  /// Whether any is so small in magnitude, but not 0.
  [[nodiscard]] bool has_values_below(double bound) const {
    return std::ranges::any_of(
        columns_, [&](magnitudes column) { return column.most > 0 && column.least < bound; });
  }

 private:
  void check_weights(const context& run, const point_set& points) {
    if (points.weights.empty()) {
      weights_.include({1, 1});
      return;
    }
    if (points.chosen.empty() && points.weights.size() != points.rows) {
      fail(run.caller, ": there are ", points.weights.size(), " weights; there must be ",
           points.rows, ", one for each point");
    }
    is_weighted_ = true;
    for (std::size_t row = 0; row < points.rows; ++row) {
      const double weight = points.weight(row);
      if (!memwall::detail::is_finite_and_not_negative(weight) || weight > most_weight) {
        fail(run.caller, ": the weight of row ", rows_ + row, " is ", weight,
             "; it must be from 0 to ", most_weight);
      }
      weights_.include({weight, weight});
    }
  }

  /// Returns whether all is well.
  bool scan(context& run, const point_set& points) {
    constexpr auto none = std::numeric_limits<std::int64_t>::max();
    const std::size_t stride = points.stride();
    aligned_vector<std::int64_t> most(run.workers() * stride);
    aligned_vector<std::int64_t> least(most.size(), none);
    point_set raw = points;
    raw.spherical = false;
    const double_table origin{1, points.cols};
    run.share(points.rows, points.block_rows(), [&](block part) {
      std::int64_t* const own = &most[part.worker * stride];
      row_reader{raw, run, part.worker}.for_each_batch(
          {part.first, part.size}, [&](std::size_t /*first*/, row_batch batch) {
            for (std::size_t at = 0; points.spherical && at < batch.count; ++at) {
              const double length =
                  std::sqrt(run.kernels.squared_distance(batch[at], origin[0], stride));
              own[0] = length >= least_length && length <= most_coordinate ? own[0] : none;
              run.kernels.multiply_row(batch[at], stride, 1 / length);
            }
            run.kernels.track_ranges(batch, own, &least[part.worker * stride]);
          });
    });
    if (std::ranges::max(most) > std::bit_cast<std::int64_t>(most_coordinate)) {
      return false;
    }
    for (std::size_t at = 0; at < most.size(); ++at) {
      if (most[at] > 0 && at % stride < points.cols) {
        columns_[at % stride].include(
            {std::bit_cast<double>(most[at]), std::bit_cast<double>(least[at] + 1)});
      }
    }
    return true;
  }

  /// Names the first fault.
  void refuse(context& run, point_set points, std::string_view name) const {
    const bool spherical = std::exchange(points.spherical, false);
    const double_table origin{1, points.cols};
    row_reader{points, run, 0}.for_each({0, points.rows}, [&](std::size_t row,
                                                              const double* values) {
      for (std::size_t col = 0; col < points.cols; ++col) {
        if (!memwall::detail::is_finite(values[col]) || std::abs(values[col]) > most_coordinate) {
          fail(run.caller, ": row ", rows_ + row, ", column ", col, " of ", name, " is ",
               values[col], "; it must be finite, and at most ", most_coordinate, " in magnitude");
        }
      }
      const double length =
          std::sqrt(run.kernels.squared_distance(values, origin[0], origin.stride()));
      if (spherical && (length < least_length || length > most_coordinate)) {
        fail(run.caller, ": row ", rows_ + row, " of ", name, " has length ", length,
             "; for spherical k-means it must be from ", least_length, " to ", most_coordinate);
      }
    });
  }

  std::size_t rows_ = 0;
  std::vector<magnitudes> columns_;
  magnitudes weights_;
  int digits_ = 0;
  bool is_weighted_ = false;
  bool is_whole_ = true;
};

/// Checks `values`, and returns their greatest magnitude.
inline double checked_magnitude(context& run, const point_set& values,
                                std::string_view name = "the points") {
  survey seen;
  seen.add(run, values, name);
  return seen.magnitude();
}

}  // namespace memwall::kmeans::detail
