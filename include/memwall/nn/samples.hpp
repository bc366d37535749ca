#pragma once

#include <concepts>
#include <cstddef>
#include <span>  // For the range concepts: all of <ranges> is slow to compile.
#include <type_traits>
#include <utility>

namespace memwall::nn {
namespace detail {

template <class Matrix>
concept eigen_row_major = requires { typename Matrix::InnerIterator; } && Matrix::IsRowMajor != 0;

template <class Rows>
concept range_of_rows =
    std::ranges::random_access_range<const Rows> && std::ranges::sized_range<const Rows> &&
    std::ranges::forward_range<std::ranges::range_reference_t<const Rows>>;

template <class Rows>
using row_element = std::ranges::range_value_t<std::ranges::range_reference_t<const Rows>>;

/// An integer, and not a character or a truth value.
template <class T>
concept id_number =
    std::integral<T> && !std::same_as<T, bool> &&
    (std::same_as<T, std::make_signed_t<T>> || std::same_as<T, std::make_unsigned_t<T>>);

template <class Pair>
// NOLINTNEXTLINE(modernize-type-traits): the variable would be an error for other types
concept id_and_value = requires { requires std::tuple_size<Pair>::value == 2; } &&
                       id_number<std::remove_cvref_t<std::tuple_element_t<0, Pair>>> &&
                       std::is_arithmetic_v<std::remove_cvref_t<std::tuple_element_t<1, Pair>>>;

template <class Rows>
std::size_t row_count(const Rows& rows) {
  if constexpr (eigen_row_major<Rows>) {
    return static_cast<std::size_t>(rows.rows());
  } else {
    return static_cast<std::size_t>(std::ranges::size(rows));
  }
}

template <range_of_rows Rows>
decltype(auto) row_at(const Rows& rows, std::size_t index) {
  return std::ranges::begin(rows)[static_cast<std::ranges::range_difference_t<const Rows>>(index)];
}

}  // namespace detail

/// One sample a row: a row-major Eigen sparse matrix, or a random-access range of ranges of
/// (id, value) pairs. Ids come in any order, and the values of a repeated id add up.
template <class Rows>
concept feature_rows =
    detail::eigen_row_major<Rows> ||
    (detail::range_of_rows<Rows> && detail::id_and_value<detail::row_element<Rows>>);

/// One sample a row: a random-access range of ranges of label ids. A repeated id counts once.
template <class Rows>
concept label_rows = detail::range_of_rows<Rows> && detail::id_number<detail::row_element<Rows>>;

}  // namespace memwall::nn
