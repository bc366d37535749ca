#pragma once

// All that searches a layer's tables in training.

#include <memwall/hashing/families.hpp>
#include <memwall/nn/detail/predict/shortlist.hpp>

namespace memwall::nn::detail {

template <class...>
void forward_lsh(const layer_state& layer, layer_signals& own, padded_matrix<float>& outputs,
                 passes<>& room) {
  const layer_shape& shape = layer.shape;
  const auto* const index = layer.index && shape.active < shape.width ? &*layer.index : nullptr;
  if (!room.search) {
    room.search = std::make_shared<searcher<>>(*room.done);
  }
  auto& best =
      room.search->find({&layer.weights, index, shape.active, shape.how}, own.inputs.view());
  set_zeros(outputs, outputs.rows(), outputs.cols(), *room.done);
  own.active.clear();
  for (std::uint32_t row = 0; row < outputs.rows(); ++row) {
    for (const auto [score, neuron] : best[row]) {
      outputs[row][neuron] = score;
      own.active.push_back({neuron, row, 0});
    }
  }
}

template <class...>
void backward_lsh(const layer_state& layer, layer_signals& own,
                  const padded_matrix<float>& gradients, passes<>& room) {
  for (active_neuron& each : own.active) {
    each.gradient = gradients[each.sample][each.neuron];
  }
  room.done->reread(gradients.size_in_bytes(), 64 * own.active.size(), own.active.size());
  room.backward_active(layer, own);
}

/// As `row_index::refresh`.
template <class...>
std::size_t refresh_tables(layer_state& layer, double drift, counted_context& run) {
  if (layer.index && !layer.index->options.hasher.has_value()) {
    layer.index->options.hasher = hashing::learned_buckets{};
  }
  return layer.index ? layer.index->refresh(layer.weights, drift, run) : 0;
}

/// The LSH negatives of many batches at once, `asked.top` for each of `rows`. They are a few steps
/// old when used, but each bucket is read once for thousands of samples. It sorts the rows by their
/// buckets if it `groups_similar`. The rest is as for `search_samples`.
template <class...>
std::vector<std::uint32_t> retrieve_negatives(const model& net, const sample_source& source,
                                              std::span<std::uint32_t> rows, search_request asked,
                                              bool groups_similar,
                                              matrix_view<const float> embedded,
                                              counted_context& run) {
  std::vector<std::uint32_t> codes(rows.size());
  asked.first_codes = codes.data();
  auto found = search_samples(net, source, {rows.size(), rows.data()}, asked, run, embedded).ids;
  if (groups_similar) {
    ragged_rows<std::size_t> places;
    places.group(asked.index->held().options().buckets, codes, std::identity{});
    const std::vector<std::uint32_t> old_rows(rows.begin(), rows.end());
    const std::vector<std::uint32_t> old_found = found;
    for (std::size_t at = 0; at < rows.size(); ++at) {
      rows[at] = old_rows[places.values[at]];
      std::copy_n(&old_found[places.values[at] * asked.top], asked.top, &found[at * asked.top]);
    }
  }
  return found;
}

MEMWALL_LAZY_DECL const layer_calls& lsh_calls() {
  static constexpr layer_calls calls{forward_lsh, backward_lsh, refresh_tables, retrieve_negatives};
  return calls;
}

}  // namespace memwall::nn::detail
