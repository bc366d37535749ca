#pragma once

#include <cstddef>
#include <functional>
#include <memwall/hardware/detail/parallel_blocks.hpp>
#include <memwall/hardware/run_argument.hpp>

namespace memwall::detail {

/// The execution policy and the observer of one call, behind function objects, so that an
/// algorithm is compiled once for all of them. It keeps references to both.
class crew {
 public:
  template <class... Optional>
  static crew from(Optional&... optional) {
    crew made;
    made.workers_ = worker_count(execution_in(optional...));
    made.share_ = [&execution = execution_in(optional...), workers = made.workers_](
                      std::size_t count, std::size_t size, const std::function<void(block)>& body) {
      parallel_blocks(execution, workers, count, size, body);
    };
    made.notify_ = [&watcher = observer_in(optional...)](const progress& now) {
      return memwall::detail::notify(watcher, now);
    };
    return made;
  }

  [[nodiscard]] std::size_t workers() const noexcept { return workers_; }

  /// As `parallel_blocks`.
  template <class Body>
  void share(std::size_t count, std::size_t block_size, const Body& body) const {
    share_(count, block_size, std::cref(body));
  }

  /// Returns whether to go on.
  [[nodiscard]] bool notify(const progress& now) const { return notify_(now); }

 private:
  crew() = default;

  std::size_t workers_ = 1;
  std::function<void(std::size_t, std::size_t, const std::function<void(block)>&)> share_;
  std::function<bool(const progress&)> notify_;
};

}  // namespace memwall::detail
