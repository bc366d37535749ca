#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <memwall/core/detail/buffer.hpp>
#include <memwall/core/detail/system/huge_pages.hpp>
#include <vector>

namespace memwall::hashing::detail {

/// The bytes of one list or of many: in memory, or in a mapped file.
class storage {
 public:
  /// Each such part of a file has a checksum of its own.
  static constexpr std::size_t part_bytes = std::size_t{1} << 14;

  /// Not yet written. On small pages, most rows that a search reads would also miss the TLB.
  explicit storage(std::size_t size)
      : owned_{memwall::detail::buffer<char>::uninitialised(size)},
        data_{owned_.data()},
        size_{size} {
    memwall::detail::advise_huge_pages(owned_.data(), size);
  }

  /// `check_part` keeps the file mapped, and throws if that part of it is damaged.
  storage(const char* data, std::size_t size, std::function<void(std::size_t)> check_part,
          bool is_checked)
      : data_{data},
        size_{size},
        check_part_{std::move(check_part)},
        is_sound_(is_checked ? 0 : (size / part_bytes) + 1) {}

  [[nodiscard]] const char* data() const noexcept { return data_; }
  [[nodiscard]] std::size_t size() const noexcept { return size_; }

  [[nodiscard]] bool is_file() const noexcept { return static_cast<bool>(check_part_); }

  /// Null for a file.
  [[nodiscard]] char* writable(const char* place) const noexcept {
    return owned_.empty() ? nullptr : owned_.data() + (place - data_);
  }

  /// Returns `first`, once `size` bytes from there are known to be sound.
  const char* checked(const char* first, std::size_t size) const {
    if (!is_sound_.empty()) [[unlikely]] {
      check(static_cast<std::size_t>(first - data_), size);
    }
    return first;
  }

 private:
  [[gnu::noinline]] void check(std::size_t offset, std::size_t size) const {
    for (std::size_t part = offset / part_bytes; part * part_bytes < offset + size; ++part) {
      if (!is_sound_[part].load(std::memory_order_relaxed)) {
        check_part_(part);
        is_sound_[part].store(true, std::memory_order_relaxed);
      }
    }
  }

  memwall::detail::buffer<char> owned_;
  const char* data_;
  std::size_t size_;
  std::function<void(std::size_t)> check_part_;
  mutable std::vector<std::atomic<bool>> is_sound_;
};

}  // namespace memwall::hashing::detail
