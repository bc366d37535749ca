#pragma once

#include <memwall/nn/detail/layers/passes.hpp>
#include <vector>

namespace memwall::nn::detail {

/// The threads of `run`, for a search that is only a part of its work.
inline context unobserved(const context& run) {
  const simd::isa set = run.detail_isa();
  return context{run.caller(), run, set};
}

/// Searches the last layer for the samples `rows`, as `search_all` does. `embedded` has that
/// layer's inputs, or no rows if they are to be worked out here.
template <class...>
hashing::neighbours search_samples(const model& net, const sample_source& source, selection rows,
                                   const search_request& asked, const context& run,
                                   std::vector<work_counts>& tallies,
                                   matrix_view<const float> embedded = {},
                                   std::uint32_t* first_codes = nullptr) {
  struct worker_state {
    group samples;
    layer_scratch room;
    padded_matrix<float> inputs;
  };
  std::vector<worker_state> workers(tallies.size());
  const auto embed = [&](context::block part) -> matrix_view<const float> {
    if (embedded.rows() > 0) {
      return embedded.row_range(part.first, part.size);
    }
    constexpr std::size_t most_rows = 256;
    auto& [samples, room, inputs] = workers[part.worker];
    room.start(run, tallies[part.worker]);
    inputs.reshape(part.size, asked.vectors->cols());
    std::vector<std::uint32_t> numbers;
    for (std::size_t at = 0; at < part.size; at += most_rows) {
      const auto some = rows.part(part.first + at, std::min(most_rows, part.size - at), numbers);
      start_forward(net, source, some, {}, samples, room);
      std::copy_n(finish_forward(net, samples, room)[0], some.size() * inputs.stride(), inputs[at]);
    }
    return inputs.view();
  };
  return search_all(asked, rows.count, embed, run, tallies, first_codes);
}

/// Scans again, among the known labels alone, for each row of `best` that has another. That is
/// rare in a large network, whose search therefore need not look at what is known.
template <class...>
void keep_known_labels(const model& net, const sample_source& source, hashing::neighbours& best,
                       const context& run, std::vector<work_counts>& tallies) {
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
  for (std::uint32_t row = 0; row < weights.rows() && !rows.empty(); ++row) {
    if (is_known(row)) {
      known.push_back(row);
    }
  }
  const search_request asked{
      &weights, nullptr, best.top, {}, true, false, {known.size(), known.data()}};
  const auto again = search_samples(net, source, {rows.size(), rows.data()}, asked, run, tallies);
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
  search_request asked{&output.weights, nullptr, top};
  if (how != nullptr) {
    if (!output.index || !output.index->is_current()) {
      fail("nn::network::predict_by_tables: ",
           output.index ? "the weights are newer than the tables; call rebuild_tables()"
                        : "the output layer is dense; it must be lsh");
    }
    hashing::detail::check(*how);
    asked = {&output.weights, &*output.index, top, *how, true, true};
  }
  require_within(memwall::detail::join_text({run.caller(), ": top"}), top, 1, net.labels);
  const std::size_t known = net.record.known_labels_up_to(top);
  asked.top = std::min(known, output.weights.rows());
  std::vector<work_counts> tallies(run.concurrency());
  hashing::neighbours best;
  memwall::detail::on_error<numeric_error>(
      [&] {
        best = search_samples(net, source, {source.features.count}, asked, run, tallies);
        keep_known_labels(net, source, best, unobserved(run), tallies);
      },
      [](const numeric_error& error) {
        fail<numeric_error>("nn::network::predict: ", error.what(), "; scale the features down");
      });
  hashing::detail::report(run, tallies, net.memory().parameters.count());
  return {best.top, std::move(best.ids), std::move(best.scores), known < top};
}

}  // namespace memwall::nn::detail
