#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstddef>
#include <exception>
#include <memwall/core/detail/numeric.hpp>
#include <memwall/core/detail/system/caches.hpp>
#include <memwall/hardware/context.hpp>

namespace memwall {

MEMWALL_DECL bytes context::cache_size(std::size_t index) const {
  return machine() != nullptr ? steering_.cache_size(machine(), index)
                              : bytes{detail::host_cache_size(index)};
}

// A worker starts on a stretch of its own and then helps with the others, so that a repeated pass
// finds its data in the same core's caches.
MEMWALL_DECL void context::for_each_block(std::size_t count, std::size_t block_size,
                                          detail::function_ref<void(block)> body) const {
  if (block_size == 0) {
    detail::fail(caller_, ": the block size is 0; it must be at least 1");
  }
  const std::size_t blocks = detail::divide_up(count, block_size);
  const std::size_t busy = std::min(workers_, blocks);
  const auto run_block = [&](std::size_t index, std::size_t worker) {
    const std::size_t first = index * block_size;
    body({.first = first, .size = std::min(block_size, count - first), .worker = worker});
  };
  if (busy <= 1) {
    for (std::size_t index = 0; index < blocks; ++index) {
      run_block(index, 0);
    }
    return;
  }

  struct alignas(64) stretch {
    std::atomic<std::size_t> taken{0};
  };
  std::array<stretch, 16> stretches;
  const std::size_t used = std::min(busy, stretches.size());
  std::atomic<bool> failed{false};
  const auto work = [&](std::size_t worker) {
    for (std::size_t step = 0; step < used; ++step) {
      const std::size_t which = ((worker * used / busy) + step) % used;
      const auto next = [&] { return (blocks * which / used) + stretches[which].taken++; };
      for (std::size_t at = next(); at < blocks * (which + 1) / used && !failed; at = next()) {
        run_block(at, worker);
      }
    }
  };
  std::exception_ptr failure;
  run(busy, [&](std::size_t worker) {
    const std::exception_ptr thrown = detail::exception_from([&] { work(worker); });
    if (thrown && !failed.exchange(true)) {
      failure = thrown;
    }
  });
  if (failure) {
    std::rethrow_exception(failure);
  }
}

}  // namespace memwall
