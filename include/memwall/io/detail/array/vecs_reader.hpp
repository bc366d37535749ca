#pragma once

// .fvecs, .bvecs and .ivecs: each row is its count of elements in 4 bytes, and then those, as
// float32, uint8 or int32. All is little-endian.

#include <algorithm>
#include <cstdlib>
#include <memwall/core/detail/byte_order.hpp>
#include <memwall/io/detail/array/elements.hpp>
#include <memwall/io/detail/column_choice.hpp>
#include <memwall/io/table.hpp>

namespace memwall::io::detail {

template <class Stored>
Stored little_at(std::string_view bytes, std::size_t at) {
  return memwall::detail::load_bytes<Stored>(bytes.substr(at), std::endian::little);
}

/// Integers are small, and as floats their bits would be below 1e-33, or vast.
inline table_format floats_or_integers(const input& in, std::size_t width) {
  std::size_t integers = 0;
  std::size_t floats = 0;
  for (std::size_t at = 0; at < in.window().size() / 4; ++at) {
    const std::int64_t word = little_at<std::int32_t>(in.window(), 4 * at);
    if (word != 0 && at % (width + 1) != 0) {
      ++(std::abs(word) < (1 << 27) ? integers : floats);
    }
  }
  if (floats <= 9 * integers && (floats > 0 || integers == 0)) {
    in.refuse("its elements may be floats, and not integers; ",
              "set format=fvecs if so, or format=ivecs if not");
  }
  return floats > 0 ? table_format::fvecs : table_format::ivecs;
}

/// They have no magic, so without `given` or a telling name it goes by where the count recurs.
inline std::optional<table_format> vecs_format(input& in, std::optional<table_format> given) {
  const std::size_t width = in.peek(4).size() < 4 ? 0 : little_at<std::uint32_t>(in.window(), 0);
  if (width == 0 || width > max_columns) {
    return std::nullopt;
  }
  if (given) {
    return given >= table_format::fvecs ? given : std::nullopt;
  }
  for (const auto& [ending, format] :
       {std::pair{".fvecs", table_format::fvecs}, std::pair{".bvecs", table_format::bvecs},
        std::pair{".ivecs", table_format::ivecs}}) {
    if (in.name().ends_with(ending) || in.name().ends_with(std::string{ending} + ".gz")) {
      return format;
    }
  }
  const std::string_view bytes = in.peek(16 * (width + 1));
  const auto recurs = [&](std::size_t stride) {
    std::size_t at = 0;
    while (at + 4 <= bytes.size() && little_at<std::uint32_t>(bytes, at) == width) {
      at += stride;
    }
    return in.is_drained() ? at == bytes.size() : at + 4 > bytes.size();
  };
  if (recurs(4 + width)) {
    return table_format::bvecs;
  }
  return recurs(4 + (4 * width)) ? std::optional{floats_or_integers(in, width)} : std::nullopt;
}

class vecs_reader {
 public:
  vecs_reader(input& in, table_format format, const table_options& options)
      : in_{&in}, format_{format}, width_{little_at<std::uint32_t>(in.peek(4), 0)} {
    questions none;
    chosen_ = choose_columns(in, width_, {}, options, none);
  }

  table read(std::size_t most_rows) {
    if (format_ == table_format::bvecs) {
      return read_as<std::uint8_t>(*in_, most_rows);
    }
    return format_ == table_format::fvecs ? read_as<float>(*in_, most_rows)
                                          : read_as<std::int32_t>(*in_, most_rows);
  }

 private:
  template <class Stored>
  table read_as(input& in, std::size_t most_rows) {
    const std::size_t size = 4 + (width_ * sizeof(Stored));
    std::vector<kept_type<Stored>> kept;
    kept.reserve(std::min<std::size_t>(in.remaining().value_or(0) / size, most_rows) *
                 chosen_.size());
    std::size_t rows = 0;
    for (; rows < most_rows && !in.peek(size).empty(); ++rows, ++row_) {
      const std::string_view bytes = in.window();
      if (bytes.size() < size || little_at<std::uint32_t>(bytes, 0) != width_) {
        in.refuse("row ", row_,
                  bytes.size() < size ? " ends before the " : " does not declare the ", width_,
                  " elements that the first declares");
      }
      for (const std::size_t col : chosen_) {
        const auto value = little_at<Stored>(bytes, 4 + (col * sizeof(Stored)));
        if (!is_readable(value)) {
          in.refuse("row ", row_, ", column ", col + 1, ": the value is NaN or infinite");
        }
        kept.push_back(widened(value));
      }
      in.consume(size);
    }
    return {.rows = rows,
            .cols = chosen_.size(),
            .values = std::move(kept),
            .layout = {.width = width_}};
  }

  input* in_;
  table_format format_;
  std::size_t width_;
  places chosen_;
  std::size_t row_ = 1;
};

}  // namespace memwall::io::detail
