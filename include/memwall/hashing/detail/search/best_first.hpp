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
    done.count_vectors(300 + (2 * values.size()));
    return places_above(done, [&](auto target, std::size_t size) {
      return threshold_for(target, values.data(), size, floor, wanted);
    });
  }

  /// Drops the values that are not above `floor`. Returns the places that the rest had.
  std::span<std::uint32_t> keep_above(worker& done, float floor) {
    const auto kept =
        places_above(done, [floor](auto /*target*/, std::size_t /*size*/) { return floor; });
    for (std::size_t at = 0; at < kept.size(); ++at) {
      values[at] = values[kept[at]];
    }
    done.count_vectors(values.size() / 2);
    done.count_instructions(4 * kept.size());
    values.resize(kept.size());
    return kept;
  }

 private:
  std::span<std::uint32_t> places_above(worker& done, const auto& threshold) {
    const std::size_t size = values.size();
    values.resize(round_up(size, simd::most_float_lanes), no_floor);
    places_.resize(std::max(places_.size(), 2 * (values.size() + simd::most_float_lanes)));
    const std::size_t count = dispatch(done.set, [&](auto target) {
      return list_above(target, values.data(), size, threshold(target, size), places_.data());
    });
    values.resize(size);
    done.touch_all(values);
    done.touch(&places_, (count + simd::most_float_lanes) * sizeof(std::uint32_t), use::write);
    return {places_.data(), count};
  }

  std::vector<std::uint32_t> places_;
};

}  // namespace memwall::hashing::detail
