#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memwall/mpi/detail/sharded_model.hpp>
#include <memwall/mpi/detail/sharded_passes.hpp>
#include <memwall/nn/detail/trainer.hpp>
#include <span>
#include <utility>
#include <vector>

namespace memwall::mpi::detail {

/// A sampler over one rank's labels.
struct own_negatives {
  std::size_t count;
  nn::sharing shared_by;
  std::function<double(std::uint32_t, std::uint64_t)> weight_of_id;
  dealing deal;

  [[nodiscard]] double weight(std::uint32_t place, std::uint64_t frequency) const {
    return weight_of_id(deal.id_at(place), frequency);
  }
};

/// An optimiser is known only by what it does, so the ranks compare a step of each.
inline void require_same_optimiser(exchange& ranks, const nn::any_optimiser& optimiser) {
  constexpr std::size_t width = 16;
  nnd::padded_matrix<float> rows{2, width};
  std::fill_n(rows.row(1), width, 0.5F);
  std::vector<float> state(optimiser.state_size(width));
  optimiser.at({1, 1})({rows.row(0), width}, {rows.row(1), width}, state);
  const float ours = rows.row(0)[0];
  float first = ours;
  ranks.broadcast(std::span{&first, 1});
  ranks.require_same_numbers("optimiser", state.size(),
                             std::abs(ours - first) > 1e-4F * std::abs(first));
}

/// A rank whose labels all weigh nothing draws none, if another's weigh something.
inline nn::any_negatives own_sampler(exchange& ranks, const own_negatives& sampler,
                                     const std::vector<std::uint32_t>& frequencies) {
  bool weighs = false;
  for (std::uint32_t place = 0; place < frequencies.size() && !weighs; ++place) {
    weighs = sampler.weight(place, frequencies[place]) != 0;
  }
  if (ranks.any(weighs) && !weighs) {
    return nn::uniform_negatives{0};
  }
  return sampler;
}

/// Each rank draws, or finds, its share of the negatives among its own labels.
inline nn::train_options own_settings(exchange& ranks, nn::train_options settings,
                                      const std::vector<std::uint32_t>& frequencies) {
  if (settings.hogwild) {
    fail(ranks.caller(), ": hogwild is true; ranks keep in step, so it must be false");
  }
  ranks.require_same_numbers("options", settings.epochs, settings.batch_size, settings.group_size,
                             settings.decay, settings.log_q, settings.gradient_floor,
                             settings.negatives.size(), settings.rebuilds.period(0),
                             settings.rebuilds.period(1));
  require_same_optimiser(ranks, settings.optimiser);
  for (nn::any_negatives& policy : settings.negatives) {
    const nnd::erased_negatives held = detail_erased(policy);
    ranks.require_same_numbers("negatives", held.kind, held.count, held.shared_by);
    const std::size_t count = memwall::detail::divide_up(held.count, ranks.size());
    if (held.kind == nnd::negatives_kind::drawn) {
      policy =
          own_sampler(ranks, {count, held.shared_by, held.weight, dealing{ranks}}, frequencies);
    } else if (held.kind == nnd::negatives_kind::lsh) {
      if (held.shared_by == nn::sharing::similar) {
        fail(ranks.caller(), ": lsh_negatives are shared by similar samples; each rank hashes in ",
             "its own way, so they must be shared by a group or a sample");
      }
      policy = nn::lsh_negatives{count, held.shared_by, held.how};
    }
  }
  return settings;
}

/// The layers that run on all ranks stay equal only if all round alike.
inline nnd::simd::isa common_instruction_set(exchange& ranks, nnd::simd::isa own) {
  return std::ranges::min(ranks.gather(std::vector{own}));
}

/// Copies each row of the first layer from the rank that trained it.
inline void share_first_layer(exchange& ranks, sharded_model& part) {
  nnd::model& net = part.own;
  if (!std::exchange(part.is_first_layer_apart, false) || !deals_features(net) ||
      ranks.size() == 1) {
    return;
  }
  nnd::layer_state& layer = net.layers.front();
  const auto share = [&]<class RowOf>(const RowOf& row_of) {
    using element = typename std::invoke_result_t<RowOf, std::size_t>::value_type;
    for_each_dealt_row<element>(ranks, net.features(), row_of(0).size(), row_of,
                                [&](std::size_t id, std::span<const element> row) {
                                  std::ranges::copy(row, row_of(id).begin());
                                });
  };
  with_stored_rows(layer.weights, share);
  share([&, size = layer.state_size()](std::size_t row) {
    return std::span{layer.optimiser}.subspan(row * size, size);
  });
}

inline nn::train_result train(exchange& ranks, sharded_model& part, nnd::context& run,
                              const nn::train_options& given, const nnd::sample_source& source,
                              std::size_t rows) {
  nnd::survey set{source, rows, part.own, part.labels};
  set.frequencies.counts = dealing{ranks}.own_part(set.frequencies.counts);
  set.counts_so_far = dealing{ranks}.own_part(set.counts_so_far);
  const nn::train_options settings = own_settings(ranks, given, set.counts_so_far);
  sharded_passes passes{ranks, part.own, run, source};
  nnd::trainer training{part.own, run, settings, source, std::move(set), &passes};
  if (!ranks.any(settings.epochs == 0)) {  // Also a roll call: no rank changes unless all can.
    part.is_first_layer_apart = true;
  }
  nn::train_result result = std::move(training).train();
  passes.finish();
  return result;
}

}  // namespace memwall::mpi::detail
