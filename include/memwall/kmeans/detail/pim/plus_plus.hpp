#pragma once

#include <memwall/core/distributions.hpp>
#include <memwall/kmeans/detail/pim/grid_program.hpp>

namespace memwall::kmeans::detail::dpu {

/// A sum of squared distances to the nearest seed. Each DPU's fits 64 bits, but their sum may not.
__extension__ using potential = unsigned __int128;

inline potential total_of(std::span<const std::uint64_t> parts) {
  potential total = 0;
  for (const std::uint64_t part : parts) {
    total += part;
  }
  return total;
}

inline potential potential_below(random_engine& engine, potential bound) {
  const auto upper = static_cast<std::uint64_t>(bound >> 64);
  if (upper == 0) {
    return uniform_below(engine, static_cast<std::uint64_t>(bound));
  }
  for (;;) {
    const potential high = uniform_below(engine, upper + 1);
    if (const potential drawn = (high << 64) | engine(); drawn < bound) {
      return drawn;
    }
  }
}

/// The place in `weights` at which their running sum passes `target`, which loses those before it.
inline std::size_t place_of(std::span<const std::uint64_t> weights, potential& target) {
  std::size_t place = 0;
  while (target >= weights[place]) {
    target -= weights[place++];
  }
  return place;
}

/// Greedy k-means++, with the distances on the DPUs. The sums are exact and in row order, so the
/// seeds do not depend on the number of DPUs or tasklets. Returns false if the observer cancelled.
template <class Dpus>
bool plus_plus_on(grid_program<Dpus>& host, const grid& scale, std::size_t trials,
                  const seeding_task& task) {
  const auto weigh = [&](std::size_t row, seed_step step) {
    return host.weigh(scale.to_steps(copy_rows(task.work, task.points, {row, 1}))[0], step);
  };
  const auto draw = [&](const auto& potentials) -> std::size_t {
    const potential total = total_of(potentials);
    if (total == 0) {  // Every point is a seed already.
      return uniform_below(task.engine, task.points.rows);
    }
    potential target = potential_below(task.engine, total);
    const std::size_t dpu = place_of(potentials, target);
    return (dpu * host.at.share) + place_of(host.dpus.copy_from(dpu, host.at.states), target);
  };

  const buffer<std::size_t> rows(task.seeds.rows(), uniform_below(task.engine, task.points.rows));
  for (std::size_t taken = 1; taken < rows.size(); ++taken) {
    if (!task.work.notify("seeds", taken, rows.size())) {
      return false;
    }
    const auto potentials =
        weigh(rows[taken - 1], taken == 1 ? seed_step::first : seed_step::accepted);
    potential least = ~potential{0};
    for (std::size_t trial = 0; trial < trials; ++trial) {
      const std::size_t candidate = draw(potentials);
      if (const potential left = total_of(weigh(candidate, seed_step::trial)); left < least) {
        least = left;
        rows[taken] = candidate;
      }
    }
  }
  task.seeds = copy_rows(task.work, task.points, listed(rows));
  return true;
}

}  // namespace memwall::kmeans::detail::dpu
