#pragma once

// What ids mean in a set, whatever a network has made of it: which feature goes with which label.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memwall/core/distributions.hpp>
#include <memwall/core/random_engine.hpp>
#include <memwall/io/sparse_samples.hpp>
#include <nlohmann/json.hpp>
#include <optional>
#include <ranges>
#include <unordered_map>
#include <utility>
#include <vector>

namespace xmc_parts {

/// The feature that most sets a label's samples apart. The shares are of samples that did not help
/// to choose it.
struct marker {
  std::uint32_t label = 0;
  std::uint32_t feature = 0;
  double share_with_label = 0;
  double share_of_all = 0;
};
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(marker, label, feature, share_with_label, share_of_all)

/// One of two random halves of a set, thinned to about 100,000 features.
class half_of_set {
 public:
  half_of_set(const memwall::io::sparse_samples& set, std::size_t half) : set_{&set} {
    const std::size_t parts = 2 * ((set.feature_values.size() / 200'000) + 1);
    memwall::random_engine engine{0};
    for (std::size_t row = 0; row < set.size(); ++row) {
      if (uniform_below(engine, parts) != half) {
        continue;
      }
      rows.push_back(row);
      for (const std::uint32_t label : set.label_rows()[static_cast<std::ptrdiff_t>(row)]) {
        rows_by_label[label].push_back(row);
      }
    }
  }

  /// For each feature, the share of these rows that have it.
  [[nodiscard]] auto shares_in(const std::vector<std::size_t>& some) const {
    std::unordered_map<std::uint32_t, double> shares;
    for (const std::size_t row : some) {
      for (const auto& [id, value] : set_->feature_rows()[static_cast<std::ptrdiff_t>(row)]) {
        shares[id] += value == 0 ? 0 : 1 / static_cast<double>(some.size());
      }
    }
    return shares;
  }

  std::vector<std::size_t> rows;
  std::map<std::uint32_t, std::vector<std::size_t>> rows_by_label;

 private:
  const memwall::io::sparse_samples* set_;
};

/// For the 100 commonest labels, less those whose feature may go with them by chance.
inline std::vector<marker> markers_of(const memwall::io::sparse_samples& set) {
  half_of_set choosing{set, 0};
  half_of_set checking{set, 1};
  std::multimap<std::size_t, std::uint32_t, std::greater<>> commonest;
  for (const auto& [label, rows] : choosing.rows_by_label) {
    commonest.emplace(rows.size(), label);
  }
  auto usual = choosing.shares_in(choosing.rows);
  auto checked_usual = checking.shares_in(checking.rows);
  std::vector<marker> markers;
  for (const auto& [count, label] : commonest | std::views::take(100)) {
    std::pair<double, std::uint32_t> best{0, 0};
    for (const auto& [feature, share] : choosing.shares_in(choosing.rows_by_label[label])) {
      best = std::max(best, {share - usual[feature], feature});
    }
    const std::vector<std::size_t>& rows = checking.rows_by_label[label];
    const marker found{label, best.second, checking.shares_in(rows)[best.second],
                       checked_usual[best.second]};
    const double by_chance = found.share_of_all * static_cast<double>(rows.size());
    if (found.share_with_label * static_cast<double>(rows.size()) >
        by_chance + (3 * std::sqrt(by_chance)) + 1.5) {
      markers.push_back(found);
    }
  }
  return markers;
}

/// Whether the labels of `set` come with their markers. Nothing if too few have one to tell.
inline std::optional<bool> follows_markers(const memwall::io::sparse_samples& set,
                                           const std::vector<marker>& markers) {
  std::map<std::uint32_t, marker> by_label;
  for (const marker& one : markers) {
    by_label[one.label] = one;
  }
  double hits = 0;
  double if_same = 0;
  double by_chance = 0;
  for (std::ptrdiff_t row = 0; row < std::ssize(set); ++row) {
    for (const std::uint32_t label : set.label_rows()[row]) {
      if (const auto found = by_label.find(label); found != by_label.end()) {
        const auto is_marker = [&](const auto& one) {
          return one.first == found->second.feature && one.second != 0;
        };
        hits += std::ranges::any_of(set.feature_rows()[row], is_marker) ? 1 : 0;
        if_same += found->second.share_with_label;
        by_chance += found->second.share_of_all;
      }
    }
  }
  if (if_same - by_chance < 10 + (3 * std::sqrt(by_chance))) {
    return std::nullopt;
  }
  return hits > by_chance + ((if_same - by_chance) / 3);
}

}  // namespace xmc_parts
