#pragma once

// All the state of a network, as plain data.

#include <memwall/hashing/detail/index/row_index.hpp>
#include <memwall/io/vocabulary.hpp>
#include <memwall/nn/detail/layer_shape.hpp>
#include <memwall/nn/detail/rerank/reranker.hpp>
#include <memwall/nn/detail/train/training_record.hpp>
#include <memwall/nn/scaling.hpp>
#include <optional>
#include <string>

namespace memwall::nn::detail {

struct layer_state {
  layer_shape shape;
  vector_rows weights;
  std::optional<row_index<>> index{};
  std::vector<float> optimiser{};  ///< The same number of floats for each row.

  [[nodiscard]] std::size_t state_size() const noexcept {
    return optimiser.size() / weights.rows();
  }

  void write(std::size_t row, const float* values, std::uint64_t seed) {
    weights.write(row, values, seed);
    if (index) {
      index->mark_changed(row);
    }
  }
};

/// The rows that one MPI rank holds. They go round the ranks, so that frequent ids spread evenly.
struct shard {
  std::uint32_t rank = 0;
  std::uint32_t ranks = 1;
  bool is_whole = true;  ///< The network is not over MPI at all.

  [[nodiscard]] bool owns(std::size_t id) const noexcept { return id % ranks == rank; }
  [[nodiscard]] std::size_t rows_among(std::size_t ids) const noexcept {
    return std::max<std::size_t>((ids + ranks - 1 - rank) / ranks, 1);
  }
  [[nodiscard]] std::uint32_t id_at(std::uint32_t row) const noexcept {
    return (row * ranks) + rank;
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

/// The samples that have never been trained on, so that they can judge the network.
struct spared_samples {
  std::uint64_t below = 0;              ///< All whose keys are below this.
  std::vector<std::uint64_t> chunks{};  ///< The digests of small sets that each spare some.
  std::uint64_t in_chunks = 0;          ///< How many those have spared.
};

enum class purpose : std::uint8_t { weights, tables, order, negatives, rounding, scorers, replay };

inline constexpr std::size_t usual_shortlist = 32;
inline constexpr std::size_t longest_shortlist = 1024;

struct model {
  shard part{};            ///< Of the last layer's rows.
  std::size_t labels = 0;  ///< In all the parts, as is the record.
  std::uint64_t seed = 0;
  bool has_unit_rows = true;
  bool is_bfloat16 = false;
  bool wants_huge_pages = true;
  /// Not if its first weights were given, or are older than any scaling.
  bool learns_scaling = false;
  bool has_relu_if_table = false;  ///< After its first layer.
  bool has_given_weights = false;
  feature_scaling scaling{};
  io::vocabulary names{};
  std::vector<layer_state> layers{};
  position at{};
  training_record record{};
  std::string note{};
  /// The labels that are re-ranked for a sample, and that share its probability.
  std::size_t shortlist = usual_shortlist;
  reranker rerank{};
  spared_samples spared{};

  [[nodiscard]] std::size_t features() const noexcept { return layers.front().shape.inputs; }

  [[nodiscard]] std::uint64_t seed_for(purpose use, std::uint64_t number) const noexcept {
    using memwall::detail::splitmix64;
    return splitmix64(number, splitmix64(static_cast<std::uint64_t>(use), seed));
  }

  [[nodiscard]] memory_use memory() const noexcept {
    memory_use used;
    for (const layer_state& each : layers) {
      used.parameters += bytes{each.weights.rows() * each.weights.row_bytes()};
      used.optimiser += bytes{each.optimiser.size() * sizeof(float)};
      used.tables += bytes{each.index ? each.index->size_in_bytes() : 0};
    }
    for (const label_scorer& each : rerank.scorers) {
      used.scorers += bytes{sizeof each + (each.weights.size() * sizeof(scorer_weight))};
    }
    return used;
  }

  /// What a ledger's pieces belong to. The scorers are taken to have 12 bytes for each of 100
  /// features.
  [[nodiscard]] std::uint64_t stored_bytes() const noexcept {
    std::uint64_t size = 1200 * rerank.scorers.size();
    for (const layer_state& each : layers) {
      size += each.weights.rows() * each.weights.row_bytes();
    }
    return size;
  }

  /// Whether a prediction may name this row of the last layer.
  [[nodiscard]] bool may_predict(std::uint32_t row) const noexcept {
    return record.is_empty() || record.knows_label[part.id_at(row)] != 0;
  }

  void drop_optimiser_state() noexcept {
    for (layer_state& each : layers) {
      each.optimiser = std::vector<float>{};
    }
  }
};

}  // namespace memwall::nn::detail
