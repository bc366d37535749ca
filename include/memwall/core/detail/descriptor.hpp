#pragma once

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <memwall/core/detail/held_signals.hpp>
#include <span>
#include <string>
#include <utility>

namespace memwall::detail {

/// Owns an open file, or none. A call that fails leaves its cause in `errno`.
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
    return transfer(::pwrite, data, offset);
  }

  /// If the file ends too soon, `errno` is ENODATA.
  [[nodiscard]] bool read(std::span<std::byte> data, std::uint64_t offset) const noexcept {
    return transfer(::pread, data, offset);
  }

 private:
  template <class Call, class Byte>
  bool transfer(Call call, std::span<Byte> data, std::uint64_t offset) const noexcept {
    while (!data.empty()) {
      errno = ENODATA;
      const ssize_t moved = call(number_, data.data(), data.size(), static_cast<off_t>(offset));
      if (moved > 0) {
        data = data.subspan(static_cast<std::size_t>(moved));
        offset += static_cast<std::uint64_t>(moved);
      } else if (errno != EINTR) {
        return false;
      }
    }
    return true;
  }

  int number_;
};

/// A file in `folder` that has no name yet, so it vanishes however the process ends. Some file
/// systems, such as NFS, have no such files.
inline descriptor open_unnamed([[maybe_unused]] const std::string& folder,
                               [[maybe_unused]] mode_t mode) {
#ifdef O_TMPFILE
  return descriptor{::open(folder.c_str(), O_TMPFILE | O_RDWR | O_CLOEXEC, mode)};
#else
  return descriptor{};
#endif
}

/// A private file in `folder`, on any file system, that vanishes however the process ends.
inline descriptor open_scratch(const std::string& folder) {
  descriptor file = open_unnamed(folder, 0600);
  if (!file.is_open()) {
    const held_signals until_unlinked;
    std::string name = folder + "/memwall-XXXXXX";
    file = descriptor{::mkostemp(name.data(), O_CLOEXEC)};
    if (file.is_open()) {
      ::unlink(name.c_str());
    }
  }
  return file;
}

}  // namespace memwall::detail
