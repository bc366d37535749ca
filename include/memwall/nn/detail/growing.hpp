#pragma once

// Gives a model more features and labels. Their weights start at zero, and no other changes.

#include <memwall/nn/detail/building.hpp>

namespace memwall::nn::detail {

/// The layer with the shape `grown`. Its biases stay last. A row that grows loses its optimiser's
/// state, whose layout only the optimiser knows.
template <class...>
layer_state grown_layer(const model& net, const layer_state& old, const layer_shape& grown) {
  layer_state layer{grown, {grown.rows(), grown.cols(), net.is_bfloat16, net.wants_huge_pages}};
  const std::size_t cols = old.weights.cols();
  const std::size_t size = cols == grown.cols() ? old.state_size() : 0;
  layer.optimiser.resize(grown.rows() * size);
  std::vector<float> spare(layer.weights.stride());
  std::vector<float> values(layer.weights.stride());
  for (std::size_t row = 0; row < old.weights.rows(); ++row) {
    const bool is_biases = grown.kind == layer_kind::sparse_input && row == old.shape.inputs;
    const std::size_t to = is_biases ? grown.inputs : row;
    const float* const from = old.weights.read(row, spare.data());
    std::copy_n(from, cols - 1, values.begin());
    values[grown.cols() - 1] = from[cols - 1];
    layer.weights.write(to, values.data(), 0);
    std::copy_n(old.optimiser.data() + (row * size), size, layer.optimiser.data() + (to * size));
  }
  if (old.index) {
    layer.index.emplace(old.index->options, grown.rows(), grown.cols());
  }
  return layer;
}

/// It leaves the names to the caller. If it throws, the model is as it was.
template <class...>
void grow(model& net, std::size_t features, std::size_t labels, const std::string& caller) {
  require_within(caller + ": features", features, net.features(), none - 1);
  require_within(caller + ": labels", labels, net.labels, none - 1);
  std::vector<std::pair<std::size_t, layer_state>> replacements;
  for (std::size_t number = 0; number < net.layers.size(); ++number) {
    const layer_state& old = net.layers[number];
    const bool is_last = number + 1 == net.layers.size();
    layer_shape shape = old.shape;
    shape.inputs = number == 0 ? features : shape.inputs;
    shape.width = is_last ? net.part.rows_among(labels) : shape.width;
    require_within(caller + ": weights in a row", shape.cols(), 1, (1U << 24) + 1);
    if (shape.inputs != old.shape.inputs || shape.width != old.shape.width) {
      replacements.emplace_back(number, grown_layer(net, old, shape));
      index_if_hidden(replacements.back().second, is_last);
    }
  }
  const auto each_list = [&](const auto& visit) {
    visit(net.scaling.factors, features);
    visit(net.record.knows_feature, features);
    visit(net.record.knows_label, labels);
    visit(net.record.frequencies.counts, labels);
    visit(net.rerank.scorers, labels);
  };
  each_list([](auto& list, std::size_t size) { list.reserve(list.empty() ? 0 : size); });
  each_list([](auto& list, std::size_t size) { list.resize(list.empty() ? 0 : size); });
  for (auto& [number, layer] : replacements) {
    net.layers[number] = std::move(layer);
  }
  net.labels = labels;
}

/// `network::grow`, for numbered features and labels.
template <class...>
void grow_numbered(model& net, std::size_t features, std::size_t labels,
                   const std::string& caller) {
  if ((net.names.is_text() && features != net.features()) ||
      (!net.names.labels.empty() && labels != net.labels)) {
    fail(caller, ": those ids have names; call add_words or add_labels");
  }
  grow(net, features, labels, caller);
}

/// `network::add_words` and `network::add_labels`.
template <class...>
void add_names(model& net, const std::vector<std::string>& added, bool are_words,
               const std::string& caller) {
  std::vector<std::string>& held = are_words ? net.names.words : net.names.labels;
  if (held.empty()) {
    fail(caller, ": the network must have ", are_words ? "words" : "named labels", "; call grow");
  }
  std::vector<std::string> all = held;
  all.insert(all.end(), added.begin(), added.end());
  grow(net, are_words ? all.size() : net.features(), are_words ? net.labels : all.size(), caller);
  held = std::move(all);
}

}  // namespace memwall::nn::detail
