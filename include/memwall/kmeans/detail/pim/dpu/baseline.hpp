#pragma once

#include <memwall/kmeans/detail/pim/dpu/steps.hpp>

namespace memwall::kmeans::detail::dpu {

/// The search of upmem/dpu_kmeans, the kernel that has been measured on hardware: every distance,
/// from 16-bit products summed in 64 bits. It keeps that kernel's costly habits.
struct baseline_search {
  static constexpr bool keeps_bounds = false;

  /// Its loop counters are bytes, which each trip masks.
  static std::uint32_t step_cost(const auto& t) { return t.traits().costs.operation; }

  static std::uint64_t distance(auto& t, const layout& at, codes point, codes centroid) {
    auto sum = t.move(std::uint64_t{0});
    unrolled(t, at.dimensions, step_cost(t), [&](std::size_t i) {
      const code a = t.load(point, i);
      const code b = t.load(centroid, i);
      // Its difference is volatile: stored, and loaded for each factor.
      t.spend(std::uint64_t{3} * t.traits().costs.access);
      if (at.is_wide) {
        const code gap = gap_between(t, a, b);
        sum = t.add(sum, t.multiply(gap, gap));
      } else {
        const auto difference = static_cast<std::int16_t>(t.subtract(a, b));
        sum = t.add(sum, static_cast<std::uint32_t>(t.multiply(difference, difference)));
      }
    });
    return sum;
  }

  /// Goes on with `best` through `count` centroids, of which the first has `first_label`.
  static void scan(auto& t, const layout& at, codes point, codes centroids, std::size_t first_label,
                   std::size_t count, nearest& best) {
    for (const std::size_t row : t.loop(count)) {
      const std::uint64_t found =
          distance(t, at, point, row_of(t, centroids, row, at.centroid_stride));
      if (t.less(found, best.distance)) {
        best.distance = t.move(found);
        best.label = t.move(static_cast<std::uint32_t>(first_label + row));
      }
      t.spend(step_cost(t));
    }
  }

  static std::uint32_t margin(auto& /*t*/, const nearest& /*best*/) { return 0; }
};

}  // namespace memwall::kmeans::detail::dpu
