#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <memwall/nn/detail/survey.hpp>
#include <memwall/nn/training.hpp>
#include <memwall/sampling/alias_table.hpp>
#include <optional>
#include <vector>

namespace memwall::nn::detail {

/// The policies for negatives, combined, and fitted to one training set.
class negative_plan {
 public:
  negative_plan(const train_options& settings, const model& net, const survey& set,
                std::size_t group_size)
      : takes_all{net.layers.back().shape.kind == layer_kind::dense} {
    if (settings.negatives.empty()) {
      fail("nn::network::train: negatives is empty; it must have at least one policy");
    }
    // Until the end: the log of the chance that every draw misses the label.
    corrections_.resize(net.labels());
    for (const any_negatives& policy : settings.negatives) {
      const erased_negatives& held = detail_erased(policy);
      takes_all |= held.kind == negatives_kind::all_labels;
      takes_group_labels |= held.kind == negatives_kind::batch_labels;
      if (held.kind == negatives_kind::drawn) {
        add(held, set.counts_so_far);
      } else if (held.kind == negatives_kind::lsh) {
        add(lsh_negatives{held.count, held.shared_by, held.how}, net);
      }
    }
    const auto others = static_cast<double>(takes_group_labels ? group_size - 1 : 0);
    for (std::size_t label = 0; label < net.labels(); ++label) {
      const double share = set.frequencies.counts[label] / static_cast<double>(set.labelled.size());
      const double chance = -std::expm1(corrections_[label] + (others * log_of_miss(share)));
      corrections_[label] =
          settings.log_q && chance > 0 ? static_cast<float>(-std::log(chance)) : 0;
    }
  }

  /// Minus the log of the chance that a sample meets `label` among its drawn negatives.
  [[nodiscard]] float correction(std::uint32_t label) const noexcept { return corrections_[label]; }

  /// Appends the draws of a group, or of one sample.
  void draw(bool is_shared, random_engine& engine, std::vector<std::uint32_t>& labels) const {
    for (const fitted_sampler& each : samplers_) {
      for (std::size_t left = each.is_shared == is_shared ? each.count : 0; left > 0; --left) {
        labels.push_back(each.table(engine));
      }
    }
  }

  bool takes_all;
  bool takes_group_labels = false;
  std::optional<lsh_negatives> retrieved;

 private:
  struct fitted_sampler {
    sampling::alias_table table;
    std::size_t count;
    bool is_shared;
  };

  static double log_of_miss(double chance) { return std::log1p(-std::min(chance, 1 - 1e-15)); }

  void add(const erased_negatives& sampler, const std::vector<std::uint32_t>& counts) {
    require_within("nn::network::train: the count of negatives", sampler.count, 0, 1U << 24);
    std::vector<double> weights(counts.size());
    double total = 0;
    for (std::uint32_t label = 0; label < counts.size(); ++label) {
      weights[label] = sampler.weight(label, counts[label]);
      require_within("nn::network::train: a label's weight as a negative", weights[label], 0,
                     1e200);
      total += weights[label];
    }
    if (total == 0) {
      fail("nn::network::train: a sampler of negatives gives every label a weight of 0");
    }
    for (std::size_t label = 0; label < counts.size(); ++label) {
      corrections_[label] += static_cast<float>(static_cast<double>(sampler.count) *
                                                log_of_miss(weights[label] / total));
    }
    samplers_.push_back(
        {sampling::alias_table{weights}, sampler.count, sampler.shared_by != sharing::sample});
  }

  void add(const lsh_negatives& policy, const model& net) {
    if (retrieved || !net.layers.back().index) {
      fail("nn::network::train: lsh_negatives may be given once, and needs an lsh output layer");
    }
    require_within("nn::lsh_negatives: count", policy.count, 1, 1U << 16);
    hashing::detail::check(policy.retrieval);
    retrieved = policy;
    retrieved->count = std::min(policy.count, net.labels());
  }

  std::vector<fitted_sampler> samplers_;
  std::vector<float> corrections_;
};

}  // namespace memwall::nn::detail
