#pragma once

#include <memwall/core/detail/archive.hpp>
#include <memwall/core/detail/system/resources.hpp>
#include <memwall/core/detail/whole_file.hpp>
#include <memwall/core/process.hpp>

namespace memwall {

MEMWALL_DECL std::uint64_t memory_limit() { return detail::memory_limit_under(""); }

MEMWALL_DECL void replace_file(std::string_view caller, const file_path& path,
                               std::string_view content) {
  detail::write_whole_file(caller, path, content);
}

MEMWALL_DECL void check_writable(std::string_view caller, const file_path& path) {
  const detail::draft_file trial{caller, path};
}

MEMWALL_DECL bool is_saved_file(const file_path& path) {
  return detail::input_file{"is_saved_file", path}.read(detail::archive_magic.size()) ==
         detail::archive_magic;
}

}  // namespace memwall
