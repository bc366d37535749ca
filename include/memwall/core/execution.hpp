#pragma once

#include <concepts>
#include <cstddef>
#include <memwall/core/detail/config.hpp>
#include <memwall/core/detail/function_ref.hpp>
#include <memwall/core/error.hpp>

namespace memwall {
namespace detail {

struct task_archetype {
  void operator()(std::size_t /*index*/) const noexcept {}
};

}  // namespace detail

/// Where work runs. `concurrency()` is how many tasks can run at once. `run(count, task)` calls
/// `task(i)` once for each i below `count`, on any threads, in any order, and returns when all
/// have finished. memwall's tasks are copyable, never throw and never wait for one another.
template <class Policy>
concept execution_policy = requires(Policy& policy, std::size_t count) {
  { policy.concurrency() } -> std::convertible_to<std::size_t>;
  policy.run(count, detail::task_archetype{});
};

/// Runs everything on the calling thread. The default.
struct sequential {
  static constexpr std::size_t concurrency() noexcept { return 1; }

  static constexpr void run(std::size_t count, const std::invocable<std::size_t> auto& task) {
    for (std::size_t index = 0; index < count; ++index) {
      task(index);
    }
  }
};

/// Runs on the calling thread and on a pool that the whole process shares.
struct threads {
  /// At most 4,096. 0 takes OMP_NUM_THREADS, or else each processor that the process may use.
  std::size_t count = 0;

  [[nodiscard]] MEMWALL_DECL std::size_t concurrency() const;
  MEMWALL_DECL void run(std::size_t tasks, detail::function_ref<void(std::size_t)> task) const;
};

}  // namespace memwall

#ifndef MEMWALL_SEPARATE_COMPILATION
#include <memwall/core/detail/system/thread_pool.ipp>
#endif
