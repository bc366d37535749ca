#pragma once

#include <algorithm>
#include <cstddef>
#include <utility>
#include <vector>

namespace memwall::io::detail {

/// Collects values whose count is not known ahead. It touches one piece of memory more than they
/// take, where a vector that doubled would touch up to twice as much.
class value_pieces {
 public:
  /// Large enough that an allocator hands a freed piece back to the system.
  static constexpr std::size_t piece_size = std::size_t{1} << 22;

  /// Returns room for `count` more, which lasts until the next call.
  double* extend(std::size_t count) {
    if (used_ + count > last_.size()) {
      grow(count);
    }
    return &last_[std::exchange(used_, used_ + count)];
  }

  std::vector<double> joined() && {
    last_.resize(used_);
    if (full_.empty()) {
      return std::move(last_);
    }
    std::vector<double> all;
    all.reserve(full_size_ + last_.size());
    full_.push_back(std::move(last_));
    for (std::vector<double>& held : full_) {
      const std::vector<double> piece = std::move(held);
      all.insert(all.end(), piece.begin(), piece.end());
    }
    return all;
  }

 private:
  void grow(std::size_t count) {
    if (used_ >= piece_size) {
      last_.resize(used_);
      full_size_ += std::exchange(used_, 0);
      full_.push_back(std::exchange(last_, {}));
      last_.reserve(piece_size + count + step);
    }
    const std::size_t size = used_ + count + std::min(used_, step);
    // Room grows fourfold, in steps that end on a whole piece.
    std::size_t room = piece_size + count + step;
    while (room / 4 >= size) {
      room /= 4;
    }
    last_.reserve(used_ == 0 || size <= last_.capacity() ? size : room);
    last_.resize(size);
  }

  static constexpr std::size_t step = 512;

  std::vector<std::vector<double>> full_;
  std::size_t full_size_ = 0;
  std::vector<double> last_;
  std::size_t used_ = 0;  ///< Of `last_`.
};

}  // namespace memwall::io::detail
