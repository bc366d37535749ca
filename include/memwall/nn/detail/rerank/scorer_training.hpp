#pragma once

// Trains each label's scorer on the samples that have it, against those for which the network ranks
// it high. Labels go in blocks, so that only the samples of one block are copied at a time.

#include <memwall/nn/detail/input/column_statistics.hpp>
#include <memwall/nn/detail/predict/shortlist.hpp>
#include <memwall/nn/detail/rerank/hinge_solver.hpp>
#include <memwall/nn/detail/rerank/regression.hpp>
#include <memwall/nn/detail/train/set_statistics.hpp>
#include <memwall/nn/training.hpp>

namespace memwall::nn::detail {

template <class...>
class scorer_training {
 public:
  /// The rows of `source` beyond those of `set` are replayed.
  scorer_training(model& net, const sample_source& source, const set_statistics<>& set,
                  bool is_regression, counted_context& run)
      : net_{&net},
        source_{source},
        rows_{set.labelled},
        real_rows_{set.frequencies.samples},
        is_regression_{is_regression},
        block_rows_{std::max<std::size_t>(
            block_entries / (set.mean_entries() + net.scaling.centred.size() + 1), 256)},
        run_{&run} {}

  /// Finds each label's examples. Returns false if the observer cancels.
  bool mine(const rerank_options& settings, list_merger merge) {
    const bool by_tables = !is_regression_ && refresh_for(settings);
    const hashing::retrieval how = by_tables ? scaled_probes(*net_, 1.0 / 3) : hashing::retrieval{};
    const std::size_t count = is_regression_ ? 0 : std::min(settings.negatives, net_->labels);
    std::vector<std::uint32_t> labels;
    std::vector<example> found;
    ragged_rows<std::uint32_t> own;
    for (std::size_t first = 0; first < rows_.size(); first += at_once) {
      const row_numbers some = rows_.subspan(first, std::min(at_once, rows_.size() - first));
      source_.hold(some);
      read_labels(source_, some, own);
      std::vector<std::uint32_t> rivals;
      if (settings.mined_by == miner::draws) {
        rivals = draw(own.values, some.size() * count, first);
      } else if (count > 0) {
        rivals =
            shortlists(*net_, source_, some, 0, count, by_tables ? &how : nullptr, *run_, merge)
                .ids;
      }
      for (std::size_t at = 0; at < some.size(); ++at) {
        const auto place = static_cast<std::uint32_t>(first + at);
        labels.insert(labels.end(), own[at].begin(), own[at].end());
        found.resize(labels.size(), {place, true});
        std::copy_if(rivals.data() + (at * count), rivals.data() + ((at + 1) * count),
                     std::back_inserter(labels), [&](std::uint32_t id) {
                       return id != none && !std::ranges::binary_search(own[at], id);
                     });
        found.resize(labels.size(), {place, false});
      }
      if (!run_->notify({"mined samples", first + some.size(), rows_.size()})) {
        return false;
      }
    }
    examples_.group(net_->labels, labels, [&](std::size_t at) { return found[at]; });
    run_->workers[0].reread(20 * labels.size(), 44 * labels.size());
    run_->workers[0].count_instructions(60 * labels.size());
    return true;
  }

  /// After `mine`. `scorers` has one for each label.
  void fit(std::vector<label_scorer>& scorers) {
    double total = 0;
    for (const std::uint32_t row : rows_) {
      total += static_cast<double>(source_.weight(row));
    }
    mean_weight_ = total / static_cast<double>(rows_.size());
    solvers_.assign(run_->concurrency(), hinge_solver<>{net_->features()});
    slots_.assign(rows_.size(), none);
    const hinge_settings settings = is_regression_ ? hinge_settings{} : settings_for(net_->scaling);
    std::vector<float> shares(is_regression_ ? scorers.size() : 0);
    std::transform(scorers.data(), scorers.data() + shares.size(), shares.begin(),
                   [](const label_scorer& each) { return each.mass; });
    for (std::size_t first = 0; first < net_->labels;) {
      const std::size_t end = read_block(first);
      run_->for_each_block(end - first, divide_up(end - first, 256), [&](context::block part) {
        for (std::size_t label = first + part.first; label < first + part.end(); ++label) {
          fit_label(label, scorers[label], settings, part.worker);
        }
      });
      first = end;
    }
    if (is_regression_) {
      // Each set's regression counts by its part of a label's samples.
      std::ranges::transform(scorers, shares, shares.begin(),
                             [](const label_scorer& each, float earlier) {
                               return earlier > 0 ? 1 - (earlier / each.mass) : 1;
                             });
      run_->workers[0].sample(0);
      regression<>{*net_, source_, rows_, run_->workers[0]}.fit(scorers, shares);
    }
  }

 private:
  static constexpr std::size_t at_once = 16'384;
  static constexpr std::size_t block_entries = std::size_t{1} << 22;
  static constexpr std::size_t least_for_tables = 4096;  ///< Labels.

  struct example {
    std::uint32_t place;  ///< In `rows_`.
    bool has_label;
  };

