#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memwall/nn/detail/layer_passes.hpp>
#include <memwall/nn/ranking.hpp>
#include <numeric>
#include <span>
#include <vector>

namespace memwall::nn::detail {

inline void rebuild_tables(model& net, context& run) {
  layer_state& output = net.layers.back();
  if (output.index && !output.index->is_current()) {
    output.index->refresh(output.weights, 0, run);
  }
}

/// A search of the last layer. `how` is null for an exact scan.
inline hashing::detail::search_request request_for(const model& net, std::size_t top,
                                                   const hashing::retrieval* how) {
  const layer_state& output = net.layers.back();
  if (how == nullptr) {
    return {&output.weights, nullptr, top};
  }
  if (!output.index || !output.index->is_current()) {
    fail("nn::network::predict_by_tables: ",
         output.index ? "the weights are newer than the tables; call rebuild_tables()"
                      : "the output layer is dense; it must be lsh");
  }
  hashing::detail::check(*how);
  return {&output.weights, &*output.index, top, *how, true, true};
}

/// Scans again, among the known labels alone, for each row of `best` that has another. That is
/// rare in a large network, whose search therefore need not look at what is known.
inline void keep_known_labels(ranking& best, std::span<const std::uint8_t> is_known,
                              const vector_rows& weights, context& run, const auto& embed) {
  std::vector<std::uint32_t> rows;
  for (std::size_t at = 0; at < best.labels.size() && !is_known.empty(); at += best.top) {
    if (std::ranges::any_of(std::span{best.labels}.subspan(at, best.top),
                            [&](std::uint32_t label) { return is_known[label] == 0; })) {
      rows.push_back(static_cast<std::uint32_t>(at / best.top));
    }
  }
  std::vector<std::uint32_t> known;
  for (std::uint32_t label = 0; label < is_known.size() && !rows.empty(); ++label) {
    if (is_known[label] != 0) {
      known.push_back(label);
    }
  }
  const hashing::detail::search_request exact{&weights, nullptr, best.top};
  run.crew.share(rows.size(), exact.chunk(), [&](block part) {
    const row_numbers some = std::span{rows}.subspan(part.first, part.size);
    std::vector<std::uint32_t> queries(some.size());
    std::iota(queries.begin(), queries.end(), 0U);
    hashing::detail::best_lists lists;
    lists.reset(some.size(), best.top);
    hashing::detail::scanner{}.scan(run.workers[part.worker], weights, known,
                                    embed(part.worker, some), queries, lists);
    for (const std::uint32_t query : queries) {
      std::size_t at = some[query] * best.top;
      std::fill_n(&best.labels[at], best.top, none);
      for (const auto [score, label] : lists.close(query)) {
        best.labels[at] = label;
        best.scores[at++] = score;
      }
    }
  });
}

/// `is_known` is empty, or says which neurons may be named. If too few may, rows end in `none`.
inline ranking rank(const model& net, context& run, const sample_source& source, std::size_t rows,
                    const hashing::detail::search_request& asked,
                    std::span<const std::uint8_t> is_known) {
  std::vector<embedder> embedders;
  embedders.reserve(run.workers.size());
  for (worker& on : run.workers) {
    embedders.emplace_back(net, on);
  }
  const auto embed = [&](std::size_t on, row_numbers some) { return embedders[on](source, some); };
  const auto fetch = [&](block part) {
    std::vector<std::uint32_t> numbers(part.size);
    std::iota(numbers.begin(), numbers.end(), static_cast<std::uint32_t>(part.first));
    return embed(part.worker, numbers);
  };
  ranking best{.top = asked.top};
  try {
    search_all("nn::network::predict", run, asked, rows, fetch, best.labels, best.scores);
    keep_known_labels(best, is_known, *asked.vectors, run, embed);
  } catch (const numeric_error& error) {
    fail<numeric_error>("nn::network::predict: ", error.what(), "; scale the features down");
  }
  return best;
}

}  // namespace memwall::nn::detail
