#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <memwall/nn/metrics.hpp>
#include <vector>

namespace memwall::nn::detail {

struct known_set {
  std::uint64_t digest;
  std::uint64_t epochs;  ///< That have finished on it.
};

/// What a network knows of all the sets that it has trained on. A set counts once, however often it
/// comes, so chunks add up to their whole. The lists are empty before any training.
struct training_record {
  /// Later sets are not remembered, and so are new each time that they come.
  static constexpr std::size_t most_sets = std::size_t{1} << 16;

  std::vector<std::uint8_t> knows_feature{};
  std::vector<std::uint8_t> knows_label{};  ///< Whether a prediction may name it.
  label_frequencies frequencies{};
  std::vector<known_set> sets{};  ///< Sorted by digest.

  [[nodiscard]] bool is_empty() const noexcept { return knows_feature.empty(); }

  /// `top`, or the number of labels that a prediction may name if that is less.
  [[nodiscard]] std::size_t known_labels_up_to(std::size_t top) const noexcept {
    std::size_t known = is_empty() ? top : 0;
    for (std::size_t label = 0; label < knows_label.size() && known < top; ++label) {
      known += knows_label[label] != 0 ? 1U : 0U;
    }
    return known;
  }

  /// Returns the epochs that have finished on the set, of `all_epochs`.
  std::uint64_t add_set(std::uint64_t digest, const label_frequencies& set,
                        std::uint64_t all_epochs) {
    const auto place = std::ranges::lower_bound(sets, digest, {}, &known_set::digest);
    if (place != sets.end() && place->digest == digest) {
      return place->epochs;
    }
    // A file of version 1 has no digest, so its set is told by its frequencies.
    const bool is_counted =
        sets.empty() && frequencies.samples == set.samples && frequencies.counts == set.counts;
    const std::uint64_t epochs = is_counted ? all_epochs : 0;
    if (sets.size() < most_sets) {
      sets.insert(place, {digest, epochs});
    }
    if (!is_counted) {
      add_frequencies(set);
    }
    return epochs;
  }

  void set_epochs(std::uint64_t digest, std::uint64_t epochs) noexcept {
    const auto place = std::ranges::lower_bound(sets, digest, {}, &known_set::digest);
    if (place != sets.end() && place->digest == digest) {
      place->epochs = epochs;
    }
  }

 private:
  void add_frequencies(const label_frequencies& set) {
    frequencies.samples += set.samples;
    frequencies.counts.resize(set.counts.size());
    knows_label.resize(set.counts.size());
    for (std::size_t label = 0; label < set.counts.size(); ++label) {
      std::uint32_t& count = frequencies.counts[label];
      count += std::min(set.counts[label], std::numeric_limits<std::uint32_t>::max() - count);
      knows_label[label] = count > 0 ? 1 : knows_label[label];
    }
  }
};

}  // namespace memwall::nn::detail
