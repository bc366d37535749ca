#pragma once

// Singer and Veloso's dynamic program. A state is a node not yet grown, known by its six features,
// and its value is the least cost of the leaves under it.

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <map>
#include <memwall/wht/search.hpp>
#include <unordered_map>

namespace memwall::wht::detail {

/// Stands for an impossible state. It is finite, because -ffast-math assumes that all numbers are.
inline constexpr double unreachable = std::numeric_limits<double>::max() / 256;

class formula_search {
 public:
  formula_search(const char* caller, unsigned bits, const formula_space& space, cost_ref cost)
      : caller_{caller}, cost_{cost}, space_{space} {
    check_space(caller, bits, space);
  }

  /// Empty if no formula has a finite cost. A formula is a list of ranks: which of the best actions
  /// was taken at each state, with zeros left off the end. Each list but the empty one follows from
  /// one other, that has one step less in its last rank, and costs no less than it (Lawler 1972).
  std::vector<costed_formula> cheapest(unsigned bits, std::size_t count, bool only_ties) {
    const leaf_features root{.bits = bits};
    const double least = value({root});
    const double most = only_ties ? least + (std::abs(least) * 1e-9) : unreachable;
    std::vector<costed_formula> found;
    std::multimap<double, std::vector<std::uint8_t>> waiting{{least, {}}};
    while (least < unreachable / 2 && found.size() < count && !waiting.empty()) {
      const auto next = waiting.extract(waiting.begin());
      std::vector<std::uint8_t> taken;
      tree_writer writer;
      grow(writer, root, [&](const auto& actions) {
        const std::size_t at = taken.size();
        const std::uint8_t rank = at < next.mapped().size() ? next.mapped()[at] : 0;
        taken.push_back(rank);
        if (at + 1 >= next.mapped().size() && rank + 1U < actions.size()) {
          const double cost = next.key() + (actions[rank + 1U].value - actions[rank].value);
          if (cost <= most) {
            ++waiting.emplace(cost, taken)->second.back();
          }
        }
        return actions[rank].child_bits;
      });
      found.push_back({writer.tree(), next.key()});
      while (waiting.size() > count - found.size()) {
        waiting.erase(std::prev(waiting.end()));
      }
    }
    return found;
  }

 private:
  /// A node, or with `done` above 0 the children that it has yet to get after so many bits.
  struct state {
    leaf_features node;
    unsigned done = 0;
  };

  /// The size of the next child, or 0 to be a leaf, and the least cost that follows.
  struct action {
    unsigned child_bits;
    double value;
  };

  double value(const state& now) {
    if (now.done == now.node.bits) {
      return 0;
    }
    return memoised(now, [&] {
      double least = unreachable;
      for_each_action(now, [&](const action& next) { least = std::min(least, next.value); });
      return least;
    });
  }

  /// The cheapest first.
  std::vector<action> actions(const state& now) {
    std::vector<action> found;
    for_each_action(now, [&](const action& next) {
      if (next.value < unreachable / 2) {
        found.insert(std::ranges::upper_bound(found, next.value, {}, &action::value), next);
      }
    });
    return found;
  }

  /// Writes the tree that results from taking the action that `choose` picks at each state.
  template <class Choose>
  void grow(tree_writer& writer, const leaf_features& node, const Choose& choose) {
    const std::size_t top = writer.open(node.bits);
    for (unsigned done = 0; done < node.bits;) {
      const unsigned bits = choose(actions(after(node, done)));
      if (bits == 0) {
        break;
      }
      grow(writer, child_features(node, done, bits), choose);
      done += bits;
    }
    writer.close(top);
  }

  /// Later children do not depend on the node's own relatives.
  static state after(const leaf_features& node, unsigned done) noexcept {
    return {done == 0 ? node : leaf_features{node.bits, node.stride_bits}, done};
  }

  template <class Compute>
  double memoised(const state& now, const Compute& compute) {
    std::uint64_t key = now.done;
    for (const unsigned feature : as_array(now.node)) {
      key = (key << 6) | feature;
    }
    const auto found = known_.find(key);
    return found != known_.end() ? found->second : known_.emplace(key, compute()).first->second;
  }

  double leaf_value(const leaf_features& leaf) {
    if (!allows_leaf(space_, leaf.bits)) {
      return unreachable;
    }
    return memoised({leaf, leaf.bits}, [&] {
      const double cost = cost_(leaf);
      const bool is_forbidden = std::bit_cast<std::uint64_t>(cost) == 0x7FFULL << 52;
      if (!is_forbidden && (!memwall::detail::is_finite(cost) || std::max(cost, -cost) > 1e300)) {
        fail(caller_, ": a leaf of ", leaf.bits, " bits at stride 2^", leaf.stride_bits, " costs ",
             cost, "; it must be within 1e300 of 0, or positive infinity");
      }
      return is_forbidden ? unreachable : cost;
    });
  }

  template <class Visitor>
  void for_each_action(const state& now, const Visitor& visit) {
    const unsigned left = now.node.bits - now.done;
    if (now.done == 0) {
      visit({0, leaf_value(now.node)});
    }
    if (space_.rightmost && now.node.stride_bits > 0) {
      return;
    }
    const unsigned least = now.done > 0 && space_.binary ? left : space_.min_leaf;
    const unsigned most = now.done > 0 ? std::min(left, space_.max_left) : left - 1;
    for (unsigned bits = least; bits <= most; ++bits) {
      const double rest = value(after(now.node, now.done + bits));
      if (rest < unreachable / 2) {
        visit({bits,
               std::min(value({child_features(now.node, now.done, bits)}) + rest, unreachable)});
      }
    }
  }

  const char* caller_;
  cost_ref cost_;
  formula_space space_;
  std::unordered_map<std::uint64_t, double> known_;  // A finished state has its cost as a leaf.
};

MEMWALL_DECL std::vector<costed_formula> cheapest(const char* caller, unsigned bits,
                                                  std::size_t count, bool only_ties,
                                                  const formula_space& space, cost_ref cost) {
  auto found = formula_search{caller, bits, space, cost}.cheapest(bits, count, only_ties);
  if (found.empty()) {
    fail(caller, ": no formula of ", bits, " bits in the space has a finite cost");
  }
  return found;
}

MEMWALL_DECL std::vector<formula> cheapest_of_each_size(unsigned most_bits,
                                                        const formula_space& space, cost_ref cost) {
  formula_search search{"wht::make_plan", most_bits, space, cost};
  std::vector<formula> trees;
  for (unsigned bits = 1; bits <= most_bits; ++bits) {
    for (const costed_formula& found : search.cheapest(bits, 1, false)) {
      trees.push_back(found.tree);
    }
  }
  return trees;
}

}  // namespace memwall::wht::detail
