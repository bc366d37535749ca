#pragma once

// Fits one label's scorer: its centroid, and a linear classifier with the squared hinge loss, by
// dual coordinate descent (Hsieh et al. 2008). A scorer that has weights is kept near them.

#include <cmath>
#include <memwall/core/distributions.hpp>
#include <memwall/nn/detail/rerank/reranker.hpp>
#include <memwall/nn/detail/sample_source.hpp>

namespace memwall::nn::detail {

struct hinge_example {
  std::span<const feature> features;
  float sign;     ///< 1 if the sample has the label, and else -1.
  float weight;   ///< About 1.
  float squares;  ///< Of its features.
  bool is_in_centroid = sign > 0;
  float dual = 0;
};

struct hinge_settings {
  float cost;  ///< Of the loss, against half the squared length of the weights.
  float
      least_weight;  ///< A smaller one is dropped, unless the label's own samples have the feature.
  std::size_t passes;  ///< At most.
};

/// One worker's scratch.
template <class...>
class hinge_solver {
 public:
  std::vector<hinge_example> examples;

  explicit hinge_solver(std::size_t features)
      : hinge_(features), centroid_(features), is_met_(features) {}

  /// Returns how many features of examples it has visited.
  std::uint64_t fit(label_scorer& scorer, const hinge_settings& settings, random_engine engine) {
    for (const scorer_weight& each : scorer.weights) {
      meet(each.id);
      hinge_[each.id] = each.linear;
      centroid_[each.id] = each.centroid;
    }
    visited_ = 0;
    shuffle(engine, examples);
    std::size_t active = examples.size();
    for (std::size_t pass = 0; pass < settings.passes; ++pass) {
      const bool is_whole = active == examples.size();
      if (descend(scorer.bias, settings.cost, active) < tolerance) {
        if (is_whole) {
          break;
        }
        active = examples.size();
      }
      shuffle(engine, std::span{examples}.first(active));
    }
    collect(scorer, settings.least_weight);
    return visited_;
  }

 private:
  static constexpr float tolerance = 0.2F;  ///< Of a margin.

  /// One pass over the `active` first examples, which moves those well beyond the margin behind
  /// them. Returns the greatest violation.
  float descend(float& bias, float cost, std::size_t& active) {
    float worst = 0;
    for (std::size_t at = 0; at < active;) {
      hinge_example& own = examples[at];
      const float ridge = 1 / (2 * cost * own.weight);
      const float slope = (own.sign * (dot(own.features) + bias)) - 1 + (ridge * own.dual);
      if (own.dual == 0 && slope > 3 * tolerance) {
        std::swap(own, examples[--active]);
        continue;
      }
      ++at;
      if (own.dual == 0 && slope >= 0) {
        continue;
      }
      worst = std::max(worst, std::abs(slope));
      const float step = std::max(-slope / (own.squares + 1 + ridge), -own.dual);
      own.dual += step;
      bias += step * own.sign;
      for (const feature each : own.features) {
        hinge_[each.id] += step * own.sign * each.value;
      }
    }
    return worst;
  }

  /// In two sums, so that an addition need not wait for the last.
  float dot(std::span<const feature> row) {
    visited_ += row.size();
    float even = 0;
    float odd = row.size() % 2 == 1 ? hinge_[row.back().id] * row.back().value : 0;
    for (std::size_t at = 0; at + 1 < row.size(); at += 2) {
      even += hinge_[row[at].id] * row[at].value;
      odd += hinge_[row[at + 1].id] * row[at + 1].value;
    }
    return even + odd;
  }

  void meet(std::uint32_t id) {
    if (std::exchange(is_met_[id], 1) == 0) {
      met_.push_back(id);
    }
  }

  /// Moves the weights into the scorer, which leaves the scratch zero.
  void collect(label_scorer& scorer, float least_weight) {
    for (const hinge_example& own : examples) {
      const float part = own.is_in_centroid ? own.weight : 0;
      scorer.mass += part;
      for (const feature each : own.features) {
        meet(each.id);
        centroid_[each.id] += part * each.value;
      }
    }
    kept_.clear();
    double squares = 0;
    for (const std::uint32_t id : met_) {
      const scorer_weight own{id, std::exchange(centroid_[id], 0), std::exchange(hinge_[id], 0)};
      is_met_[id] = 0;
      squares += static_cast<double>(own.centroid) * static_cast<double>(own.centroid);
      if (own.centroid != 0 || std::abs(own.linear) > least_weight) {
        kept_.push_back(own);
      }
    }
    met_.clear();
    // Those that it had come first, and are in order.
    const auto added = std::ranges::is_sorted_until(kept_, {}, &scorer_weight::id);
    std::ranges::sort(added, kept_.end(), {}, &scorer_weight::id);
    scorer.weights = std::vector<scorer_weight>(kept_.size());
    std::ranges::merge(kept_.begin(), added, added, kept_.end(), scorer.weights.begin(), {},
                       &scorer_weight::id, &scorer_weight::id);
    scorer.inverse_length = squares > 1e-60 ? static_cast<float>(1 / std::sqrt(squares)) : 0;
  }

  std::vector<float> hinge_;  ///< For each feature, as are the next two.
  std::vector<float> centroid_;
  std::vector<std::uint8_t> is_met_;
  std::vector<std::uint32_t> met_;
  std::vector<scorer_weight> kept_;
  std::uint64_t visited_ = 0;
};

}  // namespace memwall::nn::detail
