#pragma once

#include <memwall/kmeans/detail/workspace.hpp>

namespace memwall::kmeans::detail {

/// Splits centroids into groups of near neighbours, equal in size to within one, by halving them
/// again and again between two that lie far apart.
class centroid_groups {
 public:
  buffer<std::uint32_t> order;  ///< The clusters: group g has those at g, g + groups, and so on.

  centroid_groups(const kernel_table& kernels, const double_matrix& centroids, std::size_t groups)
      : kernels_{kernels}, centroids_{centroids}, groups_{groups} {
    for (std::uint32_t cluster = 0; cluster < centroids.rows(); ++cluster) {
      order.push_back(cluster);
      members_.push_back({0, cluster});
    }
    if (groups < order.size()) {
      split(0, groups);
    }
  }

 private:
  [[gnu::noinline]] void split(std::size_t first_group, std::size_t groups) {
    ranked* const first = start_of(first_group);
    ranked* const last = start_of(first_group + groups);
    if (groups == 1) {
      for (std::size_t at = 0; first + at < last; ++at) {
        order[first_group + (at * groups_)] = static_cast<std::uint32_t>(first[at].index);
      }
      return;
    }
    const std::size_t other_end = farthest(first, last, farthest(first, last, first->index));
    for (ranked* member = first; member < last; ++member) {
      member->key -= distance(member->index, other_end);
    }
    std::sort(first, last);
    split(first_group, groups / 2);
    split(first_group + (groups / 2), groups - (groups / 2));
  }

  /// Leaves each key at the member's distance from `origin`.
  std::size_t farthest(ranked* first, ranked* last, std::size_t origin) const {
    for (ranked* member = first; member < last; ++member) {
      member->key = distance(member->index, origin);
    }
    return std::max_element(first, last)->index;
  }

  [[nodiscard]] double distance(std::size_t a, std::size_t b) const {
    return kernels_.squared_distance(centroids_[a], centroids_[b], centroids_.stride());
  }

  [[nodiscard]] ranked* start_of(std::size_t group) const noexcept {
    return members_.data() + (group * (order.size() / groups_)) +
           std::min(group, order.size() % groups_);
  }

  const kernel_table& kernels_;
  const double_matrix& centroids_;
  std::size_t groups_;
  buffer<ranked> members_;
};

}  // namespace memwall::kmeans::detail
