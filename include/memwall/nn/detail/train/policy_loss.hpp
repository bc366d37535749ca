#pragma once

// The output layer's loss, when it is a policy other than the softmax. A policy takes one sample's
// neurons at a time, so this is several times slower than the softmax, which has its own kernels.

#include <memwall/nn/detail/layers/signals.hpp>
#include <memwall/nn/losses.hpp>

namespace memwall::nn::detail {

/// One worker's scratch.
template <class...>
class policy_loss {
 public:
  /// An active neuron of the next sample.
  void add(std::uint32_t neuron, float output, bool is_label) {
    neurons_.push_back(neuron);
    outputs_.push_back(output);
    targets_.push_back(is_label ? 1.0F : 0.0F);
  }

  /// Appends the sample's neurons to `active`, with their gradients times `scale`, and returns its
  /// loss. A negative's gradient below `floor` is sent back as that or as nothing, without bias.
  double finish(const any_loss& loss, std::uint32_t sample, float scale, float floor,
                random_engine& engine, std::vector<active_neuron>& active) {
    gradients_.assign(outputs_.size(), 0);
    const double value = loss(outputs_, targets_, gradients_);
    float carried = floor * static_cast<float>(uniform_real(engine));
    for (std::size_t at = 0; at < neurons_.size(); ++at) {
      float gradient = gradients_[at];
      if (targets_[at] == 0 && std::abs(gradient) < floor) {
        carried += std::abs(gradient);
        gradient = carried < floor ? 0 : std::copysign(floor, gradient);
        carried -= std::abs(gradient);
      }
      if (gradient != 0) {
        active.push_back({neurons_[at], sample, scale * gradient});
      }
    }
    neurons_.clear();
    outputs_.clear();
    targets_.clear();
    return value;
  }

 private:
  std::vector<std::uint32_t> neurons_;
  std::vector<float> outputs_;
  std::vector<float> targets_;
  std::vector<float> gradients_;
};

}  // namespace memwall::nn::detail
