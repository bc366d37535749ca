#pragma once

#include <limits>
#include <memwall/core/detail/bounded_heap.hpp>
#include <memwall/hashing/detail/code/vector_list.hpp>

namespace memwall::hashing::detail {

inline constexpr float no_floor = std::numeric_limits<float>::lowest();

/// A vector that may be in a query's answer.
struct finalist {
  row_place place;
  float score;
  float bound;           ///< The most that its score may truly be.
  float sign_score = 0;  ///< What its signs alone gave, with their standard error.
  float sign_error = 0;
  double value = 0;  ///< These two are set last.
  std::uint64_t id = 0;
};

/// The vectors that may yet be among a query's best, or within its radius.
class shortlist {
 public:
  std::vector<finalist> finalists;
  /// Unlike a filter, it is asked only about the few vectors that would be taken.
  const std::function<bool(row_place)>* leaves_out = nullptr;

  /// Scores above `wanted` are kept even if they are not among the `top`.
  void reset(std::size_t top, float wanted) {
    surely_.resize(top);
    size_ = 0;
    wanted_ = wanted;
    floor_ = no_floor;
    finalists.clear();
  }

  /// A vector whose score is no more than this is not needed.
  [[nodiscard]] float floor() const noexcept { return floor_; }
  [[nodiscard]] bool is_full() const noexcept { return size_ == surely_.size(); }

  void offer(const finalist& found) {
    const bool may_win = found.bound > floor_ || !is_full();
    if (!may_win || (leaves_out != nullptr && (*leaves_out)(found.place))) {
      return;
    }
    finalists.push_back(found);
    const float least = found.score - (found.bound - found.score);
    size_ = memwall::detail::offer_to_heap(surely_.data(), size_, surely_.size(), least,
                                           std::greater{});
    floor_ = is_full() ? std::min(surely_[0], wanted_) : no_floor;
  }

  /// Drops the finalists that later ones have surely beaten.
  void prune() {
    std::erase_if(finalists, [&](const finalist& each) { return each.bound < floor_; });
  }

 private:
  std::vector<float> surely_;  ///< A heap of the best lower bounds.
  std::size_t size_ = 0;
  float wanted_ = 0;
  float floor_ = no_floor;
};

}  // namespace memwall::hashing::detail
