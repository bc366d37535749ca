#pragma once

// Rows drawn at random: uniformly, by weight, or by their distance to the seeds so far.

#include <memwall/core/detail/bounded_heap.hpp>
#include <memwall/core/distributions.hpp>
#include <memwall/kmeans/detail/distance/exact.hpp>

namespace memwall::kmeans::detail {

/// `count` distinct rows of the source, in the order of the points. Every choice among those that
/// weigh anything is as likely as any other. If they are too few it is all of them, and others to
/// make up `least`.
[[gnu::noinline]] inline buffer<std::size_t> sample_rows(random_engine& engine,
                                                         const point_set& points, std::size_t count,
                                                         std::size_t least) {
  std::size_t left = 0;
  for (std::size_t row = 0; row < points.rows; ++row) {
    left += points.weight(row) > 0 ? 1U : 0U;
  }
  std::size_t wanted = std::min(count, left);
  std::size_t fillers = left_of(least, wanted);
  buffer<std::size_t> taken;
  taken.reserve(wanted + fillers);
  for (std::size_t row = 0; wanted + fillers > 0; ++row) {
    const bool weighs = points.weight(row) > 0;
    if (weighs ? uniform_below(engine, left--) < wanted : fillers > 0) {
      --(weighs ? wanted : fillers);
      taken.push_back(points.source_row(row));
    }
  }
  return taken;
}

/// The same, each drawn in proportion to its weight: the first to finish a race in which a row
/// takes an exponential time over its weight.
inline buffer<std::size_t> weighted_rows(random_engine& engine, const point_set& points,
                                         std::size_t count) {
  const buffer<ranked> leaders(count);
  for (std::size_t row = 0, size = 0; row < points.rows; ++row) {
    const double weight = points.weight(row);
    const double time = exponential(engine);
    const ranked runner{weight < 1e-300 ? std::numeric_limits<double>::max() : time / weight, row};
    size = memwall::detail::offer_to_heap(leaders.data(), size, count, runner, std::less{});
  }
  std::for_each(leaders.data(), leaders.end(), [](ranked& leader) { leader.key = 0; });
  sort_values(leaders.data(), count);
  buffer<std::size_t> taken;
  for (const ranked leader : leaders) {
    taken.push_back(points.source_row(leader.index));
  }
  return taken;
}

/// Seeds from `size` of the points, if there are more, drawn from those that weigh anything.
inline bool seed_from_sample(seed_function seed, const seeding_task& task, std::size_t size) {
  const auto rows = sample_rows(task.engine, task.points, size, task.seeds.rows());
  const std::size_t budget = task.work.set_aside(rows.size() * sizeof(std::size_t));
  const bool is_seeded = seed({task.work, task.points.subset({rows.data(), rows.size()}),
                               task.magnitude, task.seeds, task.engine});
  task.work.spare_bytes = budget;
  return is_seeded;
}

/// Each point's nearest seed so far. A point's share is its weight times the squared distance or,
/// before the first seed, its weight.
class nearest_seeds {
 public:
  static constexpr std::size_t bytes_for_each_point = sizeof(double) + sizeof(std::uint32_t);

  buffer<double> squares;       ///< For each point.
  buffer<std::uint32_t> seeds;  ///< For each point.

  nearest_seeds(const workspace& work, const point_set& points)
      : squares{buffer<double>::uninitialised(points.rows)},
        seeds{buffer<std::uint32_t>::uninitialised(points.rows)},
        work_{work},
        points_{points} {
    work.for_each_block(points.rows, block_rows_, [&](block part) {
      std::fill_n(&squares[part.first], part.size, 1.0);
      sum_block(part);
    });
  }

  [[nodiscard]] double share(std::size_t row) const noexcept {
    return rounded_product(points_.weight(row), squares[row]);
  }
  [[nodiscard]] double total_share() const noexcept {
    double total = 0;
    for (const double part : block_shares_) {
      total += part;
    }
    return total;
  }

