#pragma once

#include <fmt/core.h>
#include <unistd.h>

#include <chrono>
#include <cstdio>
#include <memwall/core/observer.hpp>
#include <string>
#include <string_view>

#include "common/interruption.hpp"

namespace examples {

/// Progress on standard error. On a terminal it is one line, rewritten and at last erased.
/// Elsewhere it is shown only if asked for, as lines one after another.
class progress_line {
 public:
  std::string note;  ///< Follows the bar.

  /// A bar suits work that goes on to its total.
  explicit progress_line(bool is_asked_for, bool has_bar = false)
      : is_shown_{is_asked_for || is_terminal_}, has_bar_{has_bar} {}
  progress_line(const progress_line&) = delete;
  progress_line& operator=(const progress_line&) = delete;

  ~progress_line() { clear(); }

  void clear() const {
    if (is_terminal_) {
      static_cast<void>(std::fputs(erase, stderr));
    }
  }

  void show(std::string_view text) const {
    if (is_shown_) {
      const std::string line =
          fmt::format("{}{}{}", is_terminal_ ? erase : "", text, is_terminal_ ? "" : "\n");
      static_cast<void>(std::fputs(line.c_str(), stderr));
    }
  }

  /// As an observer. Shows the first of each unit, and then at most five a second. Cancels work
  /// that has been interrupted.
  bool operator()(const memwall::progress& now) {
    const auto time = std::chrono::steady_clock::now();
    if (now.unit != unit_ || time - shown_at_ >= std::chrono::milliseconds{200}) {
      unit_ = now.unit;
      shown_at_ = time;
      show(has_bar_ ? bar(now) + note
                    : fmt::format("{} {} of at most {}", now.unit, now.done, now.total));
    }
    return !is_interrupted();
  }

 private:
  static constexpr const char* erase = "\r\x1B[K";

  static std::string bar(const memwall::progress& now) {
    const double share = static_cast<double>(now.done) / static_cast<double>(now.total);
    return fmt::format("[{:<30}] {:3.0f}%  {} of {} {}",
                       std::string(static_cast<std::size_t>(30 * share), '#'), 100 * share,
                       now.done, now.total, now.unit);
  }

  bool is_terminal_ = isatty(STDERR_FILENO) != 0;
  bool is_shown_;
  bool has_bar_;
  std::string_view unit_;
  std::chrono::steady_clock::time_point shown_at_;
};

}  // namespace examples
