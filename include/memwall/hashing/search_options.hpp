#pragma once

// What a `vector_index` is given, and what it returns.

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memwall/hashing/hasher.hpp>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace memwall::hashing {

enum class metric : std::uint8_t {
  euclidean,  ///< The score is the distance, and the least is the best.
  cosine,     ///< The cosine with a vector of zeros is 0.
  inner_product,
};

/// What a search reads of each vector in the buckets that it looks into. It then reads the finer
/// forms below it, but only of those vectors that may still be among the best.
enum class code : std::uint8_t {
  automatic,  ///< By the dimensions, or by a machine.
  sign_bits,  ///< A bit for each dimension, after a Hadamard rotation. Up to 16,384 dimensions.
  int8,       ///< A byte for each dimension, after that rotation.
  floats,     ///< The vector as it was given.
};

struct vector_index_options {
  hashing::metric metric = hashing::metric::euclidean;
  /// Puts the vectors into buckets, by its first table. `learned_buckets{}` unless you give one.
  any_hasher partition{};
  hashing::code code = hashing::code::automatic;
  /// If not, the finest form is int8, and scores are estimates.
  bool keeps_vectors = true;
  std::span<const std::uint64_t>
      ids{};  ///< One for each row, all distinct; or none, for 0, 1, 2...
  std::uint64_t seed = 0;
  /// One for each dimension, or none. The index only keeps them. As the `names` of
  /// `io::table_options`, they put the columns of a file of queries in its order.
  std::vector<std::string> names{};
};

struct search_options {
  /// The share of the true answer to find, on average over queries. Above 0; 1 is an exact scan.
  double recall = 0.95;
  /// Whether an id may be returned. A search on several threads calls it from all of them.
  std::function<bool(std::uint64_t)> filter{};
};

/// For each query, the vectors that were found. The best is first, and equal ones are in order of
/// id.
struct matches {
  std::vector<std::uint64_t> ids{};
  std::vector<float> scores{};
  std::vector<std::size_t> ends{};  ///< Where each query's part of those two ends.

  [[nodiscard]] std::size_t queries() const noexcept { return ends.size(); }
  [[nodiscard]] std::span<const std::uint64_t> ids_of(std::size_t query) const {
    return std::span{ids}.first(ends.at(query)).subspan(query == 0 ? 0 : ends[query - 1]);
  }
  [[nodiscard]] std::span<const float> scores_of(std::size_t query) const {
    return std::span{scores}.first(ends.at(query)).subspan(query == 0 ? 0 : ends[query - 1]);
  }

  friend bool operator==(const matches&, const matches&) = default;
};

namespace detail {

/// The best `top` for each query, or else all within a `radius`.
struct search_goal {
  std::size_t top = 0;
  std::optional<double> radius{};
};

}  // namespace detail
}  // namespace memwall::hashing
