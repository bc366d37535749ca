#pragma once

// The C run-time library is enough, so no user gets <windows.h> and its macros from us.

#include <fcntl.h>
#include <io.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <memwall/core/detail/system/descriptor.hpp>
#include <memwall/core/file_path.hpp>
#include <string>
#include <system_error>

namespace memwall::detail {

inline bool has_succeeded(const std::error_code& error) {
  errno = error.default_error_condition().value();
  return !error;
}

/// Makes a file in `folder` under the first free name, which it puts in `name`.
inline descriptor create_in(const std::filesystem::path& folder, int flags,
                            std::filesystem::path& name) {
  for (unsigned number = 0;; ++number) {
    name = folder / ("memwall.part" + std::to_string(number));
    descriptor file{::_wopen(name.c_str(),
                             flags | _O_CREAT | _O_EXCL | _O_RDWR | _O_BINARY | _O_NOINHERIT,
                             _S_IREAD | _S_IWRITE)};
    // A name whose file is being deleted is neither free nor taken, for a moment.
    if (file.is_open() || (errno != EEXIST && (errno != EACCES || number >= 100))) {
      return file;
    }
  }
}

inline descriptor open_scratch(const file_path& folder) {
  std::filesystem::path name;
  return create_in(folder.u8string(), _O_TEMPORARY, name);
}

inline std::FILE* open_to_read(const file_path& path) {
  return ::_wfopen(std::filesystem::path{path.u8string()}.c_str(), L"rbN");
}

inline std::int64_t regular_file_size(const file_path& path) {
  std::error_code error;
  const auto size = static_cast<std::int64_t>(std::filesystem::file_size(path.u8string(), error));
  return has_succeeded(error) ? size : -1;
}

class replacement {
 public:
  replacement() = default;
  replacement(const replacement&) = delete;
  replacement& operator=(const replacement&) = delete;
  ~replacement() {
    if (file.is_open()) {
      file = descriptor{};
      ::_wunlink(draft_.c_str());
    }
  }

  bool open(const file_path& path) {
    std::error_code error;
    target_ = std::filesystem::weakly_canonical(path.u8string(), error);
    return has_succeeded(error) && (file = create_in(target_.parent_path(), 0, draft_)).is_open();
  }

  bool commit() {
    if (::_commit(file.number()) != 0) {
      return false;
    }
    file = descriptor{};  // An open file cannot be renamed.
    std::error_code error;
    std::filesystem::rename(draft_, target_, error);
    if (error) {
      ::_wunlink(draft_.c_str());
    }
    return has_succeeded(error);
  }

  descriptor file;

 private:
  std::filesystem::path target_;
  std::filesystem::path draft_;
};

}  // namespace memwall::detail
