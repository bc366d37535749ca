#pragma once

#include <chrono>
#include <memwall/core/detail/system/event_counter.hpp>

namespace memwall::wht::detail {

/// Seconds since it was made.
class clock_counter {
 public:
  double operator()() const noexcept {
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start_).count();
  }

 private:
  std::chrono::steady_clock::time_point start_ = std::chrono::steady_clock::now();
};

using memwall::detail::event_counter;

}  // namespace memwall::wht::detail
