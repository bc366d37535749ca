#pragma once

// Whether there are enough points to tell apart for every cluster to have one.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <functional>
#include <memwall/kmeans/detail/summary.hpp>
#include <memwall/kmeans/detail/survey.hpp>
#include <set>
#include <string_view>
#include <vector>

namespace memwall::kmeans::detail {

/// The first `most` among those that weigh anything. Unless `resolution` is 0, coordinates are
/// first rounded to multiples of that power of two.
inline std::set<std::vector<double>> distinct_points(context& run, const chunk_walk& chunks,
                                                     std::size_t most, double resolution) {
  const auto rounded = [&](double value) {
    return std::abs(value) < resolution * 0x1p53 ? std::round(value / resolution) * resolution
                                                 : value;
  };
  std::set<std::vector<double>> distinct;
  chunks([&](const point_set& points) {
    row_reader reader{points, run, 0};
    std::vector<double> point(points.cols);
    for (std::size_t row = 0; row < points.rows && distinct.size() < most; ++row) {
      if (points.weight(row) > 0) {
        const double* const values = reader.one(row)[0];
        std::transform(values, values + points.cols, point.begin(), rounded);
        distinct.insert(point);
      }
    }
  });
  return distinct;
}

/// `count(most, resolution)` is the size of `distinct_points`, wherever the points lie.
using distinct_counter = std::function<std::size_t(std::size_t, double)>;

/// It refers to `run`.
inline distinct_counter counter_of(context& run, const chunk_walk& chunks) {
  return [&run, chunks](std::size_t most, double resolution) {
    return distinct_points(run, chunks, most, resolution).size();
  };
}

inline distinct_counter counter_of(context& run, const point_set& points) {
  return counter_of(run, [points](const auto& visit) { visit(points); });
}

/// Throws if a fit would have to part points whose weighted squared distance underflows. A few tiny
/// values among ordinary ones do no harm, and without any it reads nothing.
inline void require_distinguishable(std::string_view caller, const survey& seen,
                                    std::size_t clusters, const distinct_counter& count) {
  const int weight_bits = std::min(std::ilogb(seen.weights().most), 0);
  const double resolution = std::ldexp(1, -500 - (weight_bits / 2));
  if (!seen.has_values_below(resolution * 0x1p53)) {
    return;
  }
  const std::size_t apart = count(clusters, resolution);
  if (apart == clusters || apart == count(clusters, 0)) {
    return;
  }
  if (count(clusters, 0x1p-500) > apart) {
    fail(caller, ": the greatest weight is ", seen.weights().most,
         ", so weighted squared distances underflow; scale the weights up");
  }
  fail(caller, ": ", clusters,
       " clusters would part points that differ by under 1e-150, so that their ",
       "squared distances underflow; scale the points up");
}

}  // namespace memwall::kmeans::detail
