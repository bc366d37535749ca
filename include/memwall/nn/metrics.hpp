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
#include <string>
#include <utility>
#include <vector>

namespace memwall::nn {

/// The best labels of each sample: `top` to a row, best first, ties to the lower id.
struct ranking {
  std::size_t top = 1;
  std::vector<std::uint32_t> labels{};
  std::vector<float> scores{};  ///< The logits of `labels`.
  /// Whether `top` was cut to the labels that the network knows. Any later rank is then a miss.
  bool is_exhaustive = false;
};

struct memory_use {
  bytes parameters{};
  bytes optimiser{};
  bytes tables{};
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

/// Calls `hit(rank, label)` for each right one among a sample's first `k` predictions, and then
/// `end(truth)` with its distinct labels, sorted. Returns the number of samples.
double for_each_hit(const std::string& caller, std::size_t k, const ranking& predicted,
                    const label_rows auto& labels, const auto& hit, const auto& end) {
  memwall::detail::require_within(caller + ": k", k, 1,
                                  predicted.is_exhaustive ? std::size_t{1} << 32 : predicted.top);
  const std::size_t rows = predicted.labels.size() / predicted.top;
  if (rows == 0 || row_count(labels) != rows) {
    memwall::detail::fail(caller, ": labels has ", row_count(labels), " rows and the ranking ",
                          rows, "; they must be equal, and at least 1");
  }
  std::vector<std::uint64_t> truth;
  for (std::size_t row = 0; row < rows; ++row) {
    truth.clear();
    for (const auto label : row_at(labels, row)) {
      if (std::cmp_less(label, 0)) {
        memwall::detail::fail(caller, ": row ", row, " has label ", label,
                              "; it must be at least 0");
      }
      truth.push_back(static_cast<std::uint64_t>(label));
    }
    std::uint64_t* const first = truth.data();
    std::sort(first, first + truth.size());
    truth.erase(truth.begin() + (std::unique(first, first + truth.size()) - first), truth.end());
    for (std::size_t rank = 0; rank < std::min(k, predicted.top); ++rank) {
      const std::uint64_t guess = predicted.labels[(row * predicted.top) + rank];
      if (std::binary_search(first, first + truth.size(), guess)) {
        hit(rank, guess);
      }
    }
    end(truth);
  }
  return static_cast<double>(rows);
}

}  // namespace detail

/// P@k: the share of the first `k` predictions that are among the sample's labels.
template <label_rows Labels>
double precision_at(std::size_t k, const ranking& predicted, const Labels& labels) {
  double hits = 0;
  const double rows = detail::for_each_hit(
      "nn::precision_at", k, predicted, labels, [&](auto... /*hit*/) { ++hits; },
      [](const auto& /*truth*/) {});
  return hits / (rows * static_cast<double>(k));
}

/// nDCG@k: a hit at rank r, from 1, counts 1 / log2(r + 1), over the most that the sample allows.
template <label_rows Labels>
double ndcg_at(std::size_t k, const ranking& predicted, const Labels& labels) {
  const auto worth = [](std::size_t rank) { return 1 / std::log2(static_cast<double>(rank + 2)); };
  double sum = 0;
  double gain = 0;
  const auto hit = [&](std::size_t rank, std::uint64_t /*label*/) { gain += worth(rank); };
  const auto end = [&](const auto& truth) {
    double most = 0;
    for (std::size_t rank = 0; rank < std::min(k, truth.size()); ++rank) {
      most += worth(rank);
    }
    sum += truth.empty() ? 0 : std::exchange(gain, 0) / most;
  };
  const double rows = detail::for_each_hit("nn::ndcg_at", k, predicted, labels, hit, end);
  return sum / rows;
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
  const auto worth = [&](std::uint64_t label) {
    const double count = label < trained.counts.size() ? trained.counts[label] : 0;
    return 1 + (scale * std::pow((model.b + 1) / (count + model.b), model.a));
  };
  double gain = 0;
  double most = 0;
  std::vector<double> worths;
  const auto hit = [&](std::size_t /*rank*/, std::uint64_t label) { gain += worth(label); };
  detail::for_each_hit(caller, k, predicted, labels, hit, [&](const auto& truth) {
    worths.resize(truth.size());
    std::transform(truth.begin(), truth.end(), worths.begin(), worth);
    std::sort(worths.data(), worths.data() + worths.size());
    for (std::size_t rank = 1; rank <= std::min(k, worths.size()); ++rank) {
      most += worths[worths.size() - rank];
    }
  });
  return most == 0 ? 0 : gain / most;
}

}  // namespace memwall::nn
