#pragma once

// A minimum cut, by Dinic's algorithm.

#include <memwall/pebbling/detail/graph/dataflow.hpp>

namespace memwall::pebbling::detail {

template <class Graph>
class flow_network {
 public:
  static constexpr id source = 0;
  static constexpr id sink = 1;

  void clear() {
    edges_.clear();
    first_.assign(2, no_id);
  }

  id add_vertex() {
    first_.push_back(no_id);
    return static_cast<id>(first_.size() - 1);
  }

  /// Returns its number.
  id add_edge(id from, id to, double capacity) {
    const auto number = static_cast<id>(edges_.size());
    edges_.push_back({to, std::exchange(first_[from], number), capacity});
    edges_.push_back({from, std::exchange(first_[to], number + 1)});
    return number;
  }

  void set_capacity(id number, double capacity) { edges_[number].capacity = capacity; }

  /// Afterwards `is_with_source` tells the sides of the cut.
  void cut() {
    for (edge& one : edges_) {
      one.room = one.capacity;
    }
    while (set_levels()) {
      block();
    }
  }

  [[nodiscard]] bool is_with_source(id vertex) const { return levels_[vertex] != no_id; }

  std::uint64_t work = 0;

 private:
  /// An edge and its reverse lie together.
  struct edge {
    id to;
    id next;
    double capacity = 0;
    double room = 0;
  };

  bool set_levels() {
    levels_.assign(first_.size(), no_id);
    levels_[source] = 0;
    queue_.assign(1, source);
    for (std::size_t next = 0; next < queue_.size();) {
      const id from = queue_[next++];
      for (id out = first_[from]; out != no_id; out = edges_[out].next) {
        if (const edge& one = edges_[out]; one.room > 0 && levels_[one.to] == no_id) {
          levels_[one.to] = levels_[from] + 1;
          if (one.to != sink) {
            queue_.push_back(one.to);
          }
        }
      }
    }
    work += edges_.size() / 2;
    return levels_[sink] != no_id;
  }

  /// Fills every path that rises by one level at each edge, but for its last.
  void block() {
    untried_ = first_;
    path_.clear();
    for (id at = source; at != source || untried_[source] != no_id;) {
      if (at == sink) {
        augment();
      } else if (id& out = untried_[at]; out == no_id) {
        levels_[at] = no_id;
        path_.pop_back();
      } else if (const edge& one = edges_[out];
                 one.room > 0 && (one.to == sink || levels_[one.to] == levels_[at] + 1)) {
        path_.push_back(out);
      } else {
        out = one.next;
      }
      at = path_.empty() ? source : edges_[path_.back()].to;
    }
  }

  /// Cuts the path back to its first edge that is then full.
  void augment() {
    const auto narrowest = std::min_element(
        path_.begin(), path_.end(), [&](id a, id b) { return edges_[a].room < edges_[b].room; });
    const double amount = edges_[*narrowest].room;
    for (const id used : path_) {
      edges_[used].room -= amount;
      edges_[used ^ 1U].room += amount;
    }
    work += path_.size() / 2;
    path_.erase(narrowest, path_.end());
  }

  std::vector<edge> edges_;
  std::vector<id> first_;  ///< Each vertex's edges are a linked list.
  std::vector<id> levels_;
  std::vector<id> untried_;
  std::vector<id> queue_;
  std::vector<id> path_;
};

}  // namespace memwall::pebbling::detail
