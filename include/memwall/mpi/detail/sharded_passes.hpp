#pragma once

// A batch's way through a network whose output layer is dealt by label. Every rank takes every
// sample, against its own labels. A first layer of sparse inputs is dealt by feature too, so that
// its rows are read and updated once. Any layers between run alike on all ranks.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <memwall/mpi/detail/dealt_rows.hpp>
#include <memwall/nn/detail/trainer.hpp>
#include <span>
#include <utility>
#include <vector>

namespace memwall::mpi::detail {

inline bool deals_features(const nnd::model& net) {
  return net.layers.front().shape.kind == nnd::layer_kind::sparse_input;
}

/// Keeps of each row the elements that `keeps` admits, which may change them.
template <class T, class Keeps>
void filter_rows(nnd::ragged_rows<T>& rows, const Keeps& keeps) {
  std::size_t kept = 0;
  for (std::size_t row = 0, at = 0; row < rows.rows(); rows.starts[++row] = kept) {
    for (; at < rows.starts[row + 1]; ++at) {
      rows.values[kept] = rows.values[at];
      kept += keeps(rows.values[kept]) ? 1U : 0U;
    }
  }
  rows.values.resize(kept);
}

class sharded_passes final : public nnd::shared_passes {
 public:
  /// `source` gives labels by their ids among all.
  sharded_passes(exchange& ranks, const nnd::model& net, nnd::context& run,
                 const nnd::sample_source& source)
      : ranks_{&ranks}, deal_{ranks}, net_{&net}, run_{&run}, source_{&source} {}

  void pass(const nnd::batch_task& task, std::span<nnd::group> groups) override {
    while (lanes_.size() < groups.size()) {
      lanes_.emplace_back(*net_, *task.plan, run_->workers[0].set);
    }
    start(task.rows, task.group_size, groups);
    each_group(groups, [&](std::size_t number, lane& own, nnd::group& samples) {
      read_labels(task.rows_of(number), samples.labels);
      own.engine = random_engine{task.seed, (number * deal_.ranks) + deal_.rank};
      const auto label_parts = own.softmax.score(own.passes.finish_forward(samples), samples.labels,
                                                 task.found_for(number), own.engine);
      samples.losses.assign(label_parts.begin(), label_parts.end());
    });
    pool_softmax(groups);
    const bool has_hidden = net_->layers.size() > 1;
    each_group(groups, [&](std::size_t /*number*/, lane& own, nnd::group& samples) {
      own.passes.start_backward(
          own.softmax.backward(samples.labels, task.floor, task.scale, own.engine), samples);
    });
    for (nnd::group& samples : has_hidden ? groups : groups.first(0)) {
      pool(samples.layers.back().input_gradients);
    }
    each_group(groups, [&](std::size_t /*number*/, lane& own, nnd::group& samples) {
      own.passes.finish_backward(samples);
    });
  }

  matrix_view<const float> embed(nnd::row_numbers rows, const nnd::negative_plan& plan) override {
    constexpr std::size_t size = 256;
    std::vector<nnd::group>& groups = embedded_groups_;
    groups.resize(memwall::detail::divide_up(rows.size(), size));
    while (lanes_.size() < groups.size()) {
      lanes_.emplace_back(*net_, plan, run_->workers[0].set);
    }
    start(rows, size, groups);
    embedded_.reshape(rows.size(), net_->layers.back().weights.cols());
    each_group(groups, [&](std::size_t number, lane& own, nnd::group& samples) {
      const auto& found = own.passes.finish_forward(samples);
      std::copy_n(found.row(0), found.rows() * found.stride(), embedded_.row(number * size));
    });
    return embedded_.view();
  }

  /// Hands what has been counted to the context, for its ledger.
  void finish() {
    for (const lane& each : lanes_) {
      run_->workers.push_back(each.counts);
    }
  }

