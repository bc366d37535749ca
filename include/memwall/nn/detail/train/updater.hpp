#pragma once

#include <algorithm>
#include <memwall/nn/detail/layers/signals.hpp>
#include <memwall/nn/optimisers.hpp>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

namespace memwall::nn::detail {

/// Sums a batch's terms row by row, in the order of the groups, and has the optimiser apply each
/// sum. So a row is written once a step, and threads change nothing. It is one worker's scratch.
class updater {
 public:
  /// `seed` decides how bfloat16 rounds. Throws `numeric_error` if a row overflows.
  template <class...>
  void update(model& net, const layer_scratch& room, std::span<const group> groups,
              std::size_t partition, const row_update& rule, std::uint64_t seed) {
    for (std::size_t number = 0; number < net.layers.size(); ++number) {
      sort_terms(groups, number, partition, net.layers[number].weights.rows());
      update_rows(net.layers[number], number, rule, seed + number, room);
    }
  }

  /// Streams in what the terms point to, once a step. Other cores wrote it, and to wait for each
  /// row as it is needed takes several times as long.
  void fetch_sources(const model& net, std::span<const group> groups, std::uint64_t step) {
    if (std::exchange(fetched_step_, step) == step) {
      return;
    }
    std::size_t room = cache_bytes;
    const auto fetch = [&](const padded_matrix<float>& rows) {
      const std::size_t size = rows.stride() * sizeof(float);
      for (std::size_t row = 0; row < rows.rows() && room >= size; ++row, room -= size) {
        memwall::detail::prefetch_bytes(rows[row], size);
      }
    };
    for (const group& each : groups) {
      for (std::size_t number = 0; number < each.layers.size(); ++number) {
        const layer_kind kind = net.layers[number].shape.kind;
        if (kind == layer_kind::sparse_input) {
          fetch(each.layers[number + 1].input_gradients);
        } else if (kind == layer_kind::lsh) {
          fetch(each.layers[number].inputs);
        }
      }
    }
  }

 private:
  static constexpr std::size_t cache_bytes = 384 * std::size_t{1024};

  template <class...>
  void sort_terms(std::span<const group> groups, std::size_t number, std::size_t partition,
                  std::size_t rows) {
    std::size_t count = 0;
    for (const group& each : groups) {
      count += each.layers[number].terms[partition].size();
    }
    rows_.reset(std::min(count, rows));
    ends_.assign(count + 1, 0);
    slots_.clear();
    for (const group& each : groups) {
      for (const term& part : each.layers[number].terms[partition]) {
        slots_.push_back(rows_.add(part.row));
        ++ends_[slots_.back() + 1];
      }
    }
    ends_.resize(rows_.size() + 1);
    std::partial_sum(ends_.begin(), ends_.end(), ends_.begin());
    sorted_.resize(count);
    const std::uint32_t* slot = slots_.data();
    for (const group& each : groups) {
      for (const term& part : each.layers[number].terms[partition]) {
        sorted_[ends_[*slot++]++] = part;
      }
    }
  }

  template <class...>
  void update_rows(layer_state& layer, std::size_t number, const row_update& rule,
                   std::uint64_t seed, const layer_scratch& room) {
    vector_rows& weights = layer.weights;
    const std::size_t state_size = layer.state_size();
    const auto ids = rows_.ids();
    spare_.reshape(2, weights.cols());
    float* const gradient = spare_[0];
    for (std::size_t slot = 0, start = 0; slot < ids.size(); start = ends_[slot++]) {
      const std::size_t next = ids[std::min(slot + simd::rows_ahead, ids.size() - 1)];
      weights.prefetch(next);
      memwall::detail::prefetch_bytes(layer.optimiser.data() + (next * state_size),
                                      state_size * sizeof(float));

      const std::uint32_t row = ids[slot];
      const auto terms = std::span<const term>{&sorted_[start], ends_[slot] - start};
      dispatch(room.set,
               [&](auto target) { sum_terms(target, terms, gradient, weights.stride()); });
      const std::span values{weights.open(row, spare_[1]), weights.cols()};
      rule(values, {gradient, weights.cols()},
           {layer.optimiser.data() + (row * state_size), state_size});
      layer.write(row, values.data(), seed);
      if (!memwall::detail::is_finite(
              dispatch(room.set, [&](auto target) { return sum_of_squares(target, values); }))) {
        fail<numeric_error>("row ", row, " of layer ", number, " overflows");
      }
    }
    const std::size_t size = weights.row_bytes() + (state_size * sizeof(float));
    room.done->add_read(ids.size() * size, ids.size());
    room.done->add_write(ids.size() * size, ids.size());
    count_sums(*room.done, (sorted_.size() + (3 * ids.size())) * weights.cols());
  }

  std::uint64_t fetched_step_ = 0;
  hashing::detail::id_slots rows_;
  std::vector<std::uint32_t> slots_;
  std::vector<std::size_t> ends_;
  std::vector<term> sorted_;
  padded_matrix<float> spare_;  ///< A gradient, and a widened row.
};

}  // namespace memwall::nn::detail
