#pragma once

// What a program around the library needs of the system, by the library's own rules.

#include <cstdint>
#include <memwall/core/detail/config.hpp>
#include <memwall/core/file_path.hpp>
#include <string_view>

namespace memwall {

/// The bytes of memory that this process may use: the machine's, or its container's if that is
/// less. Where the system does not say, which is everywhere but Linux, it is the largest value.
MEMWALL_DECL std::uint64_t memory_limit();

/// Writes a file as models are saved: it replaces the old one whole, or not at all. `caller` starts
/// the message of a `file_error`.
MEMWALL_DECL void replace_file(std::string_view caller, const file_path& path,
                               std::string_view content);

/// Throws the `file_error` that saving to `path` would, and changes nothing. Call it before long
/// work.
MEMWALL_DECL void check_writable(std::string_view caller, const file_path& path);

/// Whether the file starts as memwall's binary files do: a model, a network or a reservoir.
MEMWALL_DECL bool is_saved_file(const file_path& path);

}  // namespace memwall

#ifndef MEMWALL_SEPARATE_COMPILATION
#include <memwall/core/detail/process.ipp>
#endif
