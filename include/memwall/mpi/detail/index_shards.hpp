#pragma once

// What the ranks of a sharded index tell each other.

#include <algorithm>
#include <bit>
#include <cstdint>
#include <memwall/core/random_engine.hpp>
#include <memwall/hashing/vector_index.hpp>
#include <memwall/mpi/detail/exchange.hpp>
#include <numeric>
#include <span>
#include <tuple>
#include <vector>

// After vector_index.hpp, whose definitions need it whole.
#include <memwall/hashing/detail/index_contents.hpp>

namespace memwall::mpi::detail {

inline void require_same_space(exchange& ranks, std::size_t dimensions, hashing::metric by) {
  ranks.require_same_numbers("number of columns", dimensions);
  ranks.require_same_numbers("metric", by);
}

inline std::vector<std::uint64_t> ids_in(const hashing::vector_index& index) {
  const hashing::detail::index_contents& held = index.detail_contents();
  std::vector<std::uint64_t> ids;
  held.for_each_place([&](hashing::detail::row_place place) { ids.push_back(held.id_at(place)); });
  return ids;
}

/// The ranks send their ids in turn, so that none holds those of all.
inline void require_distinct_ids(exchange& ranks, std::vector<std::uint64_t> own) {
  std::ranges::sort(own);
  for (std::size_t sender = 0; sender + 1 < ranks.size(); ++sender) {
    std::vector<std::uint64_t> sent = sender == ranks.rank() ? own : std::vector<std::uint64_t>{};
    ranks.broadcast_list(sent, sender);
    for (std::size_t at = 0; sender < ranks.rank() && at < sent.size(); ++at) {
      if (std::ranges::binary_search(own, sent[at])) {
        fail(ranks.caller(), ": rank ", sender, " has id ", sent[at],
             " too; ids must be distinct over the ranks");
      }
    }
  }
}

/// Those that were given, or else the numbers of this rank's rows among all.
inline std::vector<std::uint64_t> ids_of_shard(exchange& ranks, std::size_t rows,
                                               std::span<const std::uint64_t> given) {
  const std::vector<std::size_t> sizes = ranks.gather(std::vector{rows});
  std::vector<std::uint64_t> ids(given.begin(), given.end());
  if (given.empty()) {
    ids.resize(rows);
    std::iota(ids.begin(), ids.end(),
              std::accumulate(sizes.data(), &sizes[ranks.rank()], std::uint64_t{0}));
  }
  if (ranks.any(!given.empty())) {
    require_distinct_ids(ranks, ids);
  }
  return ids;
}

/// Of their values as floats, whatever their type and their strides.
template <class T>
std::uint64_t digest_of_queries(matrix_view<T> queries) {
  using memwall::detail::splitmix64;
  std::uint64_t digest = queries.rows();
  for (std::size_t row = 0; row < queries.rows(); ++row) {
    const std::uint64_t key = splitmix64(row);
    for (std::size_t col = 0; col < queries.cols(); ++col) {
      const auto bits = std::bit_cast<std::uint32_t>(static_cast<float>(queries(row, col)));
      digest += splitmix64((col << 32U) | bits, key);
    }
  }
  return digest;
}

/// A match as it travels. The least `loss` is the best.
struct sent_match {
  std::uint32_t query;  ///< Within its run of queries.
  float loss;
  std::uint64_t id;
};

/// The best `top` of all ranks' matches for each query. They travel a run of queries at a time:
/// about a megabyte, or else one query's.
inline hashing::matches merged_matches(exchange& ranks, const hashing::matches& own,
                                       hashing::metric by, std::size_t top) {
  constexpr std::size_t run_size = std::size_t{1} << 16;
  const float sign = by == hashing::metric::euclidean ? 1.0F : -1.0F;
  std::vector<std::size_t> ends = own.ends;
  ranks.sum(ends);
  hashing::matches best;
  for (std::size_t first = 0, start = 0; first < ends.size(); first = best.queries()) {
    std::vector<sent_match> sent;
    std::uint32_t count = 0;
    do {
      const std::span<const float> scores = own.scores_of(first + count);
      for (std::size_t at = 0; at < scores.size(); ++at) {
        sent.push_back({count, sign * scores[at], own.ids_of(first + count)[at]});
      }
      ++count;
    } while (count < run_size && first + count < ends.size() &&
             ends[first + count] - start <= run_size);
    std::vector<sent_match> all = ranks.gather(sent);
    std::ranges::sort(all, [](const sent_match& a, const sent_match& b) {
      return std::tie(a.query, a.loss, a.id) < std::tie(b.query, b.loss, b.id);
    });
    const std::size_t run_start = start;
    for (const std::size_t end : std::span{ends}.subspan(first, count)) {
      for (const sent_match& each :
           std::span{all}.subspan(start - run_start, std::min(top, end - start))) {
        best.ids.push_back(each.id);
        best.scores.push_back(sign * each.loss);
      }
      best.ends.push_back(best.ids.size());
      start = end;
    }
  }
  return best;
}

}  // namespace memwall::mpi::detail
