#pragma once

// Applies a `score_mix`, and fits one to evidence by maximum likelihood.

#include <algorithm>
#include <cmath>
#include <memwall/nn/detail/rerank/newton.hpp>
#include <memwall/nn/detail/rerank/reranker.hpp>
#include <memwall/nn/losses.hpp>
#include <numeric>
#include <span>

namespace memwall::nn::detail {

inline constexpr std::size_t signal_count = signals{}.size();

inline float score_of(const signals& weights, const float* values) {
  return std::inner_product(weights.begin(), weights.end(), values, 0.0F);
}

/// Calls `visit(place, terms)` for each of `scores` until that is false, with what `link`
/// multiplies. The softmax is over the first `ranked`, among which is the best.
void for_each_link_terms(std::span<const float> scores, std::size_t ranked, double sharpness,
                         const auto& visit) {
  const auto beyond = scores.begin() + static_cast<std::ptrdiff_t>(ranked);
  const auto best = std::ranges::max_element(scores);
  const auto lead_of = [&](float score) {
    return std::max(sharpness * (static_cast<double>(score) - static_cast<double>(*best)), -60.0);
  };
  double rest = 1e-13;  // Kept apart from the best's 1, in which it would be lost.
  for (auto score = scores.begin(); score != beyond; ++score) {
    rest += score == best ? 0 : std::exp(lead_of(*score));
  }
  for (auto score = scores.begin(); score != scores.end(); ++score) {
    const double lead = lead_of(*score);
    const double others = score == best ? rest : 1 + rest - (score < beyond ? std::exp(lead) : 0);
    if (!visit(static_cast<std::size_t>(score - scores.begin()),
               std::array{lead - std::log(others), sharpness * static_cast<double>(*score), 1.0})) {
      return;
    }
  }
}

/// One sample's part of the evidence.
struct judged_list {
  std::span<const float> values;
  std::span<const std::uint8_t> is_label;
  double weight;  ///< Their mean is 1.

