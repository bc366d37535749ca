#pragma once

// The matrix products of layers. `room` is a `passes`.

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

/// Sets `inputs` to the rows of `sparse`, whose ids are below `width`, each followed by `last`.
void spread(const ragged_rows<feature>& sparse, std::size_t width, float last,
            padded_matrix<float>& inputs, auto& done) {
  set_zeros(inputs, sparse.rows(), width + 1, done);
  for (std::size_t row = 0; row < sparse.rows(); ++row) {
    float* const values = inputs[row];
    for (const feature each : sparse[row]) {
      values[each.id] = each.value;
    }
    values[width] = last;
  }
  done.touch_all(sparse.values);
  done.count_instructions(5 * sparse.values.size());
}

}  // namespace memwall::nn::detail
