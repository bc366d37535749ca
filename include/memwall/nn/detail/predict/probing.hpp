#pragma once

// How many buckets a prediction looks into, which is measured on samples with labels.

#include <memwall/nn/detail/predict/shortlist.hpp>

namespace memwall::nn::detail {

/// A shortlist reaches further down than the best label does, so it takes at least twice the usual.
inline constexpr std::uint32_t least_probe_factor = 2;
/// Of tables that missed too much with every smaller one.
inline constexpr std::uint32_t most_probe_factor = 32;

inline hashing::retrieval for_shortlists(const model& net, hashing::retrieval how) {
  if (how.probes == 0) {
    how.probes = scaled_probes(net, std::max(net.rerank.probe_factor, least_probe_factor)).probes;
  }
  return how;
}

/// Among fewer labels, or with more than a quarter of the buckets probed, a scan is about as fast.
inline bool prefers_tables(const model& net) {
  const auto& index = net.layers.back().index;
  const std::uint32_t factor = net.rerank.probe_factor;
  if (factor == 0 || factor == most_probe_factor || net.labels < 8192 || !index ||
      !index->is_built()) {
    return false;
  }
  const auto& shape = index->held().options();
  return 4 * shape.tables * for_shortlists(net, {}).probes <= shape.buckets;
}

/// Doubles the probes until the tables find 98% of the right labels that a scan has among its best
/// five. `truth` has the sorted labels of each of `rows`. Too few rows change nothing.
template <class...>
void fit_probes(model& net, const sample_source& source, row_numbers rows,
                const ragged_rows<std::uint32_t>& truth, counted_context& run, list_merger merge) {
  if (rows.size() < 128) {
    return;
  }
  std::vector<std::uint32_t> some(std::min<std::size_t>(rows.size(), 512));
  const auto place_of = [&](std::size_t at) { return at * rows.size() / some.size(); };
  for (std::size_t at = 0; at < some.size(); ++at) {
    some[at] = rows[place_of(at)];
  }
  const auto exact = shortlists(net, source, some, 1, 5, nullptr, run, merge);
  const auto finds_enough = [&] {
    const hashing::retrieval how = for_shortlists(net, {});
    const auto probed = shortlists(net, source, some, 1, net.shortlist, &how, run, merge);
    std::size_t right = 0;
    std::size_t missed = 0;
    for (std::size_t at = 0; at < some.size(); ++at) {
      const row_numbers found{&probed.ids[at * probed.top], probed.top};
      for (const std::uint32_t label : row_numbers{&exact.ids[at * exact.top], exact.top}) {
        if (std::ranges::binary_search(truth[place_of(at)], label)) {
          ++right;
          missed += std::ranges::find(found, label) == found.end() ? 1U : 0U;
        }
      }
    }
    return 50 * missed <= right;
  };
  std::uint32_t& factor = net.rerank.probe_factor;
  factor = least_probe_factor;
  while (factor < most_probe_factor && !finds_enough()) {
    factor *= 2;
  }
}

}  // namespace memwall::nn::detail
