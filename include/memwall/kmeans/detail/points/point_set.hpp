#pragma once

#include <cstddef>
#include <cstdint>
#include <memwall/core/detail/padded_matrix.hpp>
#include <memwall/hardware/context.hpp>
#include <memwall/kmeans/detail/kernels/types.hpp>
#include <span>

namespace memwall::kmeans::detail {

using memwall::detail::fail;
using memwall::detail::function_ref;
using double_matrix = memwall::detail::padded_matrix<double>;

/// Someone else's points, or some of them. Only its two functions know their element: all other
/// code sees padded rows of doubles, and so is compiled once.
struct point_set {
  static constexpr std::size_t most_batch = 64;  ///< The most rows that are read at once.
  static constexpr std::size_t most_block_rows = 4096;

  any_matrix source{};
  void (*read)(const any_matrix&, row_list, row_batch) = nullptr;
  /// Null unless the elements are bytes that need no quantising.
  row_scale (*encode_bytes)(const void*, std::size_t, float, std::int16_t*) = nullptr;
  std::size_t element_bytes = 0;
  int digits = 0;         ///< Significant bits of a value.
  bool is_whole = false;  ///< Whether every value is an integer.

  std::size_t rows = source.rows();
  std::size_t cols = source.cols();
  bool spherical = false;  ///< Rows are read at unit length.
  std::span<const double> weights{};
  bool has_own_weights = false;  ///< Then `weights` has one for each of these, not of the source.
  const std::size_t* chosen = nullptr;  ///< If not null, row i is this row of the source.
  std::size_t offset = 0;               ///< Otherwise it is row `offset` + i.

  [[nodiscard]] std::size_t stride() const noexcept {
    return memwall::detail::round_up(cols, double_padding);
  }
  [[nodiscard]] std::size_t row_bytes() const noexcept { return cols * element_bytes; }
  /// What a pass goes through: the points and their labels.
  [[nodiscard]] std::size_t pass_bytes() const noexcept { return rows * (row_bytes() + 4); }
  [[nodiscard]] std::size_t source_row(std::size_t row) const noexcept {
    return chosen == nullptr ? offset + row : chosen[row];
  }
  [[nodiscard]] double weight(std::size_t row) const noexcept {
    return weights.empty() ? 1 : weights[has_own_weights ? row : source_row(row)];
  }
  [[nodiscard]] bool is_own_code() const noexcept {
    return encode_bytes != nullptr && source.col_stride() == 1 && !spherical;
  }

  /// Rows that take some tens of microseconds. It depends on the shape alone, as sums over blocks
  /// do.
  [[nodiscard]] std::size_t block_rows() const noexcept {
    return memwall::detail::round_up(
        std::clamp<std::size_t>((std::size_t{1} << 17) / cols, 1, most_block_rows), tile_points);
  }

  /// `source_rows` outlives the result. Not for points with their own weights.
  [[nodiscard]] point_set subset(std::span<const std::size_t> source_rows) const noexcept {
    point_set some = *this;
    some.rows = source_rows.size();
    some.chosen = source_rows.data();
    return some;
  }
};

using chunk_visitor = function_ref<void(const point_set&)>;

/// row_reader.hpp defines it, for the elements of a `point_matrix`.
template <class Element>
point_set points_of(matrix_view<const Element> points, const context& run,
                    std::span<const double> weights = {}, bool spherical = false);

}  // namespace memwall::kmeans::detail
