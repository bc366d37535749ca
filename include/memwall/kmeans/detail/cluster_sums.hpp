#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <memwall/kmeans/detail/limb_layout.hpp>
#include <mutex>
#include <span>
#include <utility>
#include <vector>

namespace memwall::kmeans::detail {

inline constexpr std::uint32_t unassigned = std::numeric_limits<std::uint32_t>::max();

/// Where the points lie in several processes: replaces each number by its sum over them all.
using pooling = std::function<void(std::span<double>)>;

/// The square of a centroid's move. It is 0 only if there is none, however it underflows.
inline double squared_shift(const kernel_set& kernels, const double* from, const double* to,
                            std::size_t stride) {
  const double square = kernels.squared_distance(from, to, stride);
  return square > 0 || std::equal(from, from + stride, to) ? square
                                                           : std::numeric_limits<double>::min();
}

/// The weighted sum of each cluster's points.
class cluster_sums {
 public:
  cluster_sums(context& run, const survey& seen, std::size_t clusters)
      : run_{&run}, layout_{seen}, is_weighted_{seen.is_weighted()}, cols_{seen.columns().size()} {
    // Workers add into copies of their own if those are small, and else share one under locks.
    const bool is_small =
        (run.workers() - 1) * clusters * layout_.size() * sizeof(double) <= 1U << 22;
    copies_.resize(is_small ? run.workers() : 1);
    locks_ = std::vector<lock>(is_small ? 0 : 256);
    for (copy& own : copies_) {
      own.sums.resize(clusters * layout_.size());
      own.tallies.resize(clusters);
    }
  }

  /// Moves each of `rows` from its cluster in `before`, which may be `unassigned`, to that in
  /// `after`. Both start at the first row. Workers call this side by side.
  void move(const point_set& points, block rows, const std::uint32_t* before,
            const std::uint32_t* after) {
    std::array<std::uint32_t, point_set::most_block_rows + list_padding> places;
    std::array<std::size_t, point_set::most_block_rows> moved;
    const std::size_t count =
        run_->kernels.list_differences(before, after, rows.size, places.data());
    if (count == 0) {
      return;
    }
    for (std::size_t at = 0; at < count; ++at) {
      moved[at] = rows.first + places[at];
    }
    const row_list list =
        count == rows.size ? row_list{rows.first, count} : row_list{0, count, moved.data()};
    row_reader{points, *run_, rows.worker, is_weighted_ ? 1U : 0U}.for_each_batch(
        list, [&](std::size_t first, row_batch batch) {
          for (std::size_t at = 0; is_weighted_ && at < batch.count; ++at) {
            batch[at][cols_] = 1;
            run_->kernels.multiply_row(batch[at], batch.stride,
                                       points.weight(moved[first + at]) * layout_.weight_scale());
          }
          if (locks_.empty()) {
            transfer(batch, &places[first], before, after, copies_[rows.worker]);
          } else {
            transfer_under_locks(batch, &places[first], before, after);
          }
        });
    run_->work_of(rows.worker).operations += count * cols_ * layout_.limbs();
  }

  /// Follows the calls of `move`, and comes before all below. Returns whether any point has moved
  /// since the last `average`.
  bool gather(const pooling& pool = {}) {
    for (copy& other : std::span{copies_}.subspan(1)) {
      for (std::size_t cluster = 0; cluster < other.tallies.size(); ++cluster) {
        if (const tally part = std::exchange(other.tallies[cluster], {}); part.changed) {
          run_->kernels.add_values(sums_of(other, cluster), layout_.size(),
                                   count_in(copies_[0], cluster, part.size));
          std::fill_n(sums_of(other, cluster), layout_.size(), 0.0);
        }
      }
    }
    if (pool) {
      pool_changes(pool);
    }
    return std::ranges::any_of(copies_[0].tallies, &tally::changed);
  }

  /// Moves each centroid whose points changed to their mean, and sets `shifts` to the squares of
  /// the moves. A centroid stays if its points weigh nothing or, on the sphere, cancel out.
  void average(double_table& centroids, bool spherical, std::span<double> shifts) {
    const kernel_set& kernels = run_->kernels;
    const std::size_t stride = centroids.stride();
    run_->share(centroids.rows(), divide_up(1U << 15, layout_.size()), [&](block part) {
      double_table scratch{2, layout_.stride()};
      double* const mean = scratch[0];
      for (std::size_t cluster = part.first; cluster < part.end(); ++cluster) {
        shifts[cluster] = 0;
        if (!std::exchange(copies_[0].tallies[cluster].changed, false) || weight(cluster) == 0) {
          continue;
        }
        kernels.divide_limbs({sums_of(copies_[0], cluster), layout_.limbs(), layout_.stride()},
                             weight(cluster) * layout_.weight_scale(), mean);
        std::fill(mean + cols_, mean + stride, 0.0);
        layout_.restore_constants(mean);
        if (spherical) {
          const double length = std::sqrt(kernels.squared_distance(mean, scratch[1], stride));
          if (length < least_length) {
            continue;
          }
          kernels.divide_row(mean, stride, length);
        }
        shifts[cluster] = squared_shift(kernels, centroids[cluster], mean, stride);
        std::copy_n(mean, cols_, centroids[cluster]);
      }
    });
  }

