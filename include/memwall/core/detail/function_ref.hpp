#pragma once

#include <utility>

namespace memwall::detail {

/// The address of an object or a function, without its type. `restore` takes that same type.
template <class Erased>
const void* erase_type(Erased& named) noexcept {
  return reinterpret_cast<const void*>(&named);
}

template <class Erased>
Erased& restore(const void* address) noexcept {
  return *reinterpret_cast<Erased*>(const_cast<void*>(address));
}

template <class Signature>
class function_ref;

/// Refers to a callable that outlives it. It never allocates, and is quicker to compile than
/// `std::function`.
template <class Result, class... Arguments>
class function_ref<Result(Arguments...)> {
 public:
  template <class Callable>
  function_ref(const Callable& callable) noexcept
      : callable_{erase_type(callable)},
        call_{[](const void* erased, Arguments... arguments) -> Result {
          return static_cast<Result>(
              restore<const Callable>(erased)(std::forward<Arguments>(arguments)...));
        }} {}

  Result operator()(Arguments... arguments) const {
    return call_(callable_, std::forward<Arguments>(arguments)...);
  }

 private:
  const void* callable_;
  Result (*call_)(const void*, Arguments...);
};

}  // namespace memwall::detail
