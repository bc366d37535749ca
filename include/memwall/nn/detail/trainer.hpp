#pragma once

// An epoch is cut into stretches of a few batches. Between two of them tables are rebuilt, LSH
// negatives are found, and the observer is told; so that is where a run can stop and resume.

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <memwall/nn/detail/batch_task.hpp>
#include <memwall/nn/detail/layer_passes.hpp>
#include <memwall/nn/detail/lookahead.hpp>
#include <memwall/nn/detail/sampled_softmax.hpp>
#include <memwall/nn/detail/updater.hpp>
#include <memwall/nn/training.hpp>
#include <numeric>
#include <span>
#include <utility>
#include <vector>

namespace memwall::nn::detail {

inline void check(const train_options& settings, const model& net) {
  require_within("nn::network::train: epochs", settings.epochs, 0, 1U << 30);
  require_within("nn::network::train: batch_size", settings.batch_size, 0, 1U << 20);
  require_within("nn::network::train: group_size", settings.group_size, 1, 1U << 20);
  require_within("nn::network::train: decay", settings.decay, 0, 1e6);
  require_within("nn::network::train: gradient_floor", settings.gradient_floor, 0, 1);
  for (const layer_state& layer : net.layers) {
    const std::size_t size = settings.optimiser.state_size(layer.weights.cols());
    require_within("nn::network::train: the optimiser's state_size", size, 0, 1U << 28);
    if (!layer.optimiser.empty() && size != layer.state_size()) {
      fail("nn::network::train: the optimiser keeps ", size, " floats for a row, and the one used ",
           "before kept ", layer.state_size(),
           "; go on with the same optimiser, or drop its state");
    }
  }
}

class trainer {
 public:
  /// Changes nothing in `net`.
  trainer(model& net, context& run, const train_options& settings, sample_source source, survey set,
          shared_passes* shared = nullptr)
      : net_{&net},
        run_{&run},
        settings_{&settings},
        source_{std::move(source)},
        shared_{shared},
        set_{std::move(set)},
        batch_size_{settings.batch_size == 0 ? usual_batch() : settings.batch_size},
        group_size_{std::min({settings.group_size, batch_size_, set_.labelled.size()})},
        plan_{settings, net, set_, group_size_},
        ahead_{net, run} {
    static_cast<void>(period());
    for (worker& on : run.workers) {
      hands_.push_back({{net, on}, {net.layers.back().weights, plan_, on}, {net, on}});
    }
  }
  trainer(const trainer&) = delete;
  trainer& operator=(const trainer&) = delete;
  ~trainer() = default;

  train_result train() && {
    if (settings_->epochs > 0) {
      result_.sample_losses.resize(set_.frequencies.samples);
      prepare();
      total_ = (settings_->epochs * set_.labelled.size()) - net_->at.samples_done;
    }
    while (result_.losses.size() < settings_->epochs && result_.stopped != stop_reason::cancelled) {
      train_epoch();
    }
    return std::move(result_);
  }

 private:
  /// The share of its neurons that must have changed for a learned hasher to learn again.
  static constexpr double drift_before_learning = 0.25;

  struct alignas(64) hand {
    layer_passes passes;
    sampled_softmax softmax;
    updater updates;
    std::vector<group> groups{};  ///< Those of the batch that this worker leads.
  };

  /// A batch, among the rows of a stretch.
  struct batch {
    row_numbers rows;
    std::size_t first;
    std::uint64_t step;  ///< From 1.
  };

  [[nodiscard]] std::size_t usual_batch() const noexcept {
    return std::clamp<std::size_t>(std::bit_floor(set_.labelled.size() / 32), 16, 256);
  }

  [[nodiscard]] std::uint64_t period() const {
    const std::uint64_t steps = settings_->rebuilds.period(net_->at.rebuilds);
    if (steps == 0) {
      fail("nn::network::train: the period between rebuilds is 0; it must be at least 1");
    }
    return steps;
  }

