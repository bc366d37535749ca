#pragma once

// What turns a shortlist of logits into scores and probabilities, as plain data.

#include <array>
#include <cstdint>
#include <vector>

namespace memwall::nn::detail {

struct scorer_weight {
  std::uint32_t id;
  float centroid;  ///< The feature's sum over the label's samples.
  float linear;    ///< Its weight in the label's linear classifier.
};

struct label_scorer {
  std::vector<scorer_weight> weights{};  ///< By rising id.
  float bias = 0;
  float inverse_length = 0;  ///< Of the centroid.
  float mass = 0;            ///< The weight of the samples in it.
};

/// What is known of a label for a sample: its logit; its classifier's own logit, or else minus its
/// squared hinge loss were it right; the cosine with its centroid; the root of that; and the
/// greatest feature's part of it. The last two let a match of many features count more than one as
/// large of a single feature.
using signals = std::array<float, 5>;

/// A label's score is the sum of its signals times `weights`. Times `sharpness`, the scores of a
/// shortlist go into a softmax. Its probability is the sigmoid of `link` times: its log-odds in
/// that softmax, that product itself, and 1.
struct score_mix {
  signals weights{1, 0, 0, 0, 0};
  float sharpness = 1;
  std::array<float, 3> link{1, 0, 0};

  [[nodiscard]] bool uses_scorers() const noexcept { return weights != score_mix{}.weights; }
};

/// The shortlists of samples that had not been trained on.
struct evidence {
  std::vector<std::uint32_t> sizes{};  ///< For each sample, as is the next.
  std::vector<float> weights{};
  std::vector<float> values{};           ///< The signals of each candidate.
  std::vector<std::uint8_t> is_label{};  ///< Whether its sample has it.

  void add(const evidence& more) {
    const auto append = [](auto& to, const auto& from) {
      to.insert(to.end(), from.begin(), from.end());
    };
    append(sizes, more.sizes);
    append(weights, more.weights);
    append(values, more.values);
    append(is_label, more.is_label);
  }
};

struct reranker {
  std::vector<label_scorer> scorers{};  ///< For each label of all ranks, or none.
  bool is_regression = false;           ///< Whether the classifiers are one logistic regression.
  score_mix mix{};
  evidence pending{};  ///< From small sets, until there is enough to fit the mix again.
  /// The probes of a prediction over the hasher's usual ones, or 0 if that has not been measured.
  std::uint32_t probe_factor = 0;

  std::uint64_t fitted_at = 0;   ///< The step at which the scorers last took a set.
  std::uint64_t indexed_at = 0;  ///< The step at which mining last refreshed the tables.
  std::uint64_t awaited = 0;     ///< The digest of a set that they have yet to take, or 0.

  void drop_scorers() {
    if (!scorers.empty()) {
      *this = {};
    }
  }
};

}  // namespace memwall::nn::detail
