#pragma once

// What version 3 of a "network" adds at its end: the scaling of the features, and the reranker.

#include <memwall/nn/detail/building.hpp>
#include <memwall/nn/detail/file/fields.hpp>
#include <memwall/nn/detail/predict/probing.hpp>
#include <memwall/nn/detail/rerank/mixing.hpp>

namespace memwall::nn::detail {

/// A list of structs, as one list for each of `members`.
template <class File>
void transfer_columns(File& file, auto& list, auto... members) {
  bool is_first = true;  // NOLINT(misc-const-correctness): a reader changes it
  const auto transfer_column = [&](auto member) {
    std::vector<std::remove_cvref_t<decltype(list[0].*member)>> column(list.size());
    std::ranges::transform(list, column.begin(), member);
    if constexpr (transfer(file, column); reads<File>) {
      if (!std::exchange(is_first, false) && column.size() != list.size()) {
        fail("lists that go together differ in length");
      }
      list.resize(column.size());
      for (std::size_t at = 0; at < column.size(); ++at) {
        list[at].*member = column[at];
      }
    }
  };
  (transfer_column(members), ...);
}

template <class File>
void transfer_scaling_and_reranker(File& file, auto& net) {
  auto& scaling = net.scaling;
  transfer(file, scaling.is_table, 1);
  transfer_all(file, std::span{&scaling.limit, 1});
  transfer(file, scaling.factors);
  transfer_columns(file, scaling.centred, &centred_feature::id, &centred_feature::mean,
                   &centred_feature::absent);

  auto& state = net.rerank;
  transfer(file, net.shortlist, longest_shortlist);
  transfer(file, state.probe_factor, most_probe_factor);
  transfer(file, state.is_regression, 1);
  transfer_each(file, state.fitted_at, state.indexed_at, state.awaited, net.spared.below,
                net.spared.in_chunks, net.spared.chunks);
  transfer_all(file, std::span{state.mix.weights.data(), signal_count});
  transfer_all(file, std::span{&state.mix.sharpness, 1});
  transfer_all(file, std::span{state.mix.link.data(), state.mix.link.size()});
  transfer_each(file, state.pending.sizes, state.pending.weights, state.pending.values,
                state.pending.is_label);
  transfer_columns(file, state.scorers, &label_scorer::bias, &label_scorer::inverse_length,
                   &label_scorer::mass);
  for (auto& scorer : state.scorers) {
    transfer_columns(file, scorer.weights, &scorer_weight::id, &scorer_weight::centroid,
                     &scorer_weight::linear);
  }
}

void check_reranker(const auto& net) {
  const reranker& state = net.rerank;
  const evidence& pending = state.pending;
  const auto candidates =
      std::accumulate(pending.sizes.begin(), pending.sizes.end(), std::uint64_t{0});
  const auto fits = [&](const label_scorer& each) {
    return has_rising_ids(each.weights, net.features());
  };
  if (net.shortlist == 0 || (state.is_regression && !net.scaling.is_table) ||
      (state.scorers.empty() ? state.mix.uses_scorers() : state.scorers.size() != net.labels) ||
      !std::ranges::all_of(state.scorers, fits) || pending.weights.size() != pending.sizes.size() ||
      !std::ranges::all_of(pending.weights, [](float weight) { return weight > 0; }) ||
      pending.is_label.size() != candidates || pending.values.size() != candidates * signal_count) {
    fail("its scorers do not fit together");
  }
}

}  // namespace memwall::nn::detail
