#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memwall/nn/losses.hpp>
#include <memwall/nn/metrics.hpp>
#include <memwall/nn/negatives.hpp>
#include <memwall/nn/optimisers.hpp>
#include <span>
#include <vector>

namespace memwall::nn {

/// `period(n)` is how many steps, at least 1, pass before the tables are rebuilt again, once that
/// has been done n times.
template <class Schedule>
concept rebuild_schedule = requires(const Schedule& schedule, std::uint64_t rebuilds) {
  { schedule.period(rebuilds) } -> std::convertible_to<std::uint64_t>;
};

struct fixed_period {
  std::uint64_t steps = 200;

  [[nodiscard]] std::uint64_t period(std::uint64_t /*rebuilds*/) const noexcept { return steps; }
};

/// Exponentially rarer, as the weights settle (Chen et al. 2020).
struct growing_period {
  std::uint64_t first = 100;
  double growth = 2;  ///< From 1 to 1,000.

  [[nodiscard]] std::uint64_t period(std::uint64_t rebuilds) const {
    memwall::detail::require_within("nn::growing_period: growth", growth, 1, 1000);
    auto steps = static_cast<double>(first);
    for (double factor = growth; rebuilds > 0; rebuilds /= 2) {
      steps = std::min(rebuilds % 2 == 1 ? steps * factor : steps, 1e18);
      factor = std::min(factor * factor, 1e18);
    }
    return static_cast<std::uint64_t>(std::min(steps, 1e18));
  }
};

/// A copy of any schedule, which converts to it.
class any_rebuild_schedule {
 public:
  /// `growing_period{}`, of which a hidden layer takes only the first rebuild. A neuron that moves
  /// to another bucket meets samples that it has not learned from, which costs accuracy.
  any_rebuild_schedule() : any_rebuild_schedule{growing_period{}} { is_given_ = false; }

  template <rebuild_schedule Schedule>
    requires(!std::same_as<Schedule, any_rebuild_schedule>)
  any_rebuild_schedule(const Schedule& schedule)
      : period_{[schedule](std::uint64_t rebuilds) { return schedule.period(rebuilds); }} {}

  [[nodiscard]] std::uint64_t period(std::uint64_t rebuilds) const { return period_(rebuilds); }
  /// Whether hidden layers take part in the next rebuild, after so many.
  [[nodiscard]] bool covers_hidden(std::uint64_t rebuilds) const noexcept {
    return is_given_ || rebuilds == 0;
  }

 private:
  std::function<std::uint64_t(std::uint64_t)> period_;
  bool is_given_ = true;
};

/// How the negatives of the scorers are found.
enum class miner : std::uint8_t {
  automatic,  ///< The tables, if the last layer has them and 4,096 labels or more. Else a scan.
  tables,
  scan,
  draws,  ///< At random, by frequency.
};

/// After the epochs, each label gets a sparse scorer, which helps to rank a sample's shortlist.
struct rerank_options {
  bool is_on = true;
  /// A sample is a negative for those of its this many best labels that it lacks. Up to 1,024.
  std::size_t negatives = 10;
  miner mined_by = miner::automatic;
};

struct train_options {
  std::size_t epochs = 4;
  /// Samples in one step. 0 takes 256, or fewer for a small set.
  std::size_t batch_size = 0;
  /// Samples of a batch that share negatives. A thread takes a group at a time. Given a machine,
  /// training takes a half or a quarter as many if that costs less there.
  std::size_t group_size = 128;
  any_optimiser optimiser = adagrad_or_adam{};
  /// After e epochs on the same samples, counting those of earlier calls, the rate is divided by
  /// 1 + decay e. So a new chunk of a set starts at the full rate.
  double decay = 0.3;
  std::vector<any_negatives> negatives{batch_labels{}, frequent_negatives{128}};
  /// Takes from a negative's logit the log of its chance of being drawn (Bengio and Senécal 2008).
  bool log_q = true;
  /// A probability below this is sent back as this or as nothing, at random and without bias, so
  /// that a sample updates few neurons. 0 gives the exact gradient.
  double gradient_floor = 0.04;
  any_rebuild_schedule rebuilds{};
  /// Threads take whole batches and update without waiting (Niu et al. 2011). They race, by
  /// design: the result differs from run to run, and ThreadSanitizer reports it.
  bool hogwild = false;
  /// None, or a finite factor for each sample's loss. A sample of weight 0 is passed over.
  std::span<const float> sample_weights{};
  /// About how many samples judge the network, and fit its mix and its probabilities. 0 fits none
  /// of that, and no scorers.
  std::size_t held_out = 1000;
  rerank_options rerank{};
  /// Over a sample's active neurons, with targets of 1 for its labels and 0 for its negatives.
  any_loss loss = softmax_loss{};
  /// If given, it is called as each epoch ends, with the epochs of all calls and that one's loss.
  std::function<void(std::uint64_t, double)> on_epoch{};
};

enum class stop_reason : std::uint8_t { epochs, cancelled };

struct train_result {
  /// For each epoch that finished, the mean loss of a sample over its active neurons.
  std::vector<double> losses{};
  std::uint64_t samples = 0;   ///< Trained on, over all epochs.
  std::uint64_t rebuilds = 0;  ///< Times that tables were brought up to date.
  std::uint64_t rehashed = 0;  ///< Neurons hashed for those.
  stop_reason stopped = stop_reason::epochs;
  /// For each row, its loss when this call last trained on it, before that step. Else 0.
  std::vector<float> sample_losses{};
  std::size_t group_size = 0;  ///< As the options, the set and any machine decided it.
  held_out_score held_out{};
  std::size_t epoch_samples = 0;  ///< Those with a label and a weight, less any that are held out.
};

}  // namespace memwall::nn
