#pragma once

#include <array>
#include <charconv>
#include <cstdio>
#include <cstdlib>
#include <exception>
#include <initializer_list>
#include <memwall/core/detail/numeric.hpp>
#include <stdexcept>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

namespace memwall {

/// A value outside a function's contract. The message names the argument, its value and what is
/// allowed. The caller's data is left as it was.
class invalid_argument : public std::invalid_argument {
 public:
  using std::invalid_argument::invalid_argument;
};

/// A file that is missing, unreadable or malformed. The message names the file and the cause.
class file_error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A computation that left the finite numbers. The message names the step.
class numeric_error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// An observer cancelled work that has no partial result to return.
class cancelled : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Takes every error where exceptions are off (-fno-exceptions). It must not return.
using error_handler = void (*)(const std::exception& error);

namespace detail {

inline error_handler current_error_handler = [](const std::exception& error) {
  static_cast<void>(std::fprintf(stderr, "memwall: %s\n", error.what()));
};

}  // namespace detail

/// Returns the handler that `handler` replaces. The first one prints the message, and the process
/// aborts if any returns. Call this before other threads use the library.
inline error_handler set_error_handler(error_handler handler) noexcept {
  return std::exchange(detail::current_error_handler, handler);
}

namespace detail {

template <class Error>
[[noreturn, gnu::cold]] void throw_error(const Error& error) {
#ifdef __cpp_exceptions
  throw Error{error};
#else
  current_error_handler(error);
  std::abort();
#endif
}

/// Returns `body()`. An `Error` from it is shown to `inspect`, which may throw another instead.
template <class Error, class Body, class Inspect>
decltype(auto) on_error(const Body& body, [[maybe_unused]] const Inspect& inspect) {
#ifdef __cpp_exceptions
  try {
    return body();
  } catch (const Error& error) {
    inspect(error);
    throw;
  }
#else
  return body();
#endif
}

/// Runs `body()`, and returns what it throws, if anything, for another thread to throw again.
template <class Body>
std::exception_ptr exception_from(const Body& body) noexcept {
#ifdef __cpp_exceptions
  try {
    body();
  } catch (...) {
    return std::current_exception();
  }
#else
  body();
#endif
  return nullptr;
}

/// A text or a number in a message. One type for all of them keeps a check quick to compile.
class message_part {
 public:
  [[gnu::noinline]] message_part(const char* text) noexcept : text_{text} {}
  [[gnu::noinline]] message_part(const std::string& text) noexcept : text_{text} {}
  [[gnu::noinline]] message_part(std::string_view text) noexcept : text_{text} {}
  template <class Number>
    requires std::is_arithmetic_v<Number>
  [[gnu::noinline]] message_part(Number value) noexcept {
    char* const first = digits_.data();
    text_ = {first, std::to_chars(first, first + digits_.size(), value).ptr};
  }
  message_part(const message_part&) = delete;
  message_part& operator=(const message_part&) = delete;

  [[nodiscard]] std::string_view text() const noexcept { return text_; }

 private:
  std::array<char, 32> digits_{};
  std::string_view text_;
};

/// Joins texts and numbers, whatever the locale.
[[gnu::noinline]] inline std::string join_text(std::initializer_list<message_part> parts) {
  std::string text;
  for (const message_part& part : parts) {
    text += part.text();
  }
  return text;
}

template <class Error>
[[noreturn, gnu::cold, gnu::noinline]] void fail_with(std::initializer_list<message_part> parts) {
  throw_error(Error{join_text(parts)});
}

/// Throws an `Error` whose message joins `parts`.
template <class Error = invalid_argument, class... Parts>
[[noreturn, gnu::cold]] void fail(const Parts&... parts) {
  fail_with<Error>({parts...});
}

/// Throws unless `value` is from `least` to `most`. `name` says whose argument it is.
template <class Number>
void require_within(std::string_view name, Number value, std::type_identity_t<Number> least,
                    std::type_identity_t<Number> most) {
  if (!is_finite(static_cast<double>(value)) || value < least || value > most) {
    fail(name, " is ", value, "; it must be from ", least, " to ", most);
  }
}

}  // namespace detail
}  // namespace memwall
