#pragma once

#include <algorithm>
#include <array>
#include <memwall/core/detail/aligned_vector.hpp>
#include <memwall/core/detail/system/clock.hpp>
#include <memwall/wht/detail/run/leaf_runner.hpp>
#include <memwall/wht/detail/search/example_formula.hpp>
#include <string>
#include <utility>
#include <vector>

namespace memwall::wht::detail {

/// The largest signal that is measured: 8 GiB of doubles.
inline constexpr unsigned max_measured_bits = 30;

/// Seconds since it was made.
struct clock_counter {
  std::int64_t start = memwall::detail::monotonic_nanoseconds();

  double operator()() const noexcept {
    return static_cast<double>(memwall::detail::monotonic_nanoseconds() - start) / 1e9;
  }
};

/// Runs formulas on this machine, and reads a rising counter around each call of a leaf. The signal
/// is all zeros, which take as long as any normal numbers and never overflow.
template <class T, class Counter>
class leaf_profiler {
 public:
  /// Each leaf's cost in `tree`: the least of a few runs, since disturbances only add.
  std::vector<leaf_sample> sample(const formula& tree) {
    const by_level costs = measure(tree);
    std::vector<leaf_sample> samples;
    for (const leaf_features& leaf : leaves_of(tree)) {
      samples.push_back({leaf, costs[leaf.stride_bits]});
    }
    return samples;
  }

  /// In a typical formula that has such a leaf, and at least the constructor's `bits`.
  double operator()(const leaf_features& leaf) {
    return measure(example_formula(caller_, leaf, bits_))[leaf.stride_bits];
  }

 protected:
  leaf_profiler(const char* caller, Counter counter, unsigned bits, std::size_t runs)
      : caller_{caller}, counter_{std::move(counter)}, bits_{bits}, runs_{runs} {
    check_size(bits);
    require_within(std::string{caller} + ": runs", runs, 1, 1000);
  }

 private:
  using number = arithmetic_of<T>;
  using by_level = std::array<double, max_measured_bits + 1>;

  void check_size(unsigned bits) const {
    require_within(std::string{caller_} + ": bits", bits, 0, max_measured_bits);
  }

  /// What reading the counter adds to it.
  double overhead() {
    std::array<double, 9> steps{};
    for (double& step : steps) {
      const double before = counter_();
      step = counter_() - before;
    }
    std::ranges::sort(steps);
    return steps[steps.size() / 2];
  }

  /// For each element, by the level at which a leaf starts.
  by_level measure(const formula& tree) {
    check_size(tree.bits());
    signal_.resize(std::max(signal_.size(), tree.length()));
    by_level least{};
    for (std::size_t repeat = 0; repeat < runs_; ++repeat) {
      leaf_runner<number> leaves{kernels_for<number, false, true>(simd::widest_isa()),
                                 tree.bits(),
                                 {signal_.data(), signal_.data(), tree.length()}};
      by_level totals{};
      const double idle = overhead();
      double last = counter_();
      auto visit = [&](unsigned level, unsigned bits, const call& where) {
        leaves(level, bits, where);
        const double before = std::exchange(last, counter_());
        totals[level] += last - before - idle;
      };
      walk(root_of(tree), 0, contiguous_call(tree.bits()), host_grain<number>, visit);
      for (unsigned level = 0; level < tree.bits(); ++level) {
        const double cost = std::max(totals[level], 0.0) / static_cast<double>(tree.length());
        least[level] = repeat == 0 ? cost : std::min(least[level], cost);
      }
    }
    return least;
  }

  const char* caller_;
  Counter counter_;
  unsigned bits_;
  std::size_t runs_;
  memwall::detail::aligned_vector<number> signal_;
};

}  // namespace memwall::wht::detail
