#pragma once

// All the state of a network, as plain data.

#include <cstddef>
#include <cstdint>
#include <memwall/hashing/detail/row_index.hpp>
#include <memwall/io/vocabulary.hpp>
#include <memwall/nn/detail/layer_shape.hpp>
#include <memwall/nn/detail/training_record.hpp>
#include <optional>
#include <string>
#include <vector>

namespace memwall::nn::detail {

using hashing::detail::context;
using hashing::detail::vector_rows;
using hashing::detail::worker;
using memwall::detail::block;
using memwall::detail::padded_matrix;
namespace simd = memwall::detail::simd;

struct layer_state {
  layer_shape shape;
  vector_rows weights;
  std::optional<hashing::detail::row_index> index{};
  std::vector<float> optimiser{};  ///< The same number of floats for each row.

  [[nodiscard]] std::size_t state_size() const noexcept {
    return optimiser.size() / weights.rows();
  }
};

/// Where training stands. With the seed, it decides all that is drawn next.
struct position {
  std::uint64_t steps = 0;
  std::uint64_t epochs = 0;
  std::uint64_t epoch_samples = 0;  ///< In the epoch under way.
  std::uint64_t samples_done = 0;   ///< Of those.
  std::uint64_t rebuilds = 0;
  std::uint64_t rebuilt_at = 0;    ///< A step.
  std::uint64_t optimiser_at = 0;  ///< The step at which the optimiser's state was made.
  std::uint64_t epoch_digest = 0;  ///< Of the set of the epoch under way. 0 if it is not known.
};

enum class purpose : std::uint8_t { weights, tables, order, negatives, rounding };

struct model {
  std::uint64_t seed = 0;
  bool has_unit_rows = true;
  hashing::detail::storage_choice storage{};
  std::vector<layer_state> layers{};
  position at{};
  training_record record{};  ///< Of all labels, even if the last layer is a part of one.
  io::vocabulary names{};
  std::string note{};

  [[nodiscard]] std::size_t features() const noexcept { return layers.front().shape.inputs; }
  [[nodiscard]] std::size_t labels() const noexcept { return layers.back().shape.width; }

  [[nodiscard]] std::uint64_t seed_for(purpose use, std::uint64_t number) const noexcept {
    using memwall::detail::splitmix64;
    return splitmix64(number, splitmix64(static_cast<std::uint64_t>(use), seed));
  }

  [[nodiscard]] std::uint64_t parameter_bytes() const noexcept {
    std::uint64_t size = 0;
    for (const layer_state& each : layers) {
      size += each.weights.rows() * each.weights.row_bytes();
    }
    return size;
  }

  void drop_optimiser_state() noexcept {
    for (layer_state& each : layers) {
      each.optimiser = std::vector<float>{};
    }
  }

  /// With weights of zero.
  void add_layer(layer_shape shape) {
    layers.push_back({shape, vector_rows{shape.rows(), shape.cols(), storage}});
    if (shape.tables) {
      shape.tables->seed = seed_for(purpose::tables, layers.size());
      layers.back().index.emplace(*shape.tables, layers.back().weights);
    }
  }
};

inline void check(const io::vocabulary& names, std::size_t features, std::size_t labels) {
  if ((names.is_text() && names.words.size() != features) ||
      (!names.labels.empty() && names.labels.size() != labels)) {
    fail("nn::network: names has ", names.words.size(), " words and ", names.labels.size(),
         " labels; it must have none or ", features, ", and none or ", labels);
  }
}

}  // namespace memwall::nn::detail
