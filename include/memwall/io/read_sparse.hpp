#pragma once

#include <filesystem>
#include <fstream>
#include <istream>
#include <memwall/io/detail/fasttext_reader.hpp>
#include <memwall/io/detail/input.hpp>
#include <memwall/io/detail/sparse_reader.hpp>
#include <memwall/io/sparse_samples.hpp>
#include <string>
#include <utility>

namespace memwall::io {

/// Reads the Extreme Classification Repository's format, LIBSVM's or fastText's, to the end of a
/// binary stream. Throws `file_error`, with a message that starts with `name` and the line.
inline sparse_samples read_sparse(std::istream& stream, const sparse_options& limits = {},
                                  std::string name = "the stream") {
  detail::line_reader lines{detail::input_of(stream, std::move(name)), std::size_t{1} << 26};
  const bool is_fasttext = detail::starts_as_fasttext(lines.file().window());
  if (is_fasttext && limits.names && !limits.names->is_text()) {
    lines.file().refuse("it has fastText's labels and words, and the network takes id:value pairs");
  }
  sparse_samples read = is_fasttext || (limits.names && limits.names->is_text())
                            ? detail::read_fasttext(lines, limits)
                            : detail::sparse_reader{lines, limits}.read();
  if (read.size() == 0) {
    lines.file().refuse("it has no samples");
  }
  return read;
}

inline sparse_samples read_sparse(const std::filesystem::path& path,
                                  const sparse_options& limits = {}) {
  std::ifstream stream = detail::open_file(path);
  return read_sparse(stream, limits, path.string());
}

}  // namespace memwall::io
