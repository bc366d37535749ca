#pragma once

#include <cstddef>
#include <memory>
#include <memwall/hardware/context.hpp>
#include <memwall/hashing/families.hpp>
#include <memwall/hashing/retrieval.hpp>

namespace memwall::hashing {

/// A `vector_index` of floats by the inner product that also keeps its hasher's tables, so that a
/// `retrieval` can say where to look. The default one asks for a recall of 0.95 instead, unless the
/// buckets have a capacity. Any number of threads may search at once.
class inner_product_index {
 public:
  /// Copies the rows of `vectors`. Optional arguments: an execution policy, a ledger and a machine.
  template <detail::building_argument... Optional>
  explicit inner_product_index(matrix_view<const float> vectors, const index_options& settings = {},
                               Optional&&... optional)
      : size_{vectors.rows()}, dimensions_{vectors.cols()} {
    build(vectors, settings, context{caller, optional...});
  }

  [[nodiscard]] std::size_t size() const noexcept { return size_; }
  [[nodiscard]] std::size_t dimensions() const noexcept { return dimensions_; }

  /// Optional arguments: an execution policy, a ledger, a machine for its tiles to suit, and an
  /// observer, whose cancelling throws `cancelled`. A product that overflows throws
  /// `numeric_error`.
  template <planning_argument... Optional>
  [[nodiscard]] neighbours search(matrix_view<const float> queries, std::size_t top,
                                  const retrieval& how = {}, Optional&&... optional) const {
    return find(queries, top, &how, context{caller, optional...});
  }

  /// The true answer, from every vector.
  template <planning_argument... Optional>
  [[nodiscard]] neighbours scan(matrix_view<const float> queries, std::size_t top,
                                Optional&&... optional) const {
    return find(queries, top, nullptr, context{caller, optional...});
  }

 private:
  static constexpr const char* caller = "hashing::inner_product_index";
  struct contents;

  MEMWALL_LAZY_DECL void build(matrix_view<const float> vectors, const index_options& settings,
                               const context& run);
  MEMWALL_LAZY_DECL [[nodiscard]] neighbours find(matrix_view<const float> queries, std::size_t top,
                                                  const retrieval* how, const context& run) const;

  std::size_t size_;
  std::size_t dimensions_;
  std::shared_ptr<const contents> contents_;
};

}  // namespace memwall::hashing

#ifndef MEMWALL_SEPARATE_COMPILATION
#include <memwall/hashing/detail/inner_product_index.ipp>
#endif
