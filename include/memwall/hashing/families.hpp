#pragma once

// memwall's hashers. A random family has `tables` codes for a vector, from 1 to 1,024, and each
// code is made of `hashes` hashes. What `draw` and `functions` return are `probing_functions`.

#include <cstddef>
#include <memwall/hardware/context.hpp>
#include <memwall/hashing/hasher.hpp>
#include <span>
#include <vector>

namespace memwall::hashing {

namespace detail {

/// An optional last argument of a call that builds tables, which cannot be cancelled.
template <class Argument>
concept building_argument = work_argument<Argument> || steering_argument<Argument>;

}  // namespace detail

/// Signs of random projections (Charikar 2002). Two vectors at an angle of a radians agree in one
/// hash with probability 1 - a / pi.
struct simhash {
  std::size_t hashes = 9;
  std::size_t tables = 16;

  MEMWALL_LAZY_DECL detail::erased_functions draw(std::size_t cols, random_engine& engine) const;
};

/// Winner takes all (Yagnik et al. 2011): which of a random window of coordinates is greatest. Two
/// vectors agree in one hash on the share of all windows in which they have the same winner.
struct wta {
  std::size_t hashes = 3;
  std::size_t tables = 16;
  std::size_t window = 8;  ///< From 2 to 256, and at most the dimensions.

  MEMWALL_LAZY_DECL detail::erased_functions draw(std::size_t cols, random_engine& engine) const;
};

/// `wta` for sparse vectors (Chen and Shrivastava 2018). Zeros do not compete, and a window that
/// is all zeros borrows from another, so that vectors do not collide for being empty there.
struct densified_wta {
  std::size_t hashes = 3;
  std::size_t tables = 16;
  std::size_t window = 8;

  MEMWALL_LAZY_DECL detail::erased_functions draw(std::size_t cols, random_engine& engine) const;
};

/// MinHash (Broder 1997), cut to a few bits (Li and König 2010). Two sets of Jaccard similarity J
/// agree in one hash with probability J + (1 - J) / 2^bits.
struct minhash {
  std::size_t hashes = 2;
  std::size_t tables = 16;
  std::size_t bits = 5;  ///< Of one hash. From 1 to 10.
  /// A vector's set is its coordinates that are not zero, or only this many of the greatest, which
  /// is what dense vectors need.
  std::size_t largest = 0;

  MEMWALL_LAZY_DECL detail::erased_functions draw(std::size_t cols, random_engine& engine) const;
};

/// The nearest signed axis after a pseudo-random rotation (Andoni et al. 2015). For as many
/// buckets, it tells near vectors from far ones better than `simhash`.
struct cross_polytope {
  std::size_t hashes = 2;  ///< Each has a `wht::rotation` of its own.
  std::size_t tables = 16;
  std::size_t axes = 16;  ///< Rotated coordinates that compete. From 1 to 4,096.

  MEMWALL_LAZY_DECL detail::erased_functions draw(std::size_t cols, random_engine& engine) const;
};

/// Buckets that k-means fits to the vectors. For the same work they find far more of the greatest
/// inner products than a random family does.
struct learned_buckets {
  /// At most 2^20, and no more than there are vectors. 0 chooses a number to suit them.
  std::size_t buckets = 0;
  std::size_t iterations = 6;  ///< At most 1,000.

  [[nodiscard]] MEMWALL_DECL std::size_t sample_size(std::size_t count) const;
  /// The centroids, row after row.
  MEMWALL_LAZY_DECL std::vector<float> learn(matrix_view<const float> sample, std::size_t count,
                                             random_engine& engine,
                                             const context& run = context{"learned_buckets"}) const;
  MEMWALL_LAZY_DECL static detail::erased_functions functions(std::size_t cols,
                                                              std::span<const float> parameters);
};

}  // namespace memwall::hashing

#ifndef MEMWALL_SEPARATE_COMPILATION
#include <memwall/hashing/detail/families/cross_polytope.ipp>
#include <memwall/hashing/detail/families/learned_buckets.ipp>
#include <memwall/hashing/detail/families/minhash.ipp>
#include <memwall/hashing/detail/families/simhash.ipp>
#include <memwall/hashing/detail/families/wta.ipp>
#endif
