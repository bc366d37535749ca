#pragma once

// Min-plus convolution: the least of lower[j] + upper[length - j] over j. Where neither curve bends
// upwards, the split j can shift one way at no loss. So a least lies at a corner of one of the
// curves, and corners are often few.

#include <memwall/pebbling/detail/chain/costs.hpp>

namespace memwall::pebbling::detail {

/// A cost for each length. Place 0 is not used.
using curve = buffer<double>;

/// Whether the curve bends upwards at the length `at`, or ends there.
inline bool is_corner(const curve& costs, std::size_t at) noexcept {
  return at == 1 || at + 1 == costs.size() ||
         (costs[at + 1] - costs[at]) - (costs[at] - costs[at - 1]) > noise_in(costs[at]);
}

inline curve reversed(const curve& costs) {
  curve backwards = curve::uninitialised(costs.size());
  // NOLINTNEXTLINE(modernize-use-ranges): quicker to compile
  std::reverse_copy(costs.begin(), costs.end(), backwards.begin());
  return backwards;
}

struct corner {
  /// Trying one takes about as long as this many lanes of a vector.
  static constexpr std::size_t work = 8;

  std::size_t length;
  double cost;
};

/// The least cost of one of `corners` with the rest of `length` from `other`.
inline double least_with(const buffer<corner>& corners, const curve& other, std::size_t length) {
  double even = never;
  double odd = never;
  std::size_t at = 0;
  for (; at + 1 < corners.size(); at += 2) {
    even = std::min(even, corners[at].cost + other[length - corners[at].length]);
    odd = std::min(odd, corners[at + 1].cost + other[length - corners[at + 1].length]);
  }
  if (at < corners.size()) {
    even = std::min(even, corners[at].cost + other[length - corners[at].length]);
  }
  return std::min(even, odd);
}

inline double least_sum(simd::isa set, const double* a, const double* b, std::size_t count) {
  return simd::dispatch(set, [&](auto target) { return find_least_sum(target, a, b, count); });
}

/// The lower curve grows by one length at a time, since it depends on the results.
class split_search {
 public:
  /// `upper` outlives this. It covers every length up to `longest`, or the length 1 alone.
  split_search(simd::isa set, const curve& upper, std::size_t longest)
      : set_{set},
        upper_{upper},
        backwards_{reversed(upper)},
        lower_{curve::uninitialised(longest + 1)} {
    lower_corners_.reserve(32);
    upper_corners_.reserve(32);
  }

  void append(double cost) {
    const std::size_t length = length_++;
    lower_[length] = cost;
    if (length < upper_.size() && is_corner(upper_, length)) {
      upper_corners_.push_back({length, upper_[length]});
    }
    if (upper_.size() > 2 && length > 1 && is_corner(lower_, length - 1)) {
      lower_corners_.push_back({length - 1, lower_[length - 1]});
    }
  }

  [[nodiscard]] std::size_t corners() const {
    return lower_corners_.size() + upper_corners_.size();
  }
  /// What `least` takes, in the unit of `work_meter::additions`.
  [[nodiscard]] std::size_t work() const { return std::min(corner::work * corners(), length_); }

  /// For the length after the last one appended.
  [[nodiscard]] double least() const {
    if (corner::work * corners() > length_ && length_ <= upper_.size()) {
      return least_sum(set_, &lower_[1], &backwards_[upper_.size() - length_], length_ - 1);
    }
    return std::min(least_with(upper_corners_, lower_, length_),
                    least_with(lower_corners_, upper_, length_));
  }

 private:
  simd::isa set_;
  const curve& upper_;
  curve backwards_;
  curve lower_;
  std::size_t length_ = 1;  ///< The next to be appended.
  buffer<corner> lower_corners_;
  buffer<corner> upper_corners_;
};

}  // namespace memwall::pebbling::detail
