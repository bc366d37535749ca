#pragma once

// The output layer in training. Its logits have a column for each sample. The first rows are the
// neurons that the group shares; each later row holds one more neuron of each sample's own.
//
// A sample's labels, and what LSH found, are there for certain and take no correction. The sum over
// the active neurons is then an unbiased estimate of the full softmax's denominator.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <memwall/hashing/detail/id_slots.hpp>
#include <memwall/nn/detail/group.hpp>
#include <memwall/nn/detail/negative_plan.hpp>
#include <memwall/simd/matrix_product.hpp>
#include <span>
#include <vector>

namespace memwall::nn::detail {

/// One worker's scratch.
class sampled_softmax {
 public:
  sampled_softmax(const vector_rows& weights, const negative_plan& plan, worker& on)
      : weights_{&weights}, plan_{&plan}, on_{&on} {}

  /// Returns minus the mean logit of each sample's labels. Its loss is that plus `log_sum`.
  /// `retrieved` has a row for each sample, which may end in `none`.
  std::span<const double> score(const padded_matrix<float>& inputs, const label_batch& labels,
                                matrix_view<const std::uint32_t> retrieved, random_engine& engine) {
    const bool is_pooled = plan_->retrieved && plan_->retrieved->shared_by != sharing::sample;
    choose_shared(labels, is_pooled ? retrieved : retrieved.row_range(0, 0), engine);
    weights_->gather(*on_, shared_.ids(), rows_);
    logits_.reshape(shared_.size(), inputs.rows());
    packed_.pack(on_->set, inputs.view().transposed());
    packed_.multiply(rows_.starts, logits_.view());
    on_->add_product(shared_.size(), inputs.cols(), inputs.rows());

    own_.clear();
    losses_.resize(inputs.rows());
    for (std::size_t sample = 0; sample < inputs.rows(); ++sample) {
      const std::span<const std::uint32_t> found{retrieved.data() + (sample * retrieved.cols()),
                                                 is_pooled ? 0 : retrieved.cols()};
      losses_[sample] = -add_own(sample, inputs.row(sample), labels[sample], found, engine) /
                        static_cast<double>(labels.total(sample));
    }
    append_own_rows();

    greatest_.resize(logits_.stride());
    sums_.resize(logits_.stride());
    on_->run([&](auto target) {
      exponentiate_columns(target, {logits_.view(), greatest_.data(), sums_.data()},
                           offsets_.data());
    });
    on_->operations += 20 * logits_.rows() * logits_.cols();
    return losses_;
  }

  [[nodiscard]] double peak(std::size_t sample) const { return greatest_[sample]; }
  [[nodiscard]] double log_sum(std::size_t sample) const {
    return peak(sample) + static_cast<double>(std::log(sums_[sample]));
  }

  /// For a softmax that goes on in other processes: the sum of exp(logit - `top`) here, and a way
  /// to put the sum over all of them in its place.
  [[nodiscard]] double sum_below(std::size_t sample, double top) const {
    return sums_[sample] * std::exp(peak(sample) - top);
  }
  void set_sum(std::size_t sample, double top, double sum) {
    sums_[sample] = static_cast<float>(sum * std::exp(std::min(top - peak(sample), 40.0)));
  }

  /// After a finite loss: the gradients of the logits, times `scale`, until the next call.
  std::span<const link> backward(const label_batch& labels, float floor, float scale,
                                 random_engine& engine) {
    links_.clear();
    const auto stride = static_cast<std::uint32_t>(logits_.stride());
    for (const std::uint32_t place : thin(floor, engine)) {
      const std::uint32_t row = place / stride;
      const std::uint32_t sample = place % stride;
      const float probability = std::max(logits_.row(0)[place] / sums_[sample], floor);
      if (row < shared_.size()) {
        links_.push_back({shared_.ids()[row], sample, probability * scale});
      } else if (const auto own = own_[sample]; row - shared_.size() < own.size()) {
        links_.push_back({own[row - shared_.size()].id, sample, probability * scale});
      }
    }
    for (std::uint32_t sample = 0; sample < labels.rows(); ++sample) {
      for (const std::uint32_t label : labels[sample]) {
        links_.push_back({label, sample, -scale / static_cast<float>(labels.total(sample))});
      }
    }
    return links_;
  }

 private:
  void choose_shared(const label_batch& labels, matrix_view<const std::uint32_t> pooled,
                     random_engine& engine) {
    const std::span<const std::uint32_t> found{pooled.data(), pooled.rows() * pooled.cols()};
    drawn_.clear();
    if (plan_->takes_group_labels) {
      drawn_ = labels.values;
    }
    plan_->draw(true, engine, drawn_);
    const std::size_t every = plan_->takes_all ? weights_->rows() : 0;
    shared_.reset(std::min(every + found.size() + drawn_.size(), weights_->rows()));
    for (std::uint32_t label = 0; label < every; ++label) {
      shared_.add(label);
    }
    for (const std::uint32_t label : found) {
      if (label != none) {
        shared_.add(label);
      }
    }
    const std::size_t certain = shared_.size();
    for (const std::uint32_t label : drawn_) {
      shared_.add(label);
    }
    offsets_.assign(shared_.size(), 0);
    for (std::size_t slot = certain; slot < shared_.size(); ++slot) {
      offsets_[slot] = plan_->correction(shared_.ids()[slot]);
    }
  }

