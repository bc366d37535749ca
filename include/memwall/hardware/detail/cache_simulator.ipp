#pragma once

#include <memwall/hardware/cache_simulator.hpp>
#include <memwall/hardware/detail/lru_cache.hpp>

namespace memwall {

MEMWALL_DECL cache_simulator::cache_simulator(const machine& chip) : counts_(chip.size()) {
  auto& caches = caches_.emplace<std::vector<detail::lru_cache>>();
  for (std::size_t index = 0; index <= chip.main_memory(); ++index) {
    block_sizes_.push_back(chip[index].block_size.count());
    if (index < chip.main_memory()) {
      caches.emplace_back("cache_simulator", chip[index]);
    }
  }
}

MEMWALL_DECL void cache_simulator::flush() {
  auto& caches = std::any_cast<std::vector<detail::lru_cache>&>(caches_);
  for (std::size_t index = 0; index < caches.size(); ++index) {
    for (const std::uint64_t block : caches[index].drain()) {
      write_back(index, block);
    }
  }
}

MEMWALL_DECL void cache_simulator::access(std::size_t index, std::uint64_t address,
                                          std::uint64_t size, request kind) {
  auto& caches = std::any_cast<std::vector<detail::lru_cache>&>(caches_);
  const std::uint64_t block_size = block_sizes_[index];
  const bool writes = kind != request::read;
  cache_counts& seen = counts_[index];
  for (std::uint64_t block = address / block_size; block * block_size < address + size; ++block) {
    ++(writes ? seen.writes : seen.reads);
    if (index == caches.size()) {
      if (pass_on_ != nullptr) {
        pass_on_(behind_, block * block_size, bytes{block_size}, writes);
      }
      continue;
    }
    const auto [hit, written_back] = caches[index].touch(block, writes);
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

MEMWALL_DECL void cache_simulator::write_back(std::size_t index, std::uint64_t block) {
  ++counts_[index].write_backs;
  access(index + 1, block * block_sizes_[index], block_sizes_[index], request::write_back);
}

}  // namespace memwall
