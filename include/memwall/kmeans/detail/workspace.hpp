#pragma once

// The base of the engine. Every other private header includes it, and takes from it the standard
// headers that they all use.

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <limits>
#include <memwall/core/detail/buffer.hpp>
#include <memwall/hardware/detail/work_counts.hpp>
#include <memwall/kmeans/detail/interfaces.hpp>
#include <memwall/kmeans/detail/kernels/table.hpp>
#include <vector>

namespace memwall::kmeans::detail {

using block = context::block;
using memwall::detail::buffer;
using memwall::detail::divide_up;
using memwall::detail::require_within;
using memwall::detail::round_up;
using memwall::detail::work_counts;

/// The kernels, the memory budget and the workers' counts of one call.
class workspace {
 public:
  [[gnu::noinline]] explicit workspace(const context& call)
      : run{call},
        kernels{
            simd::dispatch(call.detail_isa(), [](auto target) { return kmeans_kernels(target); })},
        tallies(call.concurrency()) {}

  /// An allowance for the workers' blocks, and their bounds on each centroid.
  [[nodiscard]] std::size_t scratch_bytes(std::size_t clusters) const noexcept {
    return tallies.size() * ((std::size_t{1} << 20) + (64 * clusters));
  }

  /// Tells the observer that `done` of this restart's `total` are done. Returns whether to go on.
  [[nodiscard]] bool notify(std::string_view unit, std::uint64_t done, std::uint64_t total) const {
    const bool adds_up = total <= ~std::uint64_t{0} / restarts;
    return run.notify(
        {unit, adds_up ? (restart * total) + done : done, adds_up ? restarts * total : total});
  }

  /// Tells the ledger. A pass goes through `point_bytes`, and each point meets `centroid_bytes`.
  void report(std::uint64_t point_bytes, std::uint64_t centroid_bytes) const {
    work_counts all;
    for (const work_counts& part : tallies) {
      all.add(part);
    }
    all.report(run, point_bytes, centroid_bytes);
  }

  const context& run;
  kernel_table kernels;
  buffer<work_counts> tallies;  ///< One for each worker.
  std::size_t spare_bytes = 0;  ///< What the budget leaves for copies of the points, and bounds.
  std::size_t restart = 0;      ///< Which of the `restarts` is under way.
  std::size_t restarts = 1;
};

/// What is left of `room` once `taken` is gone.
constexpr std::size_t left_of(std::size_t room, std::size_t taken) noexcept {
  return room - std::min(room, taken);
}

/// `asked`, or the root of `all` if that is 0; but no more than `all`.
inline std::size_t asked_or_root(std::size_t asked, std::size_t all) {
  return std::min(asked == 0 ? static_cast<std::size_t>(std::sqrt(all)) : asked, all);
}

/// Takes `size` bytes, or what is left, out of the budget while it lives.
class reservation {
 public:
  reservation(workspace& work, std::size_t size) noexcept
      : work_{work}, size_{std::min(size, work.spare_bytes)} {
    work.spare_bytes -= size_;
  }
  reservation(const reservation&) = delete;
  reservation& operator=(const reservation&) = delete;
  ~reservation() { work_.spare_bytes += size_; }

 private:
  workspace& work_;
  std::size_t size_;
};

/// An index to be ordered by its key. Ties go to the lower index.
struct ranked {
  double key;
  std::size_t index;

  friend bool operator<(ranked a, ranked b) noexcept {
    return a.key != b.key ? a.key < b.key : a.index < b.index;
  }
};

}  // namespace memwall::kmeans::detail
