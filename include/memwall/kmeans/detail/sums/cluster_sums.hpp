#pragma once

#include <memwall/core/detail/system/mutex.hpp>
#include <memwall/kmeans/detail/distance/exact.hpp>
#include <memwall/kmeans/detail/sums/limb_layout.hpp>

namespace memwall::kmeans::detail {

using memwall::detail::mutex;

inline constexpr std::uint32_t unassigned = std::numeric_limits<std::uint32_t>::max();

/// The weighted sum of each cluster's points. Workers add into copies of their own if those are
/// small, and else share one under locks.
class cluster_sums {
 public:
  [[gnu::noinline]] cluster_sums(const workspace& work, const statistics& stats,
                                 std::size_t clusters)
      : work_{work},
        layout_{stats},
        is_weighted_{stats.is_weighted},
        cols_{stats.columns.size()},
        clusters_{clusters},
        locks_((work.tallies.size() - 1) * clusters * layout_.size() * sizeof(double) <= 1U << 22
                   ? 0
                   : 256),
        copies_{locks_.empty() ? work.tallies.size() : 1},
        sums_(copies_ * clusters * layout_.size()),
        counts_(copies_ * round_up(clusters, line_multiple)) {}

  void clear() {
    std::fill(sums_.data(), sums_.end(), 0.0);
    std::fill(counts_.data(), counts_.end(), population{});
  }

  /// Moves each of `rows` from its cluster in `before`, which may be `unassigned`, to that in
  /// `after`. Both start at the first row. Workers call this side by side.
  void move(const point_set& points, block rows, const std::uint32_t* before,
            const std::uint32_t* after) {
    std::array<std::uint32_t, point_set::most_block_rows + list_padding> places;
    std::array<std::size_t, point_set::most_block_rows> moved;
    const std::size_t count =
        work_.kernels.list_differences(before, after, rows.size, places.data());
    if (count == 0) {
      return;
    }
    for (std::size_t at = 0; at < count; ++at) {
      moved[at] = rows.first + places[at];
    }
    const row_list list =
        count == rows.size ? row_list{rows.first, count} : row_list{0, count, moved.data()};
    row_reader{points, work_, rows.worker, is_weighted_ ? 1U : 0U}.for_each_batch(
        list, [&](std::size_t first, row_batch batch) {
          for (std::size_t at = 0; is_weighted_ && at < batch.count; ++at) {
            batch[at][cols_] = 1;
            work_.kernels.multiply_row(batch[at], batch.stride,
                                       points.weight(moved[first + at]) * layout_.weight_scale);
          }
          if (locks_.empty()) {
            transfer(batch, &places[first], before, after, rows.worker);
          } else {
            transfer_under_locks(batch, &places[first], before, after);
          }
        });
    work_.tallies[rows.worker].operations += count * cols_ * layout_.limbs;
  }

  /// Adds the workers' copies to the first. It follows the calls of `move`, and precedes all below.
  void gather() {
    for (std::size_t copy = 1; copy < copies_; ++copy) {
      for (std::size_t cluster = 0; cluster < clusters_; ++cluster) {
        if (const population part = std::exchange(count_of(cluster, copy), {}); part.changed) {
          count_of(cluster) = {count_of(cluster).size + part.size, true};
          work_.kernels.add_values(sums_of(cluster, copy), layout_.size(), sums_of(cluster));
          std::fill_n(sums_of(cluster, copy), layout_.size(), 0.0);
        }
      }
    }
  }

  /// Makes these the sums of all ranks. `add_up(numbers)` replaces each number by its sum over
  /// them. Only the clusters that changed somewhere travel, and as differences, which are exact
  /// too.
  void pool(const auto& add_up) {
    const std::size_t width = layout_.size();
    pooled_sums_.resize(clusters_ * width);
    pooled_sizes_.resize(clusters_);
    buffer<double> changes;
    for (std::size_t cluster = 0; cluster < clusters_; ++cluster) {
      changes.push_back(static_cast<double>(count_of(cluster).size - pooled_sizes_[cluster]));
      changes.push_back(count_of(cluster).changed ? 1 : 0);
    }
    add_up(changes);
    buffer<std::size_t> changed;
    for (std::size_t cluster = 0; cluster < clusters_; ++cluster) {
      pooled_sizes_[cluster] += static_cast<std::int64_t>(changes[2 * cluster]);
      count_of(cluster) = {pooled_sizes_[cluster], changes[(2 * cluster) + 1] > 0};
      changed.append(&cluster, count_of(cluster).changed ? 1 : 0);
    }
    differences_.resize(changed.size() * width);
    for (std::size_t at = 0; at < changed.size(); ++at) {
      const double* const own = sums_of(changed[at]);
      std::transform(own, own + width, &pooled_sums_[changed[at] * width],
                     &differences_[at * width], [](double now, double was) { return now - was; });
    }
    add_up(differences_);
    for (std::size_t at = 0; at < changed.size(); ++at) {
      double* const total = &pooled_sums_[changed[at] * width];
      work_.kernels.add_values(&differences_[at * width], width, total);
      std::copy_n(total, width, sums_of(changed[at]));
    }
  }

