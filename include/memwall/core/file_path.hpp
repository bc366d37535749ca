#pragma once

#include <concepts>
#include <string>
#include <string_view>

#ifdef _WIN32
#include <filesystem>
#endif

namespace memwall {

/// The name of a file or folder, as an argument: pass a string or a `std::filesystem::path`. It
/// spares every user the time that <filesystem> takes to compile. On Windows, a narrow string is
/// UTF-8, and a wide one works too.
class file_path {
 public:
  template <std::convertible_to<std::string_view> Text>
  file_path(const Text& text) : text_{std::string_view{text}} {}

  template <std::convertible_to<std::u8string_view> Text>
  file_path(const Text& text) {
    const std::u8string_view utf8{text};
    text_.assign(utf8.begin(), utf8.end());
  }

  template <class Path>
    requires requires(const Path& path) { path.generic_u8string(); }
  file_path(const Path& path) : file_path{path.u8string()} {}

  template <class DirectoryEntry>
    requires requires(const DirectoryEntry& entry) { entry.path().generic_u8string(); }
  file_path(const DirectoryEntry& entry) : file_path{entry.path()} {}

#ifdef _WIN32
  template <std::convertible_to<std::wstring_view> Text>
  file_path(const Text& text) : file_path{std::filesystem::path{text}} {}
#endif

  [[nodiscard]] const std::string& string() const noexcept { return text_; }
  /// What a `std::filesystem::path` is made from, on any system.
  [[nodiscard]] std::u8string u8string() const { return {text_.begin(), text_.end()}; }

 private:
  std::string text_;
};

}  // namespace memwall
