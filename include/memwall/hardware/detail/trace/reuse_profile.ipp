#pragma once

#include <algorithm>
#include <bit>
#include <memwall/hardware/detail/trace/batches.hpp>
#include <memwall/hardware/detail/trace/lru_stack.hpp>
#include <memwall/hardware/detail/trace/runs.hpp>
#include <memwall/hardware/reuse_profile.hpp>

namespace memwall {
namespace detail::tracing {

/// The largest size in a `size_bin`.
constexpr std::uint64_t end_of_bin(std::size_t bin) noexcept {
  return bin == 0 ? 8 : (5 + std::uint64_t{bin % 4}) << (bin / 4);
}

/// Numbers the lines of the arrays from 0. A line that two arrays share has one number.
class line_numbers {
 public:
  static constexpr std::size_t none = ~std::size_t{0};

  /// Each `2^group_bits` lines share a number, if at most one of them is followed.
  line_numbers(std::span<const extent> arrays, int line_bits, int group_bits)
      : group_bits_{group_bits} {
    for (const extent& array : arrays) {
      if (array.size > 0) {
        const std::uint64_t first = array.first >> line_bits;
        const std::uint64_t size = ((array.first + array.size - 1) >> line_bits) + 1 - first;
        ranges_.push_back({{first, size}, count_});
        count_ += (size >> group_bits) + 1;
      }
    }
  }

  [[nodiscard]] std::size_t count() const noexcept { return count_; }

  [[nodiscard]] std::size_t of(std::uint64_t line) const noexcept {
    for (const auto& [lines, start] : ranges_) {
      if (lines.holds(line)) {
        return start + ((line - lines.first) >> group_bits_);
      }
    }
    return none;
  }

 private:
  struct range {
    extent lines;
    std::size_t start;
  };

  int group_bits_;
  std::vector<range> ranges_;
  std::size_t count_ = 0;
};

/// Finds the streams among the lines whose Fibonacci hash is at most `highest`. The gaps between
/// such lines have at most three lengths.
class sampled_streams {
 public:
  explicit sampled_streams(std::uint64_t highest) {
    for (std::uint64_t line = 1, last = 0, seen = 0; seen < 64; ++line) {
      if (line * golden_ratio <= highest) {
        const std::uint64_t gap = (line - std::exchange(last, line)) * golden_ratio;
        if (std::ranges::find(gaps_, gap) == gaps_.end()) {
          gaps_.push_back(gap);
        }
        ++seen;
      }
    }
  }

  bool goes_on(std::uint64_t line) noexcept {
    const std::uint64_t hash = line * golden_ratio;
    bool is_beside = false;
    for (auto gap = gaps_.begin(); gap != gaps_.end() && !is_beside; ++gap) {
      is_beside = recent_.has_hash(hash - *gap) || recent_.has_hash(hash + *gap);
    }
    recent_.add(line);
    return is_beside;
  }

