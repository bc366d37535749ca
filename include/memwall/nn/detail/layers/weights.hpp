#pragma once

// A layer's weights, drawn or copied in and out.

#include <memwall/nn/detail/model.hpp>
#include <memwall/nn/layers.hpp>
#include <string_view>

namespace memwall::nn::detail {

/// Weights that are uniform within `bound`, and biases of zero. `edit(row, values)` may change a
/// row before it is written.
void draw_uniform(layer_state& layer, double bound, random_engine engine, const auto& edit) {
  const bool is_sparse = layer.shape.kind == layer_kind::sparse_input;
  const auto unit = static_cast<float>(bound / 32768);
  const std::size_t drawn = is_sparse ? layer.weights.cols() : layer.shape.inputs;
  std::vector<float> values(layer.weights.stride() + 4);
  for (std::size_t row = 0; row < (is_sparse ? layer.shape.inputs : layer.shape.width); ++row) {
    for (std::size_t col = 0; col < drawn; col += 4) {
      const std::uint64_t bits = engine();
#pragma GCC unroll 4
      for (std::size_t part = 0; part < 4; ++part) {
        values[col + part] =
            unit * static_cast<float>(static_cast<std::int16_t>(bits >> (16 * part)));
      }
    }
    std::fill_n(values.data() + drawn, 4, 0.0F);
    edit(row, std::span{values.data(), drawn});
    layer.write(row, values.data(), 0);
  }
}

template <class...>
layer_weights copy_weights(const layer_state& layer) {
  const vector_rows& rows = layer.weights;
  layer_weights copy{rows.cols(), std::vector<float>(rows.rows() * rows.cols())};
  std::vector<float> spare(rows.stride());
  for (std::size_t row = 0; row < rows.rows(); ++row) {
    std::copy_n(rows.read(row, spare.data()), copy.cols, &copy.values[row * copy.cols]);
  }
  return copy;
}

template <class...>
void check_weights(std::string_view caller, const layer_state& layer,
                   matrix_view<const float> values) {
  const std::size_t cols = layer.weights.cols();
  if (values.rows() != layer.weights.rows() || values.cols() != cols) {
    fail(caller, ": values is ", values.rows(), " x ", values.cols(), "; it must be ",
         layer.weights.rows(), " x ", cols);
  }
  const std::string name = memwall::detail::join_text({caller, ": a weight"});
  for (std::size_t at = 0; at < values.rows() * cols; ++at) {
    require_within(name, values(at / cols, at % cols), -1e15F, 1e15F);
  }
}

/// Calls `on_change(row)` for each row that `values` change.
void write_weights(layer_state& layer, matrix_view<const float> values, const auto& on_change) {
  const std::size_t cols = layer.weights.cols();
  padded_matrix<float> room{2, cols};
  for (std::size_t row = 0; row < values.rows(); ++row) {
    room.copy_from(values.row_range(row, 1));
    if (!std::equal(room[0], room[0] + cols, layer.weights.read(row, room[1]))) {
      on_change(row);
    }
    layer.write(row, room[0], 0);
  }
}

}  // namespace memwall::nn::detail
