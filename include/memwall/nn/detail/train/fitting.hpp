#pragma once

// One call of `train`: the epochs, then the scorers, and then the mix. The mix needs samples that
// have not been trained on, and where those come from depends on the set:
//
// - A large set spares a few, which are held out for good.
// - A small one cannot. If it is most of what the network has seen, new networks rehearse its
//   training, each without a fifth of it (cross-validation).
// - Any other new set is tried on the network before that trains on it.

#include <memwall/nn/detail/rerank/scorer_training.hpp>
#include <memwall/nn/detail/train/trainer.hpp>
#include <memwall/nn/detail/train/validation.hpp>

namespace memwall::nn::detail {

/// Makes a `trainer` and runs it. It calls its last argument between the two, when nothing has
/// changed yet and nothing more will be refused.
using epoch_runner = memwall::detail::function_ref<train_result(
    model&, const sample_source&, set_statistics<>&, const train_options&, const context&,
    memwall::detail::function_ref<void()>)>;

template <class...>
class fitting {
 public:
  fitting(model& net, const sample_source& source, const train_options& settings,
          const context& run, epoch_runner run_epochs, list_merger merge = nullptr)
      : net_{&net},
        source_{source},
        settings_{&checked(settings)},
        run_{run},
        run_epochs_{run_epochs},
        merge_{merge},
        set_{source, net} {}

  train_result train() && {
    const std::size_t size = set_.labelled.size();
    const std::size_t most = settings_->held_out;
    const bool is_large = size >= 32 * most || parameter_bytes() > most_bytes_to_rehearse;
    const bool is_most = 2 * set_.frequencies.samples >= set_.so_far.samples;
    const std::uint64_t unseen_below = hold_out(is_large ? std::min(most, size / 32) : 0);

    result_ = run_epochs_(*net_, source_, set_, *settings_, run_, [&] {
      if (settings_->epochs > 0) {
        start(unseen_below, !is_large && !is_most);
      }
    });
    if (result_.stopped == stop_reason::epochs && set_.is_known_to(net_->record)) {
      result_.stopped = finish(!is_large && is_most) ? stop_reason::epochs : stop_reason::cancelled;
    }
    run_.report(net_->stored_bytes());
    result_.held_out = checked_.score(net_->rerank.mix);
    return std::move(result_);
  }

 private:
  static constexpr std::uint64_t most_bytes_to_rehearse = 256'000'000;
  static constexpr std::size_t folds = 5;

  /// Whether the set has every sample that the network has seen.
  [[nodiscard]] bool is_all() const { return set_.frequencies.samples >= set_.so_far.samples; }
  [[nodiscard]] bool wants_scorers() const {
    return settings_->rerank.is_on && settings_->held_out > 0;
  }

  /// Of all ranks, and as floats.
  [[nodiscard]] std::uint64_t parameter_bytes() const {
    std::uint64_t size = 0;
    for (const layer_state& layer : net_->layers) {
      size += 4 * layer.shape.cols() *
              (&layer == &net_->layers.back() ? net_->labels : layer.shape.rows());
    }
    return size;
  }

  /// Takes the `count` samples of least key out of those to train on. Returns the next key.
  std::uint64_t hold_out(std::size_t count) {
    if (count < least_evidence) {
      return 0;
    }
    const std::vector<keyed_sample> drawn = set_.first_by_key(count + 1);
    std::vector<std::uint32_t> rows(count);
    std::transform(drawn.begin(), drawn.end() - 1, rows.begin(),
                   [](auto each) { return each.row; });
    ragged_rows<std::uint32_t> labels;
    source_.hold(rows);
    read_labels(source_, rows, labels);
    std::vector<std::uint32_t> left = set_.so_far.counts;
    std::vector<bool> is_held(source_.labels.count);
    for (std::size_t at = 0; at < count; ++at) {
      is_held[rows[at]] =
          std::ranges::any_of(labels[at], [&](std::uint32_t id) { return left[id] > 1; });
      for (const std::uint32_t id : labels[at]) {
        left[id] -= is_held[rows[at]] ? 1U : 0U;
      }
      if (drawn[at].is_new || drawn[at].key < net_->rerank.unseen_below) {
        held_.push_back({rows[at], !is_held[rows[at]]});
      }
    }
    std::erase_if(set_.labelled, [&](std::uint32_t row) { return is_held[row]; });
    return drawn.back().key;
  }

