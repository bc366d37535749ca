#pragma once

// Ctrl-C, SIGTERM and a closed terminal ask long work to stop, so that it can save what it has.

#include <fmt/core.h>

#include <atomic>
#include <csignal>
#include <cstdio>
#include <ctime>
#include <filesystem>
#include <string>
#include <system_error>

#include "common/output_guard.hpp"

namespace examples {

inline std::atomic<int> caught_signal{0};
inline std::atomic<std::time_t> caught_at{0};

inline bool is_interrupted() { return caught_signal != 0; }

/// If a signal was caught, ends the process by it, so that a shell's loop stops too.
inline void end_if_interrupted() {
  if (is_interrupted()) {
    static_cast<void>(std::signal(caught_signal, SIG_DFL));
    static_cast<void>(std::raise(caught_signal));
  }
}

/// A signal that is ignored, as under `nohup`, stays so.
inline void handle_interruptions(void (*handler)(int)) {
  struct sigaction action{};
  action.sa_flags = SA_RESTART;
  action.sa_handler = handler;
  for (const int number : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction before{};
    if (::sigaction(number, nullptr, &before) == 0 && before.sa_handler != SIG_IGN) {
      ::sigaction(number, &action, nullptr);
    }
  }
}

/// From here on a signal only sets `is_interrupted`. Another, over a second or two later, ends the
/// process at once: `timeout` and `mpirun` may send one request twice.
inline void catch_interruptions() {
  handle_interruptions([](int number) {
    if (!is_interrupted()) {
      caught_at = std::time(nullptr);
      caught_signal = number;
    } else if (std::time(nullptr) - caught_at > 1) {
      end_if_interrupted();
    }
  });
}

/// For a program that goes on after its work is saved. A signal, past or future, ends it.
inline void stop_catching_interruptions() {
  handle_interruptions(SIG_DFL);
  end_if_interrupted();
}

/// Where to save `output`. Interrupted work never replaces a file, but goes beside it, and
/// standard error says where.
inline std::string destination(const named_path& output) {
  std::string path = output.path;
  if (!is_interrupted() || path.empty()) {
    return path;
  }
  std::error_code unknown;
  for (int number = 1; !is_stream(path) && std::filesystem::exists(path, unknown); ++number) {
    path = output.path + ".interrupted" + (number == 1 ? "" : std::to_string(number));
  }
  const std::string line =
      fmt::format("Interrupted: {} goes to {} unfinished{}\n", output.flag, path,
                  path == output.path ? "" : ", and " + output.path + " stays as it was");
  static_cast<void>(std::fputs(line.c_str(), stderr));
  return path;
}

}  // namespace examples
