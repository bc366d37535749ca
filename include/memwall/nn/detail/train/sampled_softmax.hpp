#pragma once

// The output layer in training. Its logits have a column for each sample. The first rows are the
// neurons that the group shares; each later row holds one more neuron of each sample's own.
//
// A sample's labels, and what LSH found, are there for certain and take no correction. The sum over
// the active neurons is then an unbiased estimate of the full softmax's denominator.

#include <algorithm>
#include <cmath>
#include <limits>
#include <memwall/nn/detail/train/negative_plan.hpp>
#include <numbers>
#include <span>
#include <vector>

#define MEMWALL_DETAIL_KERNELS "memwall/nn/detail/train/softmax_kernels.inl"
#include <memwall/simd/for_each_target.inl>

namespace memwall::nn::detail {

/// What it takes to send one batch forward and back.
struct batch_task {
  row_numbers rows;
  std::size_t group_size;
  const model* net = nullptr;
  const negative_plan* plan = nullptr;
  const std::uint32_t* found = nullptr;  ///< Each sample's LSH negatives, which may end in `none`.
  std::uint64_t seed = 0;                ///< For the draws.
  float floor = 0;

  [[nodiscard]] row_numbers rows_of(std::size_t number) const {
    return rows.subspan(number * group_size,
                        std::min(group_size, rows.size() - (number * group_size)));
  }
};

/// The scratch of one group's passes.
class sampled_softmax {
 public:
  layer_scratch room;

  /// Takes group `number` on from `start_forward`. Its losses are left as minus the mean logit of
  /// each sample's labels, to which `finish_loss` adds.
  template <class...>
  void forward(const batch_task& task, const sample_source& source, std::size_t number,
               group& samples) {
    net_ = task.net;
    engine_ = random_engine{task.seed, (number * net_->part.ranks) + net_->part.rank};
    plan_ = task.plan;
    read_own_labels(source, task.rows_of(number), samples);
    const padded_matrix<float>& inputs = finish_forward(*net_, samples, room);
    const std::size_t each = plan_->retrieved_count;
    const row_numbers found{task.found + (number * task.group_size * each), inputs.rows() * each};
    const bool is_pooled = each > 0 && plan_->retrieved->shared_by != sharing::sample;
    choose_shared(samples.labels.values, is_pooled ? found : row_numbers{});
    net_->layers.back().weights.gather(shared_.ids(), room.rows, *room.done);
    logits_.reshape(shared_.size(), inputs.rows());
    room.packed.pack(room.set, inputs.view().transposed());
    room.packed.multiply(room.rows.starts, logits_.view());
    count_product(*room.done, shared_.size(), inputs.cols(), inputs.rows());

    own_.clear();
    samples.losses.resize(inputs.rows());
    for (std::size_t at = 0; at < inputs.rows(); ++at) {
      const double sum = add_own(at, inputs[at], samples.labels[at],
                                 found.subspan(at * each, is_pooled ? 0 : each));
      samples.losses[at] = -sum / static_cast<double>(samples.label_counts[at]);
    }
    append_own_rows();
    columns_.reshape(4, inputs.rows());
    dispatch(room.set, [&](auto target) {
      exponentiate_columns(target, logits_.view(), offsets_.data(), columns_[peaks],
                           columns_[sums]);
    });
    room.done->operations += 20 * logits_.rows() * logits_.cols();
  }

  /// A sample's greatest logit, and the sum of exp(logit - that), which ranks of MPI replace.
  [[nodiscard]] double peak(std::size_t sample) const { return columns_[peaks][sample]; }
  float& sum(std::size_t sample) { return columns_[sums][sample]; }

  static void finish_loss(double& loss, double log_of_denominator) {
    if (loss += log_of_denominator; !memwall::detail::is_finite(loss)) {
      fail<numeric_error>("the loss is not finite");
    }
  }

  /// The last layer's terms, and the gradients of its inputs.
  template <class...>
  void backward(const batch_task& task, group& samples) {
    std::vector<active_neuron>& active = samples.layers.back().active;
    const float scale = 1 / static_cast<float>(task.rows.size());
    const auto stride = static_cast<std::uint32_t>(logits_.stride());
    active.clear();
    for (const std::uint32_t place : thin(task.floor)) {
      const std::uint32_t row = place / stride;
      const std::uint32_t sample = place % stride;
      const float gradient = std::max(logits_[0][place] / sum(sample), task.floor) * scale;
      if (row < shared_.size()) {
        active.push_back({shared_.ids()[row], sample, gradient});
      } else if (const auto own = own_[sample]; row - shared_.size() < own.size()) {
        active.push_back({own[row - shared_.size()].id, sample, gradient});
      }
    }
    for (std::uint32_t sample = 0; sample < samples.labels.rows(); ++sample) {
      for (const std::uint32_t label : samples.labels[sample]) {
        active.push_back(
            {label, sample, -scale / static_cast<float>(samples.label_counts[sample])});
      }
    }
    backward_active(net_->layers.back(), samples.layers.back(), room);
  }

 private:
  enum : std::uint8_t { peaks, sums, floors, carried };  // The rows of `columns_`.

  template <class...>
  void read_own_labels(const sample_source& source, row_numbers rows, group& samples) const {
    read_labels(source, rows, samples.labels);
    samples.label_counts.clear();
    samples.labels.edit_rows([&, part = net_->part](std::uint32_t* kept, std::uint32_t* last) {
      samples.label_counts.push_back(static_cast<std::size_t>(last - kept));
      for (const std::uint32_t label : row_numbers{kept, last}) {
        *kept = label / part.ranks;
        kept += part.owns(label) ? 1 : 0;
      }
      return kept;
    });
  }

