#pragma once

// Min-plus convolution: the least of lower[j] + upper[length - j] over j. Where neither curve bends
// upwards, the split j can shift one way at no loss. So a least lies at a corner of one of the
// curves, and corners are often few.

#include <limits>
#include <memwall/pebbling/detail/planner.hpp>

namespace memwall::pebbling::detail {

inline constexpr double never = std::numeric_limits<double>::max() / 4;

/// A cost for each length. Place 0 is not used.
using curve = std::vector<double>;

/// What a cost may be off by, from rounding.
constexpr double noise_in(double cost) noexcept { return cost * 0x1p-46; }

/// `at` is neither the first nor the last.
inline bool is_corner(const curve& costs, std::size_t at) noexcept {
  return (costs[at + 1] - costs[at]) - (costs[at] - costs[at - 1]) > noise_in(costs[at]);
}

/// Some lengths of a curve, to be added to another curve read backwards.
class corner_list {
 public:
  /// A listed length takes about as long as this many lanes of a vector.
  static constexpr std::size_t work_of_one = 8;

  void add(std::size_t length, double cost) { corners_.push_back({length, cost}); }
  [[nodiscard]] std::size_t size() const noexcept { return corners_.size(); }

  /// The least cost of a listed length with the rest of `length` from `other`.
  [[nodiscard]] double least_with(const double* other, std::size_t length) const noexcept {
    double even = never;
    double odd = never;
    std::size_t at = 0;
    for (; at + 1 < corners_.size(); at += 2) {
      even = std::min(even, corners_[at].cost + other[length - corners_[at].length]);
      odd = std::min(odd, corners_[at + 1].cost + other[length - corners_[at + 1].length]);
    }
    if (at < corners_.size()) {
      even = std::min(even, corners_[at].cost + other[length - corners_[at].length]);
    }
    return std::min(even, odd);
  }

 private:
  struct corner {
    std::size_t length;
    double cost;
  };

  std::vector<corner> corners_;
};

inline double least_sum(simd::isa set, const double* a, const double* b, std::size_t count) {
  return simd::dispatch(set, [&](auto target) { return find_least_sum(target, a, b, count); });
}

/// The lower curve grows by one length at a time, since it depends on the results.
class split_search {
 public:
  /// `upper` outlives this. It covers every length to come, or the length 1 alone.
  split_search(simd::isa set, const curve& upper)
      : set_{set}, upper_{&upper}, backwards_(upper.rbegin(), upper.rend()), lower_(1) {
    lower_.reserve(upper.size());
  }

  void append(double cost) {
    const std::size_t length = lower_.size();
    lower_.push_back(cost);
    if (length < upper_->size() &&
        (length == 1 || length + 1 == upper_->size() || is_corner(*upper_, length))) {
      upper_corners_.add(length, (*upper_)[length]);
    }
    if (upper_->size() > 2 && length > 1 && (length == 2 || is_corner(lower_, length - 1))) {
      lower_corners_.add(length - 1, lower_[length - 1]);
    }
  }

  /// What `least` takes, in the unit of `work_meter::additions`.
  [[nodiscard]] std::size_t work() const noexcept {
    return std::min(work_of_corners(), lower_.size());
  }

  /// For the length after the last one appended.
  [[nodiscard]] double least() const {
    const std::size_t length = lower_.size();
    if (work_of_corners() > length && length <= upper_->size()) {
      return least_sum(set_, &lower_[1], &backwards_[upper_->size() - length], length - 1);
    }
    return std::min(upper_corners_.least_with(lower_.data(), length),
                    lower_corners_.least_with(upper_->data(), length));
  }

 private:
  [[nodiscard]] std::size_t work_of_corners() const noexcept {
    return corner_list::work_of_one * (lower_corners_.size() + upper_corners_.size());
  }

  simd::isa set_;
  const curve* upper_;
  curve backwards_;
  curve lower_;
  corner_list lower_corners_;
  corner_list upper_corners_;
};

}  // namespace memwall::pebbling::detail
