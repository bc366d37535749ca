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

/// A bag, such as of words, has few of its set's features. A table's row has many.
enum class layer_role : std::uint8_t {
  bag_input,
  bag_hidden,  ///< A dense layer that starts as a copy of its inputs.
  bag_output,
  table_input,
  hidden,
  table_output,
};

/// What an optimiser may suit itself to.
struct layer_traits {
  layer_role role = layer_role::hidden;
  std::size_t inputs = 1;
  std::size_t batch_size = 1;
  std::size_t state_size = 0;  ///< The floats that earlier training has left for each row.
  std::size_t width = 1;
  double input_length = 1;  ///< Of a sample's features, as the root of its mean square.
  double active_share = 1;  ///< Of a hidden layer's neurons, those that one sample uses.
};

/// `state_size(width)` is how many floats, zero at first, it keeps for a row of `width` weights.
/// `at(step)` returns a function of a row's weights, gradient and state that updates the row. That
/// is called only for rows that the step used, and from several threads at once. If it has
/// `suited_to(layer_traits)`, each layer takes the optimiser that this returns.
template <class Optimiser>
concept optimiser =
    requires(const Optimiser& policy, std::size_t width, optimiser_step step,
             std::span<float> weights, std::span<const float> gradient, std::span<float> state) {
      { policy.state_size(width) } -> std::convertible_to<std::size_t>;
      policy.at(step)(weights, gradient, state);
    };

/// Takes a row's weights, gradient and state.
using row_update = std::function<void(std::span<float>, std::span<const float>, std::span<float>)>;

/// A number, which holds for every layer. Until you give one, each layer takes what suits it.
class learning_rate {
 public:
  constexpr learning_rate(double rate) noexcept : rate_{rate} {}
  /// One that is not given, and reads as `rate`.
  static constexpr learning_rate usually(double rate) noexcept {
    learning_rate open{rate};
    open.is_given_ = false;
    return open;
  }

  constexpr operator double() const noexcept { return rate_; }
  constexpr learning_rate& operator+=(double more) noexcept { return *this = rate_ + more; }
  constexpr learning_rate& operator-=(double less) noexcept { return *this = rate_ - less; }
  constexpr learning_rate& operator*=(double factor) noexcept { return *this = rate_ * factor; }
  constexpr learning_rate& operator/=(double factor) noexcept { return *this = rate_ / factor; }
  [[nodiscard]] constexpr bool is_given() const noexcept { return is_given_; }

 private:
  double rate_;
  bool is_given_ = true;
};

struct sgd {
  learning_rate rate = learning_rate::usually(1);
  /// The most that a step may move a row, as the root of its weights' mean squared change. 0 sets
  /// no limit, unless the rate is not given either.
  double max_step = 0;

  [[nodiscard]] MEMWALL_DECL sgd suited_to(const layer_traits& layer) const;
  [[nodiscard]] MEMWALL_DECL std::size_t state_size(std::size_t width) const;
  MEMWALL_LAZY_DECL [[nodiscard]] row_update at(optimiser_step step) const;
};

/// Adagrad (Duchi et al. 2011) with one sum for a row, of the means of its squared gradients.
struct rowwise_adagrad {
  learning_rate rate = learning_rate::usually(0.08);
  double epsilon = 1e-8;  ///< Added to the root of the sum.

  [[nodiscard]] MEMWALL_DECL rowwise_adagrad suited_to(const layer_traits& layer) const;
  [[nodiscard]] MEMWALL_DECL std::size_t state_size(std::size_t width) const;
  MEMWALL_LAZY_DECL [[nodiscard]] row_update at(optimiser_step step) const;
};

/// Adam (Kingma and Ba 2015), in which a row's moments stand still while the row is unused.
struct lazy_adam {
  learning_rate rate = learning_rate::usually(0.01);
  double beta1 = 0.9;
  double beta2 = 0.999;
  double epsilon = 1e-8;

  [[nodiscard]] MEMWALL_DECL lazy_adam suited_to(const layer_traits& layer) const;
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
        at_{[policy](optimiser_step step) { return row_update{policy.at(step)}; }} {
    if constexpr (requires(layer_traits layer) { policy.suited_to(layer); }) {
      suited_to_ = [policy](const layer_traits& layer, any_optimiser& suited) {
        suited = policy.suited_to(layer);
      };
    }
  }

  [[nodiscard]] any_optimiser suited_to(const layer_traits& layer) const {
    any_optimiser suited = *this;
    if (suited_to_) {
      suited_to_(layer, suited);
    }
    return suited;
  }
  [[nodiscard]] std::size_t state_size(std::size_t width) const { return state_size_(width); }
  [[nodiscard]] row_update at(optimiser_step step) const { return at_(step); }

 private:
  std::function<std::size_t(std::size_t)> state_size_;
  std::function<row_update(optimiser_step)> at_;
  std::function<void(const layer_traits&, any_optimiser&)> suited_to_;
};

/// Adagrad at either end of a network of bags, whose rows are many and seldom used, and Adam for
/// the other layers. A layer that one of them has trained keeps it. Until it is suited to a layer,
/// it is Adam.
struct adagrad_or_adam {
  learning_rate rate = learning_rate::usually(0.01);

  MEMWALL_LAZY_DECL [[nodiscard]] any_optimiser suited_to(const layer_traits& layer) const;
  [[nodiscard]] MEMWALL_DECL std::size_t state_size(std::size_t width) const;
  MEMWALL_LAZY_DECL [[nodiscard]] row_update at(optimiser_step step) const;
};

}  // namespace memwall::nn

#ifndef MEMWALL_SEPARATE_COMPILATION
#include <memwall/nn/detail/train/optimisers.ipp>
#endif
