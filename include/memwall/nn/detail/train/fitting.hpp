#pragma once

// One call of `train`: the epochs, then the scorers, and then the mix, which is fitted on the
// samples that a `hold_out_plan` names.

#include <memwall/nn/detail/rerank/scorer_training.hpp>
#include <memwall/nn/detail/train/hold_out_plan.hpp>
#include <memwall/nn/detail/train/replay.hpp>
#include <memwall/nn/detail/train/trainer.hpp>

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
        set_{source, net},
        plan_{net, source, set_, settings.held_out},
        replay_{net, source, set_} {}

  train_result train() && {
    result_ = run_epochs_(*net_, replay_.source(), set_, *settings_, run_, [&] {
      if (settings_->epochs > 0) {
        start();
      }
    });
    if (result_.stopped == stop_reason::epochs && set_.is_known_to(net_->record) && !finish()) {
      result_.stopped = stop_reason::cancelled;
    }
    run_.report(net_->stored_bytes());
    result_.held_out = checked_.score(net_->rerank.mix);
    return std::move(result_);
  }

 private:
  static constexpr std::size_t folds = 5;

  /// Whether the set has every sample that the network has seen.
  [[nodiscard]] bool is_all() const { return set_.frequencies.samples >= set_.so_far.samples; }
  [[nodiscard]] bool wants_scorers() const {
    return settings_->rerank.is_on && settings_->held_out > 0;
  }

  /// Just before the first step.
  void start() {
    reranker& state = net_->rerank;
    plan_.record_in(net_->spared);
    const bool is_new = !set_.is_known_to(net_->record);
    // Scorers that had missed a set would count against its labels.
    const bool misses_a_set = is_new && !is_all() && (state.awaited != 0 || state.scorers.empty());
    const bool outgrows =
        state.is_regression && std::max(net_->features(), net_->labels) > 4 * most_to_regress;
    if (misses_a_set || outgrows || !wants_scorers()) {
      state.drop_scorers();
    }
    state.awaited = is_new ? set_.digest : state.awaited;
    if (is_all()) {
      const auto& counts = set_.frequencies.counts;
      const std::uint64_t labels = std::accumulate(counts.begin(), counts.end(), std::uint64_t{0});
      net_->shortlist = std::clamp<std::size_t>(3 * labels / set_.labelled.size(), usual_shortlist,
                                                longest_shortlist);
    }
    judge(plan_.before_training);
  }

  void judge(std::span<const held_sample> samples) {
    if (samples.empty()) {
      return;
    }
    checked_.add(*net_, source_, samples, run_, merge_);
    evidence& pending = net_->rerank.pending;
    if (plan_.enough == 0) {
      refit_mix(net_->rerank, checked_.held);
    } else if (pending.add(checked_.held); pending.sizes.size() >= plan_.enough) {
      refit_mix(net_->rerank, pending);
    }
  }

  /// Returns false if the observer cancels.
  bool finish() {
    reranker& state = net_->rerank;
    // Many short calls on one set would otherwise each cost several epochs.
    const std::uint64_t steps = net_->at.steps;
    const bool has_grown = steps > state.fitted_at && 4 * steps >= 5 * state.fitted_at;
    if (state.awaited == set_.digest || (is_all() && has_grown)) {
      const bool has_scorers = wants_scorers() && (is_all() || !state.scorers.empty());
      if ((plan_.rehearses && !rehearse(has_scorers)) ||
          (has_scorers && !fit_scorers(*net_, replay_.source(), set_, is_all(), run_))) {
        return false;
      }
      state.fitted_at = net_->at.steps;
      state.awaited = 0;
    }
    if (plan_.rehearses) {
      refit_mix(state, checked_.held);
    }
    judge(plan_.after_training);
    return true;
  }

  bool fit_scorers(model& net, const sample_source& source, const set_statistics<>& set,
                   bool afresh, counted_context& run) const {
    const bool is_regression =
        afresh ? net.scaling.is_table && std::max(net.features(), net.labels) <= most_to_regress
               : net.rerank.is_regression;
    scorer_training<> training{net, source, set, is_regression, run};
    if (!training.mine(settings_->rerank, merge_)) {
      return false;
    }
    net.rerank.scorers.resize(afresh ? 0 : net.labels);
    net.rerank.scorers.resize(net.labels);
    net.rerank.is_regression = is_regression;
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
    net_->rerank.probe_factor = understudy.rerank.probe_factor;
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
  hold_out_plan<> plan_;
  replay<> replay_;
  validation<> checked_;
  train_result result_;
};

}  // namespace memwall::nn::detail
