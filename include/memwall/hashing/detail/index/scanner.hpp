#pragma once

#include <algorithm>
#include <memwall/hashing/detail/index/vector_rows.hpp>
#include <memwall/simd/matrix_product.hpp>
#include <span>
#include <vector>

namespace memwall::hashing::detail {

/// Offers the inner products of queries and stored vectors to the queries' lists. It is one
/// worker's scratch. Queries are padded with zeros, as the vectors are.
class scanner {
 public:
  /// Queries that share one pass over the vectors.
  static constexpr std::size_t most_queries = 256;

  scanner(simd::isa set, work_counts& done) : set_{set}, done_{&done} {}

  /// The vectors `ids`, for the rows `which` of `queries`.
  template <class...>
  void scan(const vector_rows& vectors, selection ids, matrix_view<const float> queries,
            selection which, best_lists& best) {
    for (std::size_t first = 0; first < which.count && ids.count > 0; first += most_queries) {
      which_ = which.part(first, most_queries, query_numbers_);
      const std::size_t width = round_up(which_.size(), simd::most_float_lanes);
      floors_.resize(width);
      queries_.reshape(which_.size(), queries.cols());
      for (std::size_t at = 0; at < which_.size(); ++at) {
        std::copy_n(&queries(which_[at], 0), queries_.stride(), queries_[at]);
        floors_[at] = best.floor(which_[at]);
      }
      if (which_.size() >= least_for_product) {
        packed_.pack(set_, queries_.view().transposed());
      }
      const std::size_t widest = std::max({width, queries.cols(), std::size_t{64}});
      const std::size_t rows =
          round_up(std::max<std::size_t>(block_scores / widest, 48), simd::tile_rows);
      for (std::size_t at = 0; at < ids.count; at += rows) {
        score(vectors, ids.part(at, rows, ids_), best);
      }
      best.finish_scan(which_, ids.count);
    }
  }

 private:
  /// Fewer queries would leave most lanes of a matrix product idle.
  static constexpr std::size_t least_for_product = 5;
  static constexpr std::size_t block_scores = 24 * std::size_t{1024};

  template <class...>
  void score(const vector_rows& vectors, std::span<const std::uint32_t> ids, best_lists& best) {
    vectors.gather(ids, rows_, *done_);
    if (which_.size() >= least_for_product) {
      scores_.reshape(ids.size(), which_.size());
      packed_.multiply(rows_.starts, scores_.view());
      count_product(*done_, ids.size(), vectors.cols(), which_.size());
      dispatch(set_, [&](auto target) {
        offer_scores(target, scores_.view(), ids, which_, floors_.data(), best);
      });
      return;
    }
    scores_.reshape(1, ids.size());
    float* const products = scores_[0];
    for (std::size_t query = 0; query < which_.size(); ++query) {
      dispatch(set_, [&](auto target) {
        dot_rows(target, rows_.starts, queries_[query], vectors.stride(), products);
      });
      count_sums(*done_, ids.size() * vectors.cols());
      for (std::size_t at = 0; at < ids.size(); ++at) {
        if (!(products[at] < floors_[query])) {
          floors_[query] = best.offer(which_[query], {products[at], ids[at]});
        }
      }
    }
  }

  simd::isa set_;
  work_counts* done_;
  std::span<const std::uint32_t> which_;
  padded_matrix<float> queries_;
  simd::packed_factor packed_;
  std::vector<float> floors_;
  gathered_rows rows_;
  padded_matrix<float> scores_;
  std::vector<std::uint32_t> ids_;
  std::vector<std::uint32_t> query_numbers_;
};

}  // namespace memwall::hashing::detail
