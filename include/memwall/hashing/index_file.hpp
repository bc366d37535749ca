#pragma once

#include <memwall/core/file_path.hpp>
#include <memwall/core/units.hpp>
#include <memwall/hashing/vector_index.hpp>

namespace memwall::hashing {

struct load_options {
  /// A file of up to this size is checked whole before `load` returns. In a larger one each part is
  /// checked when it is first used, so a later call may throw the `file_error`.
  bytes checked_at_once{std::uint64_t{256} << 20};
  /// If the index was built with a hasher of your own, give it again for the buckets to be made by
  /// it when the index has grown. Otherwise they will be learned.
  any_hasher partition{};
};

/// If it fails, any old file is left whole. It may be the file from which `index` was loaded.
MEMWALL_LAZY_DECL void save(const vector_index& index, const file_path& path);

/// Maps the file, which nothing may write into while the index lives. The index can be changed like
/// any other, and that leaves the file as it is.
MEMWALL_LAZY_DECL vector_index load(const file_path& path, const load_options& settings = {});

}  // namespace memwall::hashing

#ifndef MEMWALL_SEPARATE_COMPILATION
#include <memwall/hashing/detail/file/index_file.ipp>
#endif
