#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memwall/core/error.hpp>
#include <memwall/core/units.hpp>
#include <memwall/hardware/detail/lru_cache.hpp>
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
  explicit cache_simulator(const machine& chip) : counts_(chip.size()) {
    for (std::size_t index = 0; index <= chip.main_memory(); ++index) {
      block_sizes_.push_back(chip[index].block_size.count());
      if (index < chip.main_memory()) {
        caches_.emplace_back("cache_simulator", chip[index]);
      }
    }
  }

  /// Also passes each block that main memory is asked for to `behind`, which must outlive it.
  template <addressed_memory Memory>
  cache_simulator(const machine& chip, Memory& behind) : cache_simulator{chip} {
    behind_ = [&behind](std::uint64_t address, bytes size, bool writes) {
      if (writes) {
        behind.write(address, size);
      } else {
        behind.read(address, size);
      }
    };
  }

  /// One access to each block that the `size` bytes at `address` touch. They end by 2^62.
  void read(std::uint64_t address, bytes size = bytes{1}) { start(address, size, request::read); }
  void write(std::uint64_t address, bytes size = bytes{1}) { start(address, size, request::write); }

  /// Writes every dirty block back to main memory, and empties the caches.
  void flush() {
    for (std::size_t index = 0; index < caches_.size(); ++index) {
      for (const std::uint64_t block : caches_[index].drain()) {
        write_back(index, block);
      }
    }
  }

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

  void access(std::size_t index, std::uint64_t address, std::uint64_t size, request kind) {
    const std::uint64_t block_size = block_sizes_[index];
    const bool writes = kind != request::read;
    cache_counts& seen = counts_[index];
    for (std::uint64_t block = address / block_size; block * block_size < address + size; ++block) {
      ++(writes ? seen.writes : seen.reads);
      if (index == caches_.size()) {
        if (behind_) {
          behind_(block * block_size, bytes{block_size}, writes);
        }
        continue;
      }
      const auto [hit, written_back] = caches_[index].touch(block, writes);
      if (hit) {
        continue;
      }
      ++(writes ? seen.write_misses : seen.read_misses);
      const std::uint64_t first = block * block_size;
      const bool is_overwritten =
          kind == request::write_back && first >= address && first + block_size <= address + size;
      if (!is_overwritten) {
        access(index + 1, first, block_size, request::read);
      }
      if (written_back) {
        write_back(index, *written_back);
      }
    }
  }

  void write_back(std::size_t index, std::uint64_t block) {
    ++counts_[index].write_backs;
    access(index + 1, block * block_sizes_[index], block_sizes_[index], request::write_back);
  }

  std::vector<detail::lru_cache> caches_;
  std::vector<std::uint64_t> block_sizes_;
  std::vector<cache_counts> counts_;
  std::function<void(std::uint64_t, bytes, bool)> behind_;
};

}  // namespace memwall
