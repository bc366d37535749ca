#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <memwall/hardware/run_argument.hpp>
#include <memwall/nn/detail/building.hpp>
#include <memwall/nn/detail/predictor.hpp>
#include <memwall/nn/detail/trainer.hpp>
#include <memwall/nn/layers.hpp>
#include <memwall/nn/metrics.hpp>
#include <memwall/nn/ranking.hpp>
#include <memwall/nn/samples.hpp>
#include <memwall/nn/training.hpp>
#include <string>
#include <utility>
#include <vector>

namespace memwall::nn {

/// A copy of a layer's weights. A sparse-input layer has a row for each input, and then one of
/// biases. The others have a row for each neuron, which ends in its bias.
struct layer_weights {
  std::size_t cols = 0;
  std::vector<float> values{};

  [[nodiscard]] matrix_view<const float> matrix() const& { return {values, cols}; }
  void matrix() const&& = delete;  // The view would outlive them.
};

struct memory_use {
  bytes parameters{};
  bytes optimiser{};
  bytes tables{};
};

namespace detail {

inline memory_use memory_of(const model& net) noexcept {
  memory_use used{bytes{net.parameter_bytes()}};
  for (const layer_state& each : net.layers) {
    used.optimiser += bytes{each.optimiser.size() * sizeof(float)};
    used.tables += bytes{each.index ? each.index->size_in_bytes() : 0};
  }
  return used;
}

}  // namespace detail

/// A multi-label classifier for very many labels, which computes and updates only the neurons that
/// a sample needs. Any number of threads may call its const members at once.
class network {
 public:
  explicit network(const network_options& settings)
      : model_{detail::build(settings, detail::shapes_of(settings))} {}
  explicit network(detail::model loaded) : model_{std::move(loaded)} {}

  [[nodiscard]] std::size_t features() const noexcept { return model_.features(); }
  [[nodiscard]] std::size_t labels() const noexcept { return model_.labels(); }
  [[nodiscard]] std::size_t layers() const noexcept { return model_.layers.size(); }
  /// Those that have finished, in all calls of `train`.
  [[nodiscard]] std::uint64_t epochs() const noexcept { return model_.at.epochs; }
  /// In all the sets that it has trained on. A set that came again counts once.
  [[nodiscard]] const label_frequencies& frequencies() const noexcept {
    return model_.record.frequencies;
  }
  [[nodiscard]] const io::vocabulary& names() const noexcept { return model_.names; }

  /// Whether training has seen it.
  [[nodiscard]] bool knows_feature(std::size_t id) const noexcept {
    return id < model_.record.knows_feature.size() && model_.record.knows_feature[id] != 0;
  }
  [[nodiscard]] bool knows_label(std::size_t id) const noexcept {
    return id < model_.record.knows_label.size() && model_.record.knows_label[id] != 0;
  }

  /// Any text of yours, such as how it was trained. It is saved with the network.
  [[nodiscard]] const std::string& note() const noexcept { return model_.note; }
  void set_note(std::string text) noexcept { model_.note = std::move(text); }

  /// Trains on from where the last call stopped, within an epoch if that was cancelled. Rows with
  /// no label are skipped. Bad data is refused before any weight changes; a loss that is not finite
  /// throws `numeric_error`. Optional arguments: an execution policy, a ledger and an observer.
  template <feature_rows Features, label_rows Labels, run_argument... Optional>
  train_result train(const Features& samples, const Labels& targets,
                     const train_options& settings = {}, Optional&&... optional) {
    detail::check(settings, model_);
    detail::check_features(samples, features());
    detail::check_labels(targets, detail::row_count(samples), labels());
    auto run = detail::context::from(optional...);
    const detail::sample_source source{detail::feature_reader(samples, model_, false),
                                       detail::label_reader(targets)};
    detail::survey set{source, detail::row_count(samples), model_, labels()};
    train_result result = detail::trainer{model_, run, settings, source, std::move(set)}.train();
    const memory_use used = memory();
    run.report(memwall::detail::ledger_in(optional...), (used.parameters + used.optimiser).count());
    return result;
  }

  /// The `top` best labels of each row, from an exact scan. Features and labels that training never
  /// saw are left out, so the ranking's `top` is less if it saw fewer labels. Optional arguments as
  /// for `train`; cancelling throws `cancelled`.
  template <feature_rows Features, run_argument... Optional>
  [[nodiscard]] ranking predict(const Features& samples, std::size_t top = 1,
                                Optional&&... optional) const {
    return rank(samples, detail::request_for(model_, top, nullptr), optional...);
  }

  /// The same, among the labels that the output layer's tables find; a row for which they find
  /// fewer than `top` gets the exact scan. Call `rebuild_tables` after training.
  template <feature_rows Features, run_argument... Optional>
  [[nodiscard]] ranking predict_by_tables(const Features& samples, std::size_t top = 1,
                                          const hashing::retrieval& how = {},
                                          Optional&&... optional) const {
    return rank(samples, detail::request_for(model_, top, &how), optional...);
  }

  /// Brings the output layer's tables up to date with its weights. Optional arguments: an execution
  /// policy and a ledger.
  template <work_argument... Optional>
  void rebuild_tables(Optional&&... optional) {
    auto run = detail::context::from(optional...);
    detail::rebuild_tables(model_, run);
    run.report(memwall::detail::ledger_in(optional...), model_.parameter_bytes());
  }

  /// Makes a saved network smaller, and lets training go on with another optimiser.
  void drop_optimiser_state() noexcept { model_.drop_optimiser_state(); }

  [[nodiscard]] memory_use memory() const noexcept { return detail::memory_of(model_); }

  /// Layers count from 0.
  [[nodiscard]] layer_weights weights(std::size_t number) const {
    detail::require_within("nn::network::weights: the layer", number, 0, layers() - 1);
    const detail::vector_rows& rows = model_.layers[number].weights;
    return {rows.cols(), detail::copy_weights(rows)};
  }

  /// `values` has the shape that `weights` gives. A label whose weights change becomes known.
  void set_weights(std::size_t number, matrix_view<const float> values) {
    detail::require_within("nn::network::set_weights: the layer", number, 0, layers() - 1);
    detail::set_weights(model_, number, values);
  }
  void set_weights(std::size_t number, const layer_weights& values) {
    set_weights(number, values.matrix());
  }

  friend const detail::model& detail_model_of(const network& whole) noexcept {
    return whole.model_;
  }

 private:
  template <class Features, class... Optional>
  [[nodiscard]] ranking rank(const Features& samples, hashing::detail::search_request asked,
                             Optional&... optional) const {
    detail::require_within("nn::network::predict: top", asked.top, 1, labels());
    detail::check_features(samples, std::numeric_limits<std::uint64_t>::max());
    const std::size_t known = model_.record.known_labels_up_to(asked.top);
    const bool is_cut = std::exchange(asked.top, known) > known;
    auto run = detail::context::from(optional...);
    ranking best = detail::rank(model_, run, {detail::feature_reader(samples, model_, true)},
                                detail::row_count(samples), asked, model_.record.knows_label);
    best.is_exhaustive = is_cut;
    run.report(memwall::detail::ledger_in(optional...), model_.parameter_bytes());
    return best;
  }

  detail::model model_;
};

}  // namespace memwall::nn
