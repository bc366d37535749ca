#pragma once

// Which bytes of an arena are taken at which steps: a segment tree over the steps, whose nodes hold
// merged ranges of bytes.

#include <memwall/pebbling/detail/graph/timeline.hpp>

namespace memwall::pebbling::detail {

/// So many bytes, from the step `first` to the step `last`.
struct extent {
  id first = 0;
  id last = 0;
  std::uint64_t size = 0;
};

template <class Graph>
class occupancy {
 public:
  explicit occupancy(id steps) : leaves_{std::bit_ceil(steps)}, nodes_(2 * std::size_t{leaves_}) {}

  void clear() {
    for (tree_node& one : nodes_) {
      one.throughout.clear();
      one.sometime.clear();
    }
  }

  /// Takes the lowest offset at which all the parts are free.
  std::uint64_t take_lowest(std::span<const extent> parts) {
    obstacles_.clear();
    for (const extent& part : parts) {
      for_each_node(part, [&](const tree_node& one, bool is_inside) {
        if (const ranges& taken = is_inside ? one.sometime : one.throughout; !taken.empty()) {
          obstacles_.push_back({taken.data(), taken.data() + taken.size(), part.size});
        }
      });
    }
    std::uint64_t offset = 0;
    for (std::uint64_t before = 1; before != offset;) {
      before = offset;
      for (auto& [next, end, size] : obstacles_) {
        for (; next != end && (next->end <= offset || next->begin < offset + size); ++next) {
          offset = size == 0 ? offset : std::max(offset, next->end);
        }
      }
    }
    for (const extent& part : parts) {
      for_each_node(part, [&](tree_node& one, bool is_inside) {
        add(one.sometime, {offset, offset + part.size});
        if (is_inside) {
          add(one.throughout, {offset, offset + part.size});
        }
      });
    }
    return offset;
  }

 private:
  struct range {
    std::uint64_t begin;
    std::uint64_t end;
  };
  using ranges = std::vector<range>;  ///< Ascending, with gaps between.

  /// What was taken at this node, and what at it or below it.
  struct tree_node {
    ranges throughout;
    ranges sometime;
  };

  struct obstacle {
    const range* next;
    const range* end;
    std::uint64_t size;
  };

  /// The largest nodes that lie inside the part's steps, and the nodes above those.
  void for_each_node(const extent& part, const auto& visit) {
    const id first = leaves_ + part.first;
    const id end = leaves_ + part.last + 1;
    for (id low = first, high = end; low < high; low /= 2, high /= 2) {
      if (low % 2 == 1) {
        visit(nodes_[low++], true);
      }
      if (high % 2 == 1) {
        visit(nodes_[--high], true);
      }
    }
    for (id level = 1; (leaves_ >> level) > 0; ++level) {
      const id left = first >> level;
      const id right = (end - 1) >> level;
      const bool cuts_left = (left << level) != first;
      if (cuts_left) {
        visit(nodes_[left], false);
      }
      if (((right + 1) << level) != end && (left != right || !cuts_left)) {
        visit(nodes_[right], false);
      }
    }
  }

  static void add(ranges& taken, range more) {
    const auto first = std::partition_point(taken.begin(), taken.end(),
                                            [&](const range& one) { return one.end < more.begin; });
    auto end = first;
    for (; end != taken.end() && end->begin <= more.end; ++end) {
      more = {std::min(more.begin, end->begin), std::max(more.end, end->end)};
    }
    if (first != end) {
      *first = more;
      taken.erase(first + 1, end);
    } else if (more.begin < more.end) {
      taken.insert(first, more);
    }
  }

  id leaves_;
  std::vector<tree_node> nodes_;
  std::vector<obstacle> obstacles_;
};

}  // namespace memwall::pebbling::detail
