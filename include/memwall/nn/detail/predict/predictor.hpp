#pragma once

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

/// Scans again, among the known labels alone, for each row of `best` that has another. That is
/// rare in a large network, whose search therefore need not look at what is known.
template <class...>
void keep_known_labels(const model& net, const sample_source& source, hashing::neighbours& best,
                       counted_context& run) {
  const auto is_known = [&](std::uint32_t row) {
    return net.record.knows_label[net.part.id_at(row)] != 0;
  };
  std::vector<std::uint32_t> rows;
  for (std::size_t at = 0; at < best.ids.size() && !net.record.is_empty(); at += best.top) {
    if (!std::all_of(&best.ids[at], &best.ids[at] + best.top, is_known)) {
      rows.push_back(static_cast<std::uint32_t>(at / best.top));
    }
  }
  const vector_rows& weights = net.layers.back().weights;
  std::vector<std::uint32_t> known;
  selection{rows.empty() ? 0 : weights.rows()}.part(0, none, known);
  std::erase_if(known, std::not_fn(is_known));
  const search_request asked{
      .vectors = &weights, .top = best.top, .among{known.size(), known.data()}};
  const auto again = search_samples(net, source, {rows.size(), rows.data()}, asked, run);
  for (std::size_t at = 0; at < rows.size(); ++at) {
    std::copy_n(&again.ids[at * best.top], best.top, &best.ids[rows[at] * best.top]);
    std::copy_n(&again.scores[at * best.top], best.top, &best.scores[rows[at] * best.top]);
  }
}

/// `how` is null for an exact scan. A rank of MPI gets the best of its own rows, and `none` where
/// too few of those are known.
template <class...>
ranking predict(const model& net, const sample_source& source, std::size_t top,
                const hashing::retrieval* how, const context& run) {
  const layer_state& output = net.layers.back();
  search_request asked{.vectors = &output.weights, .fills_lists = true, .unit = "samples"};
  if (how != nullptr) {
    if (!output.index || !output.index->is_current()) {
      fail("nn::network::predict_by_tables: ",
           output.index ? "the weights are newer than the tables; call rebuild_tables()"
                        : "the output layer is dense; it must be lsh");
    }
    check(asked.how = *how);
    asked.index = &*output.index;
  }
  require_within(memwall::detail::join_text({run.caller(), ": top"}), top, 1, net.labels);
  const std::size_t known = net.record.known_labels_up_to(top);
  asked.top = std::min(known, output.weights.rows());
  counted_context counted{run};
  hashing::neighbours best;
  const auto search = [&] {
    best = search_samples(net, source, {source.features.count}, asked, counted);
    keep_known_labels(net, source, best, counted);
  };
  memwall::detail::on_error<numeric_error>(search, [](const numeric_error& error) {
    fail<numeric_error>("nn::network::predict: ", error.what(), "; scale the features down");
  });
  counted.report(net.memory().parameters.count());
  return {best.top, std::move(best.ids), std::move(best.scores), known < top};
}

}  // namespace memwall::nn::detail
