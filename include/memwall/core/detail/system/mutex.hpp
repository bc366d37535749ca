#pragma once

#include <pthread.h>

namespace memwall::detail {

/// POSIX's mutex, on a cache line of its own. <mutex> would slow every include.
class alignas(64) mutex {
 public:
  mutex() = default;
  mutex(const mutex&) = delete;
  mutex& operator=(const mutex&) = delete;
  ~mutex() { ::pthread_mutex_destroy(&handle_); }

  class lock {
   public:
    explicit lock(mutex& held) noexcept : handle_{&held.handle_} { ::pthread_mutex_lock(handle_); }
    lock(const lock&) = delete;
    lock& operator=(const lock&) = delete;
    ~lock() { ::pthread_mutex_unlock(handle_); }

   private:
    friend class condition_variable;
    pthread_mutex_t* handle_;
  };

 private:
  pthread_mutex_t handle_ = PTHREAD_MUTEX_INITIALIZER;
};

class condition_variable {
 public:
  condition_variable() = default;
  condition_variable(const condition_variable&) = delete;
  condition_variable& operator=(const condition_variable&) = delete;
  ~condition_variable() { ::pthread_cond_destroy(&handle_); }

  template <class Predicate>
  void wait(const mutex::lock& held, const Predicate& is_over) {
    while (!is_over()) {
      ::pthread_cond_wait(&handle_, held.handle_);
    }
  }

  void notify_all() noexcept { ::pthread_cond_broadcast(&handle_); }

 private:
  pthread_cond_t handle_ = PTHREAD_COND_INITIALIZER;
};

}  // namespace memwall::detail
