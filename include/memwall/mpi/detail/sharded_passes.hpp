#pragma once

// A batch's way through a network whose output layer is shared out by label. Every rank takes every
// sample, against its own labels. A first layer of sparse inputs is shared out by feature too, so
// that its rows are read and updated once. Any layers between run alike on all ranks.

#include <cmath>
#include <deque>
#include <memwall/mpi/detail/sharded_model.hpp>
#include <memwall/nn/detail/train/sampled_softmax.hpp>
#include <memwall/nn/training.hpp>

namespace memwall::mpi::detail {

/// An optimiser is known only by what it does, so the ranks compare a step of each.
inline void require_same_optimiser(exchange& ranks, const nn::any_optimiser& optimiser) {
  constexpr std::size_t width = 16;
  nnd::padded_matrix<float> rows{2, width};
  std::fill_n(rows[1], width, 0.5F);
  std::vector<float> state(optimiser.state_size(width));
  optimiser.at({1, 1})({rows[0], width}, {rows[1], width}, state);
  const float ours = rows[0][0];
  float first = ours;
  ranks.broadcast(std::span{&first, 1});
  ranks.require_same_numbers("optimiser", state.size(),
                             std::abs(ours - first) > 1e-4F * std::abs(first));
}

inline void require_same_options(exchange& ranks, const nn::train_options& settings) {
  if (settings.hogwild) {
    fail(ranks.caller(), ": hogwild is true; ranks keep in step, so it must be false");
  }
  ranks.require_same_numbers(
      "options", settings.epochs, settings.batch_size, settings.group_size, settings.decay,
      settings.log_q, settings.gradient_floor, settings.negatives.size(),
      settings.rebuilds.period(0), settings.rebuilds.period(1), settings.held_out,
      settings.rerank.is_on, settings.rerank.negatives, settings.rerank.mined_by,
      settings.loss.is<nn::softmax_loss>(), settings.loss.is<nn::sigmoid_loss>());
  if (!settings.loss.is<nn::softmax_loss>() && !settings.loss.is<nn::sigmoid_loss>() &&
      !settings.loss.is<nn::squared_loss>()) {
    fail(ranks.caller(), ": the loss is your own; no rank has all of a sample's neurons, so it ",
         "must be softmax_loss, sigmoid_loss or squared_loss");
  }
  require_same_optimiser(ranks, settings.optimiser);
  for (const nn::any_negatives& policy : settings.negatives) {
    const nnd::erased_negatives& held = policy.detail_held;
    ranks.require_same_numbers("negatives", held.kind, held.count, held.shared_by);
    if (held.kind == nnd::negatives_kind::lsh && held.shared_by == nn::sharing::similar) {
      fail(ranks.caller(), ": lsh_negatives are shared by similar samples; each rank hashes in ",
           "its own way, so they must be shared by a group or a sample");
    }
  }
}

/// Copies each row of a sparse first layer from the rank that trained it.
inline void share_first_layer(exchange& ranks, nnd::model& net) {
  nnd::layer_state& layer = net.layers.front();
  if (layer.shape.kind != nnd::layer_kind::sparse_input || ranks.size() == 1) {
    return;
  }
  const auto share = [&]<class T>(matrix_view<T> all) {
    const matrix_view<T> own{all.row_range(std::min(ranks.rank(), all.rows()), 0).data(), 0,
                             all.cols(), all.row_stride() * ranks.size()};
    gather_rows(ranks, net.features(), own, [&](std::size_t id, std::span<const T> row) {
      std::copy(row.begin(), row.end(), &all(id, 0));
    });
  };
  layer.weights.is_bfloat16 ? share(layer.weights.halves.view())
                            : share(layer.weights.floats.view());
  share(matrix_view{layer.optimiser.data(), layer.weights.rows(), layer.state_size()});
}

/// The `Ranks` of `nn::detail::trainer`.
class sharded_passes {
 public:
  sharded_passes(exchange& ranks, const nnd::model& net, const nnd::sample_source& source,
                 const memwall::context& run)
      : ranks_{&ranks}, net_{&net}, source_{source}, run_{run} {}

