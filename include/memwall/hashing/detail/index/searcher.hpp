#pragma once

#include <algorithm>
#include <memwall/hashing/detail/index/row_index.hpp>
#include <memwall/hashing/detail/index/scanner.hpp>
#include <memwall/hashing/retrieval.hpp>
#include <numeric>
#include <span>
#include <vector>

namespace memwall::hashing::detail {

using memwall::detail::function_ref;

struct search_request {
  const vector_rows* vectors;
  const row_index* index;  ///< Null for an exact scan.
  std::size_t top;
  retrieval how{};
  /// If not, lists are not sorted, and one of at most `top` candidates may have scores of 0.
  bool needs_scores = true;
  /// Whether a query with fewer than `top` candidates gets an exact scan instead.
  bool fills_lists = false;
  selection among{vectors->rows()};  ///< The vectors of an exact scan.
};

/// Finds the greatest inner products. It is one worker's scratch.
class searcher {
 public:
  searcher(simd::isa set, work_counts& done) : pass_{set, done}, done_{&done} {}

  /// `queries` are padded with zeros. The lists last until the next call.
  template <class...>
  best_lists& find(const search_request& asked, matrix_view<const float> queries) {
    best_.reset(queries.rows(), asked.top);
    first_codes_.assign(queries.rows(), 0);
    const row_index* const index = asked.index;
    if (index != nullptr && asked.how.by == strategy::all && index->held().options().tables == 1 &&
        !index->is_folded()) {
      find_by_bucket(asked, queries);
    } else if (index != nullptr) {
      find_by_query(asked, queries);
    }
    waiting_.clear();
    for (std::uint32_t query = 0; query < queries.rows(); ++query) {
      if (index == nullptr || (asked.fills_lists && best_[query].size() < asked.top)) {
        best_.assign(query, {});
        waiting_.push_back(query);
      }
    }
    pass_.scan(*asked.vectors, asked.among, queries, {waiting_.size(), waiting_.data()}, best_);
    return best_;
  }

  /// A query's best bucket in the first table.
  [[nodiscard]] std::uint32_t first_code(std::size_t query) const { return first_codes_[query]; }

 private:
  /// Sets `codes_`, and returns how many each query has.
  std::size_t probe(const search_request& asked, matrix_view<const float> queries,
                    std::size_t first) {
    const std::size_t width =
        asked.index->held().options().tables * asked.index->probes_for(asked.how.probes);
    codes_.resize(queries.rows() * width);
    asked.index->encode(queries, {codes_.data(), queries.rows(), width}, true, *done_);
    for (std::size_t row = 0; row < queries.rows(); ++row) {
      first_codes_[first + row] = codes_[row * width];
    }
    return width;
  }

  /// Reads each bucket once, for all the queries that probe it, which a counting sort lists.
  template <class...>
  void find_by_bucket(const search_request& asked, matrix_view<const float> queries) {
    const tables& held = asked.index->held();
    const std::size_t width = probe(asked, queries, 0);
    ends_.assign(held.options().buckets + 1, 0);
    for (const std::uint32_t code : codes_) {
      ends_[code == none ? 0 : code + 1] += code == none ? 0 : 1;
    }
    std::partial_sum(ends_.begin(), ends_.end(), ends_.begin());
    waiting_.resize(ends_.back());
    for (std::size_t at = 0; at < codes_.size(); ++at) {
      if (codes_[at] != none) {
        waiting_[ends_[codes_[at]]++] = static_cast<std::uint32_t>(at / width);
      }
    }
    for (std::size_t code = 0, start = 0; start < waiting_.size(); start = ends_[code++]) {
      const std::span<const std::uint32_t> ids = held.bucket(0, code);
      pass_.scan(*asked.vectors, {ids.size(), ids.data()}, queries,
                 {ends_[code] - start, &waiting_[start]}, best_);
    }
  }

  template <class...>
  void find_by_query(const search_request& asked, matrix_view<const float> queries) {
    constexpr std::size_t most_rows = 96;
    for (std::size_t first = 0; first < queries.rows(); first += most_rows) {
      const std::size_t rows = std::min(most_rows, queries.rows() - first);
      const std::size_t width = probe(asked, queries.row_range(first, rows), first);
      for (std::size_t row = 0; row < rows; ++row) {
        const auto query = static_cast<std::uint32_t>(first + row);
        const auto ids =
            retriever_.find(asked.index->held(), {&codes_[row * width], width}, asked.how);
        if (asked.needs_scores || ids.size() > asked.top) {
          pass_.scan(*asked.vectors, {ids.size(), ids.data()}, queries, {1, &query}, best_);
        } else {
          best_.assign(query, ids);
        }
      }
    }
  }

  scanner pass_;
  work_counts* done_;
  retriever retriever_;
  best_lists best_;
  std::vector<std::uint32_t> codes_;
  std::vector<std::uint32_t> first_codes_;
  std::vector<std::size_t> ends_;
  std::vector<std::uint32_t> waiting_;  ///< Queries, for the scanner.
};

/// Searches for `count` queries, which the workers take in chunks. Each worker has its own counts.
/// `fetch(block)` returns a chunk's padded queries, and `first_codes` is null or gets each query's
/// best bucket. Throws `cancelled` if the observer asks.
template <class...>
neighbours search_all(const search_request& asked, std::size_t count,
                      function_ref<matrix_view<const float>(context::block)> fetch,
                      const context& run, std::vector<work_counts>& tallies,
                      std::uint32_t* first_codes = nullptr) {
  neighbours found{asked.top, std::vector<std::uint32_t>(count * asked.top, none),
                   std::vector<float>(count * asked.top, best_lists::no_floor)};
  std::vector<searcher> searchers;
  while (searchers.size() < tallies.size()) {
    searchers.emplace_back(run.detail_isa(), tallies[searchers.size()]);
  }
  // Enough queries at once that those which probe one bucket fill a matrix product.
  const std::size_t chunk =
      std::clamp<std::size_t>((std::size_t{1} << 20) / std::max(asked.top, asked.vectors->cols()),
                              16, asked.index == nullptr ? scanner::most_queries : 2048);
  for (std::size_t done = 0; done < count;) {
    const std::size_t amount = std::min(4 * run.concurrency() * chunk, count - done);
    run.for_each_block(amount, chunk, [&](context::block part) {
      part.first += done;
      best_lists& best = searchers[part.worker].find(asked, fetch(part));
      for (std::size_t row = 0; row < part.size; ++row) {
        const std::span<scored> list = best[row];
        std::sort(list.data(), list.data() + (asked.needs_scores ? list.size() : 0), better{});
        for (std::size_t at = (part.first + row) * asked.top; const scored item : list) {
          found.ids[at] = item.id;
          found.scores[at++] = item.score;
        }
        if (first_codes != nullptr) {
          first_codes[part.first + row] = searchers[part.worker].first_code(row);
        }
      }
    });
    done += amount;
    if (!run.notify({"samples", done, count})) {
      fail<cancelled>(run.caller(), ": cancelled by its observer");
    }
  }
  return found;
}

}  // namespace memwall::hashing::detail
