#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memwall/hashing/search_options.hpp>
#include <vector>

namespace examples {

/// The mean share of each `exact` answer that was found, over those that are not empty. A vector
/// that ties with the last of an answer is as good as it. `found` may have further queries.
inline double recall_of(const memwall::hashing::matches& found,
                        const memwall::hashing::matches& exact) {
  double shares = 0;
  double answers = 0;
  for (std::size_t query = 0; query < exact.queries(); ++query) {
    std::vector<std::uint64_t> best(exact.ids_of(query).begin(), exact.ids_of(query).end());
    if (best.empty()) {
      continue;
    }
    std::ranges::sort(best);
    std::size_t hits = 0;
    for (std::size_t at = 0; at < found.ids_of(query).size(); ++at) {
      const bool is_tied = found.scores_of(query)[at] == exact.scores_of(query).back();
      hits += is_tied || std::ranges::binary_search(best, found.ids_of(query)[at]) ? 1U : 0U;
    }
    shares += static_cast<double>(hits) / static_cast<double>(best.size());
    ++answers;
  }
  return answers > 0 ? shares / answers : 1;
}

}  // namespace examples
