#pragma once

// Best-fit packing on a skyline. A valley takes the first block in rank
// whose life lies within it. If none does, it is filled up to its lower side, and that is wasted.

#include <memwall/pebbling/detail/graph/timeline.hpp>

namespace memwall::pebbling::detail {

/// So many bytes, from the step `first` to the step `last`.
struct extent {
  id first = 0;
  id last = 0;
  std::uint64_t size = 0;
};

/// How much a step matters to a packing: the 32nd power of how full it is.
inline double crowding(std::uint64_t memory, std::uint64_t arena) {
  double weight = static_cast<double>(memory + 1) / static_cast<double>(arena + 1);
  for (int squarings = 0; squarings < 5; ++squarings) {
    weight *= weight;
  }
  return weight + 1e-9;
}

/// The blocks still to be placed, in a k-d tree of their first and last steps.
template <class Graph>
class waiting_blocks {
 public:
  static constexpr double absent = -1;

  explicit waiting_blocks(const std::vector<extent>& lives)
      : leaves_{std::bit_ceil(lives.size())}, nodes_(2 * leaves_) {
    for (id block = 0; block < lives.size(); ++block) {
      nodes_[leaves_ + block] = {lives[block].first, lives[block].last, block};
    }
    bool by_first = true;
    for (std::size_t width = leaves_; width > 1; width /= 2, by_first = !by_first) {
      for (std::size_t from = 0; from + (width / 2) < lives.size(); from += width) {
        tree_node* const some = &nodes_[leaves_ + from];
        std::nth_element(some, some + (width / 2), some + std::min(width, lives.size() - from),
                         [&](const tree_node& a, const tree_node& b) {
                           return by_first
                                      ? std::pair{a.first, a.block} < std::pair{b.first, b.block}
                                      : std::pair{a.last, a.block} < std::pair{b.last, b.block};
                         });
      }
    }
    leaves_at_start_.assign(nodes_.begin() + static_cast<std::ptrdiff_t>(leaves_), nodes_.end());
  }

  /// A block of higher priority goes first. One that is `absent` is left out.
  void fill(const std::vector<double>& priorities) {
    for (std::size_t at = 0; at < priorities.size(); ++at) {
      tree_node leaf = leaves_at_start_[at];
      leaf.priority = priorities[leaf.block];
      nodes_[leaves_ + at] = leaf.priority == absent ? tree_node{} : leaf;
    }
    for (std::size_t at = leaves_; at-- > 1;) {
      join(at);
    }
  }

  [[nodiscard]] bool empty() const { return nodes_[1].priority == absent; }

  /// Removes the best block that lies within those steps, if there is one.
  id take(id first, id last) {
    best_ = 0;
    search(1, first, last);
    const id block = std::exchange(nodes_[best_], {}).block;
    for (std::size_t at = best_ / 2; at > 0; at /= 2) {
      join(at);
      ++work;
    }
    return block;
  }

  std::uint64_t work = 0;

 private:
  /// Of the blocks below it: the latest start, the earliest end, and the highest priority.
  struct tree_node {
    id first = 0;
    id last = no_id;
    id block = no_id;
    double priority = absent;
  };

  void join(std::size_t at) {
    const tree_node& left = nodes_[2 * at];
    const tree_node& right = nodes_[(2 * at) + 1];
    nodes_[at] = {std::max(left.first, right.first), std::min(left.last, right.last), no_id,
                  std::max(left.priority, right.priority)};
  }

  void search(std::size_t at, id first, id last) {
    const tree_node& here = nodes_[at];
    ++work;
    if (here.first < first || here.last > last || here.priority <= nodes_[best_].priority) {
      return;
    }
    if (at >= leaves_) {
      best_ = at;
      return;
    }
    const std::size_t better =
        (2 * at) + (nodes_[(2 * at) + 1].priority > nodes_[2 * at].priority ? 1 : 0);
    search(better, first, last);
    search(better ^ 1U, first, last);
  }

  std::size_t leaves_;
  std::vector<tree_node> nodes_;  ///< Node 0 is always empty.
  std::vector<tree_node> leaves_at_start_;
  std::size_t best_ = 0;
};

/// Places all the waiting blocks within `steps`. `settle(block, offset)` returns the block's
/// parts, which follow one another in time.
void fill_skyline(auto& waiting, id steps, const auto& settle) {
  // Here a size is a height. The stretch at hand is the last of those ahead.
  std::vector<extent> behind{{0, 0, unlimited}};
  std::vector<extent> ahead{{0, 0, unlimited}, {0, steps - 1, 0}};
  while (!waiting.empty()) {
    const extent now = ahead.back();
    ahead.pop_back();
    if (behind.back().size <= now.size) {
      const extent left = behind.back();
      behind.pop_back();
      if (left.size < now.size) {
        ahead.push_back(now);
      }
      ahead.push_back({left.first, left.size < now.size ? left.last : now.last, left.size});
    } else if (ahead.back().size <= now.size) {
      behind.push_back(now);
    } else if (const id block = waiting.take(now.first, now.last); block == no_id) {
      ahead.push_back({now.first, now.last, std::min(behind.back().size, ahead.back().size)});
    } else {
      const std::span<const extent> parts = settle(block, now.size);
      if (parts.back().last < now.last) {
        ahead.push_back({parts.back().last + 1, now.last, now.size});
      }
      for (std::size_t at = parts.size(); at-- > 0;) {
        ahead.push_back({parts[at].first, parts[at].last, now.size + parts[at].size});
      }
      if (now.first < parts[0].first) {
        ahead.push_back({now.first, parts[0].first - 1, now.size});
      }
    }
  }
}

}  // namespace memwall::pebbling::detail
