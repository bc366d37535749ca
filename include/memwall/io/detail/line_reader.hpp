#pragma once

#include <algorithm>
#include <cstddef>
#include <memwall/io/detail/input.hpp>
#include <optional>
#include <string_view>

namespace memwall::io::detail {

inline constexpr std::size_t max_line_bytes = std::size_t{1} << 26;

/// Takes the next word off `text`, or returns an empty one.
inline std::string_view take_word(std::string_view& text) {
  const auto is_space = [](char byte) { return byte == ' ' || byte == '\t'; };
  const auto* const start = std::find_if_not(text.data(), text.data() + text.size(), is_space);
  const auto* const end = std::find_if(start, text.data() + text.size(), is_space);
  text.remove_prefix(static_cast<std::size_t>(end - text.data()));
  return {start, end};
}

/// A place among the lines of a text, which end in LF, CR LF or CR.
class line_reader {
 public:
  /// `noun` is what its messages call a line.
  line_reader(input& in, std::size_t most_bytes, const char* noun = "line ")
      : in_{&in}, most_bytes_{most_bytes}, noun_{noun} {
    refuse_archives(in, "unpack it, or save it as text");
    if (in.window().find('\0') != std::string_view::npos) {
      in.refuse("it holds a NUL byte; if it is text, save it as UTF-8");
    }
  }

  [[nodiscard]] input& file() const noexcept { return *in_; }
  [[nodiscard]] std::size_t number() const noexcept { return number_; }
  /// Without its end or a byte-order mark. It lasts until any reader of the file moves on.
  [[nodiscard]] std::string_view text() const { return {in_->window().data() + begin_, size_}; }
  [[nodiscard]] bool has_line_end() const noexcept { return end_ > begin_ + size_; }
  [[nodiscard]] std::size_t bytes_held() const noexcept { return end_; }

  template <class... Parts>
  [[noreturn]] void refuse(const Parts&... cause) const {
    in_->refuse(noun_, number_, ": ", cause...);
  }

  /// A copy that reads on and consumes nothing. It is valid until this one moves.
  [[nodiscard]] line_reader look_ahead() const {
    line_reader copy = *this;
    copy.consumes_ = false;
    return copy;
  }

  [[gnu::always_inline]] std::optional<std::string_view> next() {
    in_->consume(consumes_ ? std::exchange(end_, 0) : 0);
    begin_ = end_;
    number_ = last_number_ + 1;
    std::optional<std::string_view> line = extend();
    if (line && line->starts_with("\xEF\xBB\xBF")) {
      begin_ += 3, size_ -= 3;
      line = text();
    }
    return line;
  }

  /// Joins the next line to `text()`, and returns it.
  [[gnu::always_inline]] std::optional<std::string_view> extend() {
    std::string_view held = in_->window();
    std::size_t stop = find_line_end(held, end_);
    while (stop - begin_ > most_bytes_ || (stop + 1 >= held.size() && !in_->is_drained())) {
      if (stop - begin_ > most_bytes_) {
        refuse("it is over the limit of ", most_bytes_, " bytes");
      }
      // The window doubles, so that the time for a long line is linear.
      held = in_->peek(std::min(2 * held.size(), begin_ + most_bytes_) + 2);
      stop = find_line_end(held, stop);
    }
    const std::size_t first = end_;
    const bool is_pair = stop + 1 < held.size() && held[stop] == '\r' && held[stop + 1] == '\n';
    size_ = stop - begin_;
    end_ = std::min(stop + (is_pair ? 2 : 1), held.size());
    ++last_number_;
    return first == end_ ? std::nullopt
                         : std::optional<std::string_view>{{held.data() + first, stop - first}};
  }

 private:
  /// In blocks, so that a text of CR alone is not searched to its end for each LF.
  static std::size_t find_line_end(std::string_view text, std::size_t at) {
    for (; at < text.size() && text[at] != '\r'; at += 256) {
      const std::string_view block{&text[at], std::min<std::size_t>(text.size() - at, 256)};
      const std::size_t feed = std::min(block.find('\n'), block.size());
      if (const std::size_t end = std::min(feed, std::string_view{&text[at], feed}.find('\r'));
          end < block.size()) {
        return at + end;
      }
    }
    return std::min(at, text.size());
  }

  input* in_;
  std::size_t most_bytes_;
  const char* noun_;
  bool consumes_ = true;
  std::size_t begin_ = 0;  ///< In the input's window.
  std::size_t size_ = 0;
  std::size_t end_ = 0;
  std::size_t number_ = 0;
  std::size_t last_number_ = 0;  ///< Of the lines that were joined.
};

}  // namespace memwall::io::detail