  /// A table's columns are shrunk, which the cost makes up for, and all its weights count.
  static hinge_settings settings_for(const feature_scaling& scaling) {
    const float shrunk = scaling.limit / most_deviations;
    return scaling.is_table ? hinge_settings{0.1F / (shrunk * shrunk), 0, 12}
                            : hinge_settings{2, 0.1F, 6};
  }

  /// Whether to mine through the tables, which it then brings up to date. For a few samples that
  /// would cost more than a scan, so those take the tables as they are until the steps have
  /// doubled.
  bool refresh_for(const rerank_options& settings) {
    layer_state& last = net_->layers.back();
    const bool is_wanted = settings.mined_by == miner::automatic
                               ? net_->labels >= least_for_tables
                               : settings.mined_by == miner::tables;
    if (!is_wanted || settings.negatives == 0 || !last.index) {
      return false;
    }
    std::uint64_t& indexed_at = net_->rerank.indexed_at;
    if (!last.index->is_built() || net_->at.steps >= 2 * indexed_at ||
        rows_.size() * rows_.size() >= 1024 * net_->labels) {
      lsh_calls().refresh(last, 0, *run_);
      indexed_at = net_->at.steps;
    }
    return true;
  }

  [[nodiscard]] std::vector<std::uint32_t> draw(row_numbers labels, std::size_t count,
                                                std::uint64_t stream) const {
    random_engine engine{net_->seed_for(purpose::scorers, none), stream};
    std::vector<std::uint32_t> drawn(count);
    std::ranges::generate(drawn, [&] { return labels[uniform_below(engine, labels.size())]; });
    return drawn;
  }

  /// Calls `visit` on a label's examples, or on as many as a block holds, evenly spread.
  void for_each_example(std::size_t label, const auto& visit) const {
    const std::span<const example> all = examples_[label];
    const std::size_t count = std::min(all.size(), block_rows_);
    for (std::size_t at = 0; at < count; ++at) {
      visit(all[count == all.size() ? at : at * all.size() / count]);
    }
  }

  /// Reads the samples of the labels from `label`, and returns the end of those.
  std::size_t read_block(std::size_t label) {
    for (const std::uint32_t place : places_) {
      slots_[place] = none;
    }
    places_.clear();
    for (; label < net_->labels && (places_.size() < block_rows_ || rows_.size() <= block_rows_);
         ++label) {
      for_each_example(label, [&](example each) {
        if (std::exchange(slots_[each.place], 0) == none) {
          places_.push_back(each.place);
        }
      });
    }
    std::ranges::sort(places_);
    std::vector<std::uint32_t> numbers;
    for (const std::uint32_t place : places_) {
      slots_[place] = static_cast<std::uint32_t>(numbers.size());
      numbers.push_back(rows_[place]);
    }
    source_.hold(numbers);
    read_features(*net_, source_, numbers, features_);
    squares_.assign(numbers.size(), 0);
    for (std::size_t slot = 0; slot < numbers.size(); ++slot) {
      for (const feature each : features_[slot]) {
        squares_[slot] += each.value * each.value;
      }
    }
    run_->workers[0].sample(0);
    count_reading(source_.features, numbers, features_, run_->workers[0]);
    return label;
  }

  void fit_label(std::size_t label, label_scorer& scorer, const hinge_settings& settings,
                 std::size_t number) {
    hinge_solver<>& solver = solvers_[number];
    solver.examples.clear();
    std::uint64_t entries = 0;
    for_each_example(label, [&](example each) {
      const std::uint32_t slot = slots_[each.place];
      const double weight = static_cast<double>(source_.weight(rows_[each.place])) / mean_weight_;
      memwall::detail::prefetch_bytes(features_[slot].data(), 128);
      entries += features_[slot].size();
      solver.examples.push_back({features_[slot], each.has_label ? 1.0F : -1.0F,
                                 static_cast<float>(std::max(weight, 1e-6)), squares_[slot],
                                 each.has_label && rows_[each.place] < real_rows_});
    });
    if (solver.examples.empty()) {
      return;
    }
    const std::uint64_t visited =
        solver.fit(scorer, settings, random_engine{net_->seed_for(purpose::scorers, label)});
    worker& done = run_->workers[number];
    const std::uint64_t size = (entries * sizeof(feature)) + (64 * solver.examples.size());
    done.reread(features_.values.size() * sizeof(feature), size, solver.examples.size());
    done.reread(size + (64 * entries), (visited + entries) * (sizeof(feature) + sizeof(float)));
    done.count_instructions((8 * visited) + (30 * entries));
  }

  model* net_;
  sample_source source_;
  row_numbers rows_;
  std::uint64_t real_rows_;
  bool is_regression_;
  std::size_t block_rows_;
  counted_context* run_;
  ragged_rows<example> examples_;  ///< For each label.
  double mean_weight_ = 1;
  std::vector<hinge_solver<>> solvers_;
  std::vector<std::uint32_t> places_;  ///< Of the samples of the block.
  std::vector<std::uint32_t> slots_;   ///< For each place, its row in the next two.
  ragged_rows<feature> features_;
  std::vector<float> squares_;
};

}  // namespace memwall::nn::detail
