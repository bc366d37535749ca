#pragma once

#include <algorithm>
#include <chrono>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <memwall/kmeans/detail/farthest_points.hpp>
#include <memwall/kmeans/detail/pim_baseline.hpp>
#include <memwall/kmeans/detail/pim_kernels.hpp>
#include <memwall/kmeans/detail/pim_layout.hpp>
#include <memwall/kmeans/detail/pim_tuned.hpp>
#include <memwall/kmeans/detail/pim_window.hpp>
#include <memwall/pim/detail/transfer_time.hpp>
#include <memwall/pim/dpu_set.hpp>
#include <span>
#include <vector>

namespace memwall::kmeans::detail::dpu {

using host_clock = std::chrono::steady_clock;

inline seconds time_since(host_clock::time_point start) {
  return seconds{std::chrono::duration<double>{host_clock::now() - start}.count()};
}

/// Does `work`, and adds the time that it really took to `total`.
template <class Work>
void timed(seconds& total, const Work& work) {
  const auto start = host_clock::now();
  work();
  total += time_since(start);
}

inline std::uint64_t squared_move(std::span<const code> from, std::span<const code> to) {
  std::uint64_t sum = 0;
  for (std::size_t i = 0; i < from.size(); ++i) {
    const std::int64_t difference = std::int64_t{from[i]} - to[i];
    sum += static_cast<std::uint64_t>(difference * difference);
  }
  return sum;
}

/// The host program's side of each exchange with the DPUs. Centroids are packed rows of codes, and
/// `optional` goes to `dpu_set::launch`.
class host_program {
 public:
  host_program(const pim::options& settings, const problem& given)
      : dpus_{settings}, at_{dpus_, given}, totals_(at_.sums.size()) {
    window_.lows.resize(at_.dimensions);
  }

  [[nodiscard]] const layout& at() const noexcept { return at_; }
  [[nodiscard]] seconds merge_time() const noexcept { return merge_time_; }
  pim::usage take_spent() noexcept { return dpus_.take_spent(); }

  /// Gives each DPU in turn the next `share` of the points, whose rows are `point_stride` long.
  void distribute(std::span<const code> points, std::size_t share) {
    const std::size_t rows = points.size() / at_.point_stride;
    std::vector<std::uint32_t> counts(dpus_.size());
    for (std::size_t dpu = 0; dpu * share < rows; ++dpu) {
      counts[dpu] = static_cast<std::uint32_t>(std::min(share, rows - (dpu * share)));
    }
    dpus_.scatter(at_.points.first(share * at_.point_stride), points);
    dpus_.scatter(at_.point_count.slot, counts);
    if (at_.coarse_pairs > 0) {
      window_ = coarse_window{{points.data(), rows, at_.dimensions, at_.point_stride, 1}};
      dpus_.broadcast(at_.window_lows, window_.lows);
      dpus_.post(at_.window_shift, window_.shift);
    }
  }

  /// Each DPU's sum of squared distances to the nearest seed, with `seed` among them.
  std::vector<std::uint64_t> weigh(std::span<const code> seed, seed_step step, auto&... optional) {
    dpus_.broadcast(at_.centroids, padded(seed));
    dpus_.post(at_.flag, static_cast<std::uint32_t>(step));
    launch(at_.is_tuned ? weigh_seed<tuned_search> : weigh_seed<baseline_search>, optional...);
    return dpus_.collect(at_.potential);
  }

  std::vector<std::uint64_t> seed_distances(std::size_t dpu) {
    return dpus_.copy_from(dpu, at_.states);
  }

  /// Labels the points and sums the clusters. `previous` is the last pass's centroids, or empty.
  void assign(std::span<const code> centroids, std::span<const code> previous, auto&... optional) {
    const bool has_history = at_.is_tuned && !previous.empty();
    dpus_.broadcast(at_.centroids, padded(centroids));
    if (at_.is_tuned) {
      dpus_.broadcast(at_.drift, drift(previous, centroids));
      dpus_.post(at_.flag, has_history ? 1 : 0);
    }
    launch(at_.is_tuned ? assign_points<tuned_search> : assign_points<baseline_search>,
           optional...);
    const std::vector<std::int64_t> gathered = dpus_.gather(at_.sums);
    timed(merge_time_, [&] {
      if (!has_history) {
        std::ranges::fill(totals_, 0);
      }
      for (std::size_t first = 0; first < gathered.size(); first += totals_.size()) {
        for (std::size_t i = 0; i < totals_.size(); ++i) {
          totals_[i] += gathered[first + i];
        }
      }
    });
  }

  [[nodiscard]] bool has_empty() const noexcept {
    for (std::size_t at = at_.dimensions; at < totals_.size(); at += at_.sum_stride) {
      if (totals_[at] == 0) {
        return true;
      }
    }
    return false;
  }

