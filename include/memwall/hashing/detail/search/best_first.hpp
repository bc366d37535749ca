#pragma once

#include <memwall/hashing/detail/search/kernels.hpp>
#include <memwall/hashing/detail/search/shortlist.hpp>

namespace memwall::hashing::detail {

/// Gives out the places of some values in rounds, the greatest first, but in no order within a
/// round. That costs far less than a heap, whose branches are mispredicted.
class best_first {
 public:
  /// A value that has been given out is `no_floor`.
  std::vector<float> values;

  /// About `wanted` places whose values are above `floor`, until the next call.
  std::span<std::uint32_t> next(worker& done, std::size_t wanted, float floor) {
    const std::size_t size = values.size();
    values.resize(round_up(size, simd::most_float_lanes), no_floor);
    places_.resize(std::max(places_.size(), 2 * (values.size() + simd::most_float_lanes)));
    const std::size_t count = dispatch(done.set, [&](auto target) {
      const float least = threshold_for(target, values.data(), size, floor, wanted);
      return list_above(target, values.data(), size, least, places_.data());
    });
    values.resize(size);
    done.touch_all(values);
    done.touch(&places_, (count + simd::most_float_lanes) * sizeof(std::uint32_t), use::write);
    done.count_vectors(300 + (2 * size));
    return {places_.data(), count};
  }

 private:
  std::vector<std::uint32_t> places_;
};

}  // namespace memwall::hashing::detail
