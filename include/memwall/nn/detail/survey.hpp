#pragma once

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <memwall/nn/detail/sample_source.hpp>
#include <memwall/nn/detail/training_record.hpp>
#include <numeric>
#include <span>
#include <vector>

namespace memwall::nn::detail {

/// What training needs to know of the whole set before it starts.
struct survey {
  std::vector<std::uint32_t> labelled;       ///< The rows that have a label.
  label_frequencies frequencies;             ///< In this set.
  std::uint64_t digest = 0;                  ///< Of the labelled samples, in any order.
  std::uint64_t epochs = 0;                  ///< That the network has finished on this set.
  training_record record;                    ///< The network's, with this set added.
  std::vector<std::uint32_t> counts_so_far;  ///< The record's, of the labels that are trained here.

  survey(const sample_source& source, std::size_t rows, const model& net, std::size_t all_labels)
      : frequencies{rows, std::vector<std::uint32_t>(all_labels)}, record{net.record} {
    record.knows_feature.resize(net.features());
    labelled.reserve(rows);
    std::vector<std::uint32_t> numbers;
    label_batch labels;
    feature_batch features;
    for (std::size_t first = 0; first < rows; first += numbers.size()) {
      numbers.resize(std::min<std::size_t>(256, rows - first));
      std::iota(numbers.begin(), numbers.end(), static_cast<std::uint32_t>(first));
      source.labels(numbers, labels);
      const std::size_t before = labelled.size();
      for (std::size_t at = 0; at < numbers.size(); ++at) {
        if (!labels[at].empty()) {
          labelled.push_back(numbers[at]);
        }
      }
      source.features(std::span{labelled}.subspan(before), features);
      for (std::size_t at = 0; at < features.rows(); ++at) {
        add_sample(features[at], labels[labelled[before + at] - first]);
      }
    }
    if (labelled.empty()) {
      fail("nn::network::train: none of the ", rows, " rows has a label; at least one must");
    }
    epochs = record.add_set(digest, frequencies, net.at.epochs);
    counts_so_far = record.frequencies.counts;
  }

 private:
  /// Saved files hold digests, so the hash must not change.
  void add_sample(std::span<const feature> features, std::span<const std::uint32_t> labels) {
    using memwall::detail::splitmix64;
    std::uint64_t hash = 0;
    std::uint8_t* const is_known = record.knows_feature.data();
    for (const feature each : features) {
      is_known[each.id] = 1;
      const std::uint64_t mixed =
          ((std::uint64_t{each.id} << 32) | std::bit_cast<std::uint32_t>(each.value)) *
          0x9E37'79B9'7F4A'7C15;
      hash += mixed ^ (mixed >> 29);
    }
    for (const std::uint32_t label : labels) {
      ++frequencies.counts[label];
      hash = splitmix64(label, hash);
    }
    digest += hash;
  }
};

}  // namespace memwall::nn::detail
