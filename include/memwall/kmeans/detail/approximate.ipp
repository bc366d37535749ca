#pragma once

#include <memwall/kmeans/approximate.hpp>
#include <memwall/kmeans/detail/assign/two_level.hpp>
#include <memwall/kmeans/detail/seed/two_level.hpp>

namespace memwall::kmeans {
namespace detail {

inline std::size_t cells_for(std::size_t asked, std::size_t clusters) {
  const auto root = static_cast<std::size_t>(std::sqrt(static_cast<double>(clusters)));
  return std::min(asked == 0 ? root : asked, clusters);
}

}  // namespace detail

MEMWALL_DECL detail::assigner_pointer two_level::detail_start(
    const detail::assignment_task& task) const {
  const std::size_t count = detail::cells_for(cells, task.clusters);
  return detail::assigner_pointer{
      new detail::two_level_assigner{task, count, detail::cells_for(probes, count)}};
}

MEMWALL_DECL bool two_level_seeds::detail_seed(const detail::seeding_task& task) const {
  return seed_in_two_levels(task, detail::cells_for(cells, task.seeds.rows()), iterations);
}

}  // namespace memwall::kmeans