  /// Moves each centroid whose points changed to their mean, and sets `shifts` to the squares of
  /// the moves. A centroid stays if its points weigh nothing or, on the sphere, cancel out.
  void average(double_matrix& centroids, bool spherical, double* shifts) {
    const kernel_table& kernels = work_.kernels;
    const std::size_t stride = centroids.stride();
    work_.run.for_each_block(clusters_, divide_up(1U << 15, layout_.size()), [&](block part) {
      const buffer<double> scratch(2 * layout_.stride);
      double* const mean = scratch.data();
      const double* const origin = mean + layout_.stride;
      for (std::size_t cluster = part.first; cluster < part.end(); ++cluster) {
        shifts[cluster] = 0;
        if (!std::exchange(count_of(cluster).changed, false) || weight(cluster) == 0) {
          continue;
        }
        kernels.divide_limbs({sums_of(cluster), layout_.limbs, layout_.stride},
                             weight(cluster) * layout_.weight_scale, mean);
        std::fill(mean + cols_, mean + stride, 0.0);
        layout_.restore_constants(mean);
        if (spherical) {
          const double length = std::sqrt(kernels.squared_distance(mean, origin, stride));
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

  [[nodiscard]] std::size_t size_in_bytes() const noexcept { return sums_.size() * sizeof(double); }

  [[nodiscard]] double weight(std::size_t cluster) const noexcept {
    if (!is_weighted_) {
      return static_cast<double>(count_of(cluster).size);
    }
    double total = 0;
    for (std::size_t at = cols_; at < layout_.size(); at += layout_.stride) {
      total += sums_of(cluster)[at];
    }
    return total / layout_.weight_scale;
  }

  /// Those whose points weigh nothing.
  [[nodiscard]] buffer<std::uint32_t> empty_clusters() const {
    buffer<std::uint32_t> empty;
    for (std::uint32_t cluster = 0; cluster < clusters_; ++cluster) {
      empty.append(&cluster, weight(cluster) == 0 ? 1 : 0);
    }
    return empty;
  }

 private:
  struct population {
    std::int64_t size = 0;
    bool changed = false;  ///< Since the last `average`.
  };

  static constexpr std::size_t line_multiple = 64 / sizeof(population);

  [[nodiscard]] double* sums_of(std::size_t cluster, std::size_t copy = 0) const noexcept {
    return &sums_[((copy * clusters_) + cluster) * layout_.size()];
  }
  [[nodiscard]] population& count_of(std::size_t cluster, std::size_t copy = 0) const noexcept {
    return counts_[(copy * round_up(clusters_, line_multiple)) + cluster];
  }

  void transfer(row_batch batch, const std::uint32_t* places, const std::uint32_t* before,
                const std::uint32_t* after, std::size_t copy) {
    std::array<double*, point_set::most_batch> left;
    std::array<double*, point_set::most_batch> joined;
    const auto count_in = [counts = &count_of(0, copy), sums = sums_of(0, copy),
                           width = layout_.size()](std::uint32_t cluster, std::int64_t points) {
      counts[cluster] = {counts[cluster].size + points, true};
      return sums + (cluster * width);
    };
    for (std::size_t at = 0; at < batch.count; ++at) {
      const std::uint32_t from = before[places[at]];
      const std::uint32_t to = after[places[at]];
      left[at] = from == unassigned ? nullptr : count_in(from, -1);
      joined[at] = to == unassigned ? nullptr : count_in(to, 1);
    }
    work_.kernels.transfer_rows(batch, layout_.splitters.data(), layout_.limbs, left.data(),
                                joined.data());
  }

  /// One lock at a time, so that no worker can block another for long.
  void transfer_under_locks(row_batch batch, const std::uint32_t* places,
                            const std::uint32_t* before, const std::uint32_t* after) {
    constexpr std::uint32_t first = 0;
    for (std::size_t at = 0; at < batch.count; ++at) {
      const row_batch row{batch[at], 1, batch.stride};
      if (const std::uint32_t left = before[places[at]]; left != unassigned) {
        const mutex::lock held{locks_[left % locks_.size()]};
        transfer(row, &first, &left, &unassigned, 0);
      }
      const std::uint32_t joined = after[places[at]];
      const mutex::lock held{locks_[joined % locks_.size()]};
      transfer(row, &first, &unassigned, &joined, 0);
    }
  }

  const workspace& work_;
  limb_layout layout_;
  bool is_weighted_;
  std::size_t cols_;
  std::size_t clusters_;
  std::vector<mutex> locks_;
  std::size_t copies_;
  buffer<double> sums_;
  buffer<population> counts_;
  buffer<double> pooled_sums_;  ///< Of all ranks, as last pooled.
  buffer<std::int64_t> pooled_sizes_;
  buffer<double> differences_;
};

}  // namespace memwall::kmeans::detail