  /// Just before the first step.
  void start(std::uint64_t unseen_below, bool tries_first) {
    reranker& state = net_->rerank;
    state.unseen_below =
        net_->record.is_empty() ? unseen_below : std::min(state.unseen_below, unseen_below);
    const bool is_new = !set_.is_known_to(net_->record);
    // Scorers that had missed a set would count against its labels.
    const bool misses_a_set = is_new && !is_all() && (state.awaited != 0 || state.scorers.empty());
    if (misses_a_set || !wants_scorers()) {
      state.drop_scorers();
    }
    if (!is_new) {
      return;
    }
    state.awaited = set_.digest;
    if (!tries_first || settings_->held_out == 0) {
      return;
    }
    // So many that the mix is fitted again whenever the samples have grown by a quarter.
    const std::uint64_t seen = set_.so_far.samples;
    const std::size_t enough = std::min<std::uint64_t>(settings_->held_out, seen / 4);
    const std::size_t share = divide_up(4 * enough * set_.labelled.size(), seen);
    std::vector<held_sample> samples;
    for (const keyed_sample& each : set_.first_by_key(std::min(share, enough))) {
      if (each.is_new) {
        samples.push_back({each.row});
      }
    }
    checked_.add(*net_, source_, samples, run_, merge_);
    if (state.pending.add(checked_.held); state.pending.sizes.size() >= enough) {
      refit_mix(state, state.pending);
    }
  }

  /// Returns false if the observer cancels.
  bool finish(bool rehearses) {
    reranker& state = net_->rerank;
    // Many short calls on one set would otherwise each cost several epochs.
    const std::uint64_t steps = net_->at.steps;
    const bool has_grown = steps > state.fitted_at && 4 * steps >= 5 * state.fitted_at;
    if (state.awaited == set_.digest || (is_all() && has_grown)) {
      const bool has_scorers = wants_scorers() && (is_all() || !state.scorers.empty());
      if ((rehearses && !rehearse(has_scorers)) ||
          (has_scorers && !fit_scorers(*net_, source_, set_, is_all(), run_))) {
        return false;
      }
      state.fitted_at = net_->at.steps;
      state.awaited = 0;
    }
    if (!held_.empty()) {
      checked_.add(*net_, source_, held_, run_, merge_);
    }
    if (rehearses || !held_.empty()) {
      refit_mix(state, checked_.held);
    }
    return true;
  }

  bool fit_scorers(model& net, const sample_source& source, const set_statistics<>& set,
                   bool afresh, counted_context& run) const {
    scorer_training<> training{net, source, set.labelled,
                               set.mean_entries() + net.scaling.centred.size(), run};
    if (!training.mine(settings_->rerank, merge_)) {
      return false;
    }
    net.rerank.scorers.resize(afresh ? 0 : net.labels);
    net.rerank.scorers.resize(net.labels);
    training.fit(net.rerank.scorers);
    return true;
  }

  /// Leaves out one fold after another, until enough samples have been judged.
  bool rehearse(bool has_scorers) {
    const std::size_t size = set_.labelled.size();
    const std::vector<keyed_sample> order = set_.first_by_key(size < least_evidence ? 0 : size);
    const std::size_t fold = std::min(divide_up(size, folds), 2 * settings_->held_out);
    const std::size_t wanted = std::min(order.size(), settings_->held_out * 3 / 2);
    train_options settings = *settings_;
    settings.epochs = std::max<std::uint64_t>(set_.epochs, 1);
    settings.rerank.is_on = has_scorers;
    settings.on_epoch = nullptr;
    const std::uint64_t each = settings.epochs * size;
    for (std::size_t first = 0; first < wanted; first += fold) {
      std::vector<float> weights(source_.weights.begin(), source_.weights.end());
      weights.resize(source_.labels.count, 1);
      std::vector<held_sample> samples;
      for (std::size_t at = first; at < std::min(first + fold, size); ++at) {
        samples.push_back({order[at].row});
        weights[order[at].row] = 0;
      }
      std::uint64_t done = 0;
      const auto watcher = [&](const progress& now) {
        done = now.unit == "samples" ? now.done : done;
        return run_.notify(
            {"rehearsed samples", (first / fold * each) + done, divide_up(wanted, fold) * each});
      };
      if (!rehearse_without(samples, weights, settings, run_.observed_by(watcher))) {
        return false;
      }
    }
    return true;
  }

  bool rehearse_without(std::span<const held_sample> samples, std::span<const float> weights,
                        const train_options& settings, const context& run) {
    sample_source rest = source_;
    rest.weights = weights;
    model understudy = untrained_like(*net_);
    set_statistics<> set{rest, understudy};
    counted_context counted{run};
    if (run_epochs_(understudy, rest, set, settings, run, [] {}).stopped ==
            stop_reason::cancelled ||
        (settings.rerank.is_on && !fit_scorers(understudy, rest, set, true, counted))) {
      return false;
    }
    checked_.add(understudy, source_, samples, counted, merge_);
    counted.report(understudy.stored_bytes());
    return true;
  }

  model* net_;
  sample_source source_;
  const train_options* settings_;
  counted_context run_;
  epoch_runner run_epochs_;
  list_merger merge_;
  set_statistics<> set_;
  std::vector<held_sample> held_;  ///< Those of a large set that have never been trained on.
  validation<> checked_;
  train_result result_;
};

}  // namespace memwall::nn::detail
