#pragma once

#include <algorithm>
#include <cstdint>
#include <memwall/core/detail/system/event_counter.hpp>
#include <memwall/wht/detail/search/leaf_profiler.hpp>
#include <memwall/wht/transform.hpp>
#include <span>
#include <vector>

namespace memwall::wht {

struct measure_options {
  unsigned bits = 16;    ///< A leaf that is asked about alone runs in a signal at least this large.
  std::size_t runs = 3;  ///< The least of so many counts.
};

/// A leaf's seconds for each element, on this machine. `sample(formula)` gives each leaf's.
template <element T>
class timed_cost : public detail::leaf_profiler<T, detail::clock_counter> {
 public:
  explicit timed_cost(const measure_options& given = {})
      : timed_cost::leaf_profiler{"wht::timed_cost", {}, given.bits, given.runs} {}
};

enum class hardware_event : std::uint8_t { first_cache_misses, last_cache_misses, cycles };

/// A leaf's events for each element, from a hardware counter; misses are those of loads. Use it on
/// the thread that made it. Throws `std::system_error` where the kernel offers no such counter.
template <element T>
class counted_cost : public detail::leaf_profiler<T, memwall::detail::event_counter> {
 public:
  explicit counted_cost(hardware_event event = hardware_event::first_cache_misses,
                        const measure_options& given = {})
      : counted_cost::leaf_profiler{"wht::counted_cost",
                                    event == hardware_event::cycles
                                        ? memwall::detail::event_counter::cycles()
                                        : memwall::detail::event_counter::cache_misses(
                                              event == hardware_event::last_cache_misses),
                                    given.bits, given.runs} {}
};

/// What the default plan uses on this CPU.
template <element T>
formula default_formula(unsigned bits) {
  detail::require_within("wht::default_formula: bits", bits, 0, max_bits);
  return (
      *detail::kernels_for<detail::arithmetic_of<T>>(detail::simd::widest_isa()).defaults)[bits];
}

/// The seconds for each element that `transform` takes with each formula, in place, on one thread
/// and on a signal that starts on a cache line. The formulas take turns, and each gets the median
/// of `rounds` timings. A short signal is transformed many times in one timing.
template <element T>
std::vector<double> time_formulas(std::span<const formula> trees, std::size_t rounds = 5) {
  constexpr std::size_t least_elements = std::size_t{1} << 17;  // Tens of microseconds.
  detail::require_within("wht::time_formulas: rounds", rounds, 1, 100'000);
  unsigned largest = 0;
  for (const formula& tree : trees) {
    largest = std::max(largest, tree.bits());
  }
  detail::require_within("wht::time_formulas: a formula's bits", largest, 0,
                         detail::max_measured_bits);
  memwall::detail::aligned_vector<T> zeros(std::size_t{1} << largest);

  const detail::clock_counter clock;
  std::vector<double> timings(trees.size() * rounds);
  for (std::size_t round = 0; round < rounds; ++round) {
    for (std::size_t index = 0; index < trees.size(); ++index) {
      const std::span signal{zeros.data(), trees[index].length()};
      const std::size_t calls =
          std::max<std::size_t>(least_elements / std::max<std::size_t>(signal.size(), 256), 1);
      const double start = clock();
      for (std::size_t call = 0; call < calls; ++call) {
        wht::transform(signal, trees[index]);
      }
      timings[(index * rounds) + round] =
          (clock() - start) / static_cast<double>(calls * signal.size());
    }
  }

  std::vector<double> medians;
  for (std::size_t index = 0; index < trees.size(); ++index) {
    const std::span own = std::span{timings}.subspan(index * rounds, rounds);
    std::ranges::sort(own);
    medians.push_back(own[rounds / 2]);
  }
  return medians;
}

}  // namespace memwall::wht
