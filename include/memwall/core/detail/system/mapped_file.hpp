#pragma once

#include <cerrno>
#include <cstddef>
#include <memwall/core/detail/whole_file.hpp>
#include <string_view>

#ifndef _WIN32
#include <sys/mman.h>
#endif

namespace memwall::detail {

#ifdef _WIN32
// Under names of our own, so that they neither need <windows.h> nor clash with it.
void* create_file_mapping(void* file, void* security, unsigned long protection,
                          unsigned long size_high, unsigned long size_low,
                          const wchar_t* name) asm("CreateFileMappingW");
void* map_view_of_file(void* mapping, unsigned long access, unsigned long offset_high,
                       unsigned long offset_low, std::size_t size) asm("MapViewOfFile");
int unmap_view_of_file(const void* start) asm("UnmapViewOfFile");
int close_handle(void* handle) asm("CloseHandle");
#endif

/// The bytes of a regular file that is not empty. The system reads each page when it is first used.
class mapped_file {
 public:
  mapped_file(std::string_view caller, const file_path& path) {
    std::FILE* const file = open_to_read(path);
    if (file == nullptr) {
      refuse_file(caller, path, "read", errno);
    }
    map(file);
    const int error = errno;
    static_cast<void>(std::fclose(file));
    if (start_ == nullptr) {
      refuse_file(caller, path, "mapped", error);
    }
  }
  mapped_file(const mapped_file&) = delete;
  mapped_file& operator=(const mapped_file&) = delete;

  ~mapped_file() {
#ifdef _WIN32
    unmap_view_of_file(start_);
#else
    ::munmap(start_, size_);
#endif
  }

  [[nodiscard]] std::string_view bytes() const noexcept {
    return {static_cast<const char*>(start_), size_};
  }

 private:
  void map(std::FILE* file) noexcept {
#ifdef _WIN32
    constexpr unsigned long page_readonly = 2;
    constexpr unsigned long file_map_read = 4;
    size_ = static_cast<std::size_t>(::_filelengthi64(::_fileno(file)));
    void* const handle = reinterpret_cast<void*>(::_get_osfhandle(::_fileno(file)));
    if (void* const mapping = create_file_mapping(handle, nullptr, page_readonly, 0, 0, nullptr)) {
      start_ = map_view_of_file(mapping, file_map_read, 0, 0, size_);
      close_handle(mapping);
    }
    errno = EIO;
#else
    if (struct stat about{}; ::fstat(::fileno(file), &about) == 0) {
      size_ = static_cast<std::size_t>(about.st_size);
      void* const start = ::mmap(nullptr, size_, PROT_READ, MAP_SHARED, ::fileno(file), 0);
      start_ = start == MAP_FAILED ? nullptr : start;
    }
#endif
  }

  void* start_ = nullptr;
  std::size_t size_ = 0;
};

}  // namespace memwall::detail
