#pragma once

// The envelope of every saved binary file. Numbers are little-endian, and floats are IEEE 754.
//
//   offset   bytes
//        0       8   89 "MEMWALL"
//        8      16   what it holds, such as "k-means model", padded with NULs
//       24       4   the version of that format, from 1
//       28       8   n, the bytes of content
//       36       n   content
//   36 + n       4   zlib's CRC-32 of all that is above

#include <algorithm>
#include <bit>
#include <cerrno>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <memwall/core/detail/byte_order.hpp>
#include <memwall/core/detail/checksum.hpp>
#include <memwall/core/detail/numeric.hpp>
#include <memwall/core/detail/whole_file.hpp>
#include <memwall/core/error.hpp>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace memwall::detail {

struct archive_format {
  std::string_view name;  ///< At most 16 bytes.
  std::uint32_t version;  ///< The one that is written, and the latest that is read.
};

/// Not `bool`, in which most bytes are no value at all.
template <class T>
concept archivable = (std::integral<T> && !std::same_as<T, bool>) || std::same_as<T, float> ||
                     std::same_as<T, double>;

inline constexpr std::string_view archive_magic = "\x89MEMWALL";
inline constexpr std::size_t archive_label_bytes = 24;
inline constexpr std::size_t archive_header_bytes = 36;
inline constexpr std::size_t archive_checksum_bytes = 4;
inline constexpr std::size_t archive_chunk_bytes = std::size_t{1} << 16;

inline std::string archive_label(const archive_format& format) {
  std::string label{archive_magic};
  (label += format.name).resize(archive_label_bytes);
  return label;
}

/// Takes the content of a file that `save_archive` is writing, or of a message.
class archive_writer {
 public:
  /// This one only counts.
  archive_writer() = default;
  explicit archive_writer(draft_file& file) noexcept : file_{&file} {}
  explicit archive_writer(std::string& message) noexcept : message_{&message} {}

  template <archivable T>
  void put(T value) {
    put_all(std::span<const T>{&value, 1});
  }

  /// Writes no count: the format says how a reader knows it.
  template <archivable T>
  void put_all(std::span<const T> values) {
    size_ += values.size_bytes();
    while ((file_ != nullptr || message_ != nullptr) && !values.empty()) {
      const auto some = values.first(std::min(values.size(), archive_chunk_bytes / sizeof(T)));
      chunk_.resize(some.size_bytes());
      for (std::size_t at = 0; at < some.size(); ++at) {
        const T little = in_order(some[at], std::endian::little);
        std::memcpy(chunk_.data() + (at * sizeof(T)), &little, sizeof(T));
      }
      if (file_ != nullptr) {
        checksum_ = crc32(chunk_, checksum_);
        file_->write(chunk_);
      } else {
        *message_ += chunk_;
      }
      values = values.subspan(some.size());
    }
  }

  /// A count of 8 bytes, and then the values.
  template <archivable T>
  void put_counted(std::span<const T> values) {
    put<std::uint64_t>(values.size());
    put_all(values);
  }

  [[nodiscard]] std::uint64_t size() const noexcept { return size_; }
  [[nodiscard]] std::uint32_t checksum() const noexcept { return checksum_; }

 private:
  draft_file* file_ = nullptr;
  std::string* message_ = nullptr;
  std::string chunk_;
  std::uint64_t size_ = 0;
  std::uint32_t checksum_ = 0;
};

/// Calls `write(archive_writer&)` twice: to measure the content, and to write it. If it fails, any
/// old file is left whole. `caller` starts the message.
template <class Write>
void save_archive(std::string_view caller, const file_path& path, const archive_format& format,
                  const Write& write) {
  archive_writer measured;
  write(measured);
  draft_file file{caller, path};
  archive_writer out{file};
  out.put_all<char>(archive_label(format));
  out.put(format.version);
  out.put(measured.size());
  write(out);
  out.put(out.checksum());
  file.commit();
}

/// Hands out content only once the whole file has proved sound, and holds a chunk of it at a time.
/// Every failure is a `file_error`.
class archive_reader {
 public:
  archive_reader(std::string_view caller, const file_path& path, const archive_format& format)
      : size_{size_of(caller, path)} {
    input_file& file = file_.emplace(caller, path);
    std::uint32_t checksum = crc32(read_header(format));
    for (std::uint64_t at = next_; at < end_; at += archive_chunk_bytes) {
      checksum = crc32(read(std::min<std::uint64_t>(end_ - at, archive_chunk_bytes)), checksum);
    }
    if (checksum != load_bytes<std::uint32_t>(read(archive_checksum_bytes), std::endian::little)) {
      refuse("is damaged: its checksum does not match");
    }
    file.go_to(archive_header_bytes);
  }

