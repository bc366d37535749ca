#include <atomic>
#include <chrono>
#include <exception>
#include <iostream>
#include <memwall/simd.hpp>
#include <memwall/wht.hpp>
#include <vector>

namespace {

/// Whether two tasks meet, as they can only on two threads.
bool is_parallel() {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::minutes{1};
  std::atomic<int> arrived = 0;
  memwall::threads{2}.run(2, [&](std::size_t /*task*/) {
    for (++arrived; arrived < 2 && std::chrono::steady_clock::now() < deadline;) {
    }
  });
  return std::chrono::steady_clock::now() < deadline;
}

}  // namespace

int main() {
  try {
    std::vector<float> signal(256, 1);
    memwall::wht::transform(signal);
    if (signal[0] == 256 && signal[1] == 0 && is_parallel()) {
      std::cout << "memwall works, on " << memwall::instruction_set() << " with "
                << memwall::threads{}.concurrency() << " thread(s)\n";
      return 0;
    }
    std::cerr << "the transform gave a wrong answer, or there is only one thread\n";
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
  }
  return 1;
}
