#pragma once

// Tells the accesses that go on with a run of addresses from those that start one.

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <memwall/hardware/detail/trace/recorder.hpp>
#include <span>
#include <vector>

namespace memwall::detail::tracing {

/// 2^64 over the golden ratio. Its multiples spread any run of numbers evenly (Fibonacci hashing).
inline constexpr std::uint64_t golden_ratio = 0x9E3779B97F4A7C15;

/// Remembers about the last `count` numbers that were added, in a hash table that forgets by
/// itself.
class recent_numbers {
 public:
  explicit recent_numbers(std::uint64_t count)
      : count_{count},
        shift_{std::countl_zero(std::max<std::uint64_t>(count, 2) * 16) + 1},
        stamps_(std::bit_floor(std::max<std::uint64_t>(count, 2) * 16)) {}

  [[nodiscard]] bool has(std::uint64_t number) const noexcept {
    return has_hash(number * golden_ratio);
  }
  /// The stamps of one number differ by the time between them, and those of two by far more.
  [[nodiscard]] bool has_hash(std::uint64_t hash) const noexcept {
    return hash + now_ - stamps_[hash >> shift_] <= count_;
  }
  void add(std::uint64_t number) noexcept {
    const std::uint64_t hash = number * golden_ratio;
    stamps_[hash >> shift_] = hash + now_++;
  }

 private:
  std::uint64_t count_;
  int shift_;
  std::uint64_t now_ = count_ + 1;
  std::vector<std::uint64_t> stamps_;
};

/// A prefetcher watches the lines that miss, and follows so many streams, up or down.
inline constexpr std::size_t followed_streams = 32;

/// The accesses in one turn of the loop that made the middle of `batch`, if each of them steps
/// through an array, and else those of the whole batch. It is only a guess, for speed.
inline std::size_t loop_period(std::span<const access> batch) noexcept {
  constexpr std::size_t longest = 40;
  const std::size_t middle = batch.size() / 2;
  for (std::size_t period = 1; period <= longest && middle >= 2 * longest; ++period) {
    std::size_t at = middle;
    const auto steps = [&](access now, access before) {
      return now.form() == before.form() && now.address() - before.address() + 16 <= 32;
    };
    while (at < middle + period + 4 && steps(batch[at], batch[at - period])) {
      ++at;
    }
    if (at == middle + period + 4) {
      return period;
    }
  }
  return batch.size();
}

/// Whether access `at` ends a series that is evenly spaced in both time and memory, and has lasted
/// `history` accesses. A prefetcher takes that long to get ahead.
inline bool keeps_a_stride(std::span<const access> batch, std::size_t at,
                           std::size_t history) noexcept {
  for (std::size_t period = 1; period <= 80 && 2 * period <= history; ++period) {
    const auto way = [&](std::size_t steps) {
      return batch[at].address() - batch[at - (steps * period)].address();
    };
    if (const std::size_t steps = history / period;
        way(2) == 2 * way(1) && way(steps) == steps * way(1)) {
      return true;
    }
  }
  return false;
}

/// Estimates what the processor asks of the first cache, from a window of some of the batches.
struct loop_sample {
  double elements = 0;
  std::array<double, 2> size{};  ///< Of loads, and of stores.
  std::array<double, 2> runs{};  ///< Elements beside which none was just used.
  double strided_runs = 0;
  std::size_t stride_history = 0;  ///< For `keeps_a_stride`.
  std::uint64_t batches = 0;

  void add(std::span<const access> batch, std::span<const extent> arrays) noexcept {
    const std::uint64_t draw = ++batches * golden_ratio;
    const std::uint64_t one_in = batches <= 64 ? 1 : 8;
    if (draw > ~std::uint64_t{0} / one_in) {
      return;
    }
    constexpr std::size_t recent = 24;
    const std::size_t window = std::min<std::size_t>(batch.size(), 60);
    const std::size_t slack = batch.size() - window;
    const std::size_t history = std::min(stride_history, batch_size * 3 / 4);
    const std::size_t earliest = std::max(history, recent);
    const std::size_t first =
        slack <= earliest ? slack : earliest + ((draw >> 20) % (slack - earliest));
    for (std::size_t at = first; at < first + window; ++at) {
      const access now = batch[at];
      if (is_within(arrays, now.address())) {
        bool goes_on = false;
        for (std::size_t back = 1; back <= std::min(at, recent) && !goes_on; ++back) {
          goes_on = now.address() - batch[at - back].address() + now.size() <= 2 * now.size();
        }
        const double weight =
            static_cast<double>(one_in * batch.size()) / static_cast<double>(window);
        elements += weight;
        size[now.writes() ? 1 : 0] += weight * static_cast<double>(now.size());
        runs[now.writes() ? 1 : 0] += goes_on ? 0 : weight;
        strided_runs += !goes_on && keeps_a_stride(batch, at, std::min(history, at)) ? weight : 0;
      }
    }
  }
};

constexpr std::uint64_t rounded(double count) noexcept {
  return static_cast<std::uint64_t>((2 * count) + 1) / 2;
}

}  // namespace memwall::detail::tracing