  /// Checks all but the checksum, for a file that its user will map.
  static void check_envelope(std::string_view caller, const file_path& path,
                             const archive_format& format) {
    archive_reader{caller, path}.read_header(format);
  }

  /// Reads content that has no envelope. A failure is an `invalid_argument` that starts with
  /// `name`.
  archive_reader(const char* name, std::string_view message)
      : size_{message.size()}, name_{name}, message_{message}, next_{0}, end_{size_} {}

  template <class... Parts>
  [[noreturn]] void refuse(const Parts&... cause) const {
    if (file_) {
      file_->refuse(cause...);
    }
    fail(name_, " ", cause...);
  }

  [[nodiscard]] std::uint32_t version() const noexcept { return version_; }
  [[nodiscard]] std::uint64_t size() const noexcept { return size_; }

  /// Refuses `count` things of `size` bytes that the rest of the content could not hold.
  void expect(std::uint64_t count, std::uint64_t size) const {
    if (count > (end_ - next_) / size) {
      refuse("is malformed: it declares more than it holds");
    }
  }

  /// Refuses any float that is not finite.
  template <archivable T>
  void get_into(std::span<T> values) {
    expect(values.size(), sizeof(T));
    while (!values.empty()) {
      const auto some = values.first(std::min(values.size(), archive_chunk_bytes / sizeof(T)));
      std::string_view bytes = read(some.size_bytes());
      for (T& value : some) {
        value = load_bytes<T>(bytes, std::endian::little);
        if (!is_finite(static_cast<double>(value))) {
          refuse("is malformed: the number at byte ", next_, " is not finite");
        }
        bytes.remove_prefix(sizeof(T));
        next_ += sizeof(T);
      }
      values = values.subspan(some.size());
    }
  }

  template <archivable T>
  T get() {
    T value{};
    get_into(std::span<T>{&value, 1});
    return value;
  }

  /// Refuses a count beyond the content before it allocates.
  template <archivable T>
  std::vector<T> get_all(std::uint64_t count) {
    expect(count, sizeof(T));
    std::vector<T> values(count);
    get_into(std::span{values});
    return values;
  }

  template <archivable T>
  std::vector<T> get_counted() {
    return get_all<T>(get<std::uint64_t>());
  }

  void expect_end() const {
    if (next_ != end_) {
      refuse("is malformed: it holds more than it declares");
    }
  }

 private:
  archive_reader(std::string_view caller, const file_path& path) : size_{size_of(caller, path)} {
    file_.emplace(caller, path);
  }

  std::string_view read_header(const archive_format& format) {
    const std::string_view header = read(std::min<std::uint64_t>(size_, archive_header_bytes));
    check_header(header, format, size_);
    return header;
  }

  /// Before the file is opened, since a pipe would wait for its writer.
  static std::uint64_t size_of(std::string_view caller, const file_path& path) {
    const std::int64_t size = regular_file_size(path);
    if (size < 0) {
      refuse_file(caller, path, "read", errno);
    }
    return static_cast<std::uint64_t>(size);
  }

  std::string_view read(std::size_t size) {
    const std::string_view bytes = file_ ? file_->read(size) : message_.substr(next_, size);
    if (bytes.size() < size) {
      refuse("was cut short while it was read");
    }
    return bytes;
  }

  void check_header(std::string_view header, const archive_format& format, std::uint64_t size) {
    if (!header.starts_with(archive_label(format).substr(0, header.size()))) {
      refuse("is not a saved ", format.name);
    }
    constexpr std::size_t envelope = archive_header_bytes + archive_checksum_bytes;
    if (size < envelope) {
      refuse("is cut short: it has ", size, " bytes");
    }
    version_ = load_bytes<std::uint32_t>(header.substr(archive_label_bytes), std::endian::little);
    if (version_ == 0 || version_ > format.version) {
      refuse("has format version ", version_, "; the latest known here is ", format.version);
    }
    if (const auto content =
            load_bytes<std::uint64_t>(header.substr(archive_header_bytes - 8), std::endian::little);
        content != size - envelope) {
      refuse("is cut short or damaged: it declares ", content, " bytes of content, and holds ",
             size - envelope);
    }
  }

  std::uint64_t size_;
  std::optional<input_file> file_;
  const char* name_ = "";
  std::string_view message_;
  std::uint32_t version_ = 0;
  std::uint64_t next_ = archive_header_bytes;
  std::uint64_t end_ = size_ - archive_checksum_bytes;
};

}  // namespace memwall::detail
