#pragma once

#include <concepts>
#include <memwall/hardware/detail/trace/recorder.hpp>
#include <type_traits>

// Argument-dependent lookup finds the operators here.
namespace memwall::detail::tracing {

template <class T, bool IsElement>
class number;

template <class T>
inline constexpr bool is_number = false;
template <class T, bool IsElement>
inline constexpr bool is_number<number<T, IsElement>> = true;

template <class T>
concept arithmetic = std::is_arithmetic_v<T>;

/// Reads a `number`. Anything else is already plain.
template <std::copy_constructible T>
[[gnu::always_inline]] inline auto plain(const T& value) {
  if constexpr (is_number<T>) {
    return value.load();
  } else {
    return value;
  }
}

template <class T>
using plain_type = decltype(plain(std::declval<const T&>()));

template <class A, class B>
concept operands =
    (is_number<A> || is_number<B>) && ((is_number<A> == is_number<B>) || arithmetic<A> ||
                                       arithmetic<B> || std::same_as<plain_type<A>, plain_type<B>>);

/// Does what C++ does to an operand of a built-in operator, without a warning of it.
template <class Result, class T>
[[gnu::always_inline]] inline auto promoted(const T& value) {
  return static_cast<std::conditional_t<arithmetic<Result>, Result, plain_type<T>>>(plain(value));
}

/// Stands in for a `T`, and records what is done with it: its loads and stores if it `IsElement`,
/// and its arithmetic. It has the layout of a `T`, so an array of those is viewed as one of these.
template <class T, bool IsElement>
class number {
 public:
  number() = default;
  explicit number(const T& value) : value_{value} {}
  /// Implicit, so that `x > 0 ? x : 0` is ambiguous and does not quietly become an `int`.
  template <arithmetic Narrower>
    requires arithmetic<T>
  explicit(std::same_as<std::common_type_t<Narrower, T>, Narrower>) number(Narrower value)
      : value_{static_cast<T>(value)} {}
  explicit(IsElement) number(const number<T, !IsElement>& other) : value_{other.load()} {}
  number(const number& other) : value_{other.load()} {}
  ~number() = default;

  // NOLINTNEXTLINE(bugprone-unhandled-self-assignment): that is a load and a store
  number& operator=(const number& other) {
    store(other.load());
    return *this;
  }
  number& operator=(const T& value) {
    store(value);
    return *this;
  }
  template <class Other>
    requires std::convertible_to<plain_type<Other>, T>
  number& operator=(const Other& other) {
    store(static_cast<T>(plain(other)));
    return *this;
  }

  operator T() const { return load(); }

  [[nodiscard, gnu::always_inline]] T load() const {
    if constexpr (IsElement) {
      record(&value_, false);
    }
    return value_;
  }

  number& operator++() { return *this += 1; }
  number& operator--() { return *this -= 1; }
  T operator++(int) { return static_cast<T>((*this += 1).value_ - 1); }
  T operator--(int) { return static_cast<T>((*this -= 1).value_ + 1); }

 private:
  [[gnu::always_inline]] void store(const T& value) {
    if constexpr (IsElement) {
      record(&value_, true);
    }
    value_ = value;
  }

  T value_;
};

/// `target = operation(target)`, which for a floating type may be a step of a chain.
template <class Target, class Operation>
[[gnu::always_inline]] inline Target& update(Target& target, const Operation& operation) {
  using type = plain_type<Target>;
  const type before = plain(target);
  const auto after = static_cast<type>(plain(operation(before)));
  if constexpr (std::floating_point<type>) {
    accumulate(&target, is_number<Target>, before, after);
  }
  return target = after;
}

/// An operation on a floating variable may be a step of a chain, as in `sum = sum + x[i]`. One that
/// leaves it as it is tells nothing, since a constant would do that too.
template <class Left, class Result>
[[gnu::always_inline]] inline void count_operation(const Left& left, const Result& outcome) {
  ++current.operations;
  if constexpr (std::floating_point<Left> && std::floating_point<Result>) {
    if (const auto after = static_cast<Left>(outcome); after != left) {
      accumulate(&left, false, left, after);
    }
  }
}

template <class T, bool IsElement>
  requires requires(T value) { -value; }
[[gnu::always_inline]] inline auto operator-(const number<T, IsElement>& value) {
  ++current.operations;
  return number<decltype(-value.load()), false>{-value.load()};
}

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are operators
#define MEMWALL_DETAIL_OPERATOR(op, assign)                                           \
  template <class A, class B>                                                         \
    requires operands<A, B> && requires(plain_type<A> a, plain_type<B> b) { a op b; } \
  [[gnu::always_inline]] inline auto operator op(const A& a, const B& b) {            \
    using result = decltype(plain(a) op plain(b));                                    \
    const auto left = promoted<result>(a);                                            \
    const auto right = promoted<result>(b);                                           \
    const auto outcome = static_cast<result>(left op right);                          \
    count_operation(a, outcome);                                                      \
    return number<result, false>{outcome};                                            \
  }                                                                                   \
  template <class A, class B>                                                         \
    requires operands<A, B> && requires(plain_type<A> a, plain_type<B> b) { a op b; } \
  [[gnu::always_inline]] inline A& operator assign(A & a, const B & b) {              \
    const number<plain_type<B>, false> right{plain(b)};                               \
    return update(a, [&](const plain_type<A>& left) {                                 \
      return number<plain_type<A>, false>{left} op right;                             \
    });                                                                               \
  }
// NOLINTEND(bugprone-macro-parentheses)

MEMWALL_DETAIL_OPERATOR(+, +=)
MEMWALL_DETAIL_OPERATOR(-, -=)
MEMWALL_DETAIL_OPERATOR(*, *=)
MEMWALL_DETAIL_OPERATOR(/, /=)
MEMWALL_DETAIL_OPERATOR(%, %=)
MEMWALL_DETAIL_OPERATOR(&, &=)
MEMWALL_DETAIL_OPERATOR(|, |=)
MEMWALL_DETAIL_OPERATOR(^, ^=)
MEMWALL_DETAIL_OPERATOR(<<, <<=)
MEMWALL_DETAIL_OPERATOR(>>, >>=)

#undef MEMWALL_DETAIL_OPERATOR

}  // namespace memwall::detail::tracing
