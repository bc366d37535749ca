#pragma once

#include <memwall/core/detail/whole_file.hpp>
#include <memwall/pebbling/detail/run/record_file.hpp>

namespace memwall::pebbling::detail {

MEMWALL_LAZY_DECL memwall::detail::descriptor open_checkpoint_file(const file_path& folder) {
  if (folder.string().empty()) {
    memwall::detail::fail("pebbling::in_files: folder is empty; it must name an existing folder");
  }
  memwall::detail::descriptor file = memwall::detail::open_scratch(folder);
  if (!file.is_open()) {
    memwall::detail::refuse_file("pebbling::in_files", folder, "written", errno);
  }
  return file;
}

}  // namespace memwall::pebbling::detail
