#pragma once

#include <memwall/nn/detail/layers/signals.hpp>
#include <memwall/nn/detail/train/group_size.hpp>
#include <memwall/nn/optimisers.hpp>

namespace memwall::nn::detail {

/// Sums a batch's terms row by row, in the order of the groups, and has the optimiser apply each
/// sum. So a row is written once a step, and threads change nothing. It is one worker's scratch.
template <class...>
class updater {
 public:
  /// Each layer has its rule. `seed` decides how bfloat16 rounds. Throws `numeric_error` if a row
  /// overflows.
  void update(model& net, worker& done, std::span<const group> groups, std::size_t partition,
              std::span<const row_update> rules, std::uint64_t seed) {
    for (std::size_t number = 0; number < net.layers.size(); ++number) {
      terms_.clear();
      for (const group& each : groups) {
        const std::vector<term>& own = each.layers[number].terms[partition];
        terms_.insert(terms_.end(), own.begin(), own.end());
        done.touch_all(own);
      }
      rows_.reset(std::min(terms_.size(), net.layers[number].weights.rows()));
      slots_.resize(terms_.size());
      std::transform(terms_.begin(), terms_.end(), slots_.begin(),
                     [&](const term& part) { return rows_.add(part.row); });
      sorted_.group(rows_.size(), slots_, [&](std::size_t at) { return terms_[at]; });
      // The copy and the sorted terms, with their slots and the table that gave those.
      done.touch(this, (terms_.size() * ((2 * sizeof(term)) + 4)) + rows_.size_in_bytes(),
                 use::write);
      done.count_instructions(60 * terms_.size());
      update_rows(net.layers[number], number, rules[number], seed + number, done);
    }
  }

  /// Streams in what the terms point to, once a step. Other cores wrote it, and to wait for each
  /// row as it is needed takes several times as long.
  void fetch_sources(const model& net, std::span<const group> groups, std::uint64_t step,
                     const worker& done) {
    if (std::exchange(fetched_step_, step) == step) {
      return;
    }
    std::size_t room = done.l2_bytes * 3 / 4;
    for (const group& each : groups) {
      for (std::size_t number = 0; number < each.layers.size(); ++number) {
        const layer_kind kind = net.layers[number].shape.kind;
        const auto& rows = kind == layer_kind::sparse_input
                               ? each.layers[number + 1].input_gradients
                               : each.layers[number].inputs;
        const std::size_t size = rows.stride() * sizeof(float);
        for (std::size_t row = 0; kind != layer_kind::dense && row < rows.rows() && room >= size;
             ++row, room -= size) {
          memwall::detail::prefetch_bytes(rows[row], size);
        }
      }
    }
  }

 private:
  void update_rows(layer_state& layer, std::size_t number, const row_update& rule,
                   std::uint64_t seed, worker& done) {
    vector_rows& weights = layer.weights;
    const std::size_t state_size = layer.state_size();
    const auto ids = rows_.ids();
    spare_.reshape(2, weights.cols());
    float* const gradient = spare_[0];
    for (std::size_t slot = 0; slot < ids.size(); ++slot) {
      const std::size_t next = ids[std::min(slot + rows_ahead, ids.size() - 1)];
      weights.prefetch(next);
      memwall::detail::prefetch_bytes(layer.optimiser.data() + (next * state_size),
                                      state_size * sizeof(float));

      const std::uint32_t row = ids[slot];
      dispatch(done.set,
               [&](auto target) { sum_terms(target, sorted_[slot], gradient, weights.stride()); });
      const std::span values{weights.is_bfloat16 ? spare_[1] : weights.floats[row], weights.cols()};
      weights.read(row, values.data());
      rule(values, {gradient, weights.cols()},
           {layer.optimiser.data() + (row * state_size), state_size});
      layer.write(row, values.data(), seed);
      if (!memwall::detail::is_finite(
              dispatch(done.set, [&](auto target) { return sum_of_squares(target, values); }))) {
        fail<numeric_error>("row ", row, " of layer ", number, " overflows");
      }
    }
    count_update(layer, done);
  }

  void count_update(const layer_state& layer, worker& done) const {
    const vector_rows& weights = layer.weights;
    const std::size_t state = layer.state_size() * sizeof(float);
    for (std::size_t slot = 0; done.is_tracing && slot < rows_.size(); ++slot) {
      for (const term& part : sorted_[slot]) {
        done.touch(part.source, weights.stride() * sizeof(float));
      }
      const std::uint32_t row = rows_.ids()[slot];
      weights.touch(row, done, use::stored_write);
      done.touch(&layer.optimiser, state, use::stored_write, state < 64 ? row * state / 64 : row);
    }
    done.count_sums((terms_.size() + (4 * rows_.size())) * weights.stride());
    done.count_instructions(5 * terms_.size());
    done.count_vectors((terms_.size() * (weights.stride() / 12)) +
                       (rows_.size() * instructions_for::update(weights, layer.state_size())));
  }

  std::uint64_t fetched_step_ = 0;
  id_slots<> rows_;
  std::vector<std::uint32_t> slots_;
  std::vector<term> terms_;
  ragged_rows<term> sorted_;
  padded_matrix<float> spare_;  ///< A gradient, and a widened row.
};

}  // namespace memwall::nn::detail
