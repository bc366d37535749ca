#pragma once

#include <concepts>
#include <cstddef>
#include <memwall/sampling/detail/histograms.hpp>

namespace memwall::sampling {

/// `start()` gives an empty histogram, which has `add(symbol)` and `bits(symbols in the alphabet)`.
/// `forgets` says whether old symbols fade by themselves.
template <class Policy>
concept entropy_policy = requires(const Policy& policy, std::size_t symbol) {
  policy.start().add(symbol);
  { policy.start().bits(symbol) } -> std::convertible_to<double>;
  { policy.forgets } -> std::convertible_to<bool>;
};

/// The plug-in estimate, with `smoothing` added to the count of every symbol. With none it is the
/// entropy of the plain histogram. Any more pulls a short sample towards the uniform.
struct smoothed {
  static constexpr bool forgets = false;
  double smoothing = 0;

  [[nodiscard]] detail::whole_histogram start() const {
    detail::require_within("smoothed: smoothing", smoothing, 0, 1e100);
    return {smoothing, false};
  }
};

/// The plug-in estimate, which runs low, plus (symbols met - 1) / 2n nats (Miller 1955).
struct miller_madow {
  static constexpr bool forgets = false;

  [[nodiscard]] static detail::whole_histogram start() { return {0, true}; }
};

/// Of the latest `window` values.
struct sliding_window {
  static constexpr bool forgets = true;
  std::size_t window = 65'536;
  double smoothing = 0;

  [[nodiscard]] detail::sliding_histogram start() const {
    detail::require_within("sliding_window: window", window, 1, std::size_t{1} << 32);
    detail::require_within("sliding_window: smoothing", smoothing, 0, 1e100);
    return {window, smoothing};
  }
};

/// The latest value counts 1, and a count halves with each `half_life` values after it.
struct decayed {
  static constexpr bool forgets = true;
  double half_life = 65'536;
  double smoothing = 0;

  [[nodiscard]] detail::decayed_histogram start() const {
    detail::require_within("decayed: half_life", half_life, 1, 1e12);
    detail::require_within("decayed: smoothing", smoothing, 0, 1e100);
    return {half_life, smoothing};
  }
};

}  // namespace memwall::sampling
