#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <exception>
#include <memwall/core/detail/numeric.hpp>
#include <memwall/hardware/context.hpp>

namespace memwall::detail {

using block = context::block;

template <execution_policy Execution>
std::size_t worker_count(Execution& execution) {
  return std::max<std::size_t>(execution.concurrency(), 1);
}

/// Calls `body(block)` for each `block_size` of `count` items, on at most `workers` workers. The
/// cuts do not depend on the workers, so results need not either. The first exception stops the
/// blocks not yet begun and is rethrown on the calling thread.
///
/// A worker starts on a stretch of its own and then helps with the others, so that a repeated pass
/// finds its data in the same core's caches.
template <execution_policy Execution, class Body>
void parallel_blocks(Execution& execution, std::size_t workers, std::size_t count,
                     std::size_t block_size, const Body& body) {
  struct alignas(64) stretch {
    std::atomic<std::size_t> taken{0};
  };
  std::array<stretch, 16> stretches;
  const std::size_t blocks = divide_up(count, block_size);
  const std::size_t busy = std::max<std::size_t>(std::min(workers, blocks), 1);
  const std::size_t used = std::min(busy, stretches.size());
  std::atomic<bool> failed{false};
  std::exception_ptr failure;
  const auto work = [&](std::size_t worker) noexcept {
    try {
      for (std::size_t step = 0; step < used; ++step) {
        const std::size_t which = ((worker * used / busy) + step) % used;
        const auto next = [&] { return (blocks * which / used) + stretches[which].taken++; };
        for (std::size_t at = next(); at < blocks * (which + 1) / used && !failed; at = next()) {
          const std::size_t first = at * block_size;
          body(
              block{.first = first, .size = std::min(block_size, count - first), .worker = worker});
        }
      }
    } catch (...) {
      if (!failed.exchange(true)) {
        failure = std::current_exception();
      }
    }
  };
  if (busy > 1) {
    execution.run(busy, work);
  } else {
    work(0);
  }
  if (failure) {
    std::rethrow_exception(failure);
  }
}

}  // namespace memwall::detail
