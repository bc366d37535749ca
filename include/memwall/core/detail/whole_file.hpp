#pragma once

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <memwall/core/detail/descriptor.hpp>
#include <memwall/core/detail/held_signals.hpp>
#include <memwall/core/error.hpp>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>

namespace memwall::detail {

[[noreturn]] inline void refuse_file(std::string_view caller, const std::filesystem::path& path,
                                     const char* verb, int error) {
  fail<file_error>(caller, ": ", path.string(), " cannot be ", verb, ": ",
                   std::generic_category().message(error));
}

/// A longer file than `most` bytes is refused without being read to its end.
inline std::string read_small_file(std::string_view caller, const std::filesystem::path& path,
                                   std::size_t most) {
  std::string text(most + 1, '\0');
  std::FILE* const file = std::fopen(path.string().c_str(), "rb");
  if (file == nullptr) {
    refuse_file(caller, path, "read", errno);
  }
  const std::size_t size = std::fread(text.data(), 1, text.size(), file);
  const int error = std::ferror(file) != 0 ? errno : 0;
  static_cast<void>(std::fclose(file));
  if (error != 0) {
    refuse_file(caller, path, "read", error);
  }
  if (size > most) {
    fail<file_error>(caller, ": ", path.string(), " is over the limit of ", most, " bytes");
  }
  text.resize(size);
  return text;
}

/// A file that takes the name `path` only at `commit`, so that a failure or a signal leaves the old
/// file whole, and nothing else. A link is followed, even to no file yet, and the old permissions
/// are kept.
class draft_file {
 public:
  draft_file(std::string_view caller, const std::filesystem::path& path)
      : caller_{caller}, path_{path} {
    namespace fs = std::filesystem;
    std::error_code absent;
    const fs::file_status old = fs::status(path, absent);
    if (fs::exists(old) && !fs::is_regular_file(old)) {
      fail<file_error>(caller, ": ", path.string(), " cannot be written: it is not a regular file");
    }
    if (old.type() == fs::file_type::none || path.empty()) {  // Such as a loop of links.
      refuse_file(caller, path, "written", absent.value());
    }
    fs::path target = path;
    while (fs::is_symlink(fs::symlink_status(target, absent))) {
      target = target.parent_path() / fs::read_symlink(target);
    }
    target_ = target.string();
    folder_ = target.has_parent_path() ? target.parent_path().string() : ".";
    const mode_t mode = fs::exists(old) ? static_cast<mode_t>(old.permissions()) : 0666;
    file_ = open_unnamed(folder_, mode);
    if (!file_.is_open() || ::access(handle().c_str(), F_OK) != 0) {
      name_draft([&](const char* name) {
        file_ = descriptor{::open(name, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode)};
        return file_.is_open();
      });
    }
    if (fs::exists(old)) {
      ::fchmod(file_.number(), mode);  // Whatever the umask.
    }
  }
  draft_file(const draft_file&) = delete;
  draft_file& operator=(const draft_file&) = delete;

  ~draft_file() {
    if (!draft_.empty()) {
      ::unlink(draft_.c_str());
    }
  }

  void write(std::string_view bytes) {
    if (waiting_.size() + bytes.size() < buffer_bytes) {
      waiting_ += bytes;
    } else {
      append(std::exchange(waiting_, {}));
      append(bytes);
    }
  }

  /// The bytes reach the disk before the name does, and some file systems report being full only
  /// then. On return the name is on the disk too.
  void commit() {
    append(waiting_);
    require(::fsync(file_.number()) == 0);
    const auto link = [&](const char* name) {
      return ::linkat(AT_FDCWD, handle().c_str(), AT_FDCWD, name, AT_SYMLINK_FOLLOW) == 0;
    };
    if (draft_.empty() && !link(target_.c_str())) {
      name_draft(link);  // Only a rename replaces a file in one step.
    }
    require(draft_.empty() || std::rename(draft_.c_str(), target_.c_str()) == 0);
    draft_.clear();
    // A folder may be closed to reading, or on a file system that cannot sync one.
    const descriptor folder{::open(folder_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC)};
    require(!folder.is_open() || ::fsync(folder.number()) == 0 || errno == EINVAL);
    while_named_.reset();
  }

 private:
  static constexpr std::size_t buffer_bytes = 1 << 16;

  void append(std::string_view bytes) {
    require(file_.write(std::as_bytes(std::span{bytes}), size_));
    size_ += bytes.size();
  }

  /// What Linux calls the open file, whether it has a name or not.
  [[nodiscard]] std::string handle() const {
    return "/proc/self/fd/" + std::to_string(file_.number());
  }

  /// Calls `create(name)` with names in the folder until one is free.
  template <class Create>
  void name_draft(const Create& create) {
    while_named_.emplace();
    for (unsigned number = 0; draft_.empty(); ++number) {
      std::string name = folder_ + "/memwall.part" + std::to_string(number);
      if (create(name.c_str())) {
        draft_ = std::move(name);
      } else {
        require(errno == EEXIST);
      }
    }
  }

  void require(bool has_worked) const {
    if (!has_worked) {
      refuse_file(caller_, path_, "written", errno);
    }
  }

  std::string caller_;
  std::filesystem::path path_;
  std::string target_;
  std::string folder_;
  std::string draft_;  ///< Its name meanwhile, if it has one.
  std::optional<held_signals> while_named_;
  descriptor file_;
  std::uint64_t size_ = 0;
  std::string waiting_;
};

inline void replace_file(std::string_view caller, const std::filesystem::path& path,
                         std::string_view content) {
  draft_file file{caller, path};
  file.write(content);
  file.commit();
}

}  // namespace memwall::detail