 private:
  std::vector<std::uint64_t> gaps_;  ///< Their hashes.
  recent_numbers recent_{followed_streams};
};

}  // namespace detail::tracing

// A line is followed if its Fibonacci hash is low. Such lines lie evenly: their gaps are from 0.44
// to 1.9 times the sampling.
MEMWALL_DECL void reuse_profile::take(std::span<const detail::tracing::extent> arrays,
                                      detail::function_ref<void()> run) {
  using namespace detail::tracing;
  using detail::tracing::access;
  const std::uint64_t line_size = options_.line_size.count();
  const std::uint64_t sampling = options_.sampling;
  if (!std::has_single_bit(line_size) || line_size < 8 || line_size > 1U << 30) {
    detail::fail("reuse_profile: line_size is ", line_size,
                 "; it must be a power of two from 8 to 2^30");
  }
  detail::require_within("reuse_profile: sampling", options_.sampling, 1, 4096);
  const int line_bits = std::countr_zero(line_size);
  const int sampling_bits = std::countr_zero(std::bit_floor(sampling));
  const line_numbers numbers{arrays, line_bits, std::max(sampling_bits - 2, 0)};
  constexpr auto never = static_cast<std::uint8_t>(detail::size_bins - 1);
  std::vector<std::uint8_t> since_store(numbers.count(), never);
  detail::lru_stack stack{numbers.count(), sampling < 8 ? 8U : 2U};
  const std::uint64_t highest = ~std::uint64_t{0} / sampling;
  sampled_streams streams{highest};

  struct line_use {
    std::uint64_t line;
    std::size_t number;
    bool writes;
  };
  const auto use = [&](const line_use& one) {
    const auto [line, number, writes] = one;
    const std::uint64_t depth = stack.use(number);
    const auto bin =
        depth == detail::lru_stack::first_use
            ? never
            : static_cast<std::uint8_t>(detail::size_bin(((depth * sampling) + 1) << line_bits));
    since_store[number] = std::max(since_store[number], bin);
    if (depth > 0) {
      ++uses_[bin];
    }
    // No prefetcher sees the uses that the least of caches would serve.
    if (bin > detail::size_bin((8_KiB).count()) && !streams.goes_on(line)) {
      ++run_starts_[bin];
    }
    if (writes) {
      ++stores_[std::exchange(since_store[number], std::uint8_t{0})];
    }
  };

  loop_sample sample;
  std::vector<std::uint32_t> followed(batch_size + list_room);
  std::vector<line_use> uses(batch_size);
  at_processor_ = run_recorded(run, [&](std::span<const access> batch) {
    sample.add(batch, arrays);
    const std::size_t count = list_followed(batch, line_bits, highest, followed.data());
    line_use* end = uses.data();
    for (std::size_t at = 0; at < count; ++at) {
      const access now = batch[followed[at]];
      if (at == 0 || !now.is_like(batch[followed[at - 1]], line_bits)) {
        const std::uint64_t line = now.address() >> line_bits;
        if (const std::size_t number = numbers.of(line); number != line_numbers::none) {
          stack.prefetch(number);
          *end++ = {line, number, now.writes()};
        }
      }
    }
    std::for_each(uses.data(), end, use);
  });
  at_processor_.read(place::at_level(0), bytes{rounded(sample.size[0])}, rounded(sample.runs[0]));
  at_processor_.write(place::at_level(0), bytes{rounded(sample.size[1])}, rounded(sample.runs[1]));
  at_processor_.loop({.elements = rounded(sample.elements)});
}

MEMWALL_DECL std::uint64_t reuse_profile::beyond(const histogram& counts, bytes capacity) const {
  using detail::tracing::end_of_bin;
  auto count = static_cast<double>(counts.back());
  for (std::size_t bin = 4; bin + 1 < counts.size(); ++bin) {
    const auto width = static_cast<double>(end_of_bin(bin) - end_of_bin(bin - 1));
    const double over =
        static_cast<double>(end_of_bin(bin)) - static_cast<double>(capacity.count());
    count += static_cast<double>(counts[bin]) * std::clamp(over / width, 0.0, 1.0);
  }
  return detail::tracing::rounded(count) * options_.sampling;
}

MEMWALL_DECL std::vector<reuse_profile::point> reuse_profile::miss_curve() const {
  std::vector<point> curve;
  const bytes least = options_.line_size * options_.sampling * 16;
  for (std::size_t bin = detail::size_bin(least.count());
       curve.empty() || curve.back().misses > uses_.back() * options_.sampling; ++bin) {
    const bytes capacity{detail::tracing::end_of_bin(bin)};
    curve.push_back({capacity, misses(capacity)});
  }
  return curve;
}

MEMWALL_DECL traffic reuse_profile::on(const machine& chip) const {
  traffic moved = at_processor_;
  for (std::size_t index = 1; index <= chip.main_memory(); ++index) {
    const bytes before = chip.reach_of(index - 1);
    const std::uint64_t passing =
        index == chip.main_memory() ? 0 : beyond(run_starts_, chip.reach_of(index));
    const std::uint64_t starts = beyond(run_starts_, before);
    moved.read(place::at_level(index), options_.line_size * misses(before),
               starts - std::min(passing, starts));
    moved.write(place::at_level(index), options_.line_size * beyond(stores_, before), 0);
  }
  return moved;
}

}  // namespace memwall
