#pragma once

// The output layer in training. Its logits have a column for each sample. The first rows are the
// neurons that the group shares; each later row holds one more neuron of each sample's own.
//
// Each of a sample's labels has its own softmax, over itself and the negatives, so the labels are
// kept apart from the columns. What LSH found is there for certain and takes no correction. The sum
// over a column is then an unbiased estimate of that over all the labels that the sample lacks.

#include <cmath>
#include <limits>
#include <memwall/nn/detail/train/negative_plan.hpp>
#include <memwall/nn/detail/train/policy_loss.hpp>
#include <numbers>

#define MEMWALL_DETAIL_KERNELS "memwall/nn/detail/train/softmax_kernels.inl"
#include <memwall/simd/for_each_target.inl>

namespace memwall::nn::detail {

/// What it takes to send one batch forward and back.
struct batch_task {
  row_numbers rows;
  std::size_t group_size;
  const negative_plan<>* plan = nullptr;
  const std::uint32_t* found = nullptr;  ///< Each sample's LSH negatives, which may end in `none`.
  std::uint64_t seed = 0;                ///< For the draws.
  float floor = 0;
  std::uint64_t step = 0;          ///< Among the batches of this call.
  const any_loss* loss = nullptr;  ///< Null for the softmax.
  double weight_factor = 1;

  [[nodiscard]] row_numbers rows_of(std::size_t number) const {
    return rows.subspan(number * group_size,
                        std::min(group_size, rows.size() - (number * group_size)));
  }
};

/// The scratch of one group's passes.
template <class...>
class sampled_softmax : public passes<> {
 public:
  using passes::passes;

  /// Forward and back, for group `number` of a batch. Ranks of MPI take the steps one by one.
  void pass(const batch_task& task, const sample_source& source, std::size_t number,
            group& samples) {
    start_forward(source, task.rows_of(number), {}, samples);
    forward(task, source, number, samples);
    for (std::size_t at = 0; task.loss == nullptr && at < samples.losses.size(); ++at) {
      weigh_labels(samples, at, log_of_sum(at));
    }
    backward(task, source, number, samples);
    finish_backward(samples);
  }

  /// Takes group `number` on from `start_forward`, to the sums of its columns.
  void forward(const batch_task& task, const sample_source& source, std::size_t number,
               group& samples) {
    engine_ = random_engine{task.seed, (number * net->part.ranks) + net->part.rank};
    plan_ = task.plan;
    read_own_labels(source, task.rows_of(number), samples);
    const padded_matrix<float>& inputs = finish_forward(samples, !plan_->takes_all);
    const std::size_t each = plan_->retrieved_count;
    const row_numbers found{task.found + (number * task.group_size * each), inputs.rows() * each};
    const bool is_pooled = each > 0 && plan_->retrieved->shared_by != sharing::sample;
    choose_shared(samples.labels.values, is_pooled ? found : row_numbers{});
    net->layers.back().weights.gather(shared_.ids(), rows, *done);
    logits_.reshape(shared_.size(), inputs.rows());
    count_choice();
    score_gathered(net->layers.back(), samples.layers.back(), logits_, *this);

    own_.clear();
    label_logits_.clear();
    samples.losses.resize(inputs.rows());
    for (std::size_t at = 0; at < inputs.rows(); ++at) {
      add_own(at, inputs[at], samples.labels[at], found.subspan(at * each, is_pooled ? 0 : each));
    }
    if (task.loss != nullptr) {
      return;
    }
    if (logits_.rows() == 0) {
      logits_.reshape(1, inputs.rows());
      std::fill_n(logits_[0], logits_.stride(), absent);
    }
    offsets_.resize(logits_.rows());
    columns_.reshape(5, inputs.rows());
    dispatch(done->set, [&](auto target) {
      exponentiate_columns(target, logits_.view(), offsets_.data(), columns_[peaks],
                           columns_[sums]);
    });
    done->touch_rows(logits_);
    done->touch_rows(logits_, use::write);
    done->count_vectors(logits_.rows() * divide_up(logits_.cols(), 8) * instructions_for::logits);
  }

  /// Of e^logit over the sample's negatives. Ranks of MPI add up these sums.
  [[nodiscard]] double log_of_sum(std::size_t sample) const {
    return static_cast<double>(columns_[peaks][sample]) +
           static_cast<double>(std::log(columns_[sums][sample]));
  }

  /// Sets the sample's loss and its `pull`, and replaces each of its labels' logits by minus its
  /// gradient. Ranks of MPI add up the first two.
  void weigh_labels(group& samples, std::size_t sample, double log_of_all) {
    const auto share = 1 / static_cast<double>(samples.label_counts[sample]);
    double loss = 0;
    double missing = 0;
    for (std::size_t at = samples.labels.starts[sample]; at < samples.labels.starts[sample + 1];
         ++at) {
      const double lag = log_of_all - static_cast<double>(label_logits_[at]);
      const double lesser = std::exp(-std::min(std::abs(lag), 40.0));
      const double chance = share * (lag > 0 ? 1 : lesser) / (1 + lesser);
      loss += share * (((lag + std::abs(lag)) / 2) + std::log1p(lesser));
      missing += chance;
      label_logits_[at] = static_cast<float>(chance);
    }
    require_finite_loss(loss + log_of_all);
    samples.losses[sample] = loss;
    pull(sample) = static_cast<float>(missing);
    columns_[sums][sample] *=
        static_cast<float>(std::exp(std::min(log_of_all - log_of_sum(sample), 40.0)));
  }

