#pragma once

#include <array>
#include <cmath>
#include <memwall/nn/detail/layers/signals.hpp>
#include <memwall/nn/optimisers.hpp>

namespace memwall::nn {

namespace detail {

/// In the order of `layer_role`, for a layer of 128 inputs.
using role_rates = std::array<double, 6>;

/// What is `given`, or else the rate of the layer's role. The steps of more inputs add up, unless
/// those share a fixed length. Few labels each have many samples, and so take smaller steps.
inline learning_rate rate_for(const layer_traits& layer, learning_rate given,
                              const role_rates& rates) {
  const double size = static_cast<double>(layer.inputs) / 128;
  const double later = 1 / std::sqrt(size);
  const double labels = std::min(std::pow(static_cast<double>(layer.width) / 30'000, 0.1), 1.0);
  const double first = 1 / std::max(layer.input_length, 1e-12);
  const role_rates scales{first, later, labels, std::pow(size, 0.125) * first, later, later};
  const auto role = static_cast<std::size_t>(layer.role);
  return given.is_given() ? given : learning_rate{rates.at(role) * scales.at(role)};
}

}  // namespace detail

MEMWALL_DECL sgd sgd::suited_to(const layer_traits& layer) const {
  // A batch's gradient is a mean, in which the row of a rare word or label has one sample's part.
  const double rare = 0.3 * static_cast<double>(layer.batch_size);
  const double limit = detail::rate_for(layer, rate, {0.04, 1e-4, 0.1, 0.03, 0.003, 0.03});
  return {detail::rate_for(layer, rate, {rare, 0.01, rare, 20, 0.1, 1}),
          rate.is_given() || max_step != 0 ? max_step : limit};
}

MEMWALL_DECL std::size_t sgd::state_size(std::size_t /*width*/) const {
  detail::require_within("nn::sgd: rate", double{rate}, 0, 1e30);
  detail::require_within("nn::sgd: max_step", max_step, 0, 1e30);
  return 0;
}

MEMWALL_LAZY_DECL row_update sgd::at(optimiser_step step) const {
  return [size = static_cast<float>(rate * step.decay),
          limit = static_cast<float>(max_step * step.decay),
          set = detail::simd::widest_isa()](auto weights, auto gradient, auto /*state*/) {
    dispatch(set, [&](auto target) {
      const float squares = limit > 0 ? sum_of_squares(target, gradient) : 0;
      const float move = size * std::sqrt(squares / static_cast<float>(gradient.size()));
      add_scaled(target, gradient.data(), move > limit ? -size * limit / move : -size,
                 weights.data(), weights.size());
    });
  };
}

MEMWALL_DECL rowwise_adagrad rowwise_adagrad::suited_to(const layer_traits& layer) const {
  return {detail::rate_for(layer, rate, {0.08, 5e-4, 0.08, 0.2, 0.01, 0.05}), epsilon};
}

MEMWALL_DECL std::size_t rowwise_adagrad::state_size(std::size_t /*width*/) const {
  detail::require_within("nn::rowwise_adagrad: rate", double{rate}, 0, 1e30);
  detail::require_within("nn::rowwise_adagrad: epsilon", epsilon, 1e-30, 1e30);
  return 1;
}

MEMWALL_LAZY_DECL row_update rowwise_adagrad::at(optimiser_step step) const {
  return [size = static_cast<float>(rate * step.decay), least = static_cast<float>(epsilon),
          set = detail::simd::widest_isa()](auto weights, auto gradient, auto state) {
    dispatch(set, [&](auto target) {
      state[0] += sum_of_squares(target, gradient) / static_cast<float>(gradient.size());
      add_scaled(target, gradient.data(), -size / (std::sqrt(state[0]) + least), weights.data(),
                 weights.size());
    });
  };
}

MEMWALL_DECL lazy_adam lazy_adam::suited_to(const layer_traits& layer) const {
  // A neuron that few samples use is stepped less often.
  const double seldom = rate.is_given() ? 1 : std::min(std::pow(layer.active_share, -0.25), 3.0);
  return {seldom * detail::rate_for(layer, rate, {0.01, 5e-5, 0.01, 0.02, 0.0015, 0.005}), beta1,
          beta2, epsilon};
}

MEMWALL_DECL std::size_t lazy_adam::state_size(std::size_t width) const {
  detail::require_within("nn::lazy_adam: rate", double{rate}, 0, 1e30);
  detail::require_within("nn::lazy_adam: beta1", beta1, 0, 0.999999);
  detail::require_within("nn::lazy_adam: beta2", beta2, 0, 0.999999);
  detail::require_within("nn::lazy_adam: epsilon", epsilon, 1e-30, 1e30);
  return 2 * width;
}

MEMWALL_LAZY_DECL row_update lazy_adam::at(optimiser_step step) const {
  const auto number = static_cast<double>(step.number);
  const double root = std::sqrt(1 - std::pow(beta2, number));
  const detail::adam_factors factors{
      static_cast<float>(rate * step.decay * root / (1 - std::pow(beta1, number))),
      static_cast<float>(1 - beta1), static_cast<float>(1 - beta2),
      static_cast<float>(epsilon * root)};
  return [factors, set = detail::simd::widest_isa()](auto weights, auto gradient, auto state) {
    dispatch(set, [&](auto target) { step_by_adam(target, factors, weights, gradient, state); });
  };
}

MEMWALL_LAZY_DECL any_optimiser adagrad_or_adam::suited_to(const layer_traits& layer) const {
  const bool is_sparse =
      layer.role == layer_role::bag_input || layer.role == layer_role::bag_output;
  if (layer.state_size == 0 ? is_sparse : layer.state_size == 1) {
    return rowwise_adagrad{rate}.suited_to(layer);
  }
  return lazy_adam{rate}.suited_to(layer);
}

MEMWALL_DECL std::size_t adagrad_or_adam::state_size(std::size_t width) const {
  return lazy_adam{rate}.state_size(width);
}

MEMWALL_LAZY_DECL row_update adagrad_or_adam::at(optimiser_step step) const {
  return lazy_adam{rate}.at(step);
}

}  // namespace memwall::nn
