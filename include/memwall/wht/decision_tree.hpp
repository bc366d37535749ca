#pragma once

#include <memwall/core/detail/config.hpp>
#include <memwall/wht/leaf_cost.hpp>
#include <span>
#include <vector>

namespace memwall::wht {

struct tree_options {
  std::size_t min_samples = 1;  ///< On each side of a question. More smooths noisy costs.
  /// Ask a leaf's size before all else, so that where samples are few no size takes another's cost.
  bool size_first = false;
};

namespace detail {

struct tree_node {
  std::size_t feature = 0;
  unsigned most = 0;
  std::size_t above = 0;  ///< The node for "no", or 0 for an answer. That for "yes" is the next.
  double answer = 0;
};

}  // namespace detail

/// A learned leaf cost: questions of the form "is this feature at most that?", each chosen greedily
/// to leave the least squared error (Breiman, Friedman, Olshen and Stone 1984).
class decision_tree {
 public:
  /// Each distinct cost is a class, and there are at most 64. Predicts the most common.
  static decision_tree classifier(std::span<const leaf_sample> samples,
                                  const tree_options& options = {}) {
    return {samples, options, true};
  }

  /// Predicts the mean.
  static decision_tree regressor(std::span<const leaf_sample> samples,
                                 const tree_options& options = {}) {
    return {samples, options, false};
  }

  double operator()(const leaf_features& leaf) const noexcept {
    const auto features = detail::as_array(leaf);
    std::size_t at = 0;
    while (nodes_[at].above != 0) {
      at = features[nodes_[at].feature] <= nodes_[at].most ? at + 1 : nodes_[at].above;
    }
    return nodes_[at].answer;
  }

  /// Its questions and answers.
  [[nodiscard]] std::size_t size() const noexcept { return nodes_.size(); }

 private:
  MEMWALL_DECL decision_tree(std::span<const leaf_sample> samples, const tree_options& options,
                             bool classifies);

  std::vector<detail::tree_node> nodes_;
};

}  // namespace memwall::wht

#ifndef MEMWALL_SEPARATE_COMPILATION
#include <memwall/wht/detail/search/cart.ipp>
#endif
