#pragma once

// POSIX's clock, because <chrono> would slow every include.

#include <cstdint>
#include <ctime>

#ifdef _WIN32
#include <pthread_time.h>
#endif

namespace memwall::detail {

inline std::int64_t monotonic_nanoseconds() noexcept {
  timespec now{};
  ::clock_gettime(CLOCK_MONOTONIC, &now);
  return (std::int64_t{now.tv_sec} * 1'000'000'000) + now.tv_nsec;
}

}  // namespace memwall::detail