  [[nodiscard]] std::size_t size() const noexcept { return is_label.size(); }
  [[nodiscard]] std::vector<float> scores(const signals& weights) const {
    std::vector<float> all(size());
    for (std::size_t at = 0; at < size(); ++at) {
      all[at] = score_of(weights, &values[at * signal_count]);
    }
    return all;
  }
  /// Its weight if its best candidate is a label, and else 0.
  [[nodiscard]] double hit(const signals& weights) const {
    const std::vector<float> all = scores(weights);
    const auto best = static_cast<std::size_t>(std::ranges::max_element(all) - all.begin());
    return best < size() && is_label[best] != 0 ? weight : 0;
  }
};

template <class...>
std::vector<judged_list> lists_of(const evidence& held) {
  const double total = std::accumulate(held.weights.begin(), held.weights.end(), 0.0);
  std::vector<judged_list> lists;
  for (std::size_t first = 0; const std::uint32_t size : held.sizes) {
    const auto weight = static_cast<double>(held.weights[lists.size()]);
    lists.push_back({std::span{held.values}.subspan(first * signal_count, size * signal_count),
                     std::span{held.is_label}.subspan(first, size),
                     weight / total * static_cast<double>(held.sizes.size())});
    first += size;
  }
  return lists;
}

/// P@1, by the samples' weights.
template <class...>
double precision_of(const signals& weights, std::span<const judged_list> lists) {
  double hits = 0;
  for (const judged_list& list : lists) {
    hits += list.hit(weights);
  }
  return hits / static_cast<double>(lists.size());
}

/// Minus the log of the probability that a softmax over a list gives to its labels together. That
/// is not convex, so it takes the curvature of the softmax alone, which is never less.
template <class...>
void add_softmax(const judged_list& list, const point<signal_count>& weights,
                 expansion<signal_count>& sum) {
  if (std::ranges::count(list.is_label, 1) == 0) {
    return;
  }
  std::vector<point<signal_count>> terms(list.size());
  std::vector<double> chances(list.size());
  for (std::size_t at = 0; at < list.size(); ++at) {
    std::copy_n(&list.values[at * signal_count], signal_count, terms[at].begin());
    chances[at] = dot(weights, terms[at]);
  }
  const double peak = std::ranges::max(chances);
  double total = 0;
  double right = 0;
  point<signal_count> mean{};
  for (std::size_t at = 0; at < list.size(); ++at) {
    total += chances[at] = std::exp(std::max(chances[at] - peak, -200.0));
    right += list.is_label[at] * chances[at];
    mean = moved(mean, chances[at], terms[at]);
  }
  sum.value += list.weight * std::log(total / right);
  for (std::size_t at = 0; at < list.size(); ++at) {
    const double mass = list.weight * chances[at];
    sum.add(moved(terms[at], -1 / total, mean), -mass * list.is_label[at] / right, mass / total);
  }
}

template <std::size_t Size>
std::array<float, Size> narrowed(const point<Size>& wide) {
  std::array<float, Size> narrow{};
  std::ranges::transform(wide, narrow.begin(), [](double one) { return static_cast<float>(one); });
  return narrow;
}

/// Of all the signals, or of the logit alone.
template <class...>
signals fit_weights(std::span<const judged_list> lists, bool uses_scorers) {
  const bound positive = uses_scorers ? bound::positive : bound::fixed;
  const bound any = uses_scorers ? bound::open : bound::fixed;
  const auto add_all = [&](const auto& weights, auto& sum) {
    for (const judged_list& list : lists) {
      add_softmax(list, weights, sum);
    }
  };
  return narrowed(minimise<signal_count>({1}, {1, 0.3, 0.01, 0.01, 0.03},
                                         {bound::positive, positive, any, positive, any}, add_all));
}

/// Logistic regression. The candidate that comes first counts as much as the rest of its list,
/// since its probability is the one that is read most. Its target is drawn in from 0 and 1 by the
/// rule of succession, so that a few samples never give certainty.
template <class...>
void fit_link(std::span<const judged_list> lists, score_mix& mix) {
  struct outcome {
    point<3> terms;
    double target;
    double weight;
  };
  std::vector<outcome> outcomes;
  const double doubt = 1 / static_cast<double>(lists.size() + 2);
  for (const judged_list& list : lists) {
    const auto scores = list.scores(mix.weights);
    const auto best = static_cast<std::size_t>(std::ranges::max_element(scores) - scores.begin());
    const auto add = [&](std::size_t at, const point<3>& terms) {
      const double target = list.is_label[at] != 0 ? 1 : 0;
      outcomes.push_back(
          at == best ? outcome{terms, std::clamp(target, doubt, 1 - doubt), list.weight}
                     : outcome{terms, target, list.weight / static_cast<double>(list.size() - 1)});
      return true;
    };
    for_each_link_terms(scores, scores.size(), static_cast<double>(mix.sharpness), add);
  }
  const auto add_all = [&](const point<3>& link, expansion<3>& sum) {
    for (const outcome& each : outcomes) {
      const double odds = dot(link, each.terms);
      const softplus own{odds};
      sum.value += each.weight * (own.value - (each.target * odds));
      sum.add(each.terms, each.weight * (own.slope - each.target),
              each.weight * own.slope * (1 - own.slope));
    }
  };
  mix.link = narrowed(minimise<3>({1, 0, 0}, {3, 30, 0.3},
                                  {bound::positive, bound::positive, bound::open}, add_all));
}

/// Whether `mixed` gets fewer samples right than the logits do, by more than a standard error.
template <class...>
bool is_worse(const signals& mixed, std::span<const judged_list> lists) {
  double gain = 0;
  double variance = 0;
  for (const judged_list& list : lists) {
    const double own = list.hit(mixed) - list.hit(score_mix{}.weights);
    gain += own;
    variance += own * own;
  }
  return gain < -std::sqrt(variance);
}

template <class...>
score_mix fit_mix(std::span<const judged_list> lists, bool has_scorers) {
  score_mix mix;
  if (has_scorers) {
    const signals mixed = fit_weights(lists, true);
    mix.weights = is_worse(mixed, lists) ? mix.weights : mixed;
  }
  if (!mix.uses_scorers()) {
    mix.sharpness = fit_weights(lists, false)[0];
  }
  fit_link(lists, mix);
  return mix;
}

}  // namespace memwall::nn::detail
