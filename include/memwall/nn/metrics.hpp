#pragma once

// What a network reports, and measures of a ranking. Those are from 0 to 1, as the Extreme
// Classification Repository defines them. A sample with no label counts as a miss.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <memwall/core/error.hpp>
#include <memwall/core/units.hpp>
#include <memwall/nn/samples.hpp>
#include <optional>
#include <span>
#include <string>
#include <utility>
#include <vector>

namespace memwall::nn {

/// In a ranking, it takes the place of each label whose probability is below the threshold.
inline constexpr std::uint32_t no_label = UINT32_MAX;

struct predict_options {
  /// The most labels for a sample. If it is not given, that is 1, or with a threshold the whole
  /// shortlist.
  std::optional<std::size_t> top{};
  double threshold = 0;  ///< The least probability, from 0 to 1.
};

/// The best labels of each sample: `top` to a row, best first, ties to the lower id.
struct ranking {
  std::size_t top = 1;
  std::vector<std::uint32_t> labels{};
  std::vector<float>
      scores{};  ///< What they are ranked by: their logits, unless they are re-ranked.
  /// Whether `top` was cut to the labels that the network knows. Any later rank is then a miss.
  bool is_exhaustive = false;
  std::vector<float> probabilities{};  ///< From a network: that the sample has each of `labels`.

  /// A sample's row, up to any `no_label`.
  [[nodiscard]] std::span<const std::uint32_t> labels_of(std::size_t sample) const& {
    const std::uint32_t* const first = &labels.at(sample * top);
    return {first, std::find(first, first + top, no_label)};
  }
  void labels_of(std::size_t sample) const&& = delete;  // The span would outlive them.
};

/// P@1 on samples that were not trained on, by their weights.
struct held_out_score {
  std::size_t samples = 0;  ///< If there were none, the rest are 0.
  double p_at_1 = 0;
  double logits_p_at_1 = 0;     ///< Without re-ranking.
  double commonest_p_at_1 = 0;  ///< Of always guessing the label that training saw most.
};

struct memory_use {
  bytes parameters{};
  bytes optimiser{};
  bytes tables{};
  bytes scorers{};
};

/// How many training samples have each label.
struct label_frequencies {
  std::uint64_t samples = 0;
  std::vector<std::uint32_t> counts{};
};

/// The model of Jain et al. 2016. They give 0.5 and 0.4 for Wikipedia, and 0.6 and 2.6 for Amazon.
struct propensity_model {
  double a = 0.55;
  double b = 1.5;
};

namespace detail {

/// Returns what the samples' first `k` predictions gain, and the most that any could. A right label
/// gains `worth(rank, label)`. `after(gained, most)` may change the sums after each sample.
std::pair<double, double> sum_gains(const std::string& caller, std::size_t k,
                                    const ranking& predicted, const label_rows auto& labels,
                                    const auto& worth, const auto& after) {
  memwall::detail::require_within(caller + ": k", k, 1,
                                  predicted.is_exhaustive ? std::size_t{1} << 32 : predicted.top);
  const std::size_t rows = predicted.labels.size() / predicted.top;
  if (rows == 0 || row_count(labels) != rows) {
    memwall::detail::fail(caller, ": labels has ", row_count(labels), " rows and the ranking ",
                          rows, "; they must be equal, and at least 1");
  }
  std::pair<double, double> sums;
  std::vector<std::pair<double, std::uint64_t>> truth;  // Minus its worth, and a label.
  for (std::size_t row = 0; row < rows; ++row) {
    truth.clear();
    for (const auto label : row_at(labels, row)) {
      if (std::cmp_less(label, 0)) {
        memwall::detail::fail(caller, ": row ", row, " has label ", label,
                              "; it must be at least 0");
      }
      truth.emplace_back(-worth(0, static_cast<std::uint64_t>(label)), label);
    }
    auto* const first = truth.data();
    std::sort(first, first + truth.size());
    truth.resize(static_cast<std::size_t>(std::unique(first, first + truth.size()) - first));
    for (std::size_t rank = 0; rank < std::min(k, std::max(predicted.top, truth.size())); ++rank) {
      sums.second += rank < truth.size() ? worth(rank, truth[rank].second) : 0;
      if (rank < predicted.top) {
        const std::uint64_t guess = predicted.labels[(row * predicted.top) + rank];
        const auto is_guess = [guess](const auto& each) { return each.second == guess; };
        sums.first += std::any_of(truth.begin(), truth.end(), is_guess) ? worth(rank, guess) : 0;
      }
    }
    after(sums.first, sums.second);
  }
  return sums;
}

}  // namespace detail

/// P@k: the share of the first `k` predictions that are among the sample's labels.
template <label_rows Labels>
double precision_at(std::size_t k, const ranking& predicted, const Labels& labels) {
  const auto [hits, most] = detail::sum_gains(
      "nn::precision_at", k, predicted, labels, [](auto... /*hit*/) { return 1.0; },
      [](auto... /*sums*/) {});
  return hits / (static_cast<double>(detail::row_count(labels)) * static_cast<double>(k));
}

/// nDCG@k: a hit at rank r, from 1, counts 1 / log2(r + 1), over the most that the sample allows.
template <label_rows Labels>
double ndcg_at(std::size_t k, const ranking& predicted, const Labels& labels) {
  double sum = 0;
  detail::sum_gains(
      "nn::ndcg_at", k, predicted, labels,
      [](std::size_t rank, auto /*label*/) { return 1 / std::log2(static_cast<double>(rank + 2)); },
      [&](double& gained, double& most) {
        sum += most == 0 ? 0 : std::exchange(gained, 0) / std::exchange(most, 0);
      });
  return sum / static_cast<double>(detail::row_count(labels));
}

/// PSP@k: a hit counts the inverse of its label's propensity, so rare labels count more. The total
/// is divided by the most that any ranking could score.
template <label_rows Labels>
double propensity_precision_at(std::size_t k, const ranking& predicted, const Labels& labels,
                               const label_frequencies& trained, propensity_model model = {}) {
  const std::string caller = "nn::propensity_precision_at";
  memwall::detail::require_within(caller + ": a", model.a, 0, 100);
  memwall::detail::require_within(caller + ": b", model.b, 1e-6, 1e6);
  // Below 3 samples the model would give propensities above 1.
  const double scale = std::max(std::log(static_cast<double>(trained.samples) + 1e-300) - 1, 0.0);
  const auto worth = [&](std::size_t /*rank*/, std::uint64_t label) {
    const double count = label < trained.counts.size() ? trained.counts[label] : 0;
    return 1 + (scale * std::pow((model.b + 1) / (count + model.b), model.a));
  };
  const auto [gain, most] = detail::sum_gains(caller, k, predicted, labels, worth, [](auto...) {});
  return most == 0 ? 0 : gain / most;
}

}  // namespace memwall::nn
