#pragma once

#include <concepts>
#include <cstddef>
#include <memwall/sampling/alphabets.hpp>
#include <memwall/sampling/entropy_policies.hpp>
#include <memwall/simd/dispatch.hpp>
#include <ranges>
#include <span>
#include <string_view>
#include <type_traits>
#include <utility>

namespace memwall::sampling {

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
        const std::ranges::range_value_t<Values>& whole =
            value;  // `value` may stand in for a bool.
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
