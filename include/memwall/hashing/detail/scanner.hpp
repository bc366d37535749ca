#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memwall/hashing/detail/vector_rows.hpp>
#include <memwall/simd/matrix_product.hpp>
#include <numeric>
#include <span>
#include <vector>

namespace memwall::hashing::detail {

/// Offers the inner products of queries and stored vectors to the queries' lists. It is one
/// worker's scratch. Queries are padded with zeros, as the vectors are.
class scanner {
 public:
  /// Queries that share one pass over the vectors.
  static constexpr std::size_t most_queries = 256;

  /// The vectors `ids`, for the rows `which` of `queries`.
  void scan(worker& on, const vector_rows& vectors, std::span<const std::uint32_t> ids,
            matrix_view<const float> queries, std::span<const std::uint32_t> which,
            best_lists& best) {
    for (std::size_t first = 0; first < which.size() && !ids.empty(); first += most_queries) {
      take(on, queries, which.subspan(first, std::min(most_queries, which.size() - first)), best);
      for (std::size_t at = 0; at < ids.size(); at += block_rows_) {
        score(on, vectors, ids.subspan(at, std::min(block_rows_, ids.size() - at)), best);
      }
    }
    best.finish_scan(which, ids.size());
  }

  /// Every vector.
  void scan_all(worker& on, const vector_rows& vectors, matrix_view<const float> queries,
                std::span<const std::uint32_t> which, best_lists& best) {
    for (std::size_t first = 0; first < which.size(); first += most_queries) {
      take(on, queries, which.subspan(first, std::min(most_queries, which.size() - first)), best);
      for (std::size_t at = 0; at < vectors.rows(); at += block_rows_) {
        score(on, vectors, numbers(ids_, at, std::min(block_rows_, vectors.rows() - at)), best);
      }
    }
    best.finish_scan(which, vectors.rows());
  }

  /// Every vector, for every query.
  void scan_all(worker& on, const vector_rows& vectors, matrix_view<const float> queries,
                best_lists& best) {
    scan_all(on, vectors, queries, numbers(everyone_, 0, queries.rows()), best);
  }

 private:
  /// Fewer queries would leave most lanes of a matrix product idle.
  static constexpr std::size_t least_for_product = 5;
  static constexpr std::size_t block_scores = 24 * std::size_t{1024};

  static std::span<const std::uint32_t> numbers(std::vector<std::uint32_t>& room, std::size_t first,
                                                std::size_t count) {
    room.resize(count);
    std::iota(room.begin(), room.end(), static_cast<std::uint32_t>(first));
    return room;
  }

  void take(const worker& on, matrix_view<const float> queries,
            std::span<const std::uint32_t> which, const best_lists& best) {
    which_ = which;
    const std::size_t width = round_up(which.size(), simd::most_float_lanes);
    const std::size_t widest = std::max({width, queries.cols(), std::size_t{64}});
    block_rows_ = round_up(std::max<std::size_t>(block_scores / widest, 48), simd::tile_rows);
    floors_.resize(width);
    queries_.reshape(which.size(), queries.cols());
    for (std::size_t at = 0; at < which.size(); ++at) {
      std::copy_n(&queries(which[at], 0), queries_.stride(), queries_.row(at));
      floors_[at] = best.floor(which[at]);
    }
    if (which.size() >= least_for_product) {
      packed_.pack(on.set, queries_.view().transposed());
    }
  }

  void score(worker& on, const vector_rows& vectors, std::span<const std::uint32_t> ids,
             best_lists& best) {
    vectors.gather(on, ids, rows_);
    if (which_.size() >= least_for_product) {
      scores_.reshape(ids.size(), which_.size());
      packed_.multiply(rows_.starts, scores_.view());
      on.add_product(ids.size(), vectors.cols(), which_.size());
      on.run([&](auto target) {
        offer_scores(target, scores_.view(), ids, which_, floors_.data(), best);
      });
      return;
    }
    scores_.reshape(1, ids.size());
    float* const products = scores_.row(0);
    for (std::size_t query = 0; query < which_.size(); ++query) {
      on.run([&](auto target) {
        dot_rows(target, rows_.starts, queries_.row(query), vectors.stride(), products);
      });
      on.add_sums(ids.size() * vectors.cols());
      for (std::size_t at = 0; at < ids.size(); ++at) {
        if (!(products[at] < floors_[query])) {
          floors_[query] = best.offer(which_[query], {products[at], ids[at]});
        }
      }
    }
  }

  std::span<const std::uint32_t> which_;
  std::size_t block_rows_ = 0;
  padded_matrix<float> queries_;
  simd::packed_factor packed_;
  std::vector<float> floors_;
  gathered_rows rows_;
  padded_matrix<float> scores_;
  std::vector<std::uint32_t> ids_;
  std::vector<std::uint32_t> everyone_;
};

/// Into the first columns of a matrix that is large enough.
inline void copy_rows(matrix_view<const float> from, padded_matrix<float>& into) {
  for (std::size_t row = 0; row < from.rows(); ++row) {
    if (from.col_stride() == 1) {
      std::copy_n(&from(row, 0), from.cols(), into.row(row));
      continue;
    }
    for (std::size_t col = 0; col < from.cols(); ++col) {
      into.row(row)[col] = from(row, col);
    }
  }
}

}  // namespace memwall::hashing::detail