 private:
  /// A group's scratch, which must last from one exchange to the next.
  struct lane {
    lane(const nnd::model& net, const nnd::negative_plan& plan, nnd::simd::isa set)
        : counts{.set = set},
          passes{net, counts},
          softmax{net.layers.back().weights, plan, counts} {}

    nnd::worker counts;
    nnd::layer_passes passes;
    nnd::sampled_softmax softmax;
    random_engine engine{0};
  };

  static nnd::row_numbers part_of(nnd::row_numbers rows, std::size_t size, std::size_t number) {
    return rows.subspan(number * size, std::min(size, rows.size() - (number * size)));
  }

  template <class Body>
  void each_group(std::span<nnd::group> groups, const Body& body) {
    run_->crew.share(groups.size(), 1, [&](nnd::block own) {
      body(own.first, lanes_[own.first], groups[own.first]);
    });
  }

  void pool(nnd::padded_matrix<float>& values) {
    ranks_->sum({values.row(0), values.rows() * values.stride()});
  }

  /// Up to the sums of the first layer. Rank 0 alone adds its biases.
  void start(nnd::row_numbers rows, std::size_t size, std::span<nnd::group> groups) {
    const bool is_dealt = deals_features(*net_);
    each_group(groups, [&](std::size_t number, lane& own, nnd::group& samples) {
      samples.layers.resize(net_->layers.size());
      nnd::feature_batch& inputs = samples.layers.front().sparse_inputs;
      source_->features(part_of(rows, size, number), inputs);
      if (is_dealt) {
        filter_rows(inputs, [deal = deal_](nnd::feature each) { return deal.owns(each.id); });
      }
      own.passes.start_forward(samples, deal_.rank == 0);
    });
    for (nnd::group& samples : is_dealt ? groups : groups.first(0)) {
      pool(samples.layers[1].inputs);
    }
  }

  void read_labels(nnd::row_numbers rows, nnd::label_batch& labels) const {
    source_->labels(rows, labels);
    labels.totals.resize(rows.size());
    for (std::size_t sample = 0; sample < rows.size(); ++sample) {
      labels.totals[sample] = labels[sample].size();
    }
    filter_rows(labels, [deal = deal_](std::uint32_t& label) {
      return deal.owns(std::exchange(label, deal.place_of(label)));
    });
  }

  /// Gives each softmax its denominator over all ranks, and each sample its whole loss.
  void pool_softmax(std::span<nnd::group> groups) {
    const auto each_sample = [&](const auto& body) {
      std::size_t at = 0;
      for (std::size_t number = 0; number < groups.size(); ++number) {
        for (std::size_t sample = 0; sample < groups[number].losses.size(); ++sample) {
          body(at++, lanes_[number].softmax, sample, groups[number].losses[sample]);
        }
      }
    };
    peaks_.clear();
    each_sample([&](auto /*at*/, const auto& softmax, auto sample, double /*loss*/) {
      peaks_.push_back(softmax.peak(sample));
    });
    ranks_->greatest(peaks_);
    parts_.clear();
    each_sample([&](auto at, const auto& softmax, auto sample, double loss) {
      parts_.insert(parts_.end(), {softmax.sum_below(sample, peaks_[at]), loss});
    });
    ranks_->sum(parts_);
    each_sample([&](auto at, auto& softmax, auto sample, double& loss) {
      softmax.set_sum(sample, peaks_[at], parts_[2 * at]);
      loss = peaks_[at] + std::log(parts_[2 * at]) + parts_[(2 * at) + 1];
      nnd::require_finite_loss(loss);
    });
  }

  exchange* ranks_;
  dealing deal_;
  const nnd::model* net_;
  nnd::context* run_;
  const nnd::sample_source* source_;
  std::deque<lane> lanes_;
  std::vector<double> peaks_;
  std::vector<double> parts_;
  std::vector<nnd::group> embedded_groups_;
  nnd::padded_matrix<float> embedded_;
};

}  // namespace memwall::mpi::detail
