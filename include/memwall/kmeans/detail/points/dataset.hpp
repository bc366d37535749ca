#pragma once

#include <memwall/core/detail/system/resources.hpp>
#include <memwall/kmeans/detail/points/statistics.hpp>
#include <memwall/kmeans/options.hpp>

namespace memwall::kmeans::detail {

class cluster_sums;
class farthest_points;

inline void check_shape(std::string_view caller, std::size_t points, std::size_t dimensions) {
  constexpr std::size_t most_dimensions = std::size_t{1} << 22;
  if (points == 0 || dimensions == 0 || dimensions > most_dimensions) {
    fail(caller, ": points is ", points, " x ", dimensions,
         "; it must have at least 1 row, and 1 to ", most_dimensions, " columns");
  }
}

[[gnu::noinline]] inline void check_options(std::string_view caller, std::size_t points,
                                            const options& settings) {
  using memwall::detail::join_text;
  const std::size_t most = std::min<std::size_t>(points, std::numeric_limits<std::int32_t>::max());
  if (settings.clusters == 0 || settings.clusters > most) {
    fail(caller, ": clusters is ", settings.clusters, "; for ", points,
         " points it must be from 1 to ", most);
  }
  require_within(join_text({caller, ": tolerance"}), settings.tolerance, 0, 1e6);
  require_within(join_text({caller, ": restarts"}), settings.restarts, 1, 1'000'000);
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

/// A hash set of the first `most` distinct rows. Unless `resolution` is 0, their values are first
/// rounded to multiples of that power of two.
class distinct_rows {
 public:
  distinct_rows(std::size_t cols, std::size_t limit, double resolution = 0)
      : most{limit}, cols_{cols}, resolution_{resolution}, slots_(2 * most) {
    values.reserve(most * cols);
  }

  [[nodiscard]] std::size_t size() const noexcept { return values.size() / cols_; }
  [[nodiscard]] bool is_full() const noexcept { return size() == most; }

  [[gnu::noinline]] void insert(const double* row) {
    if (is_full()) {
      return;
    }
    values.append(row, cols_);
    double* const added = values.end() - cols_;
    std::uint64_t hash = 0;
    for (double* value = added; value < values.end(); ++value) {
      if (std::abs(*value) < resolution_ * 0x1p53) {
        *value = std::round(*value / resolution_) * resolution_;
      }
      const auto bits = std::bit_cast<std::uint64_t>(*value) << 1;  // 0 and -0 are one value.
      hash =
          memwall::detail::splitmix64(bits == 0 ? 0 : std::bit_cast<std::uint64_t>(*value), hash);
    }
    std::size_t slot = hash % slots_.size();
    for (; slots_[slot] != 0; slot = (slot + 1) % slots_.size()) {
      if (std::equal(added, values.end(), &values[(slots_[slot] - 1) * cols_])) {
        values.resize(values.size() - cols_);
        return;
      }
    }
    slots_[slot] = size();
  }

  std::size_t most;
  buffer<double> values;  ///< The rows, one after another.

 private:
  std::size_t cols_;
  double resolution_;
  buffer<std::size_t> slots_;  ///< Each is 0, or one more than the number of a row.
};

inline std::size_t count_distinct(matrix_view<const double> rows) {
  distinct_rows found{rows.cols(), rows.rows()};
  for (std::size_t row = 0; row < rows.rows(); ++row) {
    found.insert(&rows(row, 0));
  }
  return found.size();
}

/// All the points of a fit. These are in memory: chunks and ranks each override what differs.
class dataset {
 public:
  dataset(workspace& given_work, const point_set& given_points)
      : work{given_work}, points{given_points} {}
  virtual ~dataset() = default;

  /// Checks the points and the options, takes the statistics, and sets the memory budget.
  void check(const options& settings) {
    check_shape(work.run.caller(), points.rows, points.cols);
    check_options(work.run.caller(), points.rows, settings);
    work.spare_bytes = budget_for(settings, points.rows * points.row_bytes());
    stats.add(work, points);
  }

  /// Goes through the points of this process.
  virtual void for_each_chunk(chunk_visitor visit) const {
    if (points.rows > 0) {
      visit(points);
    }
  }

  /// Each combines what the ranks have found, and leaves the same on all. Numbers are summed,
  /// and distinct rows are counted.
  virtual void pool(std::span<double> /*numbers*/) const {}
  virtual void pool(cluster_sums& /*sums*/) const {}
  virtual void pool(farthest_points& /*farthest*/) const {}
  virtual std::size_t pool(distinct_rows& found) const { return found.size(); }

  [[nodiscard]] double pooled(double number) const {
    pool({&number, 1});
    return number;
  }
  [[nodiscard]] bool all_agree(bool holds) const { return pooled(holds ? 0 : 1) == 0; }

  /// How many of the points that weigh anything are distinct, up to `most`.
  [[nodiscard]] std::size_t count_distinct(std::size_t most, double resolution = 0) const {
    distinct_rows found{points.cols, most, resolution};
    for_each_chunk([&](const point_set& chunk) {
      row_reader reader{chunk, work, 0};
      for (std::size_t row = 0; row < chunk.rows && !found.is_full(); ++row) {
        if (chunk.weight(row) > 0) {
          found.insert(reader[row]);
        }
      }
    });
    return pool(found);
  }

  /// Throws if no point weighs anything, or if a fit would have to part points whose weighted
  /// squared distance underflows. A few tiny values among ordinary ones do no harm.
  [[gnu::noinline]] void require_distinguishable(std::size_t clusters) const {
    if (stats.weights.most == 0) {
      fail(work.run.caller(), ": every weight is 0; at least one must be above it");
    }
    const int weight_bits = std::min(std::ilogb(stats.weights.most), 0);
    const double resolution = std::ldexp(1, -500 - (weight_bits / 2));
    if (stats.values().most == 0 || stats.values().least >= resolution * 0x1p53) {
      return;
    }
    const std::size_t apart = count_distinct(clusters, resolution);
    if (apart == clusters || apart == count_distinct(clusters)) {
      return;
    }
    if (count_distinct(clusters, 0x1p-500) > apart) {
      fail(work.run.caller(), ": the greatest weight is ", stats.weights.most,
           ", so weighted squared distances underflow; scale the weights up");
    }
    fail(work.run.caller(), ": ", clusters,
         " clusters would part points that differ by under 1e-150, so that their ",
         "squared distances underflow; scale the points up");
  }

  workspace& work;
  point_set points;  ///< Those at hand: all of them, this rank's shard, or a sample of the chunks.
  statistics stats;  ///< Of them all.
};

}  // namespace memwall::kmeans::detail
