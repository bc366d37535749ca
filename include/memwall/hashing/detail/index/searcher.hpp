#pragma once

#include <memwall/hashing/detail/index/row_index.hpp>
#include <memwall/hashing/retrieval.hpp>

namespace memwall::hashing::detail {

/// Queries that share one pass over the vectors.
inline constexpr std::size_t most_queries = 256;

struct search_request {
  const vector_rows* vectors;
  const row_index<>* index = nullptr;  ///< Null for an exact scan.
  std::size_t top = 1;
  retrieval how{};
  /// If not, lists are not sorted, and one of at most `top` candidates may have scores of 0.
  bool needs_scores = true;
  /// Whether a query with fewer than `top` candidates gets an exact scan instead.
  bool fills_lists = false;
  const char* unit = nullptr;  ///< What the observer is told that it counts, if it is told.
  std::uint32_t* first_codes = nullptr;  ///< May get each query's best bucket in the first table.
  selection among{vectors->rows()};      ///< The vectors of an exact scan.
  float least = best_lists<>::no_floor;  ///< Lower scores are left out.
};

/// Finds the greatest inner products. It is one worker's scratch.
template <class...>
class searcher {
 public:
  padded_matrix<float> copies;  ///< Room for queries that are not yet padded.

  explicit searcher(worker& done) : done_{&done} {}

  /// `queries` are padded with zeros. The lists last until the next call.
  best_lists<>& find(const search_request& asked, matrix_view<const float> queries) {
    asked_ = &asked;
    all_queries_ = queries;
    best_.reset(queries.rows(), asked.top, asked.least);
    const row_index<>* const index = asked.index;
    if (index != nullptr && asked.how.by == strategy::all && index->held().options().tables == 1 &&
        !index->is_folded()) {
      find_by_bucket(*index);
    } else if (index != nullptr) {
      find_by_query(*index);
    }
    waiting_.clear();
    for (std::uint32_t query = 0; query < queries.rows(); ++query) {
      if (index == nullptr || (asked.fills_lists && best_[query].size() < asked.top)) {
        best_.assign(query, {});
        waiting_.push_back(query);
      }
    }
    scan(asked.among, waiting_);
    return best_;
  }

  /// Counts the sorting of the last lists.
  void count_sorting() {
    for (std::uint32_t query = 0; query < all_queries_.rows(); ++query) {
      const std::size_t size = best_[query].size();
      done_->count_instructions(20 * size * (1 + static_cast<std::size_t>(std::bit_width(size))));
    }
  }

 private:
  /// Fewer queries would leave most lanes of a matrix product idle.
  static constexpr std::size_t least_for_product = 5;

  /// The buckets of `count` queries from the `first`, until the next call.
  matrix_view<std::uint32_t> probe(const row_index<>& index, std::size_t first, std::size_t count) {
    const std::size_t width = index.held().options().tables * index.probes_for(asked_->how.probes);
    codes_.resize(count * width);
    index.encode(all_queries_.row_range(first, count), {codes_.data(), count, width}, true, *done_);
    for (std::size_t row = 0; row < count && asked_->first_codes != nullptr; ++row) {
      asked_->first_codes[first + row] = codes_[row * width];
    }
    return {codes_.data(), count, width};
  }

  /// Reads each bucket once, for all the queries that probe it.
  void find_by_bucket(const row_index<>& index) {
    const std::size_t width = probe(index, 0, all_queries_.rows()).cols();
    by_bucket_.group(index.held().options().buckets, codes_,
                     [width](std::size_t at) { return static_cast<std::uint32_t>(at / width); });
    done_->touch_all(codes_);
    done_->touch_all(by_bucket_.values, use::write);
    done_->count_instructions((30 * codes_.size()) + (20 * by_bucket_.rows()));
    for (std::size_t code = 0; code + 1 < by_bucket_.rows(); ++code) {
      if (!by_bucket_[code].empty()) {
        const std::span<const std::uint32_t> ids = index.held().bucket(0, code);
        done_->touch(ids.data(), 64 + ids.size_bytes(), use::stored_read);
        scan({ids.size(), ids.data()}, by_bucket_[code]);
      }
    }
  }

