#pragma once

#include <algorithm>
#include <cmath>
#include <memwall/nn/metrics.hpp>
#include <vector>

namespace memwall::nn::detail {

struct hashed_sample {
  std::uint64_t hash;
  std::uint32_t row;
  bool is_repeat = false;  ///< Whether an earlier set has counted it.
};

/// A bottom-k sketch: the least hashes of the samples that have been counted, once for each sample.
/// It is exact until it is full, and from then on a uniform sample of them.
struct sample_sketch {
  std::vector<std::uint64_t> hashes{};  ///< Sorted.
  std::size_t capacity = std::size_t{1} << 18;

  /// Of the samples that have been counted, it has all whose hashes are below this.
  [[nodiscard]] std::uint64_t limit() const {
    return hashes.size() < capacity ? UINT64_MAX : hashes.back();
  }

  static void sort(auto& set) {
    std::sort(set.begin(), set.end(), [](const auto& a, const auto& b) {
      return a.hash != b.hash ? a.hash < b.hash : a.row < b.row;
    });
  }

  /// Sorts a set by hash, and marks its repeats if it overlaps the earlier sets. Among the samples
  /// that the sketch cannot tell of, it marks as large a share, at random.
  void mark_repeats(auto& set) const {
    sort(set);
    std::size_t told = 0;
    std::size_t repeats = 0;
    std::size_t single_matches = 0;
    std::size_t doubletons = 0;
    for (std::size_t first = 0; first < set.size() && set[first].hash < limit(); first = told) {
      const auto [low, high] =
          std::equal_range(hashes.data(), hashes.data() + hashes.size(), set[first].hash);
      const auto earlier = static_cast<std::size_t>(high - low);
      for (; told < set.size() && set[told].hash == set[first].hash; ++told) {
        set[told].is_repeat = told - first < earlier;
      }
      repeats += std::min(told - first, earlier);
      single_matches += told - first == 1 && earlier == 1 ? 1U : 0U;
      doubletons += told - first == 2 ? 1U : 0U;
    }
    const bool overlaps = is_overlap(single_matches, doubletons, told);
    for (std::size_t at = 0; at < set.size(); ++at) {
      const bool is_drawn = set[at].hash % (1U << 24) * told < repeats << 24;
      set[at].is_repeat = overlaps && (at < told ? set[at].is_repeat : is_drawn);
    }
  }

  /// Disjoint chunks of data with duplicates have samples in common too. For sets of n and m, at
  /// most about 2 d n m / (n^2 + m^2) come just once in each, where d come just twice within one of
  /// them (after Good and Turing), and never half of a set. An overlap is well beyond that.
  [[nodiscard]] bool is_overlap(std::size_t matches, std::size_t doubletons,
                                std::size_t size) const {
    if (matches == 0 || 2 * matches > std::min(size, hashes.size())) {
      return matches > 0;
    }
    for (std::size_t first = 0, end = 0; first < hashes.size(); first = end) {
      while (end < hashes.size() && hashes[end] == hashes[first]) {
        ++end;
      }
      doubletons += end - first == 2 ? 1U : 0U;
    }
    const double ratio = static_cast<double>(size) / static_cast<double>(hashes.size());
    const double by_chance = 2 * static_cast<double>(doubletons + 1) / (ratio + (1 / ratio));
    return static_cast<double>(matches) > by_chance + (5 * std::sqrt(by_chance)) + 1;
  }

  /// After `mark_repeats`. It merges from the back, so that a small set costs little.
  void add(auto set) {
    std::erase_if(set, [end = limit()](const auto& it) { return it.is_repeat || it.hash >= end; });
    const std::size_t count = std::min(set.size(), capacity);
    hashes.resize(hashes.size() + count);
    std::uint64_t* end = hashes.data() + hashes.size() - count;
    for (std::size_t left = count; left > 0; --left) {
      std::uint64_t* const place = std::upper_bound(hashes.data(), end, set[left - 1].hash);
      std::copy_backward(place, end, end + left);
      place[left - 1] = set[left - 1].hash;
      end = place;
    }
    hashes.resize(std::min(hashes.size(), capacity));
  }
};

/// What a network knows of all the sets that it has trained on. The lists are empty before any.
struct training_record {
  /// The epochs of later sets are not remembered.
  static constexpr std::size_t most_sets = std::size_t{1} << 16;

  std::vector<std::uint8_t> knows_feature{};
  std::vector<std::uint8_t> knows_label{};  ///< Whether a prediction may name it.
  label_frequencies frequencies{};
  std::vector<std::uint64_t> digests{};  ///< Of the sets, sorted.
  std::vector<std::uint64_t> epochs{};   ///< That have finished on each of those.
  sample_sketch samples{};

  [[nodiscard]] bool is_empty() const noexcept { return knows_feature.empty(); }

  /// `top`, or the number of labels that a prediction may name if that is less.
  [[nodiscard]] std::size_t known_labels_up_to(std::size_t top) const noexcept {
    std::size_t known = is_empty() ? top : 0;
    for (std::size_t label = 0; label < knows_label.size() && known < top; ++label) {
      known += knows_label[label] != 0 ? 1U : 0U;
    }
    return known;
  }
};

}  // namespace memwall::nn::detail
