#pragma once

#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <fstream>
#include <istream>
#include <memwall/core/detail/system/files.hpp>
#include <memwall/core/error.hpp>
#include <memwall/core/file_path.hpp>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

namespace memwall::io::detail {

using memwall::detail::fail;
using memwall::detail::join_text;

inline constexpr std::size_t max_columns = std::size_t{1} << 22;

/// Text from a file, fit for a message: in quotes, short, and on one line.
inline std::string excerpt(std::string_view text) {
  std::size_t size = std::min<std::size_t>(text.size(), 40);
  while (size > 36 && size < text.size() && (text[size] & 0xC0) == 0x80) {
    --size;  // Back to the start of a UTF-8 character.
  }
  std::string shown{text.substr(0, size)};
  std::ranges::replace_if(shown, [](unsigned char byte) { return byte < ' ' || byte == 127; }, ' ');
  return '"' + shown + (size < text.size() ? "...\"" : "\"");
}

/// Of ASCII letters, whatever the locale.
inline std::string lower_case(std::string_view text) {
  std::string lowered{text};
  for (char& letter : lowered) {
    letter = letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
  }
  return lowered;
}

/// Spaces part the `words`.
inline bool is_among(std::string_view word, std::string_view words) {
  for (std::size_t at = 0, end = 0; at < words.size(); at = end + 1) {
    if (end = std::min(words.find(' ', at), words.size()); words.substr(at, end - at) == word) {
      return true;
    }
  }
  return false;
}

/// Room for values whose count is not sure grows fourfold with those that are `held`. The steps end
/// on `total`, so the last one copies only a quarter.
constexpr std::size_t room_after(std::size_t held, std::size_t total) {
  while (total / 4 > std::max<std::size_t>(held, 1024)) {
    total /= 4;
  }
  return total;
}

/// A named stream of bytes, with a window on those that come next.
class input {
 public:
  input(std::istream& stream, std::string name) : source_{stream.rdbuf()}, name_{std::move(name)} {
    if (stream.fail()) {
      refuse("it cannot be read: the stream is not open, or has failed");
    }
  }

  template <class... Parts>
  [[noreturn]] void refuse(const Parts&... cause) const {
    fail<file_error>(name_, ": ", cause...);
  }

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] std::string_view window() const { return {buffer_.data() + begin_, end_ - begin_}; }

  /// Whether nothing follows the window.
  [[nodiscard]] bool is_drained() const { return is_drained_; }

  /// Widens the window to at least `size` bytes, if there are as many. Earlier views of it dangle.
  std::string_view peek(std::size_t size) {
    if (end_ - begin_ < size && !is_drained_) {
      std::shift_left(buffer_.data(), buffer_.data() + end_, static_cast<std::ptrdiff_t>(begin_));
      end_ -= std::exchange(begin_, 0);
      buffer_.resize(std::max({size, least_window, buffer_.size()}));
      end_ += pull(std::span{buffer_}.subspan(end_));
      is_drained_ = end_ < buffer_.size();
    }
    return window();
  }

  /// Drops bytes from the front of the window.
  void consume(std::size_t size) { begin_ += size; }

  /// The next bytes of a header, which last until the next call.
  std::string_view take(std::size_t size) {
    const std::string_view bytes = peek(size).substr(0, size);
    if (bytes.size() < size) {
      refuse("it ends inside the header");
    }
    consume(size);
    return bytes;
  }

  /// Returns how many bytes there were.
  std::size_t read(std::span<char> bytes) {
    const std::size_t held = window().copy(bytes.data(), bytes.size());
    consume(held);
    return held + pull(bytes.subspan(held));
  }

  /// Known only if the stream can seek.
  std::optional<std::uint64_t> remaining() {
    const std::streamoff here = seek(0, std::ios::cur);
    const std::streamoff end = here < 0 ? -1 : seek(0, std::ios::end);
    if (end < 0) {
      return std::nullopt;
    }
    seek(here, std::ios::beg);
    return static_cast<std::uint64_t>(std::max<std::streamoff>(end - here, 0)) + window().size();
  }

  /// Moves either way, in a stream that can seek.
  void move_by(std::streamoff distance) {
    if (seek(distance - std::ssize(window()), std::ios::cur) < 0) {
      refuse("it cannot be read: a seek failed");
    }
    begin_ = end_;
    is_drained_ = false;
  }

 private:
  static constexpr std::size_t least_window = std::size_t{1} << 16;

  std::streamoff seek(std::streamoff distance, std::ios::seekdir from) {
    return source_->pubseekoff(distance, from, std::ios::in);
  }

  std::size_t pull(std::span<char> bytes) {
    return memwall::detail::on_error<std::ios::failure>(
        [&] { return static_cast<std::size_t>(source_->sgetn(bytes.data(), std::ssize(bytes))); },
        [&](const auto& error) { refuse("it cannot be read: ", error.code().message()); });
  }

  std::streambuf* source_;
  std::string name_;
  std::vector<char> buffer_;
  std::size_t begin_ = 0;
  std::size_t end_ = 0;
  bool is_drained_ = false;
};

inline std::ifstream open_file(const file_path& path) {
#ifdef _WIN32
  std::ifstream stream{std::filesystem::path{path.u8string()}, std::ios::binary};
#else
  std::ifstream stream{path.string(), std::ios::binary};
#endif
  if (!stream || (memwall::detail::regular_file_size(path) < 0 && errno == EISDIR)) {
    fail<file_error>(path.string(),
                     ": it cannot be read: ", std::generic_category().message(errno));
  }
  return stream;
}

/// Names the archives that people pass by mistake.
inline void refuse_archives(input& in, const char* advice) {
  const std::string_view start = in.peek(4);
  if (start.starts_with("\x1F\x8B")) {
    in.refuse("it is gzipped; decompress it first");
  }
  if (start.starts_with("\xFD\x37\x7A\x58") ||
      (start.starts_with("BZh") && start.size() > 3 && start[3] >= '1' && start[3] <= '9')) {
    in.refuse("it is compressed by ", start[0] == 'B' ? "bzip2" : "xz", "; decompress it first");
  }
  if (start.starts_with("PK\x03\x04")) {
    in.refuse("it is a zip archive, such as .npz or .xlsx; ", advice);
  }
}

}  // namespace memwall::io::detail
