#pragma once

#include <any>
#include <cstddef>
#include <cstdint>
#include <memwall/core/detail/config.hpp>
#include <memwall/core/detail/function_ref.hpp>
#include <memwall/core/error.hpp>
#include <memwall/core/units.hpp>
#include <memwall/hardware/ledger.hpp>
#include <memwall/hardware/machine.hpp>
#include <vector>

namespace memwall {

/// What one level was asked for, in its own blocks. Main memory never misses.
struct cache_counts {
  std::uint64_t reads = 0;
  std::uint64_t writes = 0;
  std::uint64_t read_misses = 0;
  std::uint64_t write_misses = 0;
  std::uint64_t write_backs = 0;  ///< Dirty blocks that it sent to the next level.

  [[nodiscard]] constexpr std::uint64_t misses() const noexcept {
    return read_misses + write_misses;
  }
  friend constexpr bool operator==(const cache_counts&, const cache_counts&) = default;
};

/// Takes accesses by address, as `dram_simulator` and `cache_simulator` do.
template <class Memory>
concept addressed_memory = requires(Memory& memory, std::uint64_t address, bytes size) {
  memory.read(address, size);
  memory.write(address, size);
};

/// Treats each level before a machine's main memory as one set-associative cache: least recently
/// used, write-back and write-allocate, with no prefetching. A miss fills every level that it
/// passed, and an eviction from one level leaves the others alone. Nothing goes past main memory.
class cache_simulator {
 public:
  MEMWALL_DECL explicit cache_simulator(const machine& chip);

  /// Also passes each block that main memory is asked for to `behind`, which must outlive it.
  template <addressed_memory Memory>
  cache_simulator(const machine& chip, Memory& behind) : cache_simulator{chip} {
    behind_ = detail::erase_type(behind);
    pass_on_ = [](const void* erased, std::uint64_t address, bytes size, bool writes) {
      auto& memory = detail::restore<Memory>(erased);
      writes ? void(memory.write(address, size)) : void(memory.read(address, size));
    };
  }

  /// One access to each block that the `size` bytes at `address` touch. They end by 2^62.
  void read(std::uint64_t address, bytes size = bytes{1}) { start(address, size, request::read); }
  void write(std::uint64_t address, bytes size = bytes{1}) { start(address, size, request::write); }

  /// Writes every dirty block back to main memory, and empties the caches.
  MEMWALL_DECL void flush();

  /// Zeroes the counts and keeps what is cached, as after a warm-up.
  void reset_counts() { counts_.assign(counts_.size(), {}); }

  [[nodiscard]] const cache_counts& counts(std::size_t level_index) const {
    detail::require_within("cache_simulator: level", level_index, 0, counts_.size() - 1);
    return counts_[level_index];
  }

  /// Reports each level's reads and writes so far, as one transfer for each block.
  template <ledger Ledger>
  void report(Ledger& book) const {
    for (std::size_t index = 0; index < block_sizes_.size(); ++index) {
      const cache_counts& seen = counts_[index];
      book.read(place::at_level(index), bytes{seen.reads * block_sizes_[index]}, seen.reads);
      book.write(place::at_level(index), bytes{seen.writes * block_sizes_[index]}, seen.writes);
    }
  }

 private:
  enum class request : std::uint8_t { read, write, write_back };

  void start(std::uint64_t address, bytes size, request kind) {
    constexpr std::uint64_t limit = std::uint64_t{1} << 62;
    if (address >= limit || size.count() > limit - address) {
      detail::fail("cache_simulator: an access of ", size.count(), " bytes is at ", address,
                   "; it must end by 2^62");
    }
    if (size.count() > 0) {
      access(0, address, size.count(), kind);
    }
  }

  MEMWALL_DECL void access(std::size_t index, std::uint64_t address, std::uint64_t size,
                           request kind);
  MEMWALL_DECL void write_back(std::size_t index, std::uint64_t block);

  std::any caches_;                         ///< Of a type that only the .ipp file knows.
  std::vector<std::uint64_t> block_sizes_;  ///< Up to main memory's.
  std::vector<cache_counts> counts_;
  const void* behind_ = nullptr;
  void (*pass_on_)(const void*, std::uint64_t, bytes, bool) = nullptr;
};

}  // namespace memwall

#ifndef MEMWALL_SEPARATE_COMPILATION
#include <memwall/hardware/detail/cache_simulator.ipp>
#endif
