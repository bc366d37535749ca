#pragma once

#include <concepts>
#include <cstddef>
#include <memwall/sampling/alphabets.hpp>
#include <memwall/sampling/detail/histograms.hpp>
#include <ranges>
#include <string_view>
#include <type_traits>
#include <utility>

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

/// The Shannon entropy of a stream of values, which `Alphabet` turns into symbols.
template <entropy_policy Policy = smoothed, class Alphabet = byte_symbols>
class entropy_estimator {
  using histogram = decltype(std::declval<const Policy&>().start());

 public:
  explicit entropy_estimator(Policy policy = {}, Alphabet symbols = {})
      : entropy_estimator(std::move(policy), std::move(symbols), detail::simd::widest_isa()) {}

  /// For our tests.
  entropy_estimator(Policy policy, Alphabet symbols, detail::simd::isa set)
      : policy_{std::move(policy)},
        first_symbols_{symbols},
        symbols_{std::move(symbols)},
        set_{set},
        counts_{policy_.start()} {}

  template <class Value>
    requires alphabet_for<Alphabet, const Value&>
  void add(const Value& value) {
    counts_.add(symbols_(value));
  }

  /// After an error, the values before the bad one have been added. The NUL that ends a string
  /// literal is no value.
  template <std::ranges::input_range Values>
    requires(alphabet_for<Alphabet, const std::ranges::range_value_t<Values>&> &&
             !alphabet_for<Alphabet, const Values&>)
  void add(Values&& values) {
    if constexpr (std::same_as<std::remove_extent_t<std::remove_reference_t<Values>>, const char>) {
      const std::string_view all{std::ranges::data(values), std::ranges::size(values)};
      add_all(all.find('\0') == all.size() - 1 ? all.substr(0, all.size() - 1) : all);
    } else {
      add_all(values);
    }
  }

  /// Bits a value, in time linear in the alphabet. With no values and no smoothing it is 0.
  [[nodiscard]] double bits() const { return counts_.bits(symbols_.size()); }

  /// Whether old values fade without a `clear`.
  [[nodiscard]] bool forgets() const { return policy_.forgets; }

  void clear() {
    counts_ = policy_.start();
    symbols_ = first_symbols_;
  }

  friend histogram& detail_histogram_of(entropy_estimator& whole) noexcept { return whole.counts_; }
  friend Alphabet& detail_alphabet_of(entropy_estimator& whole) noexcept { return whole.symbols_; }

 private:
  template <class Values>
  void add_all(Values&& values) {
    if constexpr (std::same_as<Alphabet, byte_symbols> &&
                  std::same_as<histogram, detail::whole_histogram> &&
                  std::ranges::contiguous_range<Values> && std::ranges::sized_range<Values>) {
      counts_.add_bytes(set_, {reinterpret_cast<const unsigned char*>(std::ranges::data(values)),
                               static_cast<std::size_t>(std::ranges::size(values))});
    } else {
      for (auto&& value : values) {
        const std::ranges::range_value_t<Values>& whole = value;  // It may be a proxy for a bool.
        counts_.add(symbols_(whole));
      }
    }
  }

  Policy policy_;
  Alphabet first_symbols_;
  Alphabet symbols_;
  detail::simd::isa set_;
  histogram counts_;
};

using byte_entropy = entropy_estimator<>;

}  // namespace memwall::sampling
