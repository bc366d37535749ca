#pragma once

// A sharded network in the file of a whole one. No rank ever holds the whole last layer.

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <memwall/mpi/detail/sharded_model.hpp>
#include <memwall/nn/detail/model_format.hpp>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

namespace memwall::mpi::detail {

/// Tables are each rank's own, so the file has none, as for a network that has not yet built them.
inline void put_last_layer(exchange& ranks, nnd::archive_writer& out, const sharded_model& part) {
  const nnd::layer_state& layer = part.own.layers.back();
  const auto put_rows = [&]<class RowOf>(const RowOf& row_of) {
    using element = typename std::invoke_result_t<RowOf, std::size_t>::value_type;
    for_each_dealt_row<element>(
        ranks, part.labels, row_of(0).size(),
        [&](std::size_t id) { return nnd::finite(row_of(id / ranks.size())); },
        [&](std::size_t /*id*/, std::span<const element> row) { out.put_all(row); });
  };
  with_stored_rows(layer.weights, put_rows);
  const std::size_t size = layer.state_size();
  out.put<std::uint64_t>(size * part.labels);
  put_rows([&](std::size_t row) { return std::span{layer.optimiser}.subspan(row * size, size); });
  if (layer.index) {
    nnd::put_index(out, hashing::detail::row_index::unbuilt(part.labels));
  }
}

inline void save(exchange& ranks, const sharded_model& part, const std::filesystem::path& path) {
  const auto write = [&](nnd::archive_writer& out) {
    nnd::put_all_but_last_layer(out, part.own, part.labels);
    put_last_layer(ranks, out, part);
  };
  if (ranks.rank() == 0) {
    save_archive(ranks.caller(), path, nnd::network_format, write);
  } else {
    nnd::archive_writer nowhere;  // `save_archive` writes twice.
    write(nowhere);
    write(nowhere);
  }
}

inline void get_last_layer(nnd::archive_reader& in, dealing deal, sharded_model& part) {
  nnd::layer_state& layer = part.own.layers.back();
  const auto get_rows = [&]<class RowOf>(const RowOf& row_of) {
    using element = typename std::invoke_result_t<RowOf, std::size_t>::value_type;
    std::vector<element> others(row_of(0).size());
    for (std::uint32_t id = 0; id < part.labels; ++id) {
      const std::span<element> row = deal.owns(id) ? row_of(deal.place_of(id)) : others;
      if (in.get_into(row); !nnd::are_finite(row)) {
        in.refuse("is malformed: a weight is not finite");
      }
    }
  };
  with_stored_rows(layer.weights, get_rows);
  const auto floats = in.get<std::uint64_t>();
  in.expect(floats, sizeof(float));
  if (floats % part.labels != 0) {
    in.refuse("is malformed: its optimiser's state does not fit its layer");
  }
  const std::size_t size = floats / part.labels;
  layer.optimiser.resize(size * layer.weights.rows());
  get_rows([&](std::size_t row) { return std::span{layer.optimiser}.subspan(row * size, size); });
  if (layer.index) {
    static_cast<void>(nnd::get_index(in));
  }
}

inline sharded_model load(exchange& ranks, const std::filesystem::path& path,
                          const nn::load_options& given) {
  nnd::archive_reader in{ranks.caller(), path, nnd::network_format};
  auto [net, last] = nnd::get_all_but_last_layer(in, given);
  const std::size_t labels = std::exchange(last.width, own_labels(ranks, last.width));
  sharded_model part{std::move(net), labels};
  part.own.add_layer(last);
  get_last_layer(in, dealing{ranks}, part);
  in.expect_end();
  require_same_shape(ranks, part);
  return part;
}

}  // namespace memwall::mpi::detail
