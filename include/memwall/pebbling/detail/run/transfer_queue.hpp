#pragma once

#include <algorithm>
#include <atomic>
#include <cstddef>
#include <exception>
#include <memwall/core/detail/system/background_thread.hpp>
#include <memwall/core/detail/system/mutex.hpp>
#include <memwall/core/error.hpp>
#include <vector>

namespace memwall::pebbling::detail {

/// A thread that calls `perform(number)` for the numbers that are submitted, the lowest first. It
/// stops at an exception, which the next `submit` or `wait_for` throws.
template <class Perform>
class transfer_queue {
 public:
  /// The numbers are below `count`.
  transfer_queue(const Perform& perform, std::size_t count) : perform_{perform}, is_done_(count) {}
  transfer_queue(const transfer_queue&) = delete;
  transfer_queue& operator=(const transfer_queue&) = delete;

  /// Finishes the transfer in hand, and drops the rest.
  ~transfer_queue() {
    const lock held{mutex_};
    is_closed_ = true;
    changed_.notify_all();
  }

  /// Returns false if the system has no thread to give.
  bool start() noexcept { return thread_.start<&transfer_queue::serve>(this); }

  void submit(std::size_t number) {
    const lock held{mutex_};
    throw_failure();
    waiting_.push_back(number);
    std::ranges::push_heap(waiting_, std::ranges::greater{});
    changed_.notify_all();
  }

  [[nodiscard]] bool is_done(std::size_t number) const noexcept { return is_done_[number]; }

  void wait_for(std::size_t number) {
    const lock held{mutex_};
    changed_.wait(held, [&] { return is_done(number) || failure_; });
    throw_failure();
  }

 private:
  using lock = memwall::detail::mutex::lock;

  void throw_failure() const {
    if (failure_) {
      std::rethrow_exception(failure_);
    }
  }

  void serve() noexcept {
    for (std::size_t number = 0; take_next(number);) {
      std::exception_ptr thrown = memwall::detail::exception_from([&] { perform_(number); });
      const lock held{mutex_};
      is_done_[number] = !thrown;
      failure_ = std::move(thrown);
      changed_.notify_all();
    }
  }

  bool take_next(std::size_t& number) noexcept {
    const lock held{mutex_};
    changed_.wait(held, [&] { return is_closed_ || (!failure_ && !waiting_.empty()); });
    if (is_closed_) {
      return false;
    }
    std::ranges::pop_heap(waiting_, std::ranges::greater{});
    number = waiting_.back();
    waiting_.pop_back();
    return true;
  }

  memwall::detail::mutex mutex_;
  memwall::detail::condition_variable changed_;
  const Perform& perform_;
  std::vector<std::atomic<bool>> is_done_;
  std::vector<std::size_t> waiting_;  ///< A heap.
  std::exception_ptr failure_;
  bool is_closed_ = false;
  memwall::detail::background_thread thread_;  ///< Last, so that it is joined before the rest go.
};

}  // namespace memwall::pebbling::detail
