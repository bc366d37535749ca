#pragma once

// Gathers evidence from samples that a network has not trained on, and fits its mix to that.

#include <memwall/nn/detail/predict/predictor.hpp>
#include <memwall/nn/training.hpp>

namespace memwall::nn::detail {

/// A sample to validate on.
struct held_sample {
  std::uint32_t row;
  /// No other sample has any of its labels, so it is trained on all the same. The network could not
  /// have known them otherwise, so they are struck from its shortlist.
  bool is_unique = false;
};

template <class...>
class validation {
 public:
  evidence held;

  /// If mining has just brought the tables up to date, the samples first fit their probes.
  void add(model& net, const sample_source& source, std::span<const held_sample> samples,
           counted_context& run, list_merger merge) {
    const auto& counts = net.record.frequencies.counts;
    const auto commonest =
        static_cast<std::uint32_t>(std::ranges::max_element(counts) - counts.begin());
    std::vector<std::uint32_t> rows(samples.size());
    std::ranges::transform(samples, rows.begin(), &held_sample::row);
    source.hold(rows);
    ragged_rows<std::uint32_t> truth;
    read_labels(source, rows, truth);

    const sample_source unlabelled{source.features};
    const auto& index = net.layers.back().index;
    const bool has_tables = net.rerank.indexed_at == net.at.steps && index && index->is_current();
    if (has_tables) {
      fit_probes(net, unlabelled, rows, truth, run, merge);
    }
    const bool by_tables = has_tables && prefers_tables(net);
    const hashing::retrieval how = by_tables ? for_shortlists(net, {}) : hashing::retrieval{};
    const auto lists =
        shortlists(net, unlabelled, rows, 1, net.shortlist, by_tables ? &how : nullptr, run, merge);
    std::vector<signals> found(lists.ids.size());
    for_each_shortlist(
        net, unlabelled, rows, lists, !net.rerank.scorers.empty(), run,
        [&](std::size_t place, row_numbers /*labels*/, std::span<const signals> values) {
          std::ranges::copy(values, &found[place * lists.top]);
        });
    for (std::size_t place = 0; place < rows.size(); ++place) {
      const auto has = [&](std::uint32_t label) {
        return std::ranges::binary_search(truth[place], label);
      };
      held.weights.push_back(source.weight(rows[place]));
      held.sizes.push_back(0);
      guessed_ += has(commonest) ? static_cast<double>(held.weights.back()) : 0;
      for (std::size_t at = place * lists.top; at < (place + 1) * lists.top; ++at) {
        if (lists.ids[at] != none && !(samples[place].is_unique && has(lists.ids[at]))) {
          held.values.insert(held.values.end(), found[at].begin(), found[at].end());
          held.is_label.push_back(has(lists.ids[at]) ? 1 : 0);
          ++held.sizes.back();
        }
      }
    }
  }

  /// How a mix does on what has been added.
  [[nodiscard]] held_out_score score(const score_mix& mix) const {
    const std::vector<judged_list> lists = lists_of(held);
    if (lists.empty()) {
      return {};
    }
    return {lists.size(), precision_of(mix.weights, lists),
            precision_of(score_mix{}.weights, lists),
            guessed_ / std::accumulate(held.weights.begin(), held.weights.end(), 0.0)};
  }

 private:
  double guessed_ = 0;  ///< The weight of the samples that have the commonest label.
};

/// Fewer samples than this fit no mix.
inline constexpr std::size_t least_evidence = 20;

template <class...>
void refit_mix(reranker& state, const evidence& held) {
  if (held.sizes.size() >= least_evidence) {
    state.mix = fit_mix(lists_of(held), !state.scorers.empty());
    state.pending = {};
  }
}

/// `network::calibrate`.
template <class...>
held_out_score calibrate(model& net, const sample_source& source, const context& run,
                         list_merger merge = nullptr) {
  if (net.record.is_empty()) {
    fail(run.caller(), ": the network has not been trained");
  }
  const std::size_t count = source.labels.count;
  require_within(memwall::detail::join_text({run.caller(), ": the number of rows"}), count,
                 least_evidence, none);
  std::vector<held_sample> samples(std::min<std::size_t>(count, 20'000));
  for (std::size_t at = 0; at < samples.size(); ++at) {
    samples[at].row = static_cast<std::uint32_t>(at * count / samples.size());
  }
  counted_context counted{run};
  validation<> checked;
  checked.add(net, source, samples, counted, merge);
  refit_mix(net.rerank, checked.held);
  counted.report(net.stored_bytes());
  return checked.score(net.rerank.mix);
}

}  // namespace memwall::nn::detail
