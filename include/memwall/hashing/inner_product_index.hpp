#pragma once

#include <cstddef>
#include <cstdint>
#include <memwall/hardware/run_argument.hpp>
#include <memwall/hashing/any_hasher.hpp>
#include <memwall/hashing/detail/searcher.hpp>
#include <memwall/hashing/learned_buckets.hpp>
#include <memwall/hashing/retrieval.hpp>
#include <vector>

namespace memwall::hashing {

struct index_options {
  any_hasher hasher = learned_buckets{};
  std::size_t capacity = 0;  ///< Vectors in a bucket. 0 sets no limit.
  overflow when_full = overflow::reservoir;
  std::uint64_t seed = 0;
};

/// `top` rows for each query, best first, and ties to the lower. A query that met fewer has `none`
/// for the rest, with the lowest float as their score.
struct neighbours {
  std::size_t top = 1;
  std::vector<std::uint32_t> ids{};
  std::vector<float> scores{};  ///< The inner products, computed in full.
};

/// Finds the vectors that have the greatest inner products with a query. Tables pick candidates,
/// and their exact products rank them. Any number of threads may search at once.
class inner_product_index {
 public:
  /// Copies the rows of `vectors`. Optional arguments: an execution policy and a ledger.
  template <work_argument... Optional>
  explicit inner_product_index(matrix_view<const float> vectors, const index_options& settings = {},
                               Optional&&... optional)
      : vectors_{checked_vectors(vectors)},
        index_{{settings.hasher, settings.capacity, settings.when_full, settings.seed}, vectors_} {
    auto run = detail::context::from(optional...);
    index_.refresh(vectors_, 0, run);
    run.report(memwall::detail::ledger_in(optional...), size() * vectors_.row_bytes());
  }

  [[nodiscard]] std::size_t size() const noexcept { return vectors_.rows(); }
  [[nodiscard]] std::size_t dimensions() const noexcept { return vectors_.cols(); }

  /// Optional arguments: an execution policy, a ledger, and an observer, whose cancelling throws
  /// `cancelled`. A product that overflows throws `numeric_error`.
  template <run_argument... Optional>
  [[nodiscard]] neighbours search(matrix_view<const float> queries, std::size_t top,
                                  const retrieval& how = {}, Optional&&... optional) const {
    detail::check(how);
    return find({&vectors_, &index_, top, how}, queries, optional...);
  }

  /// The true answer, from every vector.
  template <run_argument... Optional>
  [[nodiscard]] neighbours scan(matrix_view<const float> queries, std::size_t top,
                                Optional&&... optional) const {
    return find({&vectors_, nullptr, top}, queries, optional...);
  }

 private:
  static constexpr const char* caller = "hashing::inner_product_index";

  static void check_finite(const char* name, matrix_view<const float> vectors) {
    for (std::size_t row = 0; row < vectors.rows(); ++row) {
      for (std::size_t col = 0; col < vectors.cols(); ++col) {
        if (!memwall::detail::is_finite(vectors(row, col))) {
          detail::fail(caller, ": row ", row, ", column ", col, " of the ", name, " is ",
                       vectors(row, col), "; it must be finite");
        }
      }
    }
  }

  static matrix_view<const float> checked_vectors(matrix_view<const float> vectors) {
    detail::require_within("hashing::inner_product_index: rows", vectors.rows(), 1, none - 1);
    detail::require_within("hashing::inner_product_index: columns", vectors.cols(), 1, 1U << 24);
    check_finite("vectors", vectors);
    return vectors;
  }

  template <class... Optional>
  [[nodiscard]] neighbours find(const detail::search_request& asked,
                                matrix_view<const float> queries, Optional&... optional) const {
    detail::require_within("hashing::inner_product_index: top", asked.top, 1, size());
    if (queries.cols() != dimensions()) {
      detail::fail(caller, ": the queries have ", queries.cols(), " columns; they must have ",
                   dimensions());
    }
    check_finite("queries", queries);
    auto run = detail::context::from(optional...);
    std::vector<detail::padded_matrix<float>> copies(run.workers.size());
    const auto fetch = [&](detail::block part) {
      copies[part.worker].reshape(part.size, dimensions());
      detail::copy_rows(queries.row_range(part.first, part.size), copies[part.worker]);
      return copies[part.worker].view();
    };
    neighbours found{.top = asked.top};
    search_all(caller, run, asked, queries.rows(), fetch, found.ids, found.scores);
    run.report(memwall::detail::ledger_in(optional...), size() * vectors_.row_bytes());
    return found;
  }

  detail::vector_rows vectors_;
  detail::row_index index_;
};

}  // namespace memwall::hashing
