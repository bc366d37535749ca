#pragma once

#include <cstddef>
#include <cstdint>
#include <memwall/nn/negatives.hpp>
#include <memwall/nn/optimisers.hpp>
#include <memwall/nn/rebuilds.hpp>
#include <vector>

namespace memwall::nn {

struct train_options {
  std::size_t epochs = 4;
  /// Samples in one step. 0 takes 256, or fewer for a small set.
  std::size_t batch_size = 0;
  /// Samples of a batch that share negatives. A thread takes a group at a time.
  std::size_t group_size = 128;
  any_optimiser optimiser = rowwise_adagrad{};
  /// After e epochs on the same samples, counting those of earlier calls, the rate is divided by
  /// 1 + decay e. So a new chunk of a set starts at the full rate.
  double decay = 0.3;
  std::vector<any_negatives> negatives{batch_labels{}, frequent_negatives{}};
  /// Takes from a negative's logit the log of its chance of being drawn (Bengio and Senécal 2008).
  bool log_q = true;
  /// A probability below this is sent back as this or as nothing, at random and without bias, so
  /// that a sample updates few neurons. 0 gives the exact gradient.
  double gradient_floor = 0.04;
  any_rebuild_schedule rebuilds = growing_period{};
  /// Threads take whole batches and update without waiting (Niu et al. 2011). They race, by
  /// design: the result differs from run to run, and ThreadSanitizer reports it.
  bool hogwild = false;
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
};

}  // namespace memwall::nn
