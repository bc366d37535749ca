#pragma once

// Tells samples of another set from more of a network's own. Ids mean nothing in themselves, and a
// true test set has new ones and sizes of its own, so each refusal needs more than that.

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memwall/nn/network.hpp>
#include <numeric>
#include <optional>
#include <ranges>
#include <set>
#include <string>
#include <vector>

#include "xmc_parts/markers.hpp"
#include "xmc_parts/sample_files.hpp"

namespace xmc_parts {

/// Fewer samples than this may miss by luck, or have few of the ids.
inline constexpr std::size_t enough_samples = 20;

/// The ids that a network knows, or will once it has trained on `coming`.
struct known_ids {
  std::vector<bool> features;
  std::vector<bool> labels;
  double coverage = 0;  ///< The share of new samples whose label should be known (Good and Turing).

  explicit known_ids(const memwall::nn::network& net, const sparse_samples& coming = {})
      : features(net.features()), labels(net.labels()) {
    for (std::size_t id = 0; id < features.size(); ++id) {
      features[id] = net.knows_feature(id);
    }
    for (const auto& feature : coming.feature_values) {
      features[feature.first] = true;
    }
    std::vector<std::uint32_t> counts = net.frequencies().counts;
    counts.resize(labels.size());
    for (const std::uint32_t id : coming.label_ids) {
      ++counts[id];
    }
    for (std::size_t id = 0; id < labels.size(); ++id) {
      labels[id] = counts[id] > 0 || net.knows_label(id);
    }
    const double all = std::accumulate(counts.begin(), counts.end(), 0.0);
    coverage = 1 - (static_cast<double>(std::ranges::count(counts, 1U)) / std::max(all, 1.0));
  }

  [[nodiscard]] bool has_feature(std::size_t id) const {
    return id < features.size() && features[id];
  }
  [[nodiscard]] bool has_label(std::size_t id) const { return id < labels.size() && labels[id]; }
};

inline bool is_trained(const memwall::nn::network& net) { return net.frequencies().samples > 0; }

[[noreturn]] inline void refuse_other_set(const sample_file& set, const std::string& cause) {
  set.refuse(cause + "; it seems to be of another set than the network was trained on");
}

inline std::string sizes_beside(const sparse_samples& set, std::size_t features,
                                std::size_t labels) {
  return fmt::format("it has {} features and {} labels, where the network has {} and {}",
                     set.features, set.labels, features, labels);
}

inline void require_known_features(const sample_file& set, const known_ids& known) {
  if (std::ranges::none_of(set.feature_values,
                           [&](const auto& feature) { return known.has_feature(feature.first); })) {
    refuse_other_set(set, "training has none of its features");
  }
  const auto beyond = std::ranges::count_if(set.feature_values, [&](const auto& feature) {
    return feature.first >= known.features.size();
  });
  if (set.size() >= enough_samples && 5 * beyond > 4 * std::ssize(set.feature_values)) {
    refuse_other_set(set, fmt::format("{} of its {} features are beyond the network's {}", beyond,
                                      set.feature_values.size(), known.features.size()));
  }
}

/// Needs no prediction, so it can come before training.
inline void require_known_ids(const sample_file& set, const known_ids& known) {
  require_known_features(set, known);
  const auto is_known = [&](std::uint32_t id) { return known.has_label(id); };
  double labelled = 0;
  double reachable = 0;
  for (const auto labels : set.label_rows()) {
    labelled += labels.empty() ? 0 : 1;
    reachable += std::ranges::any_of(labels, is_known) ? 1 : 0;
  }
  const bool is_many = labelled >= enough_samples;
  const bool has_same_header =
      set.has_header && set.features == known.features.size() && set.labels == known.labels.size();
  // Two classes, coded in two ways: -1 and 1 here, and 0 and 1 there.
  const bool is_recoded = is_many && reachable < labelled &&
                          std::ranges::count(known.labels, true) == 2 &&
                          std::set(set.label_ids.begin(), set.label_ids.end()).size() == 2;
  if (reachable == 0 ||
      (!has_same_header && (is_recoded || reachable < known.coverage * labelled / 4))) {
    refuse_other_set(set, fmt::format("{} of its {} samples have no label that training has",
                                      labelled - reachable, labelled));
  }
}

/// Where no prediction can be scored, a far smaller header is enough.
inline void require_like_header(const sample_file& set, const memwall::nn::network& net) {
  if (set.has_header && set.size() >= enough_samples && 2 * set.features <= net.features() &&
      2 * set.labels <= net.labels()) {
    refuse_other_set(set, sizes_beside(set, net.features(), net.labels()));
  }
}

/// Whether the best labels suit their own samples clearly better than they suit the others.
inline bool beats_chance(const sparse_samples& set, const memwall::nn::network& net) {
  const std::size_t step = (set.size() + 999) / 1000;
  const auto some = [&](auto rows) {
    std::vector<std::ranges::range_value_t<decltype(rows)>> taken;
    for (std::size_t row = 0; row < set.size(); row += step) {
      taken.push_back(rows[static_cast<std::ptrdiff_t>(row)]);
    }
    return taken;
  };
  const auto truth = some(set.label_rows());
  const memwall::nn::ranking best = net.predict(some(set.feature_rows()));
  const auto rows = static_cast<double>(truth.size());
  const double hits = rows * precision_at(1, best, truth);
  std::map<std::uint32_t, double> shares;
  double commonest = 0;
  for (const std::uint32_t label : truth | std::views::join) {
    commonest = std::max(commonest, shares[label] += 1 / rows);
  }
  if (truth.size() < enough_samples || commonest > 0.5) {  // The others then tell little.
    return hits > 0;
  }
  double expected = 0;
  for (const std::uint32_t label : best.labels) {
    expected += shares[label];
  }
  return hits > std::min(expected + (3 * std::sqrt(expected)) + 2, rows / 2);
}

/// Refuses samples that are unlike those of training, if the network also does no better than
/// chance on them. The `markers` of training tell, or else the sizes. Samples to train on may
/// rightly bring new ids, so their sizes must always differ, and without a header both of them. If
/// those are no smaller than the network's, the markers must tell too.
inline void require_same_set(const sample_file& set, const memwall::nn::network& net,
                             const std::vector<marker>& markers, bool is_for_training) {
  const std::optional<bool> follows = follows_markers(set, markers);
  if (!is_trained(net) || follows == true) {
    return;
  }
  const auto differs = [&](std::size_t own, std::size_t other) {
    const double ratio =
        static_cast<double>(std::max(own, other)) / static_cast<double>(std::min(own, other));
    return set.has_header ? ratio > 1.05 : set.size() >= enough_samples && ratio > 1.25;
  };
  const bool features_differ = differs(set.features, net.features());
  const bool labels_differ = differs(set.labels, net.labels());
  const bool sizes_differ = !set.names.is_text() &&
                            (is_for_training && !set.has_header ? features_differ && labels_differ
                                                                : features_differ || labels_differ);
  const bool only_adds =
      is_for_training && !follows && (set.features >= net.features() || set.labels > net.labels());
  if (only_adds) {
    return;
  }
  if ((sizes_differ || (follows == false && !is_for_training)) && !beats_chance(set, net)) {
    refuse_other_set(set, (sizes_differ ? sizes_beside(set, net.features(), net.labels())
                                        : "its labels go with other features than in training") +
                              ", and predictions are no better than chance");
  }
}

}  // namespace xmc_parts
