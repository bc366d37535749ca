#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <memwall/hardware/context.hpp>
#include <memwall/hashing/detail/code/any_matrix.hpp>
#include <memwall/hashing/families.hpp>
#include <memwall/hashing/search_options.hpp>
#include <optional>
#include <span>
#include <vector>

namespace memwall::hashing {

/// One vector a row, of float, double (kept as float), a 16-bit float, int16, uint8 or int8.
template <class Matrix>
concept vector_matrix =
    dense_matrix<Matrix> && detail::vector_element<memwall::detail::element_of<Matrix>>;

/// What an index has chosen for itself.
struct index_layout {
  hashing::code code;  ///< Never `automatic`.
  std::size_t buckets;
  bool keeps_vectors;
  bytes memory;  ///< With all of a file that is mapped.
};

namespace detail {

struct index_contents;

}  // namespace detail

/// Finds the vectors that best match a query. Any number of threads may use its constant members at
/// once. A call that fails, or that its observer cancels, leaves the index as it was.
///
/// The optional arguments of each call are an execution policy, a ledger, an observer, and a
/// machine with a cost model and an objective. Threads change no result. A machine chooses the
/// layout, when the index is built.
class vector_index {
 public:
  /// Copies the rows of `vectors`, of which there may be none.
  template <vector_matrix Vectors, planning_argument... Optional>
  explicit vector_index(const Vectors& vectors, const vector_index_options& settings = {},
                        Optional&&... optional) {
    build(detail::erase_matrix(vectors), settings, context{"hashing::vector_index", optional...});
  }

  // A moved-from index may only be assigned to, or destroyed.
  vector_index(vector_index&&) noexcept = default;
  vector_index& operator=(vector_index&&) noexcept = default;
  vector_index(const vector_index&) = delete;
  vector_index& operator=(const vector_index&) = delete;
  ~vector_index() = default;

  [[nodiscard]] MEMWALL_DECL std::size_t size() const noexcept;
  [[nodiscard]] MEMWALL_DECL std::size_t dimensions() const noexcept;
  [[nodiscard]] MEMWALL_DECL hashing::metric metric() const noexcept;
  [[nodiscard]] MEMWALL_DECL const std::vector<std::string>& names() const noexcept;
  [[nodiscard]] MEMWALL_DECL index_layout layout() const;
  MEMWALL_LAZY_DECL [[nodiscard]] bool contains(std::uint64_t id) const;

  /// `top` vectors for each query, or all that the filter admits if those are fewer.
  template <vector_matrix Queries, planning_argument... Optional>
  [[nodiscard]] matches search(const Queries& queries, std::size_t top,
                               const search_options& settings = {}, Optional&&... optional) const {
    return find(detail::erase_matrix(queries), {.top = top}, settings,
                context{"hashing::vector_index::search", optional...});
  }

  /// The vectors whose distance is at most `radius`, or whose cosine or product is at least that.
  template <vector_matrix Queries, planning_argument... Optional>
  [[nodiscard]] matches search_within(const Queries& queries, double radius,
                                      const search_options& settings = {},
                                      Optional&&... optional) const {
    return find(detail::erase_matrix(queries), {.radius = radius}, settings,
                context{"hashing::vector_index::search_within", optional...});
  }

  /// From now on it sets its probes by up to 1,000 of these queries, and not by its own vectors.
  template <vector_matrix Queries, planning_argument... Optional>
  void fit_to(const Queries& queries, Optional&&... optional) {
    fit(detail::erase_matrix(queries), context{"hashing::vector_index::fit_to", optional...});
  }

  /// `ids` has one for each row, and the index must have none of them.
  template <vector_matrix Vectors, planning_argument... Optional>
  void add(const Vectors& vectors, std::span<const std::uint64_t> ids, Optional&&... optional) {
    change(detail::erase_matrix(vectors), ids, false,
           context{"hashing::vector_index::add", optional...});
  }

  /// As `add`, for ids that the index has.
  template <vector_matrix Vectors, planning_argument... Optional>
  void update(const Vectors& vectors, std::span<const std::uint64_t> ids, Optional&&... optional) {
    change(detail::erase_matrix(vectors), ids, true,
           context{"hashing::vector_index::update", optional...});
  }

  /// The index must have each of `ids`.
  template <planning_argument... Optional>
  void remove(std::span<const std::uint64_t> ids, Optional&&... optional) {
    change(std::nullopt, ids, true, context{"hashing::vector_index::remove", optional...});
  }

  // Not for users.
  explicit vector_index(std::shared_ptr<detail::index_contents> contents) noexcept
      : contents_{std::move(contents)} {}
  [[nodiscard]] const detail::index_contents& detail_contents() const noexcept {
    return *contents_;
  }

 private:
  MEMWALL_LAZY_DECL void build(const detail::any_matrix& vectors,
                               const vector_index_options& settings, const context& run);
  MEMWALL_LAZY_DECL [[nodiscard]] matches find(const detail::any_matrix& queries,
                                               const detail::search_goal& goal,
                                               const search_options& settings,
                                               const context& run) const;
  MEMWALL_LAZY_DECL void fit(const detail::any_matrix& queries, const context& run);
  MEMWALL_LAZY_DECL void change(const std::optional<detail::any_matrix>& vectors,
                                std::span<const std::uint64_t> ids, bool removes_first,
                                const context& run);

  std::shared_ptr<detail::index_contents> contents_;  // Shared only so that its type may be hidden.
};

}  // namespace memwall::hashing

#ifndef MEMWALL_SEPARATE_COMPILATION
#include <memwall/hashing/detail/vector_index.ipp>
#endif
