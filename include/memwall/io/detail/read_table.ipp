#pragma once

#include <memwall/io/detail/array/reader.hpp>
#include <memwall/io/detail/array/vecs_reader.hpp>
#include <memwall/io/detail/text/reader.hpp>
#include <memwall/io/read_table.hpp>

namespace memwall::io {
namespace detail {

/// Checks the options, and tells the format by the first bytes.
inline table_format find_format(input& in, const table_options& options) {
  if (options.decimal && *options.decimal != '.' && *options.decimal != ',') {
    fail("io: decimal is ", excerpt({&*options.decimal, 1}), "; it must be a point or a comma");
  }
  if (options.separator &&
      std::string_view{"\t ,;|:"}.find(*options.separator) == std::string::npos) {
    fail("io: separator is ", excerpt({&*options.separator, 1}),
         "; it must be a tab, a space, or one of , ; | :");
  }
  const std::string_view start = in.peek(npy_magic.size());
  table_format format = start.starts_with(npy_magic) ? table_format::npy : table_format::text;
  format = idx_type(start).empty() ? format : table_format::idx;
  if (format == table_format::text) {
    format = vecs_format(in, options.format).value_or(format);
  }
  if (format == table_format::text) {
    refuse_archives(in, "save it as .npy or CSV");
  }
  if (options.format && *options.format != format) {
    constexpr std::array names{"a text", "a .npy", "an IDX", "an .fvecs", "a .bvecs", "an .ivecs"};
    in.refuse("not ", names.at(static_cast<std::size_t>(*options.format)), " file");
  }
  return format;
}

using any_reader = std::variant<text_reader, array_reader, vecs_reader>;

inline any_reader open_reader(input& in, table_format format, const table_options& options) {
  if (format == table_format::text) {
    return any_reader{std::in_place_type<text_reader>, in, options};
  }
  if (format == table_format::npy || format == table_format::idx) {
    return array_reader{in, format == table_format::npy ? read_npy_header(in) : read_idx_header(in),
                        options};
  }
  return vecs_reader{in, format, options};
}

struct table_source {
  input in;
  table_format format;
  any_reader reader;

  table_source(std::istream& stream, const table_options& options, std::string name)
      : in{stream, std::move(name)},
        format{find_format(in, options)},
        reader{open_reader(in, format, options)} {}
};

}  // namespace detail

MEMWALL_DECL table_reader::table_reader(std::istream& stream, const table_options& options,
                                        std::string name)
    : source_{std::make_shared<detail::table_source>(stream, options, std::move(name))} {}

MEMWALL_DECL table table_reader::read(std::size_t most_rows) {
  if (most_rows == 0) {
    detail::fail("io::table_reader::read: most_rows is 0; it must be at least 1");
  }
  table read = std::visit([&](auto& reader) { return reader.read(most_rows); }, source_->reader);
  read.layout.format = source_->format;
  return read;
}

MEMWALL_DECL table read_table(const file_path& path, const table_options& options) {
  std::ifstream stream = detail::open_file(path);
  return table_reader{stream, options, path.string()}.read();
}

MEMWALL_DECL std::vector<std::optional<std::size_t>> match_names(
    const std::vector<std::string>& names, const std::vector<std::string>& wanted) {
  return detail::pair_names(names, wanted);
}

}  // namespace memwall::io