  /// A row, in proportion to its share. If every point lies on a seed, it is the row drawn last.
  [[gnu::noinline]] std::size_t draw(random_engine& engine) {
    double left = rounded_product(uniform_real(engine), total_share());
    const auto walk = [&](std::size_t first, std::size_t end, std::size_t none, const auto& size) {
      std::size_t last = none;  // Rounding may carry `left` past the end.
      for (std::size_t at = first; at < end; ++at) {
        const double step = size(at);
        last = step > 0 ? at : last;
        if (left < step) {
          break;
        }
        left -= at + 1 < end ? step : 0;
      }
      return last;
    };
    const std::size_t first =
        block_rows_ * walk(0, block_shares_.size(), 0, [&](auto at) { return block_shares_[at]; });
    drawn_ = walk(first, std::min(first + block_rows_, points_.rows), drawn_,
                  [&](auto row) { return share(row); });
    count_shares(work_.tally_of(0), {first, left_of(drawn_ + 1, first)});
    work_.end_pass();
    return drawn_;
  }

  /// Each row that `is_offered` moves to `offered[offer(row)]`, if that is nearer or its first.
  /// Those seeds are numbered from `first` on, and `offer` gives so many `choices` of them.
  template <class IsOffered, class Offer>
  void add(const double_matrix& offered, const IsOffered& is_offered, const Offer& offer,
           std::size_t choices = 1, std::uint32_t first = 0) {
    work_.for_each_block(points_.rows, block_rows_, [&](block part) {
      std::array<std::size_t, point_set::most_block_rows> rows;
      std::size_t count = 0;
      for (std::size_t row = part.first; row < part.end(); ++row) {
        rows[count] = row;
        count += is_offered(row) ? 1U : 0U;
      }
      tally* const done = work_.tally_of(part.worker);
      if (done != nullptr) {
        done->touch_rows(array_id::gainers, {part.first, part.size}, {sizeof(std::uint16_t)});
        done->sweep(array_id::list, count * sizeof(std::size_t), written);
        done->operations += part.size * 6 * operations::instruction;
        done->end_loop();
      }
      if (count == 0) {
        return;
      }
      row_reader{points_, work_, part.worker}.for_each(
          {0, count, rows.data()}, [&](std::size_t at, const double* point) {
            const std::uint32_t seed = offer(rows[at]);
            const double square =
                work_.kernels.squared_distance(point, offered[seed], offered.stride());
            if (!has_seed_ || square < squares[rows[at]]) {
              squares[rows[at]] = square;
              seeds[rows[at]] = first + seed;
            }
          });
      if (done != nullptr) {
        count_rows(*done, {0, count, rows.data()}, written);
        done->pick(array_id::centroids, count, choices, offered.stride() * sizeof(double));
        done->operations += count * operations::exact_distance(offered.stride());
        done->end_loop();
      }
      sum_block(part);
    });
    has_seed_ = true;
  }

  [[gnu::noinline]] static void count_rows(tally& done, row_list rows,
                                           tally::access kind = tally::access::read) {
    done.touch_rows(array_id::squares, rows, {sizeof(double)}, kind);
    done.touch_rows(array_id::seeds, rows, {sizeof(std::uint32_t)}, kind);
    done.sweep(array_id::list, rows.listed == nullptr ? 0 : rows.size * sizeof(std::size_t));
  }

  [[gnu::noinline]] void count_shares(tally* done, row_list rows) const {
    if (done != nullptr) {
      done->touch_rows(array_id::squares, rows, {sizeof(double)});
      done->touch_weights(points_, rows);
      done->operations += rows.size * 6 * operations::instruction;
    }
  }

 private:
  [[gnu::noinline]] void sum_block(block part) {
    count_shares(work_.tally_of(part.worker), {part.first, part.size});
    double sum = 0;
    for (std::size_t row = part.first; row < part.end(); ++row) {
      sum += share(row);
    }
    block_shares_[part.first / block_rows_] = sum;
  }

  const workspace& work_;
  const point_set& points_;
  std::size_t block_rows_ = points_.block_rows();
  buffer<double> block_shares_{divide_up(points_.rows, block_rows_)};
  std::size_t drawn_ = 0;
  bool has_seed_ = false;
};

}  // namespace memwall::kmeans::detail
