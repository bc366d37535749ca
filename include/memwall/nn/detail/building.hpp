#pragma once

// Making a model from options, and building its tables.

#include <cmath>
#include <memwall/nn/detail/layers/signals.hpp>
#include <memwall/nn/detail/layers/weights.hpp>
#include <memwall/nn/layers.hpp>

namespace memwall::nn::detail {

/// Sets each layer's inputs and what is left to a default. Throws if anything is out of range.
[[gnu::cold]] void complete_shapes(auto& shapes, std::size_t features, std::size_t labels) {
  require_within("nn::network: features", features, 1, none - 1);
  require_within("nn::network: labels", labels, 1, none - 1);
  require_within("nn::network: the number of layers", shapes.size(), 1, 64);
  layer_shape& last = shapes.back();
  if (last.kind == layer_kind::sparse_input || (last.width != 0 && last.width != labels)) {
    fail("nn::network: the last layer must be dense or lsh, with a width of 0 or ", labels);
  }
  last.width = labels;
  for (std::size_t number = 0; number < shapes.size(); ++number) {
    layer_shape& shape = shapes[number];
    const auto name = [number](const char* field) {
      return memwall::detail::join_text({"nn::network: layer ", number, ": ", field});
    };
    shape.inputs = number == 0 ? features : shapes[number - 1].width;
    require_within(name("width"), shape.width, 1, &shape == &last ? none : 1U << 24);
    require_within(name("weights in a row"), shape.cols(), 1, (1U << 24) + 1);
    require_within(name("active"), shape.active, 0, shape.width);
    shape.active = shape.active == 0 ? divide_up(shape.width, 16) : shape.active;
    check(shape.how);
  }
}

inline void check_names(const model& net, std::size_t features) {
  const io::vocabulary& names = net.names;
  if ((names.is_text() && names.words.size() != features) ||
      (!names.labels.empty() && names.labels.size() != net.labels)) {
    fail("nn::network: names has ", names.words.size(), " words and ", names.labels.size(),
         " labels; it must have none or ", features, ", and none or ", net.labels);
  }
}

/// Whether a list's ids rise, and are below `end`.
bool has_rising_ids(const auto& list, std::size_t end) {
  const auto falls = [](const auto& a, const auto& b) { return a.id >= b.id; };
  return list.empty() ||
         (std::ranges::adjacent_find(list, falls) == list.end() && list.back().id < end);
}

void check_scaling(const auto& scaling, std::size_t features) {
  const auto is_sound = [](float value) { return memwall::detail::is_finite(value) && value >= 0; };
  const auto is_finite = [](centred_feature each) {
    return memwall::detail::is_finite(each.mean) && memwall::detail::is_finite(each.absent);
  };
  if (scaling != feature_scaling{} &&
      (scaling.factors.size() != features || !has_rising_ids(scaling.centred, features) ||
       !(scaling.limit > 0) || !is_sound(scaling.limit) ||
       !std::ranges::all_of(scaling.factors, is_sound) ||
       !std::ranges::all_of(scaling.centred, is_finite))) {
    fail("the scaling does not fit a network of ", features, " features");
  }
}

/// With weights of zero. Of the last layer it takes this rank's rows.
template <class...>
[[gnu::cold]] layer_state& add_layer(model& net, layer_shape shape, bool is_last) {
  if (is_last) {
    shape.width = net.part.rows_among(net.labels);
  }
  shape.tables.seed = net.seed_for(purpose::tables, net.layers.size() + 1);
  net.layers.push_back(
      {shape, {shape.rows(), shape.cols(), net.is_bfloat16, net.wants_huge_pages}});
  if (shape.kind == layer_kind::lsh) {
    net.layers.back().index.emplace(shape.tables, shape.rows(), shape.cols());
  }
  return net.layers.back();
}

/// A dense hidden layer of bags starts as a copy of its inputs. Random ones would blur the few
/// samples of each rare label, which costs several points.
inline bool starts_as_copy(const model& net, std::size_t number, bool is_last) {
  return net.learns_scaling && !net.scaling.is_table && number > 0 && !is_last &&
         net.layers[number].shape.kind == layer_kind::dense;
}

/// He et al.'s (2015), but the first layer of bags starts near zero, so that a rare feature adds
/// little noise, and the last of tables does, so that few steps undo it.
inline double first_bound(const model& net, std::size_t number, bool is_last) {
  const layer_shape& shape = net.layers[number].shape;
  if (number == 0) {
    return net.scaling.is_table && !is_last ? 0.5
                                            : std::sqrt(0.04 / static_cast<double>(shape.width));
  }
  const double usual = std::sqrt(6 / static_cast<double>(shape.inputs));
  if (starts_as_copy(net, number, is_last)) {
    return usual / 50;
  }
  return is_last && net.scaling.is_table ? usual / 10 : usual;
}

/// Uniform weights, and biases of zero.
void draw_weights(auto& net, std::size_t number, bool is_last) {
  layer_state& layer = net.layers[number];
  const random_engine engine{net.seed_for(purpose::weights, number), is_last ? net.part.rank : 0};
  draw_uniform(layer, first_bound(net, number, is_last), engine,
               [&](std::size_t row, std::span<float> values) {
                 if (starts_as_copy(net, number, is_last)) {
                   // Through ReLU, a signed input takes a pair of neurons.
                   const bool is_paired =
                       layer.shape.has_relu && !net.layers[number - 1].shape.has_relu;
                   values[(is_paired ? row / 2 : row) % values.size()] +=
                       is_paired && row % 2 == 1 ? -1.0F : 1.0F;
                 }
               });
}

/// A hidden layer cannot run without its tables. The output layer's wait until they are needed.
void index_if_hidden(auto& layer, bool is_last) {
  if (layer.index && !is_last) {
    counted_context alone{context{"nn::network"}};
    layer.shape.calls->refresh(layer, 0, alone);
    static_cast<void>(layer.index->probes_for(layer.shape.how.probes));  // It may refuse them.
  }
}

void add_drawn_layers(auto& net, const std::vector<layer_shape>& shapes) {
  for (std::size_t number = 0; number < shapes.size(); ++number) {
    const bool is_last = number + 1 == shapes.size();
    add_layer(net, shapes[number], is_last);
    draw_weights(net, number, is_last);
    index_if_hidden(net.layers.back(), is_last);
  }
}

/// Before the first step, once the features are known to be a table.
void suit_to_table(auto& net) {
  net.layers.front().shape.has_relu |= net.has_relu_if_table;
  for (std::size_t number = 0; number < (net.has_given_weights ? 1 : net.layers.size()); ++number) {
    draw_weights(net, number, number + 1 == net.layers.size());
    index_if_hidden(net.layers[number], number + 1 == net.layers.size());
  }
}

template <class...>
void rebuild_output_tables(model& net, const context& run) {
  counted_context counted{run};
  if (layer_state& output = net.layers.back(); output.index && !output.index->is_current()) {
    lsh_calls().refresh(output, 0, counted);
  }
  counted.report(net.memory().parameters.count());
}

template <class...>
model build(const network_options& settings, shard part) {
  std::vector<layer_shape> shapes(settings.layers.size());
  for (std::size_t number = 0; number < shapes.size(); ++number) {
    shapes[number] = settings.layers[number].detail_shape;
    if (shapes[number].kind == layer_kind::lsh && number + 1 < shapes.size()) {
      choose_activity(shapes[number]);
    }
  }
  if (!shapes.empty() && (shapes.back().active != 0 || shapes.back().how != hashing::retrieval{})) {
    fail("nn::network: the last layer takes no active or retrieval; give those to lsh_negatives ",
         "and predict_by_tables");
  }
  complete_shapes(shapes, settings.features, settings.labels);
  model net{part, settings.labels, settings.seed, settings.unit_rows, settings.bfloat16};
  net.wants_huge_pages = settings.huge_pages;
  net.learns_scaling = settings.unit_rows;
  net.has_relu_if_table = shapes.size() > 1 && shapes.front().has_relu_if_table;
  net.names = settings.names;
  check_names(net, settings.features);
  add_drawn_layers(net, shapes);
  return net;
}

/// A new network with the options of `trained`.
template <class...>
model untrained_like(const model& trained) {
  model net{trained.part,           trained.labels,           trained.seed,
            trained.has_unit_rows,  trained.is_bfloat16,      trained.wants_huge_pages,
            trained.learns_scaling, trained.has_relu_if_table};
  net.names.words.resize(trained.names.is_text() ? 1 : 0);  // Only to tell that it has some.
  net.shortlist = trained.shortlist;
  std::vector<layer_shape> shapes(trained.layers.size());
  std::ranges::transform(trained.layers, shapes.begin(), &layer_state::shape);
  add_drawn_layers(net, shapes);
  return net;
}

}  // namespace memwall::nn::detail
