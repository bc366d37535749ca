#pragma once

#include <algorithm>
#include <cstdint>
#include <memwall/nn.hpp>
#include <utility>
#include <vector>

#include "support/random_data.hpp"

namespace support {

/// Each sample has one or two labels, two features that belong to each of them, and one of noise.
struct toy_set {
  toy_set(std::size_t rows, std::uint32_t label_count, std::uint64_t seed = 0)
      : options{.features = 2 * std::size_t{label_count}, .labels = label_count},
        features(rows),
        labels(rows) {
    memwall::random_engine engine{seed};
    const auto below = [&](std::uint32_t end) {
      return static_cast<std::uint32_t>(uniform_below(engine, end));
    };
    for (std::size_t row = 0; row < rows; ++row) {
      for (std::uint32_t left = 1 + below(2); left > 0; --left) {
        const std::uint32_t label = below(label_count);
        labels[row].push_back(label);
        features[row].emplace_back(label, 1);
        features[row].emplace_back(label_count + (label / 2), 0.5);
      }
      features[row].emplace_back(below(2 * label_count), 0.25);
    }
  }

  [[nodiscard]] memwall::nn::network network(std::vector<memwall::nn::any_layer> layers) const {
    memwall::nn::network_options settings = options;
    settings.layers = std::move(layers);
    return memwall::nn::network{settings};
  }

  [[nodiscard]] double precision(const memwall::nn::network& net) const {
    return precision_at(1, net.predict(features), labels);
  }

  memwall::nn::network_options options;
  std::vector<std::vector<std::pair<std::uint32_t, float>>> features;
  std::vector<std::vector<std::uint32_t>> labels;
};

/// Sends everything to one bucket, so that a search of the tables finds every neuron.
struct one_bucket {
  [[nodiscard]] static one_bucket draw(std::size_t /*dimensions*/,
                                       memwall::random_engine& /*engine*/) {
    return {};
  }
  [[nodiscard]] static std::size_t tables() { return 1; }
  [[nodiscard]] static std::size_t buckets() { return 1; }
  static void hash(memwall::matrix_view<const float> /*vectors*/,
                   memwall::matrix_view<std::uint32_t> codes) {
    std::fill_n(codes.data(), codes.rows(), 0);
  }
};

inline std::vector<std::vector<float>> all_weights(const memwall::nn::network& net) {
  std::vector<std::vector<float>> all(net.layers());
  for (std::size_t layer = 0; layer < all.size(); ++layer) {
    all[layer] = net.weights(layer).values;
  }
  return all;
}

}  // namespace support
