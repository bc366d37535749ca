#pragma once

// The points are clustered into a few cells, and then each cell apart, into its share of the seeds.

#include <memwall/kmeans/approximate.hpp>
#include <memwall/kmeans/detail/backend/memory.hpp>
#include <memwall/kmeans/detail/seed/batched_plus_plus.hpp>
#include <memwall/kmeans/detail/seed/random_rows.hpp>

namespace memwall::kmeans {
namespace detail {

struct cell {
  std::size_t first_row = 0;  ///< Its place in a list of the source's rows, sorted by cell.
  std::size_t rows = 0;
  double weight = 0;
  double distinct_weight = 0;  ///< The weight, less that of copies.
  std::size_t first_seed = 0;
  std::size_t seeds = 0;
};

/// A small fit, whole. It is seeded from a sample.
inline double_matrix seed_and_refine(workspace& work, const point_set& points, double magnitude,
                                     std::size_t clusters, std::size_t iterations,
                                     random_engine& engine) {
  double_matrix seeds{clusters, points.cols};
  const auto rows = sample_rows(engine, points, (24 * clusters) + 256, clusters);
  batched_plus_plus{work, points.subset({rows.data(), rows.size()}), magnitude}.fill(seeds, engine);
  return refine(work, points, std::move(seeds), iterations);
}

/// The share of a cell's points that are not copies of others, judged by some of their distances.
inline double distinct_share(const workspace& work, const point_set& members,
                             const double* centre) {
  const auto rows = spread_rows(members.rows, std::min<std::size_t>(members.rows, 64));
  distinct_rows squares{1, rows.size()};
  row_reader{members, work, 0}.for_each(listed(rows), [&](std::size_t /*at*/, const double* point) {
    const double square = work.kernels.squared_distance(point, centre, members.stride());
    squares.insert(&square);
  });
  return static_cast<double>(squares.size()) / static_cast<double>(rows.size());
}

/// Also fills `sorted` with the source's rows, cell by cell.
inline buffer<cell> split_into_cells(const seeding_task& task, std::size_t count,
                                     const buffer<std::size_t>& sorted) {
  const point_set& points = task.points;
  const auto rows = sample_rows(task.engine, points, 128 * count, count);
  const double_matrix centres = seed_and_refine(
      task.work, points.subset({rows.data(), rows.size()}), task.magnitude, count, 6, task.engine);
  const buffer<std::uint32_t> labels(points.rows);
  label_once(task.work, points, centres, points.spherical ? 1 : task.magnitude, labels.data());
  buffer<cell> cells(count);
  for (const std::uint32_t label : labels) {
    ++cells[label].rows;
  }
  for (std::size_t at = 0, first = 0; at < count; ++at) {
    cells[at].first_row = first;
    first += std::exchange(cells[at].rows, 0U);
  }
  for (std::size_t row = 0; row < labels.size(); ++row) {
    cell& own = cells[labels[row]];
    sorted[own.first_row + own.rows++] = points.source_row(row);
    own.weight += points.weight(row);
  }
  for (std::size_t at = 0; at < count; ++at) {
    if (cell& one = cells[at]; one.weight > 0) {
      const point_set members = points.subset({&sorted[one.first_row], one.rows});
      one.distinct_weight = one.weight * distinct_share(task.work, members, centres[at]);
    }
  }
  return cells;
}

/// By Sainte-Laguë's method: in proportion to the distinct weights, after one each, and never more
/// than a cell has points.
inline void apportion_seeds(const buffer<cell>& cells, std::size_t seeds) {
  buffer<ranked> quotients;  // A heap.
  const auto enter = [&](std::size_t at) {
    if (const cell& one = cells[at]; one.seeds < one.rows) {
      quotients.push_back({one.distinct_weight / (static_cast<double>(one.seeds) + 0.5), at});
      std::push_heap(quotients.data(), quotients.end());
    }
  };
  for (std::size_t at = 0; at < cells.size(); ++at) {
    cells[at].seeds = cells[at].weight > 0 ? 1 : 0;
    seeds -= cells[at].seeds;
    enter(at);
  }
  for (; seeds > 0; --seeds) {
    const std::size_t at = quotients[0].index;
    std::pop_heap(quotients.data(), quotients.end());
    quotients.resize(quotients.size() - 1);
    ++cells[at].seeds;
    enter(at);
  }
  for (std::size_t at = 1; at < cells.size(); ++at) {
    cells[at].first_seed = cells[at - 1].first_seed + cells[at - 1].seeds;
  }
}

}  // namespace detail

MEMWALL_DECL bool two_level_seeds::detail_seed(const detail::seeding_task& task) const {
  using namespace detail;
  const std::size_t count = asked_or_root(cells, task.seeds.rows());
  workspace& work = task.work;
  const auto sorted = buffer<std::size_t>::uninitialised(task.points.rows);
  const buffer<cell> parts = split_into_cells(task, count, sorted);
  const reservation for_cells{work, (sorted.size() * sizeof(std::size_t)) +
                                        (task.seeds.rows() * task.seeds.stride() * sizeof(double))};
  apportion_seeds(parts, task.seeds.rows());
  const std::uint64_t seed = task.engine();
  const context alone = work.run.alone();
  const std::size_t wave = 8 * work.run.concurrency();  // The observer hears of each.
  for (std::size_t done = 0; done < count; done += wave) {
    work.run.for_each_block(std::min(wave, count - done), 1, [&](block part) {
      if (const cell& one = parts[done + part.first]; one.seeds > 0) {
        workspace own{alone};
        own.spare_bytes = work.spare_bytes / work.run.concurrency();
        random_engine engine{seed, done + part.first};
        const double_matrix found =
            seed_and_refine(own, task.points.subset({&sorted[one.first_row], one.rows}),
                            task.magnitude, one.seeds, iterations, engine);
        std::copy(found[0], found[found.rows()], task.seeds[one.first_seed]);
        work.tallies[part.worker].add(own.tallies[0]);
      }
    });
    if (!work.notify("cells", std::min(done + wave, count), count)) {
      return false;
    }
  }
  return true;
}

}  // namespace memwall::kmeans
