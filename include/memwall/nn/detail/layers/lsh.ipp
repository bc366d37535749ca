#pragma once

// All that searches a layer's tables in training.

#include <memwall/hashing/families.hpp>
#include <memwall/nn/detail/predict/shortlist.hpp>

namespace memwall::nn::detail {

/// Sets `next.sparse_inputs` to the active neurons, less those that ReLU turns off.
template <class...>
void forward_lsh(const layer_state& layer, layer_signals& own, layer_signals& next,
                 passes<>& room) {
  const layer_shape& shape = layer.shape;
  const auto* const index = layer.index && shape.active < shape.width ? &*layer.index : nullptr;
  if (!room.search) {
    room.search = std::make_shared<searcher<>>(*room.done);
  }
  search_request asked{&layer.weights, index, shape.active, shape.how};
  asked.least = shape.has_relu ? std::numeric_limits<float>::min() : asked.least;
  auto& best = room.search->find(asked, own.inputs.view());
  ragged_rows<feature>& outputs = next.sparse_inputs;
  outputs.clear();
  for (std::size_t row = 0; row < own.inputs.rows(); outputs.end_row(), ++row) {
    const std::span<const scored> found = best[row];
    outputs.values.resize(outputs.values.size() + found.size());
    std::ranges::transform(found, outputs.values.data() + outputs.starts.back(),
                           [](scored each) { return feature{each.id, each.score}; });
  }
  room.done->touch_all(outputs.values, use::write);
  room.done->count_instructions(10 * outputs.values.size());
}

template <class...>
void backward_lsh(const layer_state& layer, layer_signals& own, const layer_signals& next,
                  passes<>& room) {
  list_active(own, next, room, [&](std::size_t row, std::size_t at, feature each) {
    return next.input_gradients[row][next.gradient_col(at, each.id)];
  });
  room.done->touch_rows(next.input_gradients);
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
