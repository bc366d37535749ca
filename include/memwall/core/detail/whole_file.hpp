#pragma once

#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <memwall/core/detail/system/files.hpp>
#include <memwall/core/error.hpp>
#include <memwall/core/file_path.hpp>
#include <span>
#include <string>
#include <string_view>
#include <system_error>

namespace memwall::detail {

[[noreturn]] inline void refuse_file(std::string_view caller, const file_path& path,
                                     const char* verb, int error) {
  fail<file_error>(caller, ": ", path.string(), " cannot be ", verb, ": ",
                   std::generic_category().message(error));
}

/// A file that is read in order. `caller` starts each message.
class input_file {
 public:
  input_file(std::string_view caller, const file_path& path)
      : caller_{caller}, path_{path}, file_{open_to_read(path)} {
    require(file_ != nullptr);
  }
  input_file(const input_file&) = delete;
  input_file& operator=(const input_file&) = delete;
  ~input_file() { static_cast<void>(std::fclose(file_)); }

  /// The next `size` bytes, or all that are left. They last until the next call.
  std::string_view read(std::size_t size) {
    chunk_.resize(size);
    const std::size_t count = std::fread(chunk_.data(), 1, size, file_);
    require(count == size || std::ferror(file_) == 0);
    return {chunk_.data(), count};
  }

  void go_to(long offset) { require(std::fseek(file_, offset, SEEK_SET) == 0); }

  /// Throws a `file_error` that names this file.
  template <class... Parts>
  [[noreturn]] void refuse(const Parts&... cause) const {
    fail<file_error>(caller_, ": ", path_.string(), " ", cause...);
  }

 private:
  void require(bool has_worked) const {
    if (!has_worked) {
      refuse_file(caller_, path_, "read", errno);
    }
  }

  std::string caller_;
  file_path path_;
  std::FILE* file_;
  std::string chunk_;
};

/// A longer file than `most` bytes is refused without being read to its end.
inline std::string read_small_file(std::string_view caller, const file_path& path,
                                   std::size_t most) {
  input_file file{caller, path};
  const std::string_view text = file.read(most + 1);
  if (text.size() > most) {
    file.refuse("is over the limit of ", most, " bytes");
  }
  return std::string{text};
}

/// A file that takes the name `path` only at `commit`, so that a failure leaves the old file whole,
/// and nothing else.
class draft_file {
 public:
  draft_file(std::string_view caller, const file_path& path) : caller_{caller}, path_{path} {
    if (regular_file_size(path) < 0) {
      if (errno == EISDIR || errno == ENOTSUP) {
        fail<file_error>(caller, ": ", path.string(),
                         " cannot be written: it is not a regular file");
      }
      require(errno == ENOENT && !path.string().empty());
    }
    require(draft_.open(path));
  }

  void write(std::string_view bytes) {
    if (waiting_.size() + bytes.size() < buffer_bytes) {
      waiting_ += bytes;
    } else {
      append(waiting_);
      waiting_.clear();
      append(bytes);
    }
  }

  void commit() {
    append(waiting_);
    require(draft_.commit());
  }

 private:
  static constexpr std::size_t buffer_bytes = 1 << 16;

  void append(std::string_view bytes) {
    require(draft_.file.write(std::as_bytes(std::span{bytes}), size_));
    size_ += bytes.size();
  }

  void require(bool has_worked) const {
    if (!has_worked) {
      refuse_file(caller_, path_, "written", errno);
    }
  }

  std::string caller_;
  file_path path_;
  replacement draft_;
  std::uint64_t size_ = 0;
  std::string waiting_;
};

inline void write_whole_file(std::string_view caller, const file_path& path,
                             std::string_view content) {
  draft_file file{caller, path};
  file.write(content);
  file.commit();
}

}  // namespace memwall::detail
