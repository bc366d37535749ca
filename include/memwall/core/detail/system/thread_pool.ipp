#pragma once

#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <memwall/core/detail/system/pool_worker.hpp>
#include <memwall/core/detail/system/resources.hpp>
#include <memwall/core/execution.hpp>
#include <new>
#include <utility>

namespace memwall::detail {

inline constexpr std::size_t most_threads = 4096;

/// The process's worker threads. They start when first needed and are never stopped, so a call
/// works at any time, even in a static destructor. A caller takes only the workers that are idle,
/// so nested and concurrent calls share the processors. A forked child starts its own.
class thread_pool {
 public:
  /// OMP_NUM_THREADS, by which batch systems limit numeric libraries, or else `processor_limit`.
  static std::size_t default_threads() {
    if (known_default == 0) {
      reset_in_children();
      const char* const asked = std::getenv("OMP_NUM_THREADS");  // NOLINT(concurrency-mt-unsafe)
      const std::uint64_t count = limit_in(asked == nullptr ? "" : asked);
      known_default = std::min<std::size_t>(
          count == 0 || count == no_limit ? processor_limit() : count, most_threads);
    }
    return known_default;
  }

  /// On the calling thread, and up to `threads` - 1 others.
  static void run(parallel_job& job, std::size_t threads) {
    const std::size_t pool_size = std::max(threads, default_threads()) - 1;
    pool_worker* first = nullptr;
    pool_worker** last = &first;
    std::size_t hired = 0;
    std::atomic<pool_worker*>* link = &first_worker;
    for (std::size_t at = 0; at < pool_size && hired + 1 < std::min(threads, job.count); ++at) {
      const bool is_new = *link == nullptr;
      pool_worker* const worker = is_new ? add_worker(link) : link->load();
      if (worker == nullptr) {
        break;
      }
      if (is_new || worker->try_reserve()) {
        *last = worker;
        last = &worker->next_in_job;
        ++hired;
      }
      link = &worker->next_in_pool;
    }
    *last = nullptr;

    job.next.store(hired + 1, std::memory_order_relaxed);
    std::size_t task = 0;
    for (pool_worker* worker = first; worker != nullptr; worker = worker->next_in_job) {
      worker->offer(job, ++task);
    }
    job.work_from(0);
    for (pool_worker* worker = first; worker != nullptr; worker = worker->next_in_job) {
      worker->take_back_if_not_begun();
    }
    while (first != nullptr) {
      std::exchange(first, first->next_in_job)->release();
    }
  }

 private:
  /// Appends a reserved worker, at `link` or after it. Gives none if the system has no thread.
  static pool_worker* add_worker(std::atomic<pool_worker*>* link) noexcept {
    auto* const worker = new (std::nothrow) pool_worker;
    if (worker == nullptr || !worker->start()) {
      delete worker;
      return nullptr;
    }
    for (pool_worker* other = nullptr; !link->compare_exchange_strong(other, worker);) {
      link = &std::exchange(other, nullptr)->next_in_pool;
    }
    return worker;
  }

  /// A child has none of its parent's threads, and may be given other processors.
  static void reset_in_children() noexcept {
#ifndef _WIN32
    ::pthread_atfork(nullptr, nullptr, [] {
      first_worker = nullptr;
      known_default = 0;
    });
#endif
  }

  static inline std::atomic<pool_worker*> first_worker{nullptr};
  static inline std::atomic<std::size_t> known_default{0};
};

}  // namespace memwall::detail

namespace memwall {

MEMWALL_DECL std::size_t threads::concurrency() const {
  detail::require_within("threads: count", count, 0, detail::most_threads);
  return count == 0 ? detail::thread_pool::default_threads() : count;
}

MEMWALL_DECL void threads::run(std::size_t tasks,
                               detail::function_ref<void(std::size_t)> task) const {
  detail::parallel_job job{task, tasks};
  detail::thread_pool::run(job, concurrency());
}

}  // namespace memwall
