#pragma once

// From what the loops of a fit touch to the working sets that a ledger is told.
//
// A `scope` is a stretch of work: one loop, a block, a pass, a stage or the call. It knows how many
// bytes of each array it touched, and how large that array is. The bytes that it touched again
// came back after a known share of the scope, and the working set is all that the arrays offer in
// such a share. The bytes that it touched first are left to the scope around it, which is told how
// many bytes of the points went by while the array was in use: those do not lie between two uses.

#include <algorithm>
#include <array>
#include <memwall/hardware/context.hpp>
#include <memwall/hardware/traffic.hpp>

namespace memwall::kmeans::detail {

inline constexpr std::size_t line_bytes = 64;

// clang-format off
enum class array_id : std::uint8_t {
  // With a part for each point.
  source, weights, codes, scales, labels, bounds, later_bounds, uppers, border, squares, seeds,
  gainers, chosen, output,
  // Swept from end to end, again and again.
  batch, floats, tile, own_codes, queue, lows, found, found_bounds, before, list, moved,
  panels, table,
  // Entered at random.
  slots, slot_scales, centroids, sums, radii, visits, order
};
// clang-format on

inline constexpr std::size_t first_swept = static_cast<std::size_t>(array_id::batch);
inline constexpr std::size_t first_random = static_cast<std::size_t>(array_id::slots);
inline constexpr std::size_t array_count = static_cast<std::size_t>(array_id::order) + 1;

/// Bytes of whole lines.
struct touches {
  std::uint64_t fetched = 0;
  std::uint64_t written = 0;  ///< Those of them that changed.
  std::uint64_t runs = 0;

  void add(const touches& more) noexcept {
    fetched += more.fetched;
    written += more.written;
    runs += more.runs;
  }

  /// Removes and returns one of so many equal `parts`.
  touches take(std::uint64_t parts) noexcept {
    const touches part{fetched / parts, written / parts, runs / parts};
    *this = {fetched - part.fetched, written - part.written, runs - part.runs};
    return part;
  }
};

/// A working set as a cache meets it, for `u` from 0 to 1. The stack and the objects at work add
/// some 2 KiB, and several arrays fill the cache's sets unevenly, by up to two ways in eight.
inline std::uint64_t as_cached(double working_set, double u) noexcept {
  return static_cast<std::uint64_t>((working_set + 2048) * (0.75 + (0.5 * u)));
}

/// Touches, by their working set.
class reuse_histogram {
 public:
  /// Draws their working sets from `size(u)`, for u from 0 to 1.
  [[gnu::noinline]] void add(touches all, memwall::detail::function_ref<double(double)> size) {
    constexpr std::uint64_t parts = 4;
    offset_ += offset_ < 0.382 ? 0.618034 : -0.381966;  // The golden ratio: draws never bunch.
    for (std::uint64_t left = parts; left > 0; --left) {
      const double u = std::min((static_cast<double>(left - 1) + offset_) / parts, 0.999);
      const double unrelated = (static_cast<double>((3 * left % 5) - 1) + 1 - offset_) / parts;
      add(all.take(left), as_cached(size(u), unrelated));
    }
  }

  void add(const touches& all, std::uint64_t working_set) {
    bin& into = bins_[memwall::detail::size_bin(working_set)];
    into.counts.add(all);
    into.working_set = std::max(into.working_set, working_set);
  }

  void add(const reuse_histogram& other) {
    for (const bin& each : other.bins_) {
      add(each.counts, each.working_set);
    }
  }

  /// No working set is reported as larger than `most`.
  void report(const context& run, std::uint64_t most) const {
    for (const auto& [counts, working_set] : bins_) {
      const place where = memwall::detail::working_set_of(std::min(working_set, most));
      if (counts.fetched + counts.written + counts.runs > 0) {
        run.read(where, bytes{counts.fetched}, counts.runs);
        run.write(where, bytes{counts.written}, 0);  // Nobody waits for a line to be written back.
      }
    }
  }

 private:
  struct bin {
    touches counts;
    std::uint64_t working_set = 0;  ///< The largest.
  };

  std::array<bin, memwall::detail::size_bins> bins_;
  double offset_ = 0.5;
};

class scope {
 public:
  /// What the parts of a scope do with an array of the points: each goes on to `others`, or they
  /// all return to the `same`.
  enum class points : std::uint8_t { others, same };

