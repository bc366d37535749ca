#pragma once

// Every program tries its outputs here before it starts work, and writes its text through here.

#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <memwall/core/error.hpp>
#include <memwall/core/process.hpp>
#include <stdexcept>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

namespace examples {

/// A path that the user gave, or an empty one if they gave none. `-` is a standard stream.
struct named_path {
  std::string_view flag;
  std::string path;
  bool needs_file = false;  ///< It is saved by the library, which writes no pipes or devices.
};

inline bool is_standard_output(std::string_view path) {
  return path == "-" || path == "/dev/stdout";
}

/// A pipe, a device or a file that the shell has open, which is written as it is and not replaced.
inline bool is_stream(std::string_view path) {
  std::error_code unknown;
  return is_standard_output(path) || path == "/dev/stderr" || path.starts_with("/dev/fd/") ||
         std::filesystem::is_other(std::filesystem::status(path, unknown));
}

[[noreturn]] inline void refuse_output(const named_path& output, std::string_view cause) {
  throw std::runtime_error{
      fmt::format("{}: {} cannot be written: {}", output.flag, output.path, cause)};
}

/// Where a write to `path` would land, through any links, even if no file is there yet.
inline std::filesystem::path resolved_path(std::filesystem::path path) {
  std::error_code unknown;
  for (int links = 0; links < 40 && is_symlink(symlink_status(path, unknown)); ++links) {
    path = path.parent_path() / read_symlink(path);
  }
  return weakly_canonical(absolute(path), unknown);
}

/// Pipes and devices lose nothing by being named twice, so they are never the same file.
inline bool is_same_file(const std::filesystem::path& one, const std::filesystem::path& other) {
  std::error_code unknown;
  if (exists(one, unknown)) {
    return is_regular_file(one, unknown) && equivalent(one, other, unknown);
  }
  return !resolved_path(one).empty() && resolved_path(one) == resolved_path(other);
}

/// Tries what writing `output` will take, and leaves no trace.
inline void try_output(const named_path& output) {
  if (is_stream(output.path)) {
    if (output.needs_file) {
      refuse_output(output, "it is not a regular file");
    }
    return;
  }
  if (std::error_code unknown; std::filesystem::is_directory(output.path, unknown)) {
    refuse_output(output, "it is a folder");
  }
  if (::access(output.path.c_str(), W_OK) != 0 && errno != ENOENT) {
    refuse_output(output, std::generic_category().message(errno));
  }
  memwall::check_writable(output.flag, output.path);
}

inline bool holds_other_than_archive(const std::string& path) {
  std::error_code absent;
  return std::filesystem::file_size(path, absent) > 0 && !absent && !memwall::is_saved_file(path);
}

/// Refuses `output` if it would write over `other`. Two streams may share a file.
inline void require_apart(const named_path& output, const named_path& other, bool is_other_input) {
  const auto file_of = [](const std::string& path, bool is_input) -> std::string {
    const char* const standard = is_input ? "/dev/stdin" : "/dev/stdout";
    return path == "-" ? standard : path;
  };
  if (other.path.empty() || (!is_other_input && is_stream(output.path) && is_stream(other.path))) {
    return;
  }
  const std::string other_file = file_of(other.path, is_other_input);
  if (is_same_file(file_of(output.path, false), other_file)) {
    refuse_output(output, fmt::format("it is the same file as {}", other.flag));
  }
  if (std::error_code unknown; is_other_input && output.needs_file &&
                               std::filesystem::is_fifo(other_file, unknown) &&
                               holds_other_than_archive(output.path)) {
    refuse_output(output, "it is no saved model, and may be what the pipe reads; remove it first");
  }
}

/// Refuses an output that cannot be written, or that is an input or another output: by name,
/// through a link, or by the shell's redirection.
inline void guard_outputs(const std::vector<named_path>& inputs, std::vector<named_path> outputs) {
  std::erase_if(outputs, [](const named_path& output) { return output.path.empty(); });
  outputs.insert(outputs.begin(), {"standard output", "/dev/stdout"});
  for (std::size_t at = 0; at < outputs.size(); ++at) {
    try_output(outputs[at]);
    for (const named_path& input : inputs) {
      require_apart(outputs[at], input, true);
    }
    for (std::size_t earlier = 0; earlier < at; ++earlier) {
      require_apart(outputs[at], outputs[earlier], false);
    }
  }
}

/// A file is replaced whole or not at all.
inline void write_output(const named_path& output, std::string_view text) {
  if (!is_stream(output.path)) {
    memwall::replace_file(output.flag, output.path, text);
  } else if (is_standard_output(output.path)
                 ? std::fwrite(text.data(), 1, text.size(), stdout) != text.size()
                 : !(std::ofstream{output.path, std::ios::app} << text << std::flush)) {
    refuse_output(output, std::generic_category().message(errno));
  }
}

}  // namespace examples
