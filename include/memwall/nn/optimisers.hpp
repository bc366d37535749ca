#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memwall/core/detail/config.hpp>
#include <span>

namespace memwall::nn {

struct optimiser_step {
  std::uint64_t number = 1;  ///< From 1, since the optimiser's state was made.
  double decay = 1;          ///< What to multiply the learning rate by.
};

/// `state_size(width)` is how many floats, zero at first, it keeps for a row of `width` weights.
/// `at(step)` returns a function of a row's weights, gradient and state that updates the row. That
/// is called only for rows that the step used, and from several threads at once.
template <class Optimiser>
concept optimiser =
    requires(const Optimiser& policy, std::size_t width, optimiser_step step,
             std::span<float> weights, std::span<const float> gradient, std::span<float> state) {
      { policy.state_size(width) } -> std::convertible_to<std::size_t>;
      policy.at(step)(weights, gradient, state);
    };

/// Takes a row's weights, gradient and state.
using row_update = std::function<void(std::span<float>, std::span<const float>, std::span<float>)>;

struct sgd {
  double rate = 1;

  [[nodiscard]] MEMWALL_DECL std::size_t state_size(std::size_t width) const;
  MEMWALL_LAZY_DECL [[nodiscard]] row_update at(optimiser_step step) const;
};

/// Adagrad (Duchi et al. 2011) with one sum for a row, of the means of its squared gradients.
struct rowwise_adagrad {
  double rate = 0.08;
  double epsilon = 1e-8;  ///< Added to the root of the sum.

  [[nodiscard]] MEMWALL_DECL std::size_t state_size(std::size_t width) const;
  MEMWALL_LAZY_DECL [[nodiscard]] row_update at(optimiser_step step) const;
};

/// Adam (Kingma and Ba 2015), in which a row's moments stand still while the row is unused.
struct lazy_adam {
  double rate = 0.01;
  double beta1 = 0.9;
  double beta2 = 0.999;
  double epsilon = 1e-8;

  [[nodiscard]] MEMWALL_DECL std::size_t state_size(std::size_t width) const;
  MEMWALL_LAZY_DECL [[nodiscard]] row_update at(optimiser_step step) const;
};

/// A copy of any optimiser, which converts to it.
class any_optimiser {
 public:
  template <class Optimiser>
    requires(!std::same_as<Optimiser, any_optimiser> && optimiser<Optimiser>)
  any_optimiser(const Optimiser& policy)
      : state_size_{[policy](std::size_t width) { return policy.state_size(width); }},
        at_{[policy](optimiser_step step) { return row_update{policy.at(step)}; }} {}

  [[nodiscard]] std::size_t state_size(std::size_t width) const { return state_size_(width); }
  [[nodiscard]] row_update at(optimiser_step step) const { return at_(step); }

 private:
  std::function<std::size_t(std::size_t)> state_size_;
  std::function<row_update(optimiser_step)> at_;
};

}  // namespace memwall::nn

#ifndef MEMWALL_SEPARATE_COMPILATION
#include <memwall/nn/detail/train/optimisers.ipp>
#endif