  /// The mean probability that a sample's softmaxes give to its negatives.
  float& pull(std::size_t sample) { return columns_[pulls][sample]; }

  /// The last layer's terms, and the gradients of its inputs.
  void backward(const batch_task& task, const sample_source& source, std::size_t number,
                group& samples) {
    std::vector<active_neuron>& active = samples.layers.back().active;
    const auto scale = [&, numbers = task.rows_of(number)](std::size_t sample) {
      const double weight =
          static_cast<double>(source.weight(numbers[sample])) * task.weight_factor;
      return static_cast<float>(weight / static_cast<double>(task.rows.size()));
    };
    active.clear();
    if (task.loss == nullptr) {
      add_softmax_gradients(task, scale, samples);
    } else {
      add_policy_gradients(task, scale, samples);
    }
    done->touch_rows(logits_);
    done->touch_all(active, use::write);
    done->count_instructions(40 * active.size());
    backward_active(net->layers.back(), samples.layers.back());
    samples.layers.back().count_terms(*done);
  }

 private:
  enum : std::uint8_t { peaks, sums, floors, carried, pulls };  // The rows of `columns_`.
  static constexpr float absent = -1e30F;  ///< The logit of a neuron that a sample does not have.

  void add_softmax_gradients(const batch_task& task, const auto& scale, group& samples) {
    std::vector<active_neuron>& active = samples.layers.back().active;
    const auto stride = static_cast<std::uint32_t>(logits_.stride());
    for (std::size_t sample = 0; sample < logits_.cols(); ++sample) {
      // From here on, a value over its column's sum is a gradient.
      const float sum = columns_[sums][sample] /= std::max(pull(sample), 1e-12F);
      const float floor = columns_[floors][sample] = task.floor * sum;
      columns_[carried][sample] = floor * static_cast<float>(uniform_real(engine_));
    }
    // In slices, so that the logits that are kept are still in L1 when they are read again.
    const std::size_t slice_rows = divide_up(done->l1_bytes / 2, stride * sizeof(float));
    places_.resize((slice_rows * stride) + 16);
    for (std::size_t first = 0; first < logits_.rows(); first += slice_rows) {
      const auto slice =
          logits_.view().row_range(first, std::min(slice_rows, logits_.rows() - first));
      const std::uint32_t* const end = dispatch(done->set, [&](auto target) {
        return thin_columns(target, slice, columns_[floors], columns_[carried], places_.data());
      });
      for (const std::uint32_t place : row_numbers{places_.data(), end}) {
        const std::size_t row = first + (place / stride);
        const std::uint32_t sample = place % stride;
        const float gradient =
            std::max(slice.data()[place] / columns_[sums][sample], task.floor) * scale(sample);
        if (row < shared_.size()) {
          active.push_back({shared_.ids()[row], sample, gradient});
        } else if (row - shared_.size() < own_[sample].size()) {
          active.push_back({own_[sample][row - shared_.size()], sample, gradient});
        }
      }
    }
    for (std::uint32_t sample = 0, at = 0; sample < samples.labels.rows(); ++sample) {
      for (const std::uint32_t label : samples.labels[sample]) {
        active.push_back({label, sample, -scale(sample) * label_logits_[at++]});
      }
    }
  }

  /// Sigmoids take any log-Q correction on their labels too.
  void add_policy_gradients(const batch_task& task, const auto& scale, group& samples) {
    for (std::uint32_t sample = 0, at = 0; sample < samples.labels.rows(); ++sample) {
      for (const std::uint32_t label : samples.labels[sample]) {
        const float correction = plan_->takes_all ? 0 : plan_->corrections[label];
        policy_.add(label, label_logits_[at++] + correction, true);
      }
      for (std::size_t row = 0; row < shared_.size() + own_[sample].size(); ++row) {
        const bool is_shared = row < shared_.size();
        if (const float logit = logits_[row][sample]; logit != absent) {
          policy_.add(is_shared ? shared_.ids()[row] : own_[sample][row - shared_.size()],
                      logit + (is_shared ? offsets_[row] : 0), false);
        }
      }
      samples.losses[sample] = policy_.finish(*task.loss, sample, scale(sample), task.floor,
                                              engine_, samples.layers.back().active);
      require_finite_loss(samples.losses[sample]);
    }
    done->count_instructions(60 * logits_.rows() * logits_.cols());
  }

  static void require_finite_loss(double loss) {
    if (!memwall::detail::is_finite(loss)) {
      fail<numeric_error>("the loss is not finite");
    }
  }

