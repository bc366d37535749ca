#pragma once

// Newton's method, for a convex loss of a few parameters.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <numeric>

namespace memwall::nn::detail {

template <std::size_t Size>
using point = std::array<double, Size>;

template <std::size_t Size>
double dot(const point<Size>& a, const point<Size>& b) {
  return std::inner_product(a.begin(), a.end(), b.begin(), 0.0);
}

template <std::size_t Size>
point<Size> moved(point<Size> from, double factor, const point<Size>& by) {
  for (std::size_t at = 0; at < Size; ++at) {
    from[at] += factor * by[at];
  }
  return from;
}

/// A loss at one point, with its first two derivatives.
template <std::size_t Size>
struct expansion {
  double value = 0;
  point<Size> gradient{};
  std::array<point<Size>, Size> hessian{};

  /// Adds the derivatives of a term that changes only `along` one direction.
  void add(const point<Size>& along, double slope, double curvature) {
    gradient = moved(gradient, slope, along);
    for (std::size_t at = 0; at < Size; ++at) {
      hessian[at] = moved(hessian[at], curvature * along[at], along);
    }
  }

  /// What to take from the point, by Gauss-Jordan elimination. The Hessian is positive definite.
  [[nodiscard]] point<Size> newton_step(const std::array<bool, Size>& is_free) const {
    expansion left = *this;
    for (std::size_t pivot = 0; pivot < Size; ++pivot) {
      for (std::size_t row = 0; row < Size && is_free[pivot]; ++row) {
        const double factor =
            row == pivot ? 0 : left.hessian[row][pivot] / left.hessian[pivot][pivot];
        left.hessian[row] = moved(left.hessian[row], -factor, left.hessian[pivot]);
        left.gradient[row] -= factor * left.gradient[pivot];
      }
    }
    for (std::size_t at = 0; at < Size; ++at) {
      left.gradient[at] = is_free[at] ? left.gradient[at] / left.hessian[at][at] : 0;
    }
    return left.gradient;
  }
};

enum class bound : std::uint8_t { open, positive, fixed };

/// `add_loss(parameters, sum)` adds the loss to an expansion. A Gaussian prior of those
/// `precisions` holds the parameters near `start`. A positive one that would fall below 0 is fixed
/// there.
template <std::size_t Size>
point<Size> minimise(const point<Size>& start, const point<Size>& precisions,
                     const std::array<bound, Size>& bounds, const auto& add_loss) {
  const auto expand = [&](const point<Size>& here) {
    expansion<Size> sum;
    for (std::size_t at = 0; at < Size; ++at) {
      sum.gradient[at] = precisions[at] * (here[at] - start[at]);
      sum.value += sum.gradient[at] * (here[at] - start[at]) / 2;
      sum.hessian[at][at] = precisions[at];
    }
    add_loss(here, sum);
    return sum;
  };
  point<Size> best = start;
  expansion<Size> at_best = expand(best);
  double length = 1;
  for (int trial = 0; trial < 60; ++trial) {
    std::array<bool, Size> is_free{};
    std::ranges::transform(bounds, is_free.begin(),
                           [](bound each) { return each != bound::fixed; });
    point<Size> step = at_best.newton_step(is_free);
    for (std::size_t at = 0; at < Size * Size; ++at) {
      if (const std::size_t own = at % Size;
          bounds[own] == bound::positive && best[own] == 0 && step[own] > 0) {
        is_free[own] = false;
        step = at_best.newton_step(is_free);
      }
    }
    if (!(length * dot(step, at_best.gradient) > 1e-2)) {
      break;
    }
    point<Size> next = moved(best, -length, step);
    for (std::size_t at = 0; at < Size; ++at) {
      next[at] = bounds[at] == bound::positive ? std::max(next[at], 0.0) : next[at];
    }
    const expansion<Size> at_next = expand(next);
    const bool is_better = at_next.value < at_best.value;
    length = is_better ? std::min(2 * length, 1.0) : length / 4;
    best = is_better ? next : best;
    at_best = is_better ? at_next : at_best;
  }
  return best;
}

}  // namespace memwall::nn::detail