  [[nodiscard]] std::size_t size_in_bytes() const noexcept {
    return copies_.size() * copies_[0].sums.size() * sizeof(double);
  }

  [[nodiscard]] std::size_t size(std::size_t cluster) const noexcept {
    return static_cast<std::size_t>(copies_[0].tallies[cluster].size);
  }

  [[nodiscard]] double weight(std::size_t cluster) const noexcept {
    if (!is_weighted_) {
      return static_cast<double>(size(cluster));
    }
    double total = 0;
    for (std::size_t at = cols_; at < layout_.size(); at += layout_.stride()) {
      total += copies_[0].sums[(cluster * layout_.size()) + at];
    }
    return total / layout_.weight_scale();
  }

  [[nodiscard]] bool has_empty() const noexcept {
    for (std::size_t cluster = 0; cluster < copies_[0].tallies.size(); ++cluster) {
      if (weight(cluster) == 0) {
        return true;
      }
    }
    return false;
  }

 private:
  struct tally {
    std::int64_t size = 0;
    bool changed = false;  ///< Since the last `average`.
  };

  struct copy {
    aligned_vector<double> sums;
    aligned_vector<tally> tallies;
  };

  struct alignas(64) lock {
    std::mutex mutex;
  };

  /// Only the clusters that changed somewhere travel, and as differences, which are exact too.
  void pool_changes(const pooling& pool) {
    copy& own = copies_[0];
    const std::size_t width = layout_.size();
    pooled_.sums.resize(own.sums.size());
    pooled_.tallies.resize(own.tallies.size());
    std::vector<double> counts;
    for (std::size_t cluster = 0; cluster < own.tallies.size(); ++cluster) {
      const tally now = own.tallies[cluster];
      counts.push_back(static_cast<double>(now.size - pooled_.tallies[cluster].size));
      counts.push_back(now.changed ? 1 : 0);
    }
    pool(counts);
    std::vector<std::size_t> changed;
    for (std::size_t cluster = 0; cluster < own.tallies.size(); ++cluster) {
      pooled_.tallies[cluster].size += static_cast<std::int64_t>(counts[2 * cluster]);
      own.tallies[cluster] = {pooled_.tallies[cluster].size, counts[(2 * cluster) + 1] > 0};
      if (own.tallies[cluster].changed) {
        changed.push_back(cluster);
      }
    }
    differences_.resize(changed.size() * width);
    for (std::size_t at = 0; at < changed.size(); ++at) {
      const double* const sums = sums_of(own, changed[at]);
      std::transform(sums, sums + width, sums_of(pooled_, changed[at]), &differences_[at * width],
                     std::minus{});
    }
    pool(differences_);
    for (std::size_t at = 0; at < changed.size(); ++at) {
      double* const total = sums_of(pooled_, changed[at]);
      run_->kernels.add_values(&differences_[at * width], width, total);
      std::copy_n(total, width, sums_of(own, changed[at]));
    }
  }

  double* sums_of(copy& own, std::size_t cluster) const noexcept {
    return own.sums.data() + (cluster * layout_.size());
  }

  /// Adds `points` to the cluster's size, and returns its sums, or null if it is `unassigned`.
  double* count_in(copy& own, std::size_t cluster, std::int64_t points) const noexcept {
    if (cluster == unassigned) {
      return nullptr;
    }
    own.tallies[cluster].size += points;
    own.tallies[cluster].changed = true;
    return sums_of(own, cluster);
  }

  void transfer(row_batch batch, const std::uint32_t* places, const std::uint32_t* before,
                const std::uint32_t* after, copy& own) const {
    std::array<double*, point_set::most_batch> left;
    std::array<double*, point_set::most_batch> joined;
    for (std::size_t at = 0; at < batch.count; ++at) {
      left[at] = count_in(own, before[places[at]], -1);
      joined[at] = count_in(own, after[places[at]], 1);
    }
    run_->kernels.transfer_rows(batch, layout_.splitters(), layout_.limbs(), left.data(),
                                joined.data());
  }

  /// One lock at a time, so that no worker can block another for long.
  void transfer_under_locks(row_batch batch, const std::uint32_t* places,
                            const std::uint32_t* before, const std::uint32_t* after) {
    constexpr std::uint32_t first = 0;
    for (std::size_t at = 0; at < batch.count; ++at) {
      const row_batch row{batch[at], 1, batch.stride};
      if (const std::uint32_t left = before[places[at]]; left != unassigned) {
        const std::scoped_lock held{locks_[left % locks_.size()].mutex};
        transfer(row, &first, &left, &unassigned, copies_[0]);
      }
      const std::uint32_t joined = after[places[at]];
      const std::scoped_lock held{locks_[joined % locks_.size()].mutex};
      transfer(row, &first, &unassigned, &joined, copies_[0]);
    }
  }

  context* run_;
  limb_layout layout_;
  bool is_weighted_;
  std::size_t cols_;
  std::vector<copy> copies_;  ///< After `gather` the first is the whole, and the others are empty.
  std::vector<lock> locks_;
  copy pooled_;  ///< The sums of all processes, as last pooled.
  aligned_vector<double> differences_;
};

}  // namespace memwall::kmeans::detail
