#pragma once

#include <array>
#include <cstddef>
#include <filesystem>
#include <fstream>
#include <istream>
#include <limits>
#include <memwall/core/error.hpp>
#include <memwall/io/detail/array_header.hpp>
#include <memwall/io/detail/array_reader.hpp>
#include <memwall/io/detail/input.hpp>
#include <memwall/io/detail/text_reader.hpp>
#include <memwall/io/detail/vecs_reader.hpp>
#include <memwall/io/table.hpp>
#include <memwall/io/table_options.hpp>
#include <string>
#include <string_view>
#include <utility>
#include <variant>

namespace memwall::io {
namespace detail {

inline void check(const table_options& options) {
  if (options.decimal && *options.decimal != '.' && *options.decimal != ',') {
    fail("io: decimal is ", excerpt({&*options.decimal, 1}), "; it must be a point or a comma");
  }
  if (options.separator &&
      std::string_view{"\t ,;|:"}.find(*options.separator) == std::string::npos) {
    fail("io: separator is ", excerpt({&*options.separator, 1}),
         "; it must be a tab, a space, or one of , ; | :");
  }
}

/// Tells the format by the first bytes.
inline table_format find_format(input& in, const table_options& options) {
  check(options);
  const std::string_view start = in.peek(npy_magic.size());
  table_format format = start.starts_with(npy_magic) ? table_format::npy : table_format::text;
  format = idx_type(start).empty() ? format : table_format::idx;
  if (format == table_format::text) {
    format = vecs_format(in, options.format).value_or(format);
  }
  if (format == table_format::text) {
    refuse_archives(in, in.peek(4), "save it as .npy or CSV");
  }
  if (options.format && *options.format != format) {
    constexpr std::array names{"a text", "a .npy", "an IDX", "an .fvecs", "a .bvecs", "an .ivecs"};
    in.refuse("not ", names.at(static_cast<std::size_t>(*options.format)), " file");
  }
  return format;
}

using any_reader = std::variant<text_reader, array_reader, vecs_reader>;

inline any_reader open_reader(input& in, table_format format, const table_options& options) {
  switch (format) {
    case table_format::text:
      return text_reader{in, options};
    case table_format::npy:
      return array_reader{in, read_npy_header(in), options};
    case table_format::idx:
      return array_reader{in, read_idx_header(in), options};
    default:
      return vecs_reader{in, format, options};
  }
}

}  // namespace detail

/// Reads delimited text or a binary array in chunks of rows, holding little more than one chunk. It
/// throws `file_error`, with a message that starts with `name`; after that it must not be used
/// again.
class table_reader {
 public:
  /// `stream` must be binary and outlive the reader. The table runs to its end. What its buffer
  /// throws is passed on.
  explicit table_reader(std::istream& stream, const table_options& options = {},
                        std::string name = "the stream")
      : in_{detail::input_of(stream, std::move(name))},
        format_{detail::find_format(in_, options)},
        reader_{detail::open_reader(in_, format_, options)} {}

  table_reader(const table_reader&) = delete;
  table_reader& operator=(const table_reader&) = delete;
  table_reader(table_reader&&) = default;
  table_reader& operator=(table_reader&&) = default;
  ~table_reader() = default;

  /// The next rows: fewer than `most_rows` only at the end, and then none. Every chunk has the
  /// same columns and type.
  table read(std::size_t most_rows = std::numeric_limits<std::size_t>::max()) {
    if (most_rows == 0) {
      detail::fail("io::table_reader::read: most_rows is 0; it must be at least 1");
    }
    table read = std::visit([&](auto& reader) { return reader.read(in_, most_rows); }, reader_);
    read.layout.format = format_;
    return read;
  }

 private:
  detail::input in_;
  table_format format_;
  detail::any_reader reader_;
};

/// Reads all of a file, which has at least one row and one column. Throws `file_error`.
inline table read_table(const std::filesystem::path& path, const table_options& options = {}) {
  std::ifstream stream = detail::open_file(path);
  return table_reader{stream, options, path.string()}.read();
}

}  // namespace memwall::io