  void prepare() {
    position& at = net_->at;
    if (std::ranges::all_of(net_->layers, [](const auto& it) { return it.optimiser.empty(); })) {
      at.optimiser_at = at.steps;
    }
    for (layer_state& layer : net_->layers) {
      if (layer.optimiser.empty()) {
        const std::size_t size = settings_->optimiser.state_size(layer.weights.cols());
        memwall::detail::allocate_zeros(layer.optimiser, layer.weights.rows() * size,
                                        net_->storage.wants_huge_pages);
      }
    }
    if (at.epoch_samples != set_.labelled.size() ||
        (at.epoch_digest != set_.digest && at.epoch_digest != 0)) {
      at.samples_done = 0;
    }
    at.epoch_samples = set_.labelled.size();
    at.epoch_digest = set_.digest;
    net_->record = std::move(set_.record);
  }

  void train_epoch() {
    position& at = net_->at;
    std::vector<std::uint32_t> order = set_.labelled;
    random_engine engine{net_->seed_for(purpose::order, at.epochs)};
    shuffle(engine, order);
    const auto samples = static_cast<double>(order.size() - at.samples_done);
    double loss = 0;
    for (bool is_done = false; !is_done && result_.stopped != stop_reason::cancelled;) {
      const std::size_t batches = std::min(most_batches(), rebuild_if_due());
      const auto rows = std::span{order}.subspan(
          at.samples_done, std::min(batches * batch_size_, order.size() - at.samples_done));
      loss += train_stretch(rows);
      at.steps += divide_up(rows.size(), batch_size_);
      at.samples_done += rows.size();
      result_.samples += rows.size();
      is_done = at.samples_done == order.size();
      if (is_done) {
        ++at.epochs;
        net_->record.set_epochs(set_.digest, ++set_.epochs);
        at.samples_done = 0;
        result_.losses.push_back(loss / samples);
      }
      if (!run_->crew.notify({"samples", result_.samples, total_})) {
        result_.stopped = stop_reason::cancelled;
      }
    }
  }

  [[nodiscard]] std::size_t most_batches() const noexcept {
    return settings_->hogwild ? std::max<std::size_t>(16, 8 * hands_.size()) : 16;
  }

  /// Returns the steps until it is next due.
  std::uint64_t rebuild_if_due() {
    position& at = net_->at;
    const bool is_due = at.steps - at.rebuilt_at >= period();
    bool uses_tables = false;
    for (layer_state& layer : net_->layers) {
      const bool is_used = &layer == &net_->layers.back() ? plan_.retrieved.has_value()
                                                          : layer.shape.active < layer.shape.width;
      if (layer.index && is_used) {
        uses_tables = true;
        if (is_due || !layer.index->is_built()) {
          result_.rehashed += layer.index->refresh(layer.weights, drift_before_learning, *run_);
        }
      }
    }
    if (!uses_tables) {
      return most_batches();
    }
    if (is_due) {
      at.rebuilt_at = at.steps;
      ++at.rebuilds;
      ++result_.rebuilds;
    }
    return period() - (at.steps - at.rebuilt_at);
  }

  /// Names the step in any `numeric_error` of `work`.
  template <class Work>
  static void at_step(std::uint64_t step, const Work& work) {
    try {
      work();
    } catch (const numeric_error& error) {
      fail<numeric_error>("nn::network::train: at step ", step, ", ", error.what(),
                          "; lower the learning rate, or scale the features down");
    }
  }

  /// Returns the summed loss.
  double train_stretch(std::span<std::uint32_t> rows) {
    if (plan_.retrieved) {
      at_step(net_->at.steps + 1, [&] {
        ahead_.retrieve(
            *plan_.retrieved, source_, rows,
            shared_ != nullptr ? shared_->embed(rows, plan_) : matrix_view<const float>{});
      });
    }
    std::vector<double> losses(divide_up(rows.size(), batch_size_));
    const auto train_on = [&](std::size_t number, std::size_t leader, const auto& share) {
      const std::size_t first = number * batch_size_;
      const batch part{rows.subspan(first, std::min(batch_size_, rows.size() - first)), first,
                       net_->at.steps + number + 1};
      at_step(part.step, [&] { losses[number] = train_batch(part, hands_[leader].groups, share); });
    };
    if (settings_->hogwild) {
      run_->crew.share(losses.size(), 1, [&](block own) {
        train_on(own.first, own.worker, [&](std::size_t count, const auto& body) {
          for (std::size_t at = 0; at < count; ++at) {
            body(block{at, 1, own.worker});
          }
        });
      });
    } else {
      for (std::size_t number = 0; number < losses.size(); ++number) {
        train_on(number, 0,
                 [&](std::size_t count, const auto& body) { run_->crew.share(count, 1, body); });
      }
    }
    return std::accumulate(losses.begin(), losses.end(), 0.0);
  }

