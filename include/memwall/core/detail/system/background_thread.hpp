#pragma once

#include <pthread.h>

#include <utility>

namespace memwall::detail {

/// Runs one job at a time. It uses POSIX's threads, because <future> would slow every include.
class background_thread {
 public:
  background_thread() = default;
  background_thread(const background_thread&) = delete;
  background_thread& operator=(const background_thread&) = delete;
  ~background_thread() { join(); }

  /// Starts the member function `Job` of `owner`. Returns false if the system has no thread to
  /// give.
  template <auto Job, class Owner>
  bool start(Owner* owner) noexcept {
    const auto work = [](void* erased) -> void* {
      (static_cast<Owner*>(erased)->*Job)();
      return nullptr;
    };
    is_running_ = ::pthread_create(&thread_, nullptr, work, owner) == 0;
    return is_running_;
  }

  void join() noexcept {
    if (std::exchange(is_running_, false)) {
      ::pthread_join(thread_, nullptr);
    }
  }

 private:
  pthread_t thread_{};
  bool is_running_ = false;
};

}  // namespace memwall::detail
