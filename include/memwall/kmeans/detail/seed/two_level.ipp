#pragma once

// The points are clustered into a few cells, and then each cell apart, into its share of the seeds.

#include <memwall/kmeans/approximate.hpp>
#include <memwall/kmeans/detail/backend/memory.hpp>
#include <memwall/kmeans/detail/seed/random_rows.hpp>

namespace memwall::kmeans {
namespace detail {

/// A quick relative of greedy k-means++, for small sets of points. A round draws many candidates,
/// which fill the tiles of a matrix product, and takes several seeds from them. Distances are those
/// between quantised rows.
template <class...>
class batched_plus_plus {
 public:
  batched_plus_plus(const workspace& work, const point_set& points, double magnitude)
      : work_{work}, points_{points}, filter_{work, points, magnitude, work.spare_bytes / 2} {
    double heaviest = std::numeric_limits<double>::min();
    for (std::size_t row = 0; row < points.rows; ++row) {
      heaviest = std::max(heaviest, points.weight(row));
    }
    for (std::size_t row = 0; row < points.rows; ++row) {
      weights_[row] = static_cast<float>(points.weight(row) / heaviest);
    }
  }

  void fill(double_matrix& seeds, random_engine& engine) {
    for (std::size_t taken = 0; taken < seeds.rows();) {
      const buffer<std::size_t> rows = draw(engine);
      const double_matrix candidates = copy_rows(work_, points_, listed(rows));
      measure(candidates);
      // The draw goes stale as seeds are taken, so a round at most doubles them.
      const std::size_t first = taken;
      const std::size_t end = std::min(first + std::min(first + 2, most_taken), seeds.rows());
      for (; taken < end; ++taken) {
        const each_candidate gains = taken == 0 ? each_candidate{1} : gains_of_all();
        const auto best = static_cast<std::size_t>(
            std::max_element(gains.data(), gains.data() + drawn) - gains.data());
        if (gains[best] == 0 && taken > first) {
          break;
        }
        std::copy_n(candidates[best], seeds.cols(), seeds[taken]);
        for (std::size_t row = 0; row < nearest_.size(); ++row) {
          nearest_[row] = std::min(nearest_[row], squares_[row][best]);
        }
        nearest_[rows[best]] = 0;
        count_squares();
        count_squares(2);
      }
    }
  }

 private:
  static constexpr std::size_t drawn = 32;
  static constexpr std::size_t most_taken = 12;
  using each_candidate = std::array<float, drawn>;

  /// In proportion to weight times squared distance.
  buffer<std::size_t> draw(random_engine& engine) const {
    const buffer<double> totals(nearest_.size());
    double total = 0;
    for (std::size_t row = 0; row < totals.size(); ++row) {
      totals[row] = total += points_.weight(row) * static_cast<double>(nearest_[row]);
    }
    buffer<std::size_t> rows(drawn);
    for (std::size_t& row : rows) {
      const double target = (1 - uniform_real(engine)) * total;
      row = static_cast<std::size_t>(std::lower_bound(totals.data(), totals.end(), target) -
                                     totals.begin());
    }
    return rows;
  }

  /// No square is 0, so a point that its code cannot tell from a seed may still be drawn.
  void measure(const double_matrix& candidates) {
    filter_.set_centroids(candidates);
    const auto keep = [&](const quantised_row& point, const float* lows) {
      each_candidate squares;
      for (std::size_t at = 0; at < drawn; ++at) {
        const float distance = std::max(lows[at], 0.0F) + point.scale.error;
        squares[at] = distance * distance;
      }
      squares_[point.row] = squares;
    };
    filter_.bound_all({0, points_.rows}, filter_.workers[0], keep);
    count_squares();
  }

  /// A pass over the squares, or over one line in `step` of them.
  void count_squares(std::size_t step = 1) const {
    if (tally* const done = work_.tally_of(0)) {
      done->touch_rows(array_id::squares, {0, points_.rows}, {sizeof(each_candidate) / step});
      done->touch_rows(array_id::uppers, {0, points_.rows}, {2 * sizeof(float) / step});
      done->operations += points_.rows * 4 * drawn / step;
      work_.end_pass();
    }
  }

  [[nodiscard]] each_candidate gains_of_all() const {
    each_candidate gains{};
    for (std::size_t row = 0; row < nearest_.size(); ++row) {
      const float nearest = nearest_[row];
      for (std::size_t at = 0; at < drawn; ++at) {
        const float square = squares_[row][at];
        gains[at] += (nearest - (square < nearest ? square : nearest)) * weights_[row];
      }
    }
    return gains;
  }