  void read_own_labels(const sample_source& source, row_numbers numbers, group& samples) const {
    read_labels(source, numbers, samples.labels);
    count_reading(source.labels, numbers, samples.labels, *done);
    samples.label_counts.clear();
    samples.labels.edit_rows([&, part = net->part](std::uint32_t* kept, std::uint32_t* last) {
      samples.label_counts.push_back(static_cast<std::size_t>(last - kept));
      for (const std::uint32_t label : row_numbers{kept, last}) {
        *kept = label / part.ranks;
        kept += part.owns(label) ? 1 : 0;
      }
      return kept;
    });
  }

  void choose_shared(row_numbers labels, row_numbers found) {
    drawn_.assign(labels.begin(), plan_->takes_group_labels ? labels.end() : labels.begin());
    plan_->draw(true, engine_, drawn_, *done);
    const std::size_t width = net->layers.back().shape.width;
    const std::size_t every = plan_->takes_all ? width : 0;
    shared_.reset(std::min(every + found.size() + drawn_.size(), width));
    shared_.add_all(selection{every}.part(0, every, ids));
    shared_.add_all(found);
    const std::size_t certain = shared_.size();
    shared_.add_all(drawn_);
    offsets_.assign(shared_.size(), 0);
    for (std::size_t slot = certain; slot < shared_.size(); ++slot) {
      offsets_[slot] = plan_->corrections[shared_.ids()[slot]];
    }
  }

  /// The choice of the shared neurons, and the room for their logits.
  void count_choice() {
    if (const std::size_t size = logits_.size_in_bytes(); size > logits_room_) {
      done->reread(size + logits_room_, size + logits_room_);  // They are moved, and zeroed.
      logits_room_ = std::max(size, 2 * logits_room_);
    }
    done->touch_all(drawn_, use::write);
    done->touch(&shared_, shared_.size_in_bytes(), use::write);
    done->reread(shared_.size_in_bytes(), std::min(shared_.size_in_bytes(), 64 * shared_.size()));
    done->count_instructions(shared_.size() * instructions_for::shared_neuron);
    done->touch_all(offsets_, use::write);
  }

  /// Scores the sample's neurons that the group does not share, and takes its labels out.
  void add_own(std::size_t sample, const float* input, row_numbers labels, row_numbers found) {
    drawn_.clear();
    plan_->draw(false, engine_, drawn_, *done);
    distinct_.reset(labels.size() + found.size() + drawn_.size());
    distinct_.add_all(labels);
    distinct_.add_all(found);
    const std::size_t certain = distinct_.size();
    distinct_.add_all(drawn_);

    const std::size_t first_label = label_logits_.size();
    label_logits_.resize(first_label + labels.size());
    unshared_.clear();
    for (std::size_t at = 0; const std::uint32_t id : distinct_.ids()) {
      if (const std::uint32_t slot = shared_.find(id); slot == none) {
        unshared_.push_back(id);
      } else if (at < labels.size()) {
        label_logits_[first_label + at] = std::exchange(logits_[slot][sample], absent);
      } else if (at < certain) {
        logits_[slot][sample] -= offsets_[slot];
      }
      ++at;
    }
    const row_numbers own = unshared_;
    const vector_rows& weights = net->layers.back().weights;
    weights.gather(own, rows, *done);
    products_.resize(own.size());
    dispatch(done->set, [&](auto target) {
      dot_rows(target, rows.starts, input, weights.stride(), products_.data());
    });
    weights.touch(rows, 0, own.size(), *done);
    done->touch(input, own.empty() ? 0 : weights.stride() * sizeof(float));
    done->reread(logits_.size_in_bytes(), 64 * (certain - std::min(certain, own.size())), 0);
    done->count_sums(2 * own.size() * weights.stride());
    done->count_instructions(250 + (80 * distinct_.size()));
    for (std::size_t at = 0, row = shared_.size(); at < own.size(); ++at) {
      const std::size_t place = distinct_.find(own[at]);
      if (place < labels.size()) {
        label_logits_[first_label + place] = products_[at];
        continue;
      }
      if (row == logits_.rows()) {
        logits_.reshape(row + 1, logits_.cols());
        std::fill_n(logits_[row], logits_.stride(), absent);
      }
      logits_[row++][sample] = (place < certain ? 0 : plan_->corrections[own[at]]) + products_[at];
      own_.values.push_back(own[at]);
    }
    own_.end_row();
  }

  const negative_plan<>* plan_ = nullptr;
  random_engine engine_{0};
  id_slots<> shared_;
  id_slots<> distinct_;
  std::vector<std::uint32_t> drawn_;
  ragged_rows<std::uint32_t> own_;  ///< Each sample's negatives that are not shared.
  std::vector<std::uint32_t> unshared_;
  std::vector<float> label_logits_;  ///< In the order of the group's labels.
  std::vector<float> products_;
  padded_matrix<float> logits_;
  std::size_t logits_room_ = 0;   ///< The bytes that they have been given, for the ledger.
  std::vector<float> offsets_;    ///< The correction of each row of logits.
  padded_matrix<float> columns_;  ///< Five numbers for each sample.
  std::vector<std::uint32_t> places_;
  policy_loss<> policy_;
};

}  // namespace memwall::nn::detail
