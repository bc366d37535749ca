#pragma once

#include <cstddef>
#include <thread>
#include <vector>

namespace support {

/// An execution policy as a user would write it: not const, and not copyable.
class thread_pool {
 public:
  explicit thread_pool(std::size_t size) : threads_(size) {}

  [[nodiscard]] std::size_t concurrency() const { return threads_.size(); }
  [[nodiscard]] std::size_t runs() const { return runs_; }

  template <class Task>
  void run(std::size_t count, Task task) {
    ++runs_;
    for (std::size_t first = 0; first < threads_.size(); ++first) {
      threads_[first] = std::thread{[=, step = threads_.size()] {
        for (std::size_t index = first; index < count; index += step) {
          task(index);
        }
      }};
    }
    for (std::thread& thread : threads_) {
      thread.join();
    }
  }

 private:
  std::vector<std::thread> threads_;
  std::size_t runs_ = 0;
};

}  // namespace support