  void find_by_query(const row_index<>& index) {
    constexpr std::size_t most_rows = 96;
    matrix_view<std::uint32_t> codes;
    for (std::uint32_t query = 0; query < all_queries_.rows(); ++query) {
      if (query % most_rows == 0) {
        codes = probe(index, query, std::min(most_rows, all_queries_.rows() - query));
      }
      const auto ids =
          retriever_.find(index.held(), {&codes(query % most_rows, 0), codes.cols()}, asked_->how);
      count_retrieval(index.held(), {&codes(query % most_rows, 0), codes.cols()});
      if (asked_->needs_scores || ids.size() > asked_->top) {
        scan({ids.size(), ids.data()}, {&query, 1});
      } else {
        best_.assign(query, ids);
      }
    }
  }

  /// The buckets, with their headers, and a table of the ids that the retriever has met.
  void count_retrieval(const tables& held, std::span<const std::uint32_t> codes) {
    const std::size_t met = retriever_.detail_met().size();
    done_->count_instructions((40 * codes.size()) + (40 * met));
    for (std::size_t at = 0; done_->is_tracing && at < codes.size(); ++at) {
      if (codes[at] != none) {
        const auto ids = held.bucket(at % held.options().tables, codes[at]);
        done_->touch(&held, 64 + ids.size_bytes(), use::stored_read,
                     (std::uint64_t{codes[at]} << 10) + (at % held.options().tables));
      }
    }
    done_->touch(&retriever_, retriever_.detail_met().size_in_bytes() + (4 * met), use::write);
  }

  /// Offers the products of the vectors `ids` with the queries `which`.
  void scan(selection ids, std::span<const std::uint32_t> which) {
    for (std::size_t first = 0; first < which.size() && ids.count > 0; first += most_queries) {
      which_ = which.subspan(first, std::min(most_queries, which.size() - first));
      const std::size_t width = round_up(which_.size(), simd::most_float_lanes);
      floors_.resize(width);
      queries_.reshape(which_.size(), all_queries_.cols());
      for (std::size_t at = 0; at < which_.size(); ++at) {
        std::copy_n(&all_queries_(which_[at], 0), queries_.stride(), queries_[at]);
        floors_[at] = best_.floor(which_[at]);
        done_->touch(&all_queries_(which_[at], 0), queries_.stride() * sizeof(float));
        done_->touch(queries_[at], queries_.stride() * sizeof(float), use::write);
      }
      best_.count_visit(which_, *done_);
      if (which_.size() >= least_for_product) {
        packed_.pack(done_->set, queries_.view().transposed());
        done_->touch_rows(queries_);
        done_->count_packing(&packed_, queries_.cols(), which_.size());
      }
      const std::size_t widest = std::max({width, queries_.cols(), std::size_t{64}});
      // The scores of a block, or its rows, take a fifth of L2. The factor and the lists have the
      // rest.
      const std::size_t block_scores = done_->l2_bytes * 3 / 16 / sizeof(float);
      const std::size_t rows =
          round_up(std::max<std::size_t>(block_scores / widest, 48), simd::tile_rows);
      for (std::size_t at = 0; at < ids.count; at += rows) {
        score(ids.part(at, rows, ids_), ids.listed == nullptr);
      }
      best_.finish_scan(which_, ids.count);
      best_.count_visit(which_, *done_);
      done_->count_instructions(300 + (which_.size() * (60 + (queries_.stride() / 4))));
    }
  }

  /// `offer_scores` goes down the scores once for each vector of queries, and so twice through each
  /// line.
  void count_offering(std::size_t rows) {
    const std::size_t size = rows * scores_.stride() * sizeof(float);
    done_->count_vectors(8 * rows * divide_up(which_.size(), 8));
    for (std::size_t row = 0; done_->is_tracing && row < rows; row += simd::tile_rows) {
      done_->touch(&scores_, simd::tile_rows * scores_.stride() * sizeof(float), use::read, row);
    }
    // A column whose lines are 2^k apart has only a 2^k-th of a cache's sets.
    const std::size_t lines = scores_.stride() / 16;
    done_->reread(rows * 64 * (lines & (0 - lines)), size, 0);
  }

