#pragma once

// Version 2 of a "network", inside the envelope of core/detail/archive.hpp. A number has 8 bytes. A
// list is a number, its length, and then its elements.
//
//   features, labels, seed, flags (1 unit rows, 2 bfloat16, 4 huge pages), the number of layers
//   for each layer: kind, width, activation
//     if it is lsh: active, strategy, count, probes, capacity, overflow; its hasher, as a list
//   the record of training, and the names: see record_format.hpp
//   for each layer: its weights as float32 or bfloat16, row after row
//     a list of float32: the optimiser's state
//     if it is lsh: the three lists of `index_state`, of float32, uint32 and bytes
//
// Random hash functions are not stored, but drawn again from the seed.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memwall/core/detail/archive.hpp>
#include <memwall/nn/detail/model.hpp>
#include <memwall/nn/detail/record_format.hpp>
#include <memwall/nn/detail/saved_hashers.hpp>
#include <memwall/nn/load_options.hpp>
#include <span>
#include <utility>
#include <vector>

namespace memwall::nn::detail {

inline constexpr memwall::detail::archive_format network_format{"network", 2};

template <class... Numbers>
void put_numbers(archive_writer& out, Numbers... numbers) {
  (out.put(static_cast<std::uint64_t>(numbers)), ...);
}

inline bool are_finite(std::span<const float> values) {
  return std::ranges::all_of(values, [](float value) { return memwall::detail::is_finite(value); });
}

inline bool are_finite(std::span<const std::uint16_t> halves) {
  return std::ranges::all_of(halves, [](std::uint16_t half) { return (half & 0x7F80) != 0x7F80; });
}

/// What `load_network` would refuse is not written.
template <class T>
std::span<const T> finite(std::span<const T> values) {
  if (!are_finite(values)) {
    fail<numeric_error>("nn::save_network: the network has overflowed in training");
  }
  return values;
}

inline void put_index(archive_writer& out, const hashing::detail::index_state& state) {
  out.put_counted(finite<float>(state.parameters));
  out.put_counted<std::uint32_t>(state.codes);
  out.put_counted<std::uint8_t>(state.changes);
}

inline void put_layer(archive_writer& out, const layer_state& layer) {
  for (std::size_t row = 0; row < layer.weights.rows(); ++row) {
    if (layer.weights.is_bfloat16()) {
      out.put_all(finite(layer.weights.halves(row)));
    } else {
      out.put_all(finite(layer.weights.floats(row)));
    }
  }
  out.put_counted(finite<float>(layer.optimiser));
  if (layer.index) {
    put_index(out, layer.index->state());
  }
}

/// `labels` is the width of the whole last layer, of which `net` may hold a part.
inline void put_all_but_last_layer(archive_writer& out, const model& net, std::size_t labels) {
  put_numbers(out, net.features(), labels, net.seed,
              (net.has_unit_rows ? 1 : 0) + (net.storage.is_bfloat16 ? 2 : 0) +
                  (net.storage.wants_huge_pages ? 4 : 0),
              net.layers.size());
  for (const layer_state& each : net.layers) {
    const layer_shape& shape = each.shape;
    put_numbers(out, shape.kind, &each == &net.layers.back() ? labels : shape.width, shape.then);
    if (shape.tables) {
      put_numbers(out, shape.active, shape.how.by, shape.how.count, shape.how.probes,
                  shape.tables->capacity, shape.tables->when_full);
      put_hasher(out, shape.tables->family);
    }
  }
  put_record(out, net);
  put_names(out, net);
  for (const layer_state& each : std::span{net.layers}.first(net.layers.size() - 1)) {
    put_layer(out, each);
  }
}

inline void put_model(archive_writer& out, const model& net) {
  put_all_but_last_layer(out, net, net.labels());
  put_layer(out, net.layers.back());
}

template <class Choice>
Choice get_choice(archive_reader& in, Choice last) {
  const auto number = in.get<std::uint64_t>();
  require_within("a choice", number, 0, static_cast<std::uint64_t>(last));
  return static_cast<Choice>(number);
}

/// Takes from the front of `own_hashers` if the layer has one of the user's.
inline layer_shape get_shape(archive_reader& in,
                             std::span<const hashing::any_hasher>& own_hashers) {
  layer_shape shape{get_choice(in, layer_kind::lsh), in.get<std::uint64_t>(),
                    get_choice(in, activation::relu)};
  if (shape.kind != layer_kind::lsh) {
    return shape;
  }
  shape.active = in.get<std::uint64_t>();
  shape.how = {get_choice(in, hashing::strategy::threshold), in.get<std::uint64_t>(),
               in.get<std::uint64_t>()};
  const auto capacity = in.get<std::uint64_t>();
  const auto when_full = get_choice(in, hashing::overflow::fifo);
  auto family = get_hasher(in);
  if (!family) {
    if (own_hashers.empty()) {
      in.refuse("has a layer with a hasher that is not memwall's; pass that hasher in `hashers`");
    }
    family = own_hashers.front();
    own_hashers = own_hashers.subspan(1);
  }
  shape.tables = {*family, capacity, when_full};
  return shape;
}

inline void check_drawn_bytes(const archive_reader& in, std::span<const layer_shape> shapes,
                              bytes budget) {
  double size = 0;
  for (const layer_shape& shape : shapes) {
    size += shape.tables ? drawn_bytes(shape.tables->family, shape.rows(), shape.cols()) : 0;
  }
  const std::uint64_t most =
      budget.count() > 0 ? budget.count() : std::max<std::uint64_t>(256'000'000, 8 * in.size());
  if (size > static_cast<double>(most)) {
    in.refuse("needs about ", size, " bytes for hash functions and tables, over the limit of ",
              most, "; if you trust it, raise memory_budget");
  }
}

inline hashing::detail::index_state get_index(archive_reader& in) {
  return {in.get_counted<float>(), in.get_counted<std::uint32_t>(), in.get_counted<std::uint8_t>()};
}

inline void expect_layer(const archive_reader& in, const layer_shape& shape, const model& net) {
  in.expect(shape.rows(), shape.cols() * (net.storage.is_bfloat16 ? 2 : 4));
}

inline void get_layer(archive_reader& in, const layer_shape& shape, model& net) {
  expect_layer(in, shape, net);
  net.add_layer(shape);
  layer_state& added = net.layers.back();
  for (std::size_t row = 0; row < shape.rows(); ++row) {
    if (!net.storage.is_bfloat16) {
      in.get_into(added.weights.floats(row));
    } else if (in.get_into(added.weights.halves(row)); !are_finite(added.weights.halves(row))) {
      fail("a weight is not finite");
    }
  }
  added.optimiser = in.get_counted<float>();
  if (added.optimiser.size() % shape.rows() != 0) {
    fail("its optimiser's state does not fit its layer");
  }
  if (added.index) {
    added.index->restore(get_index(in));
  }
}

/// Also gives the shape of the last, for which the file has room.
inline std::pair<model, layer_shape> get_all_but_last_layer(archive_reader& in,
                                                            const load_options& given) try {
  const auto features = in.get<std::uint64_t>();
  const auto labels = in.get<std::uint64_t>();
  model net{in.get<std::uint64_t>()};
  const unsigned flags = get_choice(in, 7U);
  net.has_unit_rows = (flags & 1) != 0;
  net.storage = {(flags & 2) != 0, (flags & 4) != 0};
  std::vector<layer_shape> shapes;
  std::span own_hashers{given.hashers};
  for (unsigned left = get_choice(in, 64U); left > 0; --left) {
    shapes.push_back(get_shape(in, own_hashers));
  }
  complete_shapes(shapes, features, labels);
  check_drawn_bytes(in, shapes, given.memory_budget);
  get_record(in, net, features, labels);
  get_names(in, net, features, labels);
  for (const layer_shape& shape : std::span{shapes}.first(shapes.size() - 1)) {
    get_layer(in, shape, net);
    if (const auto& index = net.layers.back().index; index && !index->is_built()) {
      fail("a hidden layer lacks its tables");
    }
  }
  expect_layer(in, shapes.back(), net);
  return {std::move(net), shapes.back()};
} catch (const invalid_argument& error) {
  in.refuse("is malformed: ", error.what());
}

inline model get_model(archive_reader& in, const load_options& given) try {
  auto [net, last] = get_all_but_last_layer(in, given);
  get_layer(in, last, net);
  in.expect_end();
  return std::move(net);
} catch (const invalid_argument& error) {
  in.refuse("is malformed: ", error.what());
}

}  // namespace memwall::nn::detail