  const workspace& work_;
  const point_set& points_;
  wide_filter filter_;
  buffer<each_candidate> squares_{points_.rows};
  buffer<float> nearest_{points_.rows, far_away* far_away};  ///< The squared distance to a seed.
  buffer<float> weights_{points_.rows};                      ///< Over the greatest.
};

struct cell {
  std::size_t first_row = 0;  ///< Its place in a list of the source's rows, sorted by cell.
  std::size_t rows = 0;
  double weight = 0;
  double distinct_weight = 0;  ///< The weight, less that of copies.
  std::size_t first_seed = 0;
  std::size_t seeds = 0;
};

/// A small fit, whole. It is seeded from a sample.
template <class...>
double_matrix seed_and_refine(workspace& work, const point_set& points, double magnitude,
                              std::size_t clusters, std::size_t iterations, random_engine& engine) {
  double_matrix seeds{clusters, points.cols};
  const auto rows = sample_rows(engine, points, (24 * clusters) + 256, clusters);
  batched_plus_plus<>{work, points.subset({rows.data(), rows.size()}), magnitude}.fill(seeds,
                                                                                       engine);
  work.end_stage();
  return refine(work, points, std::move(seeds), iterations);
}

/// The share of a cell's points that are not copies of others, judged by some of their distances.
inline double distinct_share(const workspace& work, const point_set& members,
                             const double* centre) {
  const auto rows = spread_rows(members.rows, std::min<std::size_t>(members.rows, 64));
  row_set squares{1, 1, rows.size()};
  row_reader{members, work, 0}.for_each(listed(rows), [&](std::size_t /*at*/, const double* point) {
    const double square = work.kernels.squared_distance(point, centre, members.stride());
    squares.insert(&square);
  });
  return static_cast<double>(squares.size()) / static_cast<double>(rows.size());
}

/// Also fills `sorted` with the source's rows, cell by cell.
template <class...>
buffer<cell> split_into_cells(const seeding_task& task, std::size_t count,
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
  for (cell& one : cells) {
    one.seeds = one.weight > 0 ? 1 : 0;
    seeds -= one.seeds;
  }
  for (; seeds > 0; --seeds) {
    ranked best{-1, 0};
    for (std::size_t at = 0; at < cells.size(); ++at) {
      const cell& one = cells[at];
      const ranked quotient{one.distinct_weight / (static_cast<double>(one.seeds) + 0.5), at};
      best = one.seeds < one.rows ? std::max(best, quotient) : best;
    }
    ++cells[best.index].seeds;
  }
  for (std::size_t at = 1; at < cells.size(); ++at) {
    cells[at].first_seed = cells[at - 1].first_seed + cells[at - 1].seeds;
  }
}

}  // namespace detail

MEMWALL_LAZY_DECL bool two_level_seeds::detail_seed(const detail::seeding_task& task) const {
  using namespace detail;
  const std::size_t count = asked_or_root(cells, task.seeds.rows());
  const workspace& work = task.work;
  const auto sorted = buffer<std::size_t>::uninitialised(task.points.rows);
  const buffer<cell> parts = split_into_cells(task, count, sorted);
  const std::size_t held =
      (sorted.size() + (task.seeds.rows() * task.seeds.stride())) * sizeof(double);
  apportion_seeds(parts, task.seeds.rows());
  const std::uint64_t seed = task.engine();
  const context alone = work.run.alone();
  const std::size_t wave = 8 * work.run.concurrency();  // The observer hears of each.
  for (std::size_t done = 0; done < count; done += wave) {
    work.for_each_block(std::min(wave, count - done), 1, [&](block part) {
      if (const cell& one = parts[done + part.first]; one.seeds > 0) {
        workspace own{alone, work.tally_of(0) != nullptr};
        own.spare_bytes = left_of(work.spare_bytes, held) / work.run.concurrency();
        random_engine engine{seed, done + part.first};
        const double_matrix found =
            seed_and_refine(own, task.points.subset({&sorted[one.first_row], one.rows}),
                            task.magnitude, one.seeds, iterations, engine);
        std::copy(found[0], found[found.rows()], task.seeds[one.first_seed]);
        own.report_to(work.tally_of(part.worker));
      }
    });
    if (!work.notify("cells", std::min(done + wave, count), count)) {
      return false;
    }
  }
  return true;
}

}  // namespace memwall::kmeans
