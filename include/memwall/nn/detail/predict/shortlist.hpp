#pragma once

// The labels of greatest logit, for each sample.

#include <memwall/nn/detail/layers/passes.hpp>

namespace memwall::nn::detail {

/// Searches the last layer for the samples `rows`, as `search_all` does. `embedded` has that
/// layer's inputs, or no rows if they are to be worked out here.
template <class...>
hashing::neighbours search_samples(const model& net, const sample_source& source, selection rows,
                                   const search_request& asked, counted_context& run,
                                   matrix_view<const float> embedded = {}) {
  std::vector<group> groups(run.concurrency());
  std::vector<passes<>> rooms;
  while (rooms.size() < groups.size()) {
    rooms.emplace_back(net, run.workers[rooms.size()]);
  }
  return search_all(asked, rows.count, run, [&](context::block part, padded_matrix<float>& inputs) {
    if (embedded.rows() > 0) {
      inputs.copy_from(embedded.row_range(part.first, part.size));
      return;
    }
    std::vector<std::uint32_t> numbers;
    for (std::size_t at = 0; at < part.size; at += most_queries) {
      const auto some = rows.part(part.first + at, std::min(most_queries, part.size - at), numbers);
      rooms[part.worker].start_forward(source, some, {}, groups[part.worker]);
      const auto& found = rooms[part.worker].finish_forward(groups[part.worker]);
      std::copy_n(found[0], some.size() * inputs.stride(), inputs[at]);
      worker& done = run.workers[part.worker];
      for (std::size_t row = 0; done.is_tracing && row < some.size(); ++row) {
        done.touch(found[row], inputs.stride() * sizeof(float));
        done.touch(inputs[at + row], inputs.stride() * sizeof(float), use::write);
      }
    }
  });
}

/// Over MPI, it turns a rank's own lists into the best of all ranks, as many as it is told.
using list_merger = const std::function<void(hashing::neighbours&, std::size_t)>*;

/// A retrieval with `factor` times the usual probes of the last layer's tables, which are built.
inline hashing::retrieval scaled_probes(const model& net, double factor) {
  const auto& index = net.layers.back().index;
  const auto usual = static_cast<double>(index ? index->probes_for(0) : 1);
  return {.probes = usual > 1
                        ? static_cast<std::size_t>(std::ceil(std::min(factor * usual, 4096.0)))
                        : 1};
}

/// Scans again, among the known labels alone, for the `places` in `best` of those `rows`.
template <class...>
void scan_known_labels(const model& net, const sample_source& source, row_numbers rows,
                       row_numbers places, hashing::neighbours& best, counted_context& run) {
  const vector_rows& weights = net.layers.back().weights;
  std::vector<std::uint32_t> known;
  selection{weights.rows()}.part(0, none, known);
  std::erase_if(known, [&](std::uint32_t row) { return !net.may_predict(row); });
  const search_request asked{
      .vectors = &weights, .top = best.top, .among{known.size(), known.data()}};
  const auto again = search_samples(net, source, {rows.size(), rows.data()}, asked, run);
  for (std::size_t at = 0; at < rows.size(); ++at) {
    std::copy_n(&again.ids[at * best.top], best.top, &best.ids[places[at] * best.top]);
    std::copy_n(&again.scores[at * best.top], best.top, &best.scores[places[at] * best.top]);
  }
}

/// Drops the labels that training never saw. A list that is left with fewer than `least` is made
/// again. That is rare in a large network, whose search therefore need not look at what is known.
template <class...>
void keep_known_labels(const model& net, const sample_source& source, row_numbers rows,
                       std::size_t least, hashing::neighbours& best, counted_context& run) {
  std::vector<std::uint32_t> short_rows;
  std::vector<std::uint32_t> places;
  for (std::uint32_t place = 0; place < rows.size(); ++place) {
    const std::size_t first = place * best.top;
    std::size_t kept = first;
    for (std::size_t at = first; at < first + best.top; ++at) {
      const std::uint32_t row = std::exchange(best.ids[at], none);
      if (row != none && net.may_predict(row)) {
        best.ids[kept] = row;
        best.scores[kept++] = best.scores[at];
      }
    }
    if (kept - first < std::min(least, best.top)) {
      short_rows.push_back(rows[place]);
      places.push_back(place);
    }
  }
  if (!places.empty()) {
    scan_known_labels(net, source, short_rows, places, best, run);
  }
}

/// For each of `rows`, from `least` to `most` known labels of all ranks, best first, and then
/// `none`. `how` is null for an exact scan.
template <class...>
hashing::neighbours shortlists(const model& net, const sample_source& source, row_numbers rows,
                               std::size_t least, std::size_t most, const hashing::retrieval* how,
                               counted_context& run, list_merger merge) {
  const layer_state& output = net.layers.back();
  const search_request asked{.vectors = &output.weights,
                             .index = how != nullptr && output.index ? &*output.index : nullptr,
                             .top = std::min(most, output.weights.rows()),
                             .how = how == nullptr ? hashing::retrieval{} : *how};
  hashing::neighbours best = search_samples(net, source, {rows.size(), rows.data()}, asked, run);
  keep_known_labels(net, source, rows, least, best, run);
  if (merge != nullptr) {
    (*merge)(best, std::min(most, net.labels));
  }
  return best;
}

}  // namespace memwall::nn::detail
