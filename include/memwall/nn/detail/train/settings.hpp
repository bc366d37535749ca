#pragma once

// Checks the options of training, and settles what they leave open.

#include <bit>
#include <memwall/nn/detail/building.hpp>
#include <memwall/nn/detail/train/set_statistics.hpp>
#include <memwall/nn/training.hpp>

namespace memwall::nn::detail {

[[gnu::cold]] inline const train_options& checked(const train_options& settings) {
  require_within("nn::network::train: epochs", settings.epochs, 0, 1U << 30);
  require_within("nn::network::train: batch_size", settings.batch_size, 0, 1U << 20);
  require_within("nn::network::train: group_size", settings.group_size, 1, 1U << 20);
  require_within("nn::network::train: decay", settings.decay, 0, 1e6);
  require_within("nn::network::train: gradient_floor", settings.gradient_floor, 0, 1);
  require_within("nn::network::train: held_out", settings.held_out, 0, 100'000);
  require_within("nn::network::train: rerank.negatives", settings.rerank.negatives, 0, 1024);
  return settings;  // NOLINT(bugprone-return-const-ref-from-parameter): the caller names it
}

/// One for each layer.
template <class...>
[[gnu::cold]] std::vector<any_optimiser> suited_optimisers(const any_optimiser& given,
                                                           const model& net, input_kind inputs,
                                                           std::size_t batch_size) {
  std::vector<any_optimiser> suited;
  for (const layer_state& layer : net.layers) {
    layer_role role = layer_role::hidden;
    if (suited.empty()) {
      role = inputs.is_table ? layer_role::table_input : layer_role::bag_input;
    } else if (&layer == &net.layers.back()) {
      role = inputs.is_table ? layer_role::table_output : layer_role::bag_output;
    } else if (!inputs.is_table && starts_as_copy(net, suited.size(), false)) {
      role = layer_role::bag_hidden;
    }
    const bool is_last = &layer == &net.layers.back();
    suited.push_back(given.suited_to({role, layer.shape.inputs, batch_size, layer.state_size(),
                                      is_last ? net.labels : layer.shape.width, inputs.length,
                                      is_last ? 1 : layer.shape.active_share()}));
    const std::size_t size = suited.back().state_size(layer.weights.cols());
    require_within("nn::network::train: the optimiser's state_size", size, 0, 1U << 28);
    if (!layer.optimiser.empty() && size != layer.state_size()) {
      fail("nn::network::train: the optimiser keeps ", size, " floats for a row, and the one used ",
           "before kept ", layer.state_size(),
           "; go on with the same optimiser, or drop its state");
    }
  }
  return suited;
}

/// A table needs more steps than bags do. With under 16 in an epoch, rare labels go unlearned.
template <class...>
std::size_t usual_batch(const set_statistics<>& set) noexcept {
  const std::size_t size = set.labelled.size();
  const bool is_table = set.inputs.is_table;
  const std::size_t least =
      std::clamp<std::uint64_t>(set.so_far.samples / (is_table ? 192 : 16), 1, 16);
  return std::clamp<std::size_t>(std::bit_floor(size / (is_table ? 192 : 32)),
                                 std::bit_floor(least), 256);
}

}  // namespace memwall::nn::detail