  void pass(const nnd::batch_task& task, std::span<nnd::group> groups) {
    start(task, groups);
    each_group(groups, [&](std::size_t number, nnd::sampled_softmax<>& softmax) {
      softmax.forward(task, source_, number, groups[number]);
    });
    if (task.loss == nullptr) {
      reduce_softmax(groups);
    }
    each_group(groups, [&](std::size_t number, nnd::sampled_softmax<>& softmax) {
      softmax.backward(task, source_, number, groups[number]);
    });
    for (nnd::group& samples : task.loss != nullptr ? groups : groups.first(0)) {
      ranks_->sum(samples.losses);
    }
    for (nnd::group& samples : net_->layers.size() > 1 ? groups : groups.first(0)) {
      ranks_->sum(samples.layers.back().input_gradients.elements());
    }
    each_group(groups, [&](std::size_t number, nnd::sampled_softmax<>& softmax) {
      softmax.finish_backward(groups[number]);
    });
  }

  matrix_view<const float> embed(nnd::row_numbers rows) {
    constexpr std::size_t size = 256;
    embedded_groups_.resize(nnd::divide_up(rows.size(), size));
    start({rows, size}, embedded_groups_);
    embedded_.reshape(rows.size(), net_->layers.back().weights.cols());
    each_group(embedded_groups_, [&](std::size_t number, nnd::sampled_softmax<>& softmax) {
      const auto found = softmax.finish_forward(embedded_groups_[number]).elements();
      std::copy_n(found.data(), found.size(), embedded_[number * size]);
    });
    return embedded_.view();
  }

  void report() {
    const nn::memory_use used = net_->memory();
    for (nnd::worker& each : tallies_) {
      each.report(run_, (used.parameters + used.optimiser).count());
    }
  }

 private:
  template <class Body>
  void each_group(std::span<nnd::group> groups, const Body& body) {
    run_.for_each_block(groups.size(), 1,
                        [&](auto own) { body(own.first, softmaxes_[own.first]); });
  }

  /// Up to the sums of the first layer.
  void start(const nnd::batch_task& task, std::span<nnd::group> groups) {
    while (softmaxes_.size() < groups.size()) {
      softmaxes_.emplace_back(*net_, tallies_.emplace_back(run_));
    }
    each_group(groups, [&](std::size_t number, nnd::sampled_softmax<>& softmax) {
      softmax.done->sample(task.step);
      softmax.start_forward(source_, task.rows_of(number), net_->part, groups[number]);
    });
    const bool is_sparse = net_->layers.front().shape.kind == nnd::layer_kind::sparse_input;
    for (nnd::group& samples : is_sparse ? groups : groups.first(0)) {
      ranks_->sum(samples.layers[1].inputs.elements());
    }
  }

  /// Gives each sample the sum of its negatives over all ranks, and then its whole loss and pull.
  void reduce_softmax(std::span<nnd::group> groups) {
    const auto each_sample = [&](const auto& body) {
      for (std::size_t number = 0, at = 0; number < groups.size(); ++number) {
        for (std::size_t sample = 0; sample < groups[number].losses.size(); ++sample) {
          body(at++, softmaxes_[number], groups[number], sample);
        }
      }
    };
    std::vector<double> logs;
    each_sample([&](std::size_t /*at*/, auto& softmax, nnd::group& /*all*/, std::size_t sample) {
      logs.push_back(softmax.log_of_sum(sample));
    });
    std::vector<double> peaks = logs;
    ranks_->greatest(peaks);
    std::vector<double> sums(logs.size());
    std::ranges::transform(logs, peaks, sums.begin(),
                           [](double own, double peak) { return std::exp(own - peak); });
    ranks_->sum(sums);
    std::vector<double> parts;
    each_sample([&](std::size_t at, auto& softmax, nnd::group& samples, std::size_t sample) {
      softmax.weigh_labels(samples, sample, peaks[at] + std::log(sums[at]));
      parts.insert(parts.end(),
                   {samples.losses[sample], static_cast<double>(softmax.pull(sample))});
    });
    ranks_->sum(parts);
    each_sample([&](std::size_t at, auto& softmax, nnd::group& samples, std::size_t sample) {
      samples.losses[sample] = parts[2 * at];
      softmax.pull(sample) = static_cast<float>(parts[(2 * at) + 1]);
    });
  }

  exchange* ranks_;
  const nnd::model* net_;
  nnd::sample_source source_;
  memwall::context run_;
  /// One of each for a group, because its scratch must last from one exchange to the next.
  std::deque<nnd::worker> tallies_;
  std::vector<nnd::sampled_softmax<>> softmaxes_;
  std::vector<nnd::group> embedded_groups_;
  nnd::padded_matrix<float> embedded_;
};

}  // namespace memwall::mpi::detail