  /// The last pass's means, with halves rounded up, as if each refill's point had changed cluster.
  /// An empty cluster keeps its row of `centroids`.
  [[nodiscard]] std::vector<code> means(std::vector<code> centroids,
                                        std::span<const refill> refills) const {
    std::vector<std::int64_t> totals = totals_;
    for (const auto& [cluster, point] : refills) {
      for (std::size_t col = 0; col < at_.sum_stride; ++col) {
        const auto part = col < at_.dimensions ? static_cast<std::int64_t>(point.values[col]) : 1;
        totals[(point.label * at_.sum_stride) + col] -= part;
        totals[(cluster * at_.sum_stride) + col] += part;
      }
    }
    for (std::size_t label = 0; label < at_.clusters; ++label) {
      const auto sums = std::span{totals}.subspan(label * at_.sum_stride, at_.sum_stride);
      const std::int64_t count = sums.back();
      for (std::size_t col = 0; col < at_.dimensions && count > 0; ++col) {
        centroids[(label * at_.dimensions) + col] =
            static_cast<code>((sums[col] + (count / 2)) / count);
      }
    }
    return centroids;
  }

  std::vector<std::uint32_t> labels(std::size_t rows) {
    const std::vector<std::uint64_t> states = dpus_.gather(at_.states);
    std::vector<std::uint32_t> found(rows);
    std::ranges::transform(std::span{states}.first(rows), found.begin(),
                           [](std::uint64_t word) { return point_state::of(word).label; });
    return found;
  }

  // What the transfers of the members above would take with another number of full DPUs.

  [[nodiscard]] seconds distribute_transfers(std::size_t dpus) const {
    const std::size_t window =
        at_.coarse_pairs > 0 ? round_up(at_.window_lows.size_bytes(), 8) + 8 : 0;
    return moving(dpus_.traits().scatter, dpus, at_.points.size_bytes() + 8) +
           moving(dpus_.traits().broadcast, dpus, window);
  }
  [[nodiscard]] seconds weigh_transfers(std::size_t dpus) const {
    return moving(dpus_.traits().broadcast, dpus, (at_.centroid_stride * sizeof(code)) + 8) +
           moving(dpus_.traits().gather, dpus, 8);
  }
  [[nodiscard]] seconds assign_transfers(std::size_t dpus) const {
    const std::size_t bounds = at_.is_tuned ? round_up(at_.drift.size_bytes(), 8) + 8 : 0;
    return moving(dpus_.traits().broadcast, dpus, at_.centroids.size_bytes() + bounds) +
           moving(dpus_.traits().gather, dpus, at_.sums.size_bytes());
  }
  [[nodiscard]] seconds state_transfers(std::size_t dpus) const {
    return moving(dpus_.traits().gather, dpus, at_.states.size_bytes());
  }

 private:
  [[nodiscard]] seconds moving(const pim::host_link& link, std::size_t dpus,
                               std::size_t each) const {
    return pim::detail::transfer_time(dpus_.traits(), link, dpus, bytes{each});
  }

  void launch(pim::program (*kernel)(tasklet&, const layout&), auto&... optional) {
    dpus_.launch([&](tasklet& t) { return kernel(t, at_); }, optional...);
  }

  /// The rows as the kernels read them.
  [[nodiscard]] std::vector<code> padded(std::span<const code> centroids) const {
    const std::size_t rows = centroids.size() / at_.dimensions;
    std::vector<code> table(rows * at_.centroid_stride);
    for (std::size_t label = 0; label < rows; ++label) {
      const auto row = std::span{table}.subspan(label * at_.centroid_stride, at_.centroid_stride);
      std::ranges::copy(centroids.subspan(label * at_.dimensions, at_.dimensions), row.begin());
      if (at_.coarse_pairs > 0) {
        append_coarse(row);
      }
    }
    return table;
  }

  void append_coarse(std::span<code> row) const {
    const std::span<code> pairs = row.subspan(at_.dimensions);
    std::uint32_t norm = 0;
    for (std::size_t col = 0; col < at_.dimensions; ++col) {
      const std::uint32_t coarse = window_.coarse(row[col], col);
      pairs[col / 2] |= static_cast<code>(coarse << (8 * (col % 2)));
      norm += coarse * coarse;
    }
    pairs[at_.coarse_pairs] = static_cast<code>(norm >> 16);
    pairs[at_.coarse_pairs + 1] = static_cast<code>(norm);
  }

  /// The most that each label's margin can have shrunk: its centroid's move, and the longest other.
  [[nodiscard]] std::vector<std::uint32_t> drift(std::span<const code> from,
                                                 std::span<const code> to) const {
    std::vector<std::uint32_t> moves;
    std::uint32_t longest = 0;
    std::uint32_t second = 0;
    for (std::size_t first = 0; first < from.size(); first += at_.dimensions) {
      const std::uint64_t square =
          squared_move(from.subspan(first, at_.dimensions), to.subspan(first, at_.dimensions));
      moves.push_back(
          static_cast<std::uint32_t>(std::ceil(std::sqrt(static_cast<double>(square)))));
      second = std::max(second, std::min(longest, moves.back()));
      longest = std::max(longest, moves.back());
    }
    std::vector<std::uint32_t> slots(at_.drift.size());
    for (std::size_t label = 0; label < moves.size(); ++label) {
      std::uint32_t& slot = slots[label % layout::drift_slots];
      slot = std::max(slot, moves[label] + (moves[label] == longest ? second : longest));
    }
    return slots;
  }

  pim::dpu_set dpus_;
  layout at_;
  coarse_window window_;
  std::vector<std::int64_t> totals_;
  seconds merge_time_;
};

}  // namespace memwall::kmeans::detail::dpu