  /// Passes over the whole of which this set is a chunk. Its own epochs tell how many have
  /// finished, and its epoch under way is only its share of one more.
  [[nodiscard]] double passes_before(const batch& part) const noexcept {
    const double share =
        static_cast<double>(set_.frequencies.samples) /
        static_cast<double>(std::max(net_->record.frequencies.samples, set_.frequencies.samples));
    return static_cast<double>(set_.epochs) +
           (share * static_cast<double>(net_->at.samples_done + part.first) /
            static_cast<double>(set_.labelled.size()));
  }

  /// `share(count, body)` calls `body` with a block for each of `count` items.
  template <class Share>
  double train_batch(const batch& part, std::vector<group>& room, const Share& share) {
    const std::size_t count = divide_up(part.rows.size(), group_size_);
    room.resize(std::max(room.size(), count));
    const auto groups = std::span{room}.first(count);
    const batch_task task{.rows = part.rows,
                          .group_size = group_size_,
                          .plan = &plan_,
                          .found = ahead_.found(part.first, part.rows.size()),
                          .seed = net_->seed_for(purpose::negatives, part.step),
                          .floor = static_cast<float>(settings_->gradient_floor),
                          .scale = 1 / static_cast<float>(part.rows.size())};
    if (shared_ != nullptr) {
      shared_->pass(task, groups);
    } else {
      share(count,
            [&](block own) { pass(hands_[own.worker], task, own.first, groups[own.first]); });
    }

    const auto rule = settings_->optimiser.at(
        {part.step - net_->at.optimiser_at, 1 / (1 + (settings_->decay * passes_before(part)))});
    share(shards, [&](block own) {
      if (hands_.size() > 1 && !settings_->hogwild) {
        hands_[own.worker].updates.fetch_sources(groups, part.step);
      }
      hands_[own.worker].updates.update(groups, own.first, rule,
                                        net_->seed_for(purpose::rounding, part.step));
    });
    double total = 0;
    const std::uint32_t* row = part.rows.data();
    for (const group& each : groups) {
      for (const double loss : each.losses) {
        total += loss;
        result_.sample_losses[*row++] = static_cast<float>(std::clamp(loss, 0.0, 1e38));
      }
    }
    return total;
  }

  /// Forward and back, for group `number` of a batch.
  void pass(hand& own, const batch_task& task, std::size_t number, group& samples) const {
    const row_numbers rows = task.rows_of(number);
    random_engine engine{task.seed, number};
    source_.labels(rows, samples.labels);
    const auto label_parts = own.softmax.score(own.passes.forward(source_, rows, samples),
                                               samples.labels, task.found_for(number), engine);
    samples.losses.resize(rows.size());
    for (std::size_t at = 0; at < rows.size(); ++at) {
      samples.losses[at] = label_parts[at] + own.softmax.log_sum(at);
      require_finite_loss(samples.losses[at]);
    }
    own.passes.start_backward(own.softmax.backward(samples.labels, task.floor, task.scale, engine),
                              samples);
    own.passes.finish_backward(samples);
  }

  model* net_;
  context* run_;
  const train_options* settings_;
  sample_source source_;
  shared_passes* shared_;
  survey set_;
  std::size_t batch_size_;
  std::size_t group_size_;
  negative_plan plan_;
  lookahead ahead_;
  std::vector<hand> hands_;
  std::uint64_t total_ = 0;
  train_result result_;
};

}  // namespace memwall::nn::detail