  /// Returns the summed logit of the sample's labels.
  double add_own(std::size_t sample, const float* input, std::span<const std::uint32_t> labels,
                 std::span<const std::uint32_t> found, random_engine& engine) {
    drawn_.clear();
    plan_->draw(false, engine, drawn_);
    std::span<const std::uint32_t> ids = labels;
    std::size_t certain = labels.size();
    if (!found.empty() || !drawn_.empty()) {
      distinct_.reset(labels.size() + found.size() + drawn_.size());
      const auto add = [&](std::uint32_t label) {
        return label == none ? 0 : distinct_.add(label);
      };
      std::ranges::for_each(labels, add);
      std::ranges::for_each(found, add);
      certain = distinct_.size();
      std::ranges::for_each(drawn_, add);
      ids = distinct_.ids();
    }

    double sum = 0;
    apart_.clear();
    std::size_t labels_apart = 0;
    for (std::size_t at = 0; at < ids.size(); ++at) {
      if (const std::uint32_t slot = shared_.find(ids[at]); slot == none) {
        apart_.push_back(ids[at]);
        own_.values.push_back({ids[at], at < certain ? 0 : plan_->correction(ids[at])});
        labels_apart += at < labels.size() ? 1U : 0U;
      } else if (at < certain) {
        float& logit = logits_.row(slot)[sample];
        sum += at < labels.size() ? static_cast<double>(logit) : 0;
        logit -= offsets_[slot];
      }
    }
    score_apart(input);
    for (const feature each : own_.open_row().first(labels_apart)) {
      sum += static_cast<double>(each.value);
    }
    own_.end_row();
    return sum;
  }

  void score_apart(const float* input) {
    if (apart_.empty()) {
      return;
    }
    weights_->gather(*on_, apart_, rows_);
    products_.resize(apart_.size());
    on_->run([&](auto target) {
      dot_rows(target, rows_.starts, input, weights_->stride(), products_.data());
    });
    on_->add_sums(apart_.size() * weights_->cols());
    for (std::size_t at = 0; at < apart_.size(); ++at) {
      own_.open_row()[at].value += products_[at];
    }
  }

  void append_own_rows() {
    constexpr float absent = -1e30F;
    std::size_t most = 0;
    for (std::size_t sample = 0; sample < own_.rows(); ++sample) {
      most = std::max(most, own_[sample].size());
    }
    logits_.reshape(shared_.size() + most, logits_.cols());
    require_within("nn::network::train: the logits of a group", logits_.rows() * logits_.stride(),
                   0, none);
    offsets_.resize(logits_.rows());
    std::fill_n(logits_.row(shared_.size()), most * logits_.stride(), absent);
    for (std::size_t sample = 0; sample < own_.rows(); ++sample) {
      std::size_t row = shared_.size();
      for (const feature each : own_[sample]) {
        logits_.row(row++)[sample] = each.value;
      }
    }
  }

  /// The places in `logits_` whose gradient is sent back.
  std::span<const std::uint32_t> thin(float floor, random_engine& engine) {
    floors_.resize(logits_.stride());
    carried_.resize(logits_.stride());
    for (std::size_t sample = 0; sample < logits_.cols(); ++sample) {
      floors_[sample] = floor * sums_[sample];
      carried_[sample] = floors_[sample] * static_cast<float>(uniform_real(engine));
    }
    // In slices, so that the room for places need not be as large as the logits.
    constexpr std::size_t slice_rows = 64;
    std::size_t kept = 0;
    for (std::size_t first = 0; first < logits_.rows(); first += slice_rows) {
      const auto slice =
          logits_.view().row_range(first, std::min(slice_rows, logits_.rows() - first));
      places_.resize(std::max(places_.size(), kept + (slice_rows * logits_.stride()) + 16));
      const std::uint32_t* const end = on_->run([&](auto target) {
        return thin_columns(target, slice, floors_.data(), carried_.data(), places_.data() + kept);
      });
      for (; places_.data() + kept < end; ++kept) {
        places_[kept] += static_cast<std::uint32_t>(first * logits_.stride());
      }
    }
    return std::span{places_}.first(kept);
  }

  const vector_rows* weights_;
  const negative_plan* plan_;
  worker* on_;
  hashing::detail::id_slots shared_;
  hashing::detail::id_slots distinct_;
  std::vector<std::uint32_t> drawn_;
  std::vector<std::uint32_t> apart_;  ///< One sample's neurons that the group does not share.
  feature_batch own_;                 ///< Those of every sample, with their corrected logits.
  std::vector<float> products_;
  std::vector<double> losses_;
  hashing::detail::gathered_rows rows_;
  simd::packed_factor packed_;
  padded_matrix<float> logits_;
  std::vector<float> offsets_;
  memwall::detail::aligned_vector<float> greatest_;
  memwall::detail::aligned_vector<float> sums_;
  memwall::detail::aligned_vector<float> floors_;
  memwall::detail::aligned_vector<float> carried_;
  std::vector<std::uint32_t> places_;
  std::vector<link> links_;
};

}  // namespace memwall::nn::detail
