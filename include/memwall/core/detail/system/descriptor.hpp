#pragma once

#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <span>
#include <utility>

namespace memwall::detail {

class descriptor {
 public:
  explicit descriptor(int number = -1) noexcept : number_{number} {}
  descriptor(descriptor&& other) noexcept : number_{std::exchange(other.number_, -1)} {}
  descriptor& operator=(descriptor&& other) noexcept {
    std::swap(number_, other.number_);
    return *this;
  }
  ~descriptor() {
    if (is_open()) {
      ::close(number_);
    }
  }

  [[nodiscard]] bool is_open() const noexcept { return number_ >= 0; }
  [[nodiscard]] int number() const noexcept { return number_; }

  [[nodiscard]] bool write(std::span<const std::byte> data, std::uint64_t offset) const noexcept {
    return transfer(::write, data, offset);
  }

  /// If the file ends too soon, `errno` is ENODATA.
  [[nodiscard]] bool read(std::span<std::byte> data, std::uint64_t offset) const noexcept {
    return transfer(::read, data, offset);
  }

 private:
  template <class Call, class Byte>
  bool transfer(Call call, std::span<Byte> data, std::uint64_t offset) const noexcept {
#ifdef _WIN32
    const bool has_moved = ::_lseeki64(number_, static_cast<std::int64_t>(offset), SEEK_SET) >= 0;
#else
    const bool has_moved = ::lseek(number_, static_cast<off_t>(offset), SEEK_SET) >= 0;
#endif
    while (has_moved && !data.empty()) {
      errno = ENODATA;
      // Windows and macOS refuse 2 GiB in one call.
      const auto size = static_cast<unsigned>(std::min<std::size_t>(data.size(), 1U << 30));
      if (const auto done = call(number_, data.data(), size); done > 0) {
        data = data.subspan(static_cast<std::size_t>(done));
      } else if (errno != EINTR) {
        return false;
      }
    }
    return has_moved;
  }

  int number_;
};

}  // namespace memwall::detail
