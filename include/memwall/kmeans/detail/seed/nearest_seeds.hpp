#pragma once

#include <memwall/core/distributions.hpp>
#include <memwall/kmeans/detail/distance/exact.hpp>

namespace memwall::kmeans::detail {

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
        points_{points},
        block_rows_{points.block_rows()},
        block_shares_(divide_up(points.rows, block_rows_)) {
    work.run.for_each_block(points.rows, block_rows_, [&](block part) {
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
  std::size_t draw(random_engine& engine) {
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
    return drawn_ = walk(first, std::min(first + block_rows_, points_.rows), drawn_,
                         [&](auto row) { return share(row); });
  }

  /// Each row that `is_offered` moves to `offered[offer(row)]`, if that is nearer or its first.
  /// Those seeds are numbered from `first` on.
  template <class IsOffered, class Offer>
  void add(const double_matrix& offered, const IsOffered& is_offered, const Offer& offer,
           std::uint32_t first = 0) {
    work_.run.for_each_block(points_.rows, block_rows_, [&](block part) {
      std::array<std::size_t, point_set::most_block_rows> rows;
      std::size_t count = 0;
      for (std::size_t row = part.first; row < part.end(); ++row) {
        rows[count] = row;
        count += is_offered(row) ? 1U : 0U;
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
      sum_block(part);
      work_.tallies[part.worker].add_write(count * bytes_for_each_point, count);
      work_.tallies[part.worker].operations += 3 * count * offered.cols();
    });
    has_seed_ = true;
  }

 private:
  void sum_block(block part) {
    double sum = 0;
    for (std::size_t row = part.first; row < part.end(); ++row) {
      sum += share(row);
    }
    block_shares_[part.first / block_rows_] = sum;
  }

  const workspace& work_;
  const point_set& points_;
  std::size_t block_rows_;
  buffer<double> block_shares_;
  std::size_t drawn_ = 0;
  bool has_seed_ = false;
};

}  // namespace memwall::kmeans::detail
