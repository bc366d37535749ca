#pragma once

// What becomes of a centroid whose points have all left, or weigh nothing.

#include <concepts>
#include <cstdint>
#include <memwall/core/matrix_view.hpp>
#include <span>
#include <type_traits>

namespace memwall::kmeans {

/// The default. Empty clusters take the distinct points that are farthest from their own centroids,
/// but never a cluster's last.
struct farthest_point final {};

/// The centroid stays, and may win points back.
struct keep_centroid final {};

namespace detail {

/// Those that every back end takes.
template <class Policy>
concept our_empty_policy = std::same_as<std::remove_cvref_t<Policy>, keep_centroid> ||
                           std::same_as<std::remove_cvref_t<Policy>, farthest_point>;

}  // namespace detail

/// One of those, or a type whose `refill(points, labels, empty, centroids)` may move the centroids
/// of the `empty` clusters. It is called in each iteration that has any, after the others have
/// moved.
template <class Policy, class Element>
concept empty_cluster_policy =
    detail::our_empty_policy<Policy> ||
    requires(Policy& policy, matrix_view<const Element> points,
             std::span<const std::uint32_t> numbers,
             matrix_view<double> centroids) { policy.refill(points, numbers, numbers, centroids); };

}  // namespace memwall::kmeans
