#pragma once

#include <algorithm>
#include <cmath>
#include <concepts>
#include <cstddef>
#include <functional>
#include <limits>
#include <memwall/core/error.hpp>
#include <span>

namespace memwall::nn {

/// `policy(outputs, targets, gradients)` takes one sample's active neurons, in three spans of one
/// size. It writes the derivative of the loss by each output, and returns the loss. It may be
/// called from several threads at once. Ours let `gradients` be the same memory as `outputs`, and
/// return NaN if an output is NaN.
template <class Loss>
concept loss = requires(const Loss& policy, std::span<const float> outputs,
                        std::span<const float> targets, std::span<float> gradients) {
  { policy(outputs, targets, gradients) } -> std::convertible_to<double>;
};

namespace detail {

inline void require_one_size(const char* caller, std::size_t outputs, std::size_t targets,
                             std::size_t gradients) {
  if (targets != outputs || gradients != outputs) {
    memwall::detail::fail(caller, ": there are ", targets, " targets and ", gradients,
                          " gradients; each must be as many as the ", outputs, " outputs");
  }
}

/// e^x for x <= 0. It is zero below e^-40, so that no gradient is subnormal, which is slow.
inline double exp_or_zero(double x) noexcept {
  return x < -40 ? 0 : static_cast<double>(std::exp(static_cast<float>(x)));
}

/// log(1 + e^x) and its derivative, the sigmoid, for any x.
struct softplus {
  double value;
  double slope;

  explicit softplus(double x) noexcept : softplus{x, exp_or_zero(-std::abs(x))} {}

 private:
  softplus(double x, double small) noexcept
      : value{std::max(x, 0.0) + std::log1p(small)}, slope{(x < 0 ? small : 1) / (1 + small)} {}
};

}  // namespace detail

/// Cross-entropy. A neuron whose target is positive is a label, and the rest are negatives. Each
/// label has its own softmax, over itself and the negatives, so that a sample's labels do not
/// compete. The loss is the mean over the labels, weighted by their targets. With no label it is 0.
struct softmax_loss {
  double operator()(std::span<const float> outputs, std::span<const float> targets,
                    std::span<float> gradients) const {
    detail::require_one_size("nn::softmax_loss", outputs.size(), targets.size(), gradients.size());
    double peak = std::numeric_limits<float>::lowest();  // Of the negatives.
    double weight = 0;
    for (std::size_t at = 0; at < outputs.size(); ++at) {
      weight += targets[at] > 0 ? static_cast<double>(targets[at]) : 0;
      peak = targets[at] > 0 ? peak : std::max(peak, static_cast<double>(outputs[at]));
    }
    double sum = 0;
    for (std::size_t at = 0; at < outputs.size(); ++at) {
      const double value = outputs[at];
      gradients[at] =
          static_cast<float>(targets[at] > 0 ? value : detail::exp_or_zero(value - peak));
      sum += targets[at] > 0 ? 0 : static_cast<double>(gradients[at]);
    }

    const double negatives = sum == 0 ? std::numeric_limits<double>::lowest() / 2
                                      : peak + std::log(sum);  // As one logit.
    double total = 0 * sum;
    double lost = 0;  // The mean probability that the negatives take from a label.
    for (std::size_t at = 0; at < outputs.size(); ++at) {
      if (targets[at] > 0) {
        const double share = static_cast<double>(targets[at]) / weight;
        const detail::softplus own{negatives - static_cast<double>(gradients[at])};
        total += share * own.value;
        lost += share * own.slope;
        gradients[at] = static_cast<float>(-share * own.slope);
      }
    }
    const auto scale = static_cast<float>(sum == 0 ? 0 : lost / sum);
    for (std::size_t at = 0; at < outputs.size(); ++at) {
      gradients[at] *= targets[at] > 0 ? 1 : scale;
    }
    return total;
  }
};

/// The sum of the binary cross-entropies of independent sigmoids. Targets are from 0 to 1.
struct sigmoid_loss {
  double operator()(std::span<const float> outputs, std::span<const float> targets,
                    std::span<float> gradients) const {
    detail::require_one_size("nn::sigmoid_loss", outputs.size(), targets.size(), gradients.size());
    double total = 0;
    for (std::size_t at = 0; at < outputs.size(); ++at) {
      const double output = outputs[at];
      const double target = targets[at];
      const detail::softplus own{output};
      total += own.value - (target * output);
      gradients[at] = static_cast<float>(own.slope - target);
    }
    return total;
  }
};

/// Half the sum of the squared differences between the outputs and the targets.
struct squared_loss {
  double operator()(std::span<const float> outputs, std::span<const float> targets,
                    std::span<float> gradients) const {
    detail::require_one_size("nn::squared_loss", outputs.size(), targets.size(), gradients.size());
    double total = 0;
    for (std::size_t at = 0; at < outputs.size(); ++at) {
      const double error = static_cast<double>(outputs[at]) - static_cast<double>(targets[at]);
      total += error * error / 2;
      gradients[at] = static_cast<float>(error);
    }
    return total;
  }
};

namespace detail {

template <class Loss>
inline constexpr int loss_kind =
    (std::same_as<Loss, softmax_loss> ? 1 : 0) + (std::same_as<Loss, sigmoid_loss> ? 2 : 0) +
    (std::same_as<Loss, squared_loss> ? 3 : 0);

}  // namespace detail

/// A copy of any loss, which converts to it.
class any_loss {
 public:
  template <class Loss>
    requires(!std::same_as<Loss, any_loss> && loss<Loss>)
  any_loss(const Loss& policy) : policy_{policy}, kind_{detail::loss_kind<Loss>} {}

  double operator()(std::span<const float> outputs, std::span<const float> targets,
                    std::span<float> gradients) const {
    return policy_(outputs, targets, gradients);
  }

  /// Whether it holds that one of the three above.
  template <class Loss>
    requires(detail::loss_kind<Loss> > 0)
  [[nodiscard]] bool is() const noexcept {
    return kind_ == detail::loss_kind<Loss>;
  }

 private:
  std::function<double(std::span<const float>, std::span<const float>, std::span<float>)> policy_;
  int kind_;
};

}  // namespace memwall::nn
