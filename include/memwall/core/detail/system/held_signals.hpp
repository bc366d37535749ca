#pragma once

#ifndef _WIN32

#include <pthread.h>

#include <csignal>
#include <initializer_list>

namespace memwall::detail {

/// While it lives, signals from outside wait or go to another thread. A thread that starts
/// meanwhile holds them for good. Faults and a profiler's ticks still arrive.
class held_signals {
 public:
  held_signals() noexcept {
    sigset_t held{};
    sigfillset(&held);
    for (const int own : {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGTRAP, SIGSYS, SIGPROF}) {
      sigdelset(&held, own);
    }
    ::pthread_sigmask(SIG_BLOCK, &held, &before_);
  }
  held_signals(const held_signals&) = delete;
  held_signals& operator=(const held_signals&) = delete;
  ~held_signals() { ::pthread_sigmask(SIG_SETMASK, &before_, nullptr); }

 private:
  sigset_t before_{};
};

}  // namespace memwall::detail

#endif
