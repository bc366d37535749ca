#pragma once

#include <cmath>
#include <memwall/nn/detail/train/group_size.hpp>
#include <memwall/nn/detail/train/set_statistics.hpp>
#include <memwall/nn/training.hpp>
#include <memwall/sampling/alias_table.hpp>

namespace memwall::nn::detail {

/// The policies for negatives, combined, and fitted to one training set. Labels are rows of the
/// last layer: a rank of MPI draws, or finds, its share of the negatives among its own.
template <class...>
class negative_plan {
 public:
  bool takes_all;
  bool takes_group_labels = false;
  const erased_negatives* retrieved = nullptr;  ///< The policy of LSH, if there is one.
  std::size_t retrieved_count = 0;
  std::size_t shared_draws = 0;
  /// Minus the log of the chance that a sample meets each label among its drawn negatives.
  std::vector<float> corrections;

  negative_plan(const train_options& settings, const model& net, const set_statistics<>& set)
      : takes_all{net.layers.back().shape.kind == layer_kind::dense},
        corrections(net.layers.back().shape.width) {
    if (settings.negatives.empty()) {
      fail("nn::network::train: negatives is empty; it must have at least one policy");
    }
    // Until `finish`, a correction is the log of the chance that every draw misses the label.
    for (const any_negatives& policy : settings.negatives) {
      const erased_negatives& held = policy.detail_held;
      takes_all |= held.kind == negatives_kind::all_labels;
      takes_group_labels |= held.kind == negatives_kind::batch_labels;
      if (held.kind == negatives_kind::drawn) {
        add_sampler(held, set.so_far.counts, net.part);
      } else if (held.kind == negatives_kind::lsh) {
        if (retrieved != nullptr || !net.layers.back().index) {
          fail(
              "nn::network::train: lsh_negatives may be given once, and needs an lsh output layer");
        }
        require_within("nn::lsh_negatives: count", held.count, 1, 1U << 16);
        check(held.how);
        retrieved = &held;
        retrieved_count = std::min(divide_up(held.count, net.part.ranks), corrections.size());
      }
    }
  }

  /// How many neurons some `groups` of `size` are expected to share, from at most 4,096 of the
  /// labels.
  [[nodiscard]] std::uint64_t expected_shared(const set_statistics<>& set, std::size_t groups,
                                              std::size_t size) const {
    const std::size_t step = divide_up(corrections.size(), 4096);
    const bool pools = retrieved != nullptr && retrieved->shared_by != sharing::sample;
    auto sum = static_cast<double>(pools ? groups * size * retrieved_count : 0);
    for (std::size_t row = 0; row < corrections.size(); row += step) {
      const double missed = log_of_missing(row, set.frequencies.counts[row], set, size);
      sum -= static_cast<double>(step) * std::expm1(static_cast<double>(groups) * missed);
    }
    const std::uint64_t all = corrections.size();
    return takes_all ? all : std::clamp<std::uint64_t>(static_cast<std::uint64_t>(sum), 1, all);
  }

  /// Once the size of a group is settled.
  void finish(const train_options& settings, const model& net, const set_statistics<>& set,
              std::size_t group_size) {
    const bool is_corrected =
        settings.log_q && (settings.loss.is<softmax_loss>() || settings.loss.is<sigmoid_loss>());
    for (std::uint32_t row = 0; row < corrections.size(); ++row) {
      const std::uint32_t frequency = set.frequencies.counts[net.part.id_at(row)];
      const double chance = -std::expm1(log_of_missing(row, frequency, set, group_size - 1));
      corrections[row] = is_corrected && chance > 0 ? static_cast<float>(-std::log(chance)) : 0;
    }
  }

  /// Counts its making. Each label has 12 bytes of counts and a correction, which are passed over
  /// three times, and for each sampler 28 bytes of weights and columns, passed over as often.
  void count_making(worker& done) const {
    const std::uint64_t size = corrections.size() * (16 + (28 * samplers_.size()));
    done.touch(this, size, use::write);
    done.reread(size, 2 * size);
    done.count_instructions(corrections.size() * (150 + (300 * samplers_.size())));
  }

  /// Appends the draws of a group, or of one sample.
  void draw(bool is_shared, random_engine& engine, std::vector<std::uint32_t>& labels,
            worker& done) const {
    for (const fitted_sampler& each : samplers_) {
      const std::size_t count = each.is_shared == is_shared ? each.count : 0;
      for (std::size_t left = count; left > 0; --left) {
        labels.push_back(each.table(engine));
      }
      done.count_instructions(count * instructions_for::draw);
      // A draw reads a column of 16 bytes, and its label's correction is read later.
      for (std::size_t at = labels.size() - count; done.is_tracing && at < labels.size(); ++at) {
        done.touch(&each, 64, use::read,
                   memwall::detail::splitmix64(at, labels[at]) % corrections.size() / 4);
        done.touch(&corrections, 64, use::read, labels[at] / 16);
      }
    }
  }

 private:
  struct fitted_sampler {
    sampling::alias_table table;
    std::size_t count;
    bool is_shared;
  };

  static double log_of_miss(double chance) { return std::log1p(-std::min(chance, 1 - 1e-15)); }

  /// Of the chance that a label is neither drawn, nor had by one of `others` samples.
  [[nodiscard]] double log_of_missing(std::size_t row, std::uint32_t frequency,
                                      const set_statistics<>& set, std::size_t others) const {
    const double share = frequency / static_cast<double>(set.labelled.size());
    const auto tries = static_cast<double>(takes_group_labels ? others : 0);
    return corrections[row] + (tries * log_of_miss(share));
  }

  void add_sampler(const erased_negatives& sampler, const std::vector<std::uint32_t>& counts,
                   shard part) {
    require_within("nn::network::train: the count of negatives", sampler.count, 0, 1U << 24);
    std::vector<double> weights(corrections.size());
    double total = 0;
    for (std::uint32_t row = 0; row < weights.size(); ++row) {
      weights[row] = sampler.weight(part.id_at(row), counts[part.id_at(row)]);
      require_within("nn::network::train: a label's weight as a negative", weights[row], 0, 1e200);
      total += weights[row];
    }
    for (std::uint32_t label = 0; total == 0; ++label) {
      if (label == counts.size()) {
        fail("nn::network::train: a sampler of negatives gives every label a weight of 0");
      }
      if (sampler.weight(label, counts[label]) != 0) {
        return;  // Another rank has something to draw.
      }
    }
    const std::size_t count = divide_up(sampler.count, part.ranks);
    for (std::size_t row = 0; row < weights.size(); ++row) {
      corrections[row] +=
          static_cast<float>(static_cast<double>(count) * log_of_miss(weights[row] / total));
    }
    shared_draws += sampler.shared_by != sharing::sample ? count : 0;
    samplers_.push_back(
        {sampling::alias_table{weights}, count, sampler.shared_by != sharing::sample});
  }

  std::vector<fitted_sampler> samplers_;
};

}  // namespace memwall::nn::detail