  void score(std::span<const std::uint32_t> ids, bool is_run) {
    const vector_rows& vectors = *asked_->vectors;
    vectors.gather(ids, rows_, *done_);
    done_->count_instructions(15 * ids.size());
    // A scan of all the vectors takes them in the same runs each time, which are then its pieces.
    const auto touch_vectors = [&](std::size_t first, std::size_t count) {
      if (is_run && vectors.is_plain()) {
        done_->touch(rows_.starts[first], count * vectors.stored_bytes(), use::read, 1);
      } else {
        vectors.touch(rows_, first, count, *done_);
      }
    };
    if (which_.size() >= least_for_product) {
      scores_.reshape(ids.size(), which_.size());
      packed_.multiply(rows_.starts, scores_.view());
      const std::size_t strip = simd::tile_rows * scores_.stride() * sizeof(float);
      done_->count_product(&packed_, ids.size(), vectors.cols(), which_.size(),
                           [&](std::size_t first, std::size_t count) {
                             touch_vectors(first, count);
                             done_->touch(&scores_, strip, use::write, first);
                           });
      count_offering(ids.size());
      dispatch(done_->set, [&](auto target) {
        offer_scores(target, scores_.view(), ids, which_, floors_.data(), best_);
      });
      return;
    }
    scores_.reshape(1, ids.size());
    float* const products = scores_[0];
    for (std::size_t query = 0; query < which_.size(); ++query) {
      dispatch(done_->set, [&](auto target) {
        dot_rows(target, rows_.starts, queries_[query], vectors.stride(), products);
      });
      touch_vectors(0, ids.size());
      done_->count_sums(2 * ids.size() * vectors.stride());
      done_->count_instructions(ids.size() * (30 + (vectors.stride() / 4)));
      for (std::size_t at = 0; at < ids.size(); ++at) {
        if (!(products[at] < floors_[query])) {
          floors_[query] = best_.offer(which_[query], {products[at], ids[at]});
        }
      }
    }
  }

  worker* done_;
  const search_request* asked_ = nullptr;
  matrix_view<const float> all_queries_;
  retriever retriever_;
  best_lists<> best_;
  std::vector<std::uint32_t> codes_;
  ragged_rows<std::uint32_t> by_bucket_;
  std::vector<std::uint32_t> waiting_;    ///< The queries that get an exact scan.
  std::span<const std::uint32_t> which_;  ///< Those of the pass under way, as is all the rest.
  padded_matrix<float> queries_;
  simd::packed_factor packed_;
  std::vector<float> floors_;
  gathered_rows rows_;
  padded_matrix<float> scores_;
  std::vector<std::uint32_t> ids_;
};

/// Searches for `count` queries, which the workers take in chunks. `fill(block, rows)` sets the
/// rows to a chunk's queries. Throws `cancelled` if the observer asks.
neighbours search_all(const search_request& asked, std::size_t count, counted_context& run,
                      const auto& fill) {
  neighbours found{asked.top, std::vector<std::uint32_t>(count * asked.top, none),
                   std::vector<float>(count * asked.top, best_lists<>::no_floor)};
  std::vector<searcher<>> searchers(run.workers.begin(), run.workers.end());
  // Enough queries at once that those which probe one bucket fill a matrix product.
  const std::size_t chunk =
      std::clamp<std::size_t>((std::size_t{1} << 20) / std::max(asked.top, asked.vectors->cols()),
                              16, asked.index == nullptr ? most_queries : 2048);
  for (std::size_t done = 0; done < count;) {
    const std::size_t amount = std::min(4 * run.concurrency() * chunk, count - done);
    run.for_each_block(amount, chunk, [&](context::block part) {
      part.first += done;
      searcher<>& search = searchers[part.worker];
      worker& counts = run.workers[part.worker];
      counts.sample(part.first / chunk);
      search.copies.reshape(part.size, asked.vectors->cols());
      fill(part, search.copies);
      search_request own = asked;
      own.first_codes += own.first_codes == nullptr ? 0 : part.first;
      best_lists<>& best = search.find(own, search.copies.view());
      for (std::size_t row = 0; row < part.size; ++row) {
        std::size_t at = (part.first + row) * asked.top;
        for (const scored item : asked.needs_scores ? best.sorted(row) : best[row]) {
          found.ids[at] = item.id;
          found.scores[at++] = item.score;
        }
      }
      search.count_sorting();
      counts.touch(&found, 2 * part.size * asked.top * sizeof(scored), use::write, part.first);
    });
    done += amount;
    if (asked.unit != nullptr && !run.notify({asked.unit, done, count})) {
      fail<cancelled>(run.caller(), ": cancelled by its observer");
    }
  }
  return found;
}

}  // namespace memwall::hashing::detail
