#pragma once

#include <cerrno>
#include <cstdint>
#include <memwall/core/detail/system/descriptor.hpp>
#include <memwall/core/error.hpp>
#include <system_error>

#ifdef __linux__
#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <unistd.h>
#endif

namespace memwall::detail {

#ifdef __linux__

/// One event of perf_event_open(2), counted for the thread that made this, outside the kernel.
class event_counter {
 public:
  event_counter(std::uint32_t type, std::uint64_t config) {
    perf_event_attr event{};
    event.size = sizeof event;
    event.type = type;
    event.config = config;
    event.exclude_kernel = 1;
    event.exclude_hv = 1;
    event.pinned = 1;  // Fail on reading, rather than share the hardware and count only at times.
    file_ = descriptor{
        static_cast<int>(::syscall(SYS_perf_event_open, &event, 0, -1, -1, PERF_FLAG_FD_CLOEXEC))};
    if (!file_.is_open()) {
      throw_error(std::system_error{
          errno, std::generic_category(),
          "wht::counted_cost: the kernel offers no such hardware counter. Virtual machines often "
          "have none, and kernel.perf_event_paranoid must be at most 2; timed_cost needs neither. "
          "perf_event_open"});
    }
  }

  /// Misses of loads, in the first data cache or the last.
  static event_counter cache_misses(bool in_last) {
    const std::uint64_t cache = in_last ? PERF_COUNT_HW_CACHE_LL : PERF_COUNT_HW_CACHE_L1D;
    return {PERF_TYPE_HW_CACHE,
            cache | (PERF_COUNT_HW_CACHE_OP_READ << 8) | (PERF_COUNT_HW_CACHE_RESULT_MISS << 16)};
  }
  static event_counter cycles() { return {PERF_TYPE_HARDWARE, PERF_COUNT_HW_CPU_CYCLES}; }

  double operator()() const {
    std::uint64_t count = 0;
    if (::read(file_.number(), &count, sizeof count) != sizeof count) {
      throw_error(std::system_error{std::make_error_code(std::errc::device_or_resource_busy),
                                    "wht::counted_cost: the hardware counter cannot be read"});
    }
    return static_cast<double>(count);
  }

 private:
  descriptor file_;
};

#else

struct event_counter {
  [[noreturn]] static void refuse() {
    throw_error(std::system_error{std::make_error_code(std::errc::function_not_supported),
                                  "wht::counted_cost: hardware counters need Linux"});
  }
  static event_counter cycles() { refuse(); }
  static event_counter cache_misses(bool /*in_last*/) { refuse(); }
  double operator()() const { refuse(); }
};

#endif

}  // namespace memwall::detail
