#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <memwall/mpi/detail/dealt_rows.hpp>
#include <memwall/nn/detail/building.hpp>
#include <memwall/nn/ranking.hpp>
#include <span>
#include <vector>

namespace memwall::mpi::detail {

/// One rank's part of a network.
struct sharded_model {
  nnd::model own;  ///< Whole but for the last layer, whose labels are numbered by their places.
  std::size_t labels;
  bool is_first_layer_apart = false;  ///< In training, a rank keeps only its own rows current.
};

inline std::size_t own_labels(const exchange& ranks, std::size_t labels) {
  if (labels < ranks.size() || labels >= nnd::none) {
    fail(ranks.caller(), ": labels is ", labels, "; it must be from the number of ranks, ",
         ranks.size(), ", to ", nnd::none - 1);
  }
  return dealing{ranks}.share_of(labels);
}

inline void require_same_shape(exchange& ranks, const sharded_model& part) {
  const nnd::model& net = part.own;
  ranks.require_same_numbers("network", net.features(), part.labels, net.layers.size(), net.seed,
                             net.has_unit_rows, net.storage.is_bfloat16, net.at.steps);
  for (const nnd::layer_state& layer : std::span{net.layers}.first(net.layers.size() - 1)) {
    const nnd::layer_shape& shape = layer.shape;
    ranks.require_same_numbers("layers", shape.kind, shape.width, shape.then, shape.active);
  }
  ranks.require_same_numbers("layers", net.layers.back().shape.kind);
}

inline sharded_model build(exchange& ranks, const nn::network_options& settings) {
  const std::size_t labels = settings.labels;
  std::vector<nnd::layer_shape> shapes = nnd::shapes_of(settings);
  shapes.back().width = own_labels(ranks, labels);
  sharded_model part{nnd::build(settings, shapes, ranks.rank()), labels};
  require_same_shape(ranks, part);
  return part;
}

/// The best of what every rank found among its own labels.
inline nn::ranking best_of_all(exchange& ranks, const nn::ranking& own, std::size_t top) {
  struct candidate {
    float score;
    std::uint32_t label;
  };
  const dealing deal{ranks};
  const std::size_t rows = own.labels.size() / own.top;
  const std::size_t at_once = std::max<std::size_t>((std::size_t{1} << 20) / top / ranks.size(), 1);
  nn::ranking best{.top = top};
  std::vector<candidate> rivals;
  for (std::size_t first = 0; first < rows; first += at_once) {
    const std::size_t count = std::min(at_once, rows - first);
    std::vector<candidate> ours(count * top, {0, nnd::none});
    for (std::size_t at = 0; at < count * own.top; ++at) {
      const std::size_t from = (first * own.top) + at;
      if (own.labels[from] != nnd::none) {
        ours[(at / own.top * top) + (at % own.top)] = {own.scores[from],
                                                       deal.id_at(own.labels[from])};
      }
    }
    const std::vector<candidate> all = ranks.gather(ours);
    for (std::size_t row = 0; row < count; ++row) {
      rivals.clear();
      for (std::size_t start = row * top; start < all.size(); start += ours.size()) {
        std::ranges::copy_if(std::span{all}.subspan(start, top), std::back_inserter(rivals),
                             [](candidate each) { return each.label != nnd::none; });
      }
      std::ranges::sort(rivals, [](candidate a, candidate b) {
        return a.score != b.score ? a.score > b.score : a.label < b.label;
      });
      for (const candidate each : std::span{rivals}.first(top)) {
        best.labels.push_back(each.label);
        best.scores.push_back(each.score);
      }
    }
  }
  return best;
}

}  // namespace memwall::mpi::detail
