#pragma once

#include <memwall/kmeans/detail/points/dataset.hpp>
#include <memwall/kmeans/detail/sums/farthest_points.hpp>
#include <memwall/mpi/detail/exchange.hpp>

namespace memwall::mpi::detail {

namespace km = kmeans::detail;

/// The points of all ranks, whose rows count through the ranks in order. The sums that they pool
/// are exact, so the shards change nothing.
class point_shards final : public km::dataset {
 public:
  exchange& ranks;
  std::size_t first_row = 0;  ///< Of this rank's.

  point_shards(exchange& group, km::workspace& given_work, const km::point_set& shard,
               const kmeans::options& settings)
      : dataset{given_work, shard}, ranks{group} {
    auto cols = static_cast<double>(shard.rows > 0 ? shard.cols : 0);  // An empty one may have any.
    ranks.greatest({&cols, 1});
    points.cols = static_cast<std::size_t>(cols);
    if (shard.rows > 0 && shard.cols != points.cols) {
      fail(ranks.caller(), ": the points have ", shard.cols,
           " columns; they must have as many as another rank's, ", points.cols);
    }
    ranks.require_same_numbers("options, but for the weights and the memory budget,",
                               settings.clusters, settings.max_iterations, settings.seed,
                               settings.tolerance, settings.restarts, settings.spherical);
    std::size_t all_rows = 0;
    for (std::size_t rank = 0; const std::size_t rows : ranks.gather(std::vector{shard.rows})) {
      first_row += rank++ < ranks.rank() ? rows : 0;
      all_rows += rows;
    }
    km::check_shape(ranks.caller(), all_rows, points.cols);
    km::check_options(ranks.caller(), all_rows, settings);
    work.spare_bytes = km::budget_for(settings, points.rows * points.row_bytes());
    memwall::detail::on_error<invalid_argument>([&] { stats.add(work, points); },
                                                [&](const auto& error) {
                                                  fail(error.what(), "; this shard starts at row ",
                                                       first_row, " of all");
                                                });
    stats.pool(all_rows, [&](std::span<double> numbers) { ranks.greatest(numbers); });
  }

  void pool(std::span<double> numbers) const override { ranks.sum(numbers); }
  void pool(km::cluster_sums& sums) const override {
    sums.pool([&](std::span<double> numbers) { ranks.sum(numbers); });
  }

  /// Ranks send in turn, and only the points that beat those sent before.
  void pool(km::farthest_points& farthest) const override {
    const auto own = std::exchange(farthest, {farthest.clusters(), points.spherical});
    for (std::size_t sender = 0; sender < ranks.size(); ++sender) {
      std::vector<double> sent;
      own.for_each([&](const km::labelled_point& point) {
        if (sender == ranks.rank() && farthest.offer(point)) {
          sent.insert(sent.end(), {point.square, point.weight, static_cast<double>(point.label)});
          sent.insert(sent.end(), point.values.begin(), point.values.begin() + points.cols);
        }
      });
      ranks.broadcast_list(sent, sender);
      for (std::size_t at = 0; at < sent.size(); at += 3 + points.cols) {
        const km::labelled_point point{sent[at], sent[at + 1],
                                       static_cast<std::uint32_t>(sent[at + 2]),
                                       km::buffer<double>(points.stride())};
        std::copy_n(&sent[at + 3], points.cols, point.values.data());
        farthest.offer(point);
      }
    }
  }

  std::size_t pool(km::distinct_rows& found) const override {
    if (!ranks.any(found.is_full())) {
      const auto values = ranks.gather(std::vector(found.values.begin(), found.values.end()));
      for (std::size_t at = 0; at < values.size(); at += points.cols) {
        found.insert(&values[at]);
      }
      return found.size();
    }
    return found.most;
  }

  /// The values of the `rows` that each rank names, one after another.
  [[nodiscard]] std::vector<double> gather_rows(const km::buffer<std::size_t>& rows,
                                                bool spherical) const {
    km::point_set own = points;
    own.spherical = spherical;
    std::vector<double> values;
    km::row_reader{own, work, 0}.for_each(km::listed(rows), [&](auto /*at*/, const double* row) {
      values.insert(values.end(), row, row + points.cols);
    });
    return ranks.gather(values);
  }
};

}  // namespace memwall::mpi::detail
