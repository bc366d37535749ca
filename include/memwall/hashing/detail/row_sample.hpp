#pragma once

// The vectors that a hasher learns from.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memwall/core/distributions.hpp>
#include <memwall/hashing/detail/vector_rows.hpp>
#include <span>
#include <utility>
#include <vector>

namespace memwall::hashing::detail {

/// Half are the longest vectors, which give most of the greatest inner products. The rest are drawn
/// from the others.
inline std::vector<std::uint32_t> choose_sample(const vector_rows& vectors, std::size_t wanted,
                                                worker& on, random_engine& engine) {
  std::vector<std::pair<float, std::uint32_t>> lengths(vectors.rows());
  std::vector<float> spare(vectors.stride());
  for (std::uint32_t row = 0; row < vectors.rows(); ++row) {
    const float* const values = vectors.read(on, row, spare.data());
    const float square =
        on.run([&](auto target) { return dot_product(target, values, values, vectors.stride()); });
    lengths[row] = {memwall::detail::is_finite(square) ? -square : 0, row};
  }
  on.add_reads(vectors.rows(), vectors.row_bytes());
  const std::size_t longest = wanted / 2;
  std::ranges::nth_element(lengths, lengths.begin() + static_cast<std::ptrdiff_t>(longest));
  std::vector<bool> is_chosen(vectors.rows());
  for (const auto& each : std::span{lengths}.first(longest)) {
    is_chosen[each.second] = true;
  }
  // Knuth's selection sampling.
  std::vector<std::uint32_t> chosen;
  std::size_t left = vectors.rows() - longest;
  std::size_t to_draw = wanted - longest;
  for (std::uint32_t row = 0; row < vectors.rows(); ++row) {
    const bool is_drawn = !is_chosen[row] && uniform_below(engine, left--) < to_draw;
    to_draw -= is_drawn ? 1 : 0;
    if (is_drawn || is_chosen[row]) {
      chosen.push_back(row);
    }
  }
  return chosen;
}

/// Some rows as one matrix. A copy would be an eighth of a network, so floats change places with
/// the first rows for as long as this lives.
class rows_in_front {
 public:
  /// `ids` rise, and outlive it.
  rows_in_front(vector_rows& vectors, std::span<const std::uint32_t> ids, worker& on)
      : vectors_{&vectors} {
    if (vectors.is_bfloat16()) {
      vectors.copy(on, ids, widened_);
      return;
    }
    moved_ = ids;
    on.add_reads(4 * ids.size(), vectors.row_bytes());
    on.add_writes(4 * ids.size(), vectors.row_bytes());
    for (std::size_t row = 0; row < moved_.size(); ++row) {
      exchange(row);
    }
  }
  rows_in_front(const rows_in_front&) = delete;
  rows_in_front& operator=(const rows_in_front&) = delete;

  ~rows_in_front() {
    for (std::size_t row = moved_.size(); row-- > 0;) {
      exchange(row);
    }
  }

  [[nodiscard]] matrix_view<const float> view() const {
    if (moved_.empty()) {
      return widened_.view();
    }
    return {vectors_->floats(0).data(), moved_.size(), vectors_->cols(), vectors_->stride()};
  }

 private:
  void exchange(std::size_t row) const noexcept {
    if (row != moved_[row]) {
      std::ranges::swap_ranges(vectors_->floats(row), vectors_->floats(moved_[row]));
    }
  }

  vector_rows* vectors_;
  std::span<const std::uint32_t> moved_;
  padded_matrix<float> widened_;
};

}  // namespace memwall::hashing::detail
