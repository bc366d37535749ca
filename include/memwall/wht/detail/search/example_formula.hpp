#pragma once

#include <algorithm>
#include <memwall/wht/detail/run/walk.hpp>
#include <memwall/wht/leaf_cost.hpp>
#include <vector>

namespace memwall::wht::detail {

/// Features can be measured only in a formula. This builds one of at least `least_bits` around the
/// leaf, from the inside out. Its other parts are as in the default formula.
inline formula example_formula(const char* caller, const leaf_features& leaf, unsigned least_bits) {
  const auto require = [&](bool holds) {
    if (!holds) {
      fail(caller, ": no formula has a leaf of ", leaf.bits, " bits at stride 2^", leaf.stride_bits,
           " under a parent of ", leaf.parent_bits, " at 2^", leaf.parent_stride_bits,
           " and a common parent of ", leaf.common_bits, " at 2^", leaf.common_stride_bits);
    }
  };
  require(leaf.bits >= 1 && leaf.bits <= max_leaf_bits && largest_feature(leaf) <= max_bits);
  formula tree = formula::leaf(leaf.bits);
  unsigned start = leaf.stride_bits;
  const auto widen = [&](unsigned first, unsigned end) {  // To those levels.
    require(first <= start && end >= start + tree.bits() && end <= max_bits);
    std::vector<formula> children{tree};
    if (const unsigned bits = end - start - tree.bits(); bits > 0) {
      children.insert(children.begin(), radix_8_formula(bits, pass_bits, 0));
    }
    if (first < start) {
      children.push_back(radix_8_formula(start - first, first == 0 ? max_leaf_bits : pass_bits, 0));
    }
    tree = children.size() == 1 ? tree : formula::split(children);
    start = first;
  };
  if (leaf.parent_bits > 0) {
    widen(leaf.parent_stride_bits, leaf.parent_stride_bits + leaf.parent_bits);
  }
  if (leaf.common_bits > leaf.parent_bits) {
    widen(start, leaf.common_stride_bits + leaf.common_bits);
    widen(leaf.common_stride_bits, leaf.common_stride_bits + leaf.common_bits);
  }
  widen(0, start + tree.bits());
  require(cost_of(tree, [&](const leaf_features& found) { return found == leaf; }) > 0);
  widen(0, std::max(least_bits, tree.bits()));
  return tree;
}

}  // namespace memwall::wht::detail