  /// `size` is that of the array, or of the part that is in use. Those of the points need none.
  /// The touches came at so many `times`.
  void add(std::size_t array, const touches& more, std::uint64_t size, points kind,
           std::size_t times = 1) {
    use& its = uses_[array];
    its.counts.add(more);
    its.times += static_cast<double>(times);
    const std::uint64_t of_points = kind == points::others ? its.counts.fetched : more.fetched;
    its.size = std::max({its.size, size, array < first_swept ? of_points : 0});
  }

  /// The distinct bytes that a `share` of the scope touches, in the arrays before `end`.
  [[nodiscard, gnu::noinline]] double footprint(double share = 1,
                                                std::size_t end = array_count) const {
    double all = 0;
    for (std::size_t array = 0; array < end; ++array) {
      all += uses_[array].times > 0 ? footprint_of(array, share) : 0;
    }
    return all;
  }

  /// Ends it, and starts the next. `kind` is that of the `outer` scope.
  [[gnu::noinline]] void close(scope& outer, points kind, reuse_histogram& reused) {
    const double all_points = footprint(1, first_swept);
    for (std::size_t array = 0; array < array_count; ++array) {
      const use& its = uses_[array];
      if (its.counts.fetched == 0) {
        continue;
      }
      const double distinct = footprint_of(array, 1);
      const double period = distinct / static_cast<double>(its.counts.fetched);
      const auto fetched = static_cast<std::uint64_t>(distinct);
      const touches first{
          fetched, std::min(its.counts.written, fetched),
          static_cast<std::uint64_t>(period * static_cast<double>(its.counts.runs))};
      const touches again{its.counts.fetched - fetched, its.counts.written - first.written,
                          its.counts.runs - first.runs};
      outer.add(array, first, array < first_swept ? 0 : its.size, kind);
      if (array >= first_swept) {
        const double idle = array < first_random ? period : 2 * period / (1 + period);
        const double meanwhile = again.fetched > 0 ? all_points - footprint(idle, first_swept) : 0;
        outer.uses_[array].passed += std::min((its.passed / its.times) + meanwhile, all_points);
      }
      if (again.fetched > 0) {
        const double swept = array < first_random ? between_uses(its, period) : 0;
        reused.add(again, [&](double u) {
          return swept > 0 ? swept : between_uses(its, random_gap(its, u));
        });
      }
    }
    uses_ = {};
  }

  [[nodiscard]] touches total() const noexcept {
    touches all;
    for (const use& each : uses_) {
      all.add(each.counts);
    }
    return all;
  }

  /// Says that the array holds so many bytes at least.
  void enlarge(array_id array, std::uint64_t size) noexcept {
    std::uint64_t& known = uses_[static_cast<std::size_t>(array)].size;
    known = std::max(known, size);
  }

 private:
  struct use {
    touches counts;
    std::uint64_t size = 0;
    double times = 0;
    double passed = 0;  ///< Bytes of the points from its first use in a part to its last, summed.
  };

  [[nodiscard]] double footprint_of(std::size_t array, double share) const {
    const use& its = uses_[array];
    const auto size = static_cast<double>(its.size);
    const double touched = share * static_cast<double>(its.counts.fetched);
    if (array < first_random || touched == 0) {
      return std::min(touched, size);
    }
    const double at_once = std::min(touched, static_cast<double>(its.counts.fetched) / its.times);
    return std::min(size, std::max(size * (1 - __builtin_exp(-touched / size)), at_once));
  }

  /// The working set of a line that comes back after a `share` of the scope.
  [[nodiscard]] double between_uses(const use& its, double share) const {
    return footprint(share) -
           (its.passed > 0 ? std::min(its.passed / its.times, footprint(share, first_swept)) : 0);
  }

  /// The share of the scope between two uses of a random line. Each part touches it with the same
  /// chance, so such gaps are geometric, but they end within the scope.
  static double random_gap(const use& its, double u) {
    const double chance =
        static_cast<double>(its.counts.fetched) / its.times / static_cast<double>(its.size);
    const double parts = chance < 1 ? __builtin_log1p(-u) / __builtin_log1p(-chance) : 0;
    const double gap = __builtin_floor(parts) / its.times;
    return std::min((gap / (1 + gap)) + (1 / its.times), 1.0);
  }

  std::array<use, array_count> uses_{};
};

}  // namespace memwall::kmeans::detail
