#include <sys/mman.h>

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <memwall/core.hpp>
#include <memwall/hardware/detect_host.hpp>
#include <memwall/hardware/presets.hpp>
#include <new>
#include <utility>
#include <vector>

#include "probe_parts/kernels.hpp"
#include "probe_parts/measure.hpp"

namespace probe_parts {
namespace {

namespace mw = memwall;
using namespace mw::literals;

constexpr std::size_t huge_page = std::size_t{1} << 21;

struct release {
  void operator()(void* memory) const { ::operator delete(memory, std::align_val_t{huge_page}); }
};

/// `count` copies of `value`, which start on a huge page's boundary.
template <class T>
std::unique_ptr<T, release> filled(std::size_t count, T value, bool wants_huge_pages = false) {
  const std::size_t size = count * sizeof(T);
  std::unique_ptr<T, release> array{
      static_cast<T*>(::operator new(size, std::align_val_t{huge_page}))};
  if (wants_huge_pages) {
    madvise(array.get(), size / huge_page * huge_page, MADV_HUGEPAGE);  // A refusal is harmless.
  }
  std::uninitialized_fill_n(array.get(), count, value);
  return array;
}

/// Times the start of one array.
class memory_meter {
 public:
  memory_meter(mw::bytes size, mw::seconds each)
      : values_{filled(size.count() / sizeof(float), 1.0F)}, each_{each} {}

  [[nodiscard]] mw::bytes_per_second reading(mw::bytes size) { return bandwidth(size, loop::read); }
  [[nodiscard]] mw::bytes_per_second writing(mw::bytes size) {
    return bandwidth(size, loop::write);
  }

  /// Of loads that each wait for the one before, round one random cycle of all the lines. Huge
  /// pages, where the system has them, keep walks of the page table out of it.
  [[nodiscard]] mw::seconds latency(mw::bytes size, mw::bytes line) const {
    const std::size_t lines = size.count() / line.count();
    const std::size_t step = line.count() / sizeof(std::uint32_t);
    const auto cycle = filled<std::uint32_t>(lines * step, 0, true);
    std::uint32_t* const next = cycle.get();
    mw::random_engine engine{1};
    for (std::size_t at = 1; at < lines; ++at) {
      next[at * step] = std::exchange(next[mw::uniform_below(engine, at) * step],
                                      static_cast<std::uint32_t>(at * step));
    }
    constexpr std::size_t hops = 1 << 16;
    volatile std::uint32_t reached = 0;
    return usual_time(each_,
                      [&] {
                        std::uint32_t at = reached;
                        for (std::size_t hop = 0; hop < hops; ++hop) {
                          at = next[at];
                        }
                        reached = at;
                      }) /
           hops;
  }

 private:
  mw::bytes_per_second bandwidth(mw::bytes size, loop kind) {
    const std::size_t count = size.count() / 512 * 128;
    const std::size_t passes = std::max<std::size_t>((std::size_t{1} << 22) / count, 1);
    const mw::seconds time = usual_time(each_, [&] {
      for (std::size_t pass = 0; pass < passes; ++pass) {
        run_widest(kind, values_.get(), count);
      }
    });
    return mw::bytes_per_second{static_cast<double>(passes * count * sizeof(float)) / time.count()};
  }

  std::unique_ptr<float, release> values_;
  mw::seconds each_;
};

mw::operations_per_second arithmetic_rate(mw::seconds budget) {
  const auto ones = filled(256, 1.0F);
  std::size_t operations = 0;
  const mw::seconds time =
      usual_time(budget, [&] { operations = run_widest(loop::multiply, ones.get(), 100'000); });
  return mw::operations_per_second{static_cast<double>(operations) / time.count()};
}

/// A shared cache holds less for one thread than its size, far less in a virtual machine. This is
/// the most, in doublings from `least`, that is read nearer to its speed than to DRAM's.
void find_share(memory_meter& meter, mw::level& cache, mw::bytes least, mw::bytes largest) {
  const double threshold = std::sqrt(meter.reading(least).count() * meter.reading(largest).count());
  for (mw::bytes size = least; size * 2 <= std::min(cache.capacity, largest / 2); size = size * 2) {
    if (meter.reading(size * 2).count() < threshold) {
      cache.capacity = size;
      cache.associativity = 0;
      return;
    }
  }
}

}  // namespace

std::vector<mw::level> measure_memory(const limits& allowed) {
  const mw::machine host = mw::detect_host();
  std::vector<mw::level> levels(host.begin(), host.end());
  const mw::bytes largest = std::min(allowed.most, host[host.main_memory()].capacity / 8);
  memory_meter meter{largest, allowed.each};
  for (std::size_t index = 0; index < levels.size(); ++index) {
    mw::level& at = levels[index];
    // Well beyond the level before, and well within this one.
    mw::bytes size = at.capacity / 2;
    if (index == host.main_memory()) {
      size = largest;
    } else if (index > 0) {
      const mw::bytes before = levels[index - 1].capacity;
      size = std::min({std::max(size, (before + at.capacity) / 2), before * 4, largest});
    }
    if (index > 0 && index + 1 == host.main_memory() && size > levels[index - 1].capacity) {
      find_share(meter, at, size, largest);
    }
    at.instances = 1;
    at.read.bandwidth = meter.reading(size);
    at.write.bandwidth = meter.writing(size);
    if (index > 0) {
      // A store first reads its line. Ledgers count that read, so a write is what is left.
      const double left = (1 / at.write.bandwidth.count()) - (1 / at.read.bandwidth.count());
      at.write.bandwidth =
          mw::bytes_per_second{1 / std::max(left, 1 / levels[0].write.bandwidth.count())};
    }
    at.read.latency = at.write.latency = meter.latency(size, at.block_size);
  }
  levels.front().compute = mw::presets::fp32_7nm(arithmetic_rate(allowed.each));
  return levels;
}

}  // namespace probe_parts
