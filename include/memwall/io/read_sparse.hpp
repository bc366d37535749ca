#pragma once

#include <iosfwd>
#include <memwall/core/detail/config.hpp>
#include <memwall/core/file_path.hpp>
#include <memwall/io/sparse_samples.hpp>
#include <string>

namespace memwall::io {

/// Reads the Extreme Classification Repository's format, LIBSVM's or fastText's, to the end of a
/// binary stream. Throws `file_error`, with a message that starts with `name` and the line.
MEMWALL_DECL sparse_samples read_sparse(std::istream& stream, const sparse_options& limits = {},
                                        std::string name = "the stream");
MEMWALL_DECL sparse_samples read_sparse(const file_path& path, const sparse_options& limits = {});

}  // namespace memwall::io

#ifndef MEMWALL_SEPARATE_COMPILATION
#include <memwall/io/detail/read_sparse.ipp>
#endif
