#pragma once

// The matrix products of layers, and the whole rows of inputs that they need.
// `room` is a `passes`.

#include <memwall/nn/detail/layers/signals.hpp>

namespace memwall::nn::detail {

matrix_view<const float> all_weights(const vector_rows& weights, auto& room) {
  weights.gather(selection{weights.rows()}.part(0, none, room.ids), room.rows, *room.done);
  return {room.rows.starts[0], weights.rows(), weights.cols(), weights.stride()};
}

void multiply(matrix_view<const float> left, matrix_view<const float> right,
              matrix_view<float> result, auto& room) {
  room.packed.pack(room.done->set, right);
  room.packed.multiply(left, result);
  // Some columns of a transposed matrix count as the same share of the rows that lie in memory.
  const auto touch = [&](auto matrix, std::size_t first, std::size_t count, use how) {
    const std::size_t all = matrix.rows();
    const auto lying = matrix.col_stride() == 1 ? matrix : matrix.transposed();
    for (std::size_t row = first * lying.rows() / all;
         room.done->is_tracing && row < (first + count) * lying.rows() / all; ++row) {
      room.done->touch(&lying(row, 0), lying.row_stride() * sizeof(float), how);
    }
  };
  touch(right, 0, right.rows(), use::read);
  room.done->count_packing(&room.packed, right.rows(), right.cols());
  room.done->count_product(&room.packed, left.rows(), left.cols(), right.cols(),
                           [&](std::size_t first, std::size_t count) {
                             touch(left, first, count, use::read);
                             touch(result, first, count, use::write);
                           });
}

/// Writes `factor` times each value of `sparse` to its place in `whole`, and ends each row with 1.
/// The caller counts the instructions.
void scatter(const ragged_rows<feature>& sparse, float factor, padded_matrix<float>& whole,
             auto& done) {
  for (std::size_t row = 0; row < sparse.rows(); ++row) {
    float* const values = whole[row];
    for (const feature each : sparse[row]) {
      values[each.id] = factor * each.value;
    }
    values[whole.cols() - 1] = 1;
    done.touch(values, std::min(whole.stride() * sizeof(float), 64 * (sparse[row].size() + 1)),
               use::write);
  }
  done.touch_all(sparse.values);
}

/// From `own.sparse_inputs`, whose ids are below `width`, to `own.inputs`.
void spread_inputs(layer_signals& own, std::size_t width, auto& done) {
  set_zeros(own.inputs, own.sparse_inputs.rows(), width + 1, done);
  scatter(own.sparse_inputs, 1, own.inputs, done);
  done.count_instructions(5 * own.sparse_inputs.values.size());
}

/// The other way, without the zeros.
void list_inputs(layer_signals& own, auto& done) {
  own.sparse_inputs.clear();
  for (std::size_t row = 0; row < own.inputs.rows(); own.sparse_inputs.end_row(), ++row) {
    for (std::uint32_t col = 0; col + 1 < own.inputs.cols(); ++col) {
      if (own.inputs[row][col] != 0) {
        own.sparse_inputs.values.push_back({col, own.inputs[row][col]});
      }
    }
  }
  done.touch_rows(own.inputs);
  done.count_instructions(6 * own.inputs.rows() * own.inputs.cols());
}

}  // namespace memwall::nn::detail