  template <class...>
  void choose_shared(row_numbers labels, row_numbers found) {
    drawn_.assign(labels.begin(), plan_->takes_group_labels ? labels.end() : labels.begin());
    plan_->draw(true, engine_, drawn_);
    const std::size_t width = net_->layers.back().shape.width;
    const std::size_t every = plan_->takes_all ? width : 0;
    shared_.reset(std::min(every + found.size() + drawn_.size(), width));
    shared_.add_all(selection{every}.part(0, every, room.ids));
    shared_.add_all(found);
    const std::size_t certain = shared_.size();
    shared_.add_all(drawn_);
    offsets_.assign(shared_.size(), 0);
    for (std::size_t slot = certain; slot < shared_.size(); ++slot) {
      offsets_[slot] = plan_->correction(shared_.ids()[slot]);
    }
  }

  /// Scores the sample's neurons that the group does not share. Returns its labels' summed logit.
  template <class...>
  double add_own(std::size_t sample, const float* input, row_numbers labels, row_numbers found) {
    drawn_.clear();
    plan_->draw(false, engine_, drawn_);
    row_numbers ids = labels;
    std::size_t certain = labels.size();
    if (!found.empty() || !drawn_.empty()) {
      distinct_.reset(labels.size() + found.size() + drawn_.size());
      distinct_.add_all(labels);
      distinct_.add_all(found);
      certain = distinct_.size();
      distinct_.add_all(drawn_);
      ids = distinct_.ids();
    }

    double total = 0;
    room.ids.clear();
    std::size_t own_labels = 0;
    for (std::size_t at = 0; at < ids.size(); ++at) {
      if (const std::uint32_t slot = shared_.find(ids[at]); slot == none) {
        room.ids.push_back(ids[at]);
        own_.values.push_back({ids[at], at < certain ? 0 : plan_->correction(ids[at])});
        own_labels += at < labels.size() ? 1U : 0U;
      } else if (at < certain) {
        total += at < labels.size() ? static_cast<double>(logits_[slot][sample]) : 0;
        logits_[slot][sample] -= offsets_[slot];
      }
    }
    const vector_rows& weights = net_->layers.back().weights;
    weights.gather(room.ids, room.rows, *room.done);
    products_.resize(room.ids.size());
    dispatch(room.set, [&](auto target) {
      dot_rows(target, room.rows.starts, input, weights.stride(), products_.data());
    });
    count_sums(*room.done, products_.size() * weights.cols());
    for (std::size_t at = 0; at < products_.size(); ++at) {
      const float logit = own_.values[own_.starts.back() + at].value += products_[at];
      total += at < own_labels ? static_cast<double>(logit) : 0;
    }
    own_.end_row();
    return total;
  }

  template <class...>
  void append_own_rows() {
    constexpr float absent = -1e30F;
    std::size_t most = 0;
    for (std::size_t sample = 0; sample < own_.rows(); ++sample) {
      most = std::max(most, own_[sample].size());
    }
    logits_.reshape(shared_.size() + most, logits_.cols());
    require_within("nn::network::train: the logits of a group", logits_.elements().size(), 0, none);
    offsets_.resize(logits_.rows());
    std::fill_n(logits_[shared_.size()], most * logits_.stride(), absent);
    for (std::size_t sample = 0; sample < own_.rows(); ++sample) {
      for (std::size_t row = shared_.size(); const feature each : own_[sample]) {
        logits_[row++][sample] = each.value;
      }
    }
  }

  /// The places in `logits_` whose gradient is sent back.
  template <class...>
  row_numbers thin(float floor) {
    for (std::size_t sample = 0; sample < logits_.cols(); ++sample) {
      columns_[floors][sample] = floor * sum(sample);
      columns_[carried][sample] = floor * sum(sample) * static_cast<float>(uniform_real(engine_));
    }
    // In slices, so that the room for places need not be as large as the logits.
    constexpr std::size_t slice_rows = 64;
    std::size_t kept = 0;
    for (std::size_t first = 0; first < logits_.rows(); first += slice_rows) {
      const auto slice =
          logits_.view().row_range(first, std::min(slice_rows, logits_.rows() - first));
      places_.resize(std::max(places_.size(), kept + (slice_rows * logits_.stride()) + 16));
      const std::uint32_t* const end = dispatch(room.set, [&](auto target) {
        return thin_columns(target, slice, columns_[floors], columns_[carried], &places_[kept]);
      });
      for (; places_.data() + kept < end; ++kept) {
        places_[kept] += static_cast<std::uint32_t>(first * logits_.stride());
      }
    }
    return {places_.data(), kept};
  }

  const model* net_ = nullptr;
  const negative_plan* plan_ = nullptr;
  random_engine engine_{0};
  hashing::detail::id_slots shared_;
  hashing::detail::id_slots distinct_;
  std::vector<std::uint32_t> drawn_;
  ragged_rows<feature> own_;  ///< Each sample's neurons that are not shared, with their logits.
  std::vector<float> products_;
  padded_matrix<float> logits_;
  std::vector<float> offsets_;    ///< The correction of each row of logits.
  padded_matrix<float> columns_;  ///< Four numbers for each sample.
  std::vector<std::uint32_t> places_;
};

}  // namespace memwall::nn::detail
