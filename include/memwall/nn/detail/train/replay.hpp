#pragma once

// A set whose labels are unlike the earlier ones would make a network forget those. So it is joined
// by samples that are made up from the earlier labels' centroids (generative replay).

#include <memwall/core/distributions.hpp>
#include <memwall/nn/detail/train/set_statistics.hpp>
#include <memwall/sampling/alias_table.hpp>

namespace memwall::nn::detail {

template <class...>
class replay {
 public:
  /// Any that it makes are added to the set's `labelled`, and follow the rows of `real`.
  replay(const model& net, const sample_source& real, set_statistics<>& set)
      : net_{&net}, real_{real} {
    if (!set.is_skewed || net.rerank.scorers.empty()) {
      return;
    }
    std::vector<double> lacking(net.labels);
    const double times =
        static_cast<double>(set.so_far.samples) / static_cast<double>(set.frequencies.samples);
    for (std::size_t label = 0; label < net.labels; ++label) {
      const double missing = set.so_far.counts[label] - (times * set.frequencies.counts[label]);
      lacking[label] = net.rerank.scorers[label].mass > 0 ? std::max(missing, 0.0) : 0;
    }
    if (std::ranges::max(lacking) == 0) {
      return;
    }
    const std::size_t size = set.labelled.size();
    const auto count = std::min<std::uint64_t>(
        {set.so_far.samples - set.frequencies.samples,
         std::max(3 * size, std::min<std::size_t>(20 * size, 1000)), none - real.labels.count});
    const sampling::alias_table table{lacking};
    random_engine engine{net.seed_for(purpose::replay, set.digest)};
    std::vector<std::uint32_t> labels(count);
    std::ranges::generate(labels, [&] { return table(engine); });
    std::ranges::sort(labels);
    find_spreads();
    for (const std::uint32_t label : labels) {
      add(label, set.mean_entries(), engine);
      set.labelled.push_back(static_cast<std::uint32_t>(real.labels.count + labels_.rows() - 1));
    }
    if (!real.weights.empty()) {
      const double total = std::accumulate(real.weights.begin(), real.weights.end(), 0.0);
      weights_.assign(real.weights.begin(), real.weights.end());
      weights_.resize(weights_.size() + count,
                      static_cast<float>(total / static_cast<double>(weights_.size())));
    }
  }
  replay(const replay&) = delete;
  replay& operator=(const replay&) = delete;
  replay(replay&&) = delete;
  replay& operator=(replay&&) = delete;
  ~replay() = default;

  [[nodiscard]] sample_source source() const {
    const std::size_t count = real_.labels.count + labels_.rows();
    if (labels_.rows() == 0) {
      return real_;
    }
    return {{this, count, append<&sample_source::features, &replay::features_>},
            {this, count, append<&sample_source::labels, &replay::labels_>},
            weights_,
            &fetch_};
  }

 private:
  template <auto Real, auto Made, class T>
  static void append(const void* erased, row_numbers rows, ragged_rows<T>& batch) {
    const auto& self = *static_cast<const replay*>(erased);
    const row_source<T>& real = self.real_.*Real;
    for (const std::uint32_t row : rows) {
      if (row < real.count) {
        real.append(real.rows, {&row, 1}, batch);
      } else {
        const std::span<const T> made = (self.*Made)[row - real.count];
        batch.values.insert(batch.values.end(), made.begin(), made.end());
        batch.end_row();
      }
    }
  }

  /// A centred feature's variance within a label is its whole variance, less that of the labels'
  /// means.
  void find_spreads() {
    std::vector<double> between(net_->scaling.centred.empty() ? 0 : net_->features());
    double mass = 0;
    for (const label_scorer& scorer :
         between.empty() ? std::span<const label_scorer>{} : net_->rerank.scorers) {
      mass += static_cast<double>(scorer.mass);
      for (const scorer_weight& each : scorer.weights) {
        between[each.id] +=
            static_cast<double>(each.centroid * each.centroid / std::max(scorer.mass, 1e-6F));
      }
    }
    const double whole = std::pow(static_cast<double>(net_->scaling.limit / most_deviations), 2);
    for (const centred_feature& column : net_->scaling.centred) {
      spreads_.push_back(std::sqrt(std::max(whole - (between[column.id] / mass), whole / 10)));
    }
  }

  /// A centred feature is drawn around the label's mean. Of the others a table's row has the means,
  /// and a bag has `entries` draws, by their parts in the centroid.
  void add(std::uint32_t label, std::size_t entries, random_engine& engine) {
    const label_scorer& scorer = net_->rerank.scorers[label];
    const feature_scaling& scaling = net_->scaling;
    const auto add_unscaled = [&](std::uint32_t id, double value, float mean) {
      const double factor = scaling.factors.empty() ? 1 : static_cast<double>(scaling.factors[id]);
      const double raw = factor > 0 ? static_cast<double>(mean) + (value / factor) : 0;
      features_.values.push_back({id, static_cast<float>(std::clamp(raw, -1e37, 1e37))});
    };
    std::vector<const scorer_weight*> others;
    std::vector<double> ends{0};
    for (std::size_t at = 0; const scorer_weight& each : scorer.weights) {
      while (at < spreads_.size() && scaling.centred[at].id < each.id) {
        ++at;
      }
      const auto mean = static_cast<double>(each.centroid / scorer.mass);
      if (at < spreads_.size() && scaling.centred[at].id == each.id) {
        add_unscaled(each.id, mean + (spreads_[at] * normal(engine)), scaling.centred[at].mean);
      } else if (scaling.is_table || !net_->has_unit_rows) {
        add_unscaled(each.id, mean, 0);
      } else if (mean != 0) {
        others.push_back(&each);
        ends.push_back(ends.back() + std::abs(mean));
      }
    }
    for (std::size_t drawn = 0;
         !others.empty() && drawn < std::max(entries, spreads_.size() + 1) - spreads_.size();
         ++drawn) {
      const auto end =
          std::upper_bound(ends.begin() + 1, ends.end() - 1, ends.back() * uniform_real(engine));
      const scorer_weight& each = *others[static_cast<std::size_t>(end - ends.begin() - 1)];
      add_unscaled(each.id, each.centroid > 0 ? 1 : -1, 0);
    }
    features_.end_row();
    labels_.values.push_back(label);
    labels_.end_row();
  }

  const model* net_;
  sample_source real_;
  std::vector<double> spreads_;  ///< For each centred feature.
  ragged_rows<feature> features_;
  ragged_rows<std::uint32_t> labels_;
  std::vector<float> weights_;
  std::function<void(row_numbers)> fetch_ = [this](row_numbers rows) {
    std::vector<std::uint32_t> own;
    std::ranges::copy_if(rows, std::back_inserter(own),
                         [this](auto row) { return row < real_.labels.count; });
    real_.hold(own);
  };
};

}  // namespace memwall::nn::detail
