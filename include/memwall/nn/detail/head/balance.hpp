#pragma once

// The error of a product that is estimated from signs goes with the lengths of both its vectors. In
// a trained model a few columns hold most of the input's length, and meet small weights. A column
// may be scaled up on one side and down on the other, and by Cauchy and Schwarz the lengths'
// product is least when both sides then have the same spread. SmoothQuant (Xiao et al. 2023) does
// likewise.

#include <cmath>
#include <memwall/nn/detail/head/contents.hpp>
#include <numeric>
#include <vector>

namespace memwall::nn::detail::head {

/// The means and standard deviations of columns. The sums are about an origin, which is one of the
/// rows, so that no offset cancels their digits and a constant column has exactly no spread.
class column_moments {
 public:
  explicit column_moments(std::span<const float> origin)
      : origin_(origin.begin(), origin.end()), sums_(origin.size()), squares_(origin.size()) {}

  void add(const float* row) noexcept {
    for (std::size_t col = 0; col < origin_.size(); ++col) {
      const double gap = double{row[col]} - origin_[col];
      sums_[col] += gap;
      squares_[col] += gap * gap;
    }
    ++rows_;
  }

  /// `other` has the same origin.
  void merge(const column_moments& other) noexcept {
    for (std::size_t col = 0; col < origin_.size(); ++col) {
      sums_[col] += other.sums_[col];
      squares_[col] += other.squares_[col];
    }
    rows_ += other.rows_;
  }

  [[nodiscard]] double rows() const noexcept { return rows_; }
  [[nodiscard]] float mean(std::size_t col) const noexcept {
    return static_cast<float>(origin_[col] + mean_of(sums_, col));
  }
  [[nodiscard]] double spread(std::size_t col) const noexcept {
    const double shift = mean_of(sums_, col);
    return std::sqrt(std::max(mean_of(squares_, col) - (shift * shift), 0.0));
  }

 private:
  [[nodiscard]] double mean_of(const std::vector<double>& sums, std::size_t col) const noexcept {
    return sums[col] / std::max(rows_, 1.0);
  }

  std::vector<float> origin_;
  std::vector<double> sums_;
  std::vector<double> squares_;
  double rows_ = 0;
};

/// The share of a balanced row's squared length that each column should have. It goes with the
/// spread of what the column adds to a logit. The fewer the `inputs`, the nearer to equal the
/// shares are, and none is 0: a column that is constant in the samples may yet vary.
inline std::vector<double> column_shares(const column_moments& weights,
                                         const column_moments& inputs, std::size_t cols) {
  std::vector<double> shares(cols);
  const auto sum = [&] { return std::accumulate(shares.begin(), shares.end(), 0.0); };
  for (std::size_t col = 0; col < cols; ++col) {
    shares[col] = weights.spread(col) * inputs.spread(col);
  }
  const double typical = sum() / static_cast<double>(cols);
  for (double& share : shares) {
    share = typical > 0 ? std::hypot(share / typical, std::sqrt(0.05 + (8 / inputs.rows()))) : 1;
  }
  const double all = sum();
  for (double& share : shares) {
    share /= all;
  }
  return shares;
}

/// Sets the means and factors of both maps of `head`. Its rows then have a mean squared length of
/// at most 1.
inline void balance_columns(contents& head, const column_moments& weights,
                            const column_moments& inputs) {
  const std::vector<double> shares = column_shares(weights, inputs, head.cols);
  for (std::size_t col = 0; col < head.cols; ++col) {
    // Where all labels have one weight, the input tells none from another, and is left out.
    const double factor = weights.spread(col) / std::sqrt(shares[col]);
    head.of_inputs.means.push_back(inputs.mean(col));
    head.of_inputs.factors.push_back(factor);
    head.of_weights.means.push_back(weights.mean(col));
    head.of_weights.factors.push_back(factor > 0 ? 1 / factor : 0);
  }
}

}  // namespace memwall::nn::detail::head
