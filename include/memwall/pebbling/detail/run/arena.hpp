#pragma once

// The one block of memory that a graph runs in.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <memwall/core/detail/system/huge_pages.hpp>
#include <memwall/core/error.hpp>
#include <new>
#include <span>

#if defined(__SANITIZE_ADDRESS__)
#include <sanitizer/asan_interface.h>
#elif defined(__has_feature)
#if __has_feature(address_sanitizer)
#include <sanitizer/asan_interface.h>
#endif
#endif

namespace memwall::pebbling::detail {

struct aligned_delete {
  std::align_val_t alignment{};
  void operator()(std::byte* data) const noexcept { ::operator delete(data, alignment); }
};

/// Bytes that are ours or the caller's.
class arena {
 public:
  /// Uninitialised, and on a cache line at least.
  arena(std::uint64_t size, std::uint64_t alignment) {
    const std::align_val_t whole{std::max<std::uint64_t>(alignment, 64)};
    owned_ = {static_cast<std::byte*>(::operator new(size, whole)), aligned_delete{whole}};
    data_ = {owned_.get(), size};
    memwall::detail::advise_huge_pages(data_.data(), size);
  }

  arena(std::uint64_t size, std::uint64_t alignment, std::span<std::byte> given) {
    if (given.size() < size) {
      memwall::detail::fail("pebbling::run: the arena has ", given.size(),
                            " bytes; the schedule needs ", size);
    }
    if (const auto excess = reinterpret_cast<std::uintptr_t>(given.data()) % alignment) {
      memwall::detail::fail("pebbling::run: the arena starts ", excess,
                            " bytes past a multiple of the graph's alignment, ", alignment);
    }
    data_ = given.first(size);
  }

  [[nodiscard]] std::span<std::byte> data() const noexcept { return data_; }

 private:
  std::unique_ptr<std::byte, aligned_delete> owned_;
  std::span<std::byte> data_;
};

inline bool overlap(std::span<const std::byte> one, std::span<const std::byte> other) noexcept {
  return std::max(one.data(), other.data()) <
         std::min(one.data() + one.size(), other.data() + other.size());
}

/// Has AddressSanitizer report any use of the parts of an arena that are free, while it lives.
class arena_poison {
 public:
  explicit arena_poison(std::span<std::byte> whole) noexcept : whole_{whole} { forbid(whole); }
  arena_poison(const arena_poison&) = delete;
  arena_poison& operator=(const arena_poison&) = delete;
  ~arena_poison() { allow(whole_); }

  static void forbid([[maybe_unused]] std::span<std::byte> part) noexcept {
#ifdef ASAN_POISON_MEMORY_REGION
    ASAN_POISON_MEMORY_REGION(part.data(), part.size());
#endif
  }

  static void allow([[maybe_unused]] std::span<std::byte> part) noexcept {
#ifdef ASAN_UNPOISON_MEMORY_REGION
    ASAN_UNPOISON_MEMORY_REGION(part.data(), part.size());
#endif
  }

 private:
  std::span<std::byte> whole_;
};

}  // namespace memwall::pebbling::detail
