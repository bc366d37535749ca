#pragma once

#include <algorithm>
#include <memwall/io/detail/array/elements.hpp>
#include <memwall/io/detail/array/header.hpp>
#include <memwall/io/detail/column_choice.hpp>
#include <memwall/io/table.hpp>

namespace memwall::io::detail {

inline constexpr std::size_t max_array_bytes = std::size_t{1} << 48;

/// Reads the elements after a binary header. The first axis counts rows, and the others are
/// flattened with the last running fastest.
class array_reader {
 public:
  array_reader(input& in, array_header header, const table_options& options)
      : in_{&in}, header_{std::move(header)}, type_{find_type(in, header_.type)} {
    if (header_.shape.empty() || std::ranges::count(header_.shape, 0U) != 0) {
      in.refuse("it has no rows of numbers: its array has no axis, or one of size 0");
    }
    rows_ = header_.shape[0];
    for (std::size_t axis = 1; axis < header_.shape.size(); ++axis) {
      if (header_.shape[axis] > max_columns / width_) {
        in.refuse("its rows are over the limit of ", max_columns, " columns");
      }
      width_ *= header_.shape[axis];
    }
    if (rows_ > max_array_bytes / width_ / type_.size) {
      in.refuse("its ", rows_, " rows are over the limit of ", max_array_bytes, " bytes in all");
    }
    header_.is_fortran = header_.is_fortran && width_ > 1;
    if (const std::optional<std::uint64_t> held = in_->remaining()) {
      if (*held != claimed_bytes()) {
        refuse_size(*held < claimed_bytes());
      }
      can_seek_ = true;
    }
    questions none;
    chosen_ = choose_columns(in, width_, {}, options, none);
  }

  table read(std::size_t most_rows) {
    const std::size_t count = std::min(most_rows, rows_ - next_row_);
    table read = (this->*type_.read)(count);
    read.layout.width = width_;
    next_row_ += count;
    // Looking past the end also makes a decompressing stream check its checksum.
    if (next_row_ == rows_ && !in_->peek(1).empty()) {
      refuse_size(false);
    }
    return read;
  }

 private:
  static constexpr std::size_t elements_per_read = std::size_t{1} << 15;

  struct element_type {
    std::string_view code;
    std::size_t size;
    table (array_reader::*read)(std::size_t) const;
  };

  template <class Stored>
  static element_type type_of(std::string_view code) {
    return {code, sizeof(Stored), &array_reader::read_as<Stored>};
  }

  static element_type find_type(const input& in, std::string_view code) {
    for (const element_type& type :
         {type_of<half>("f2"), type_of<float>("f4"), type_of<double>("f8"), type_of<boolean>("b1"),
          type_of<std::int8_t>("i1"), type_of<std::uint8_t>("u1"), type_of<std::int16_t>("i2"),
          type_of<std::uint16_t>("u2"), type_of<std::int32_t>("i4"), type_of<std::uint32_t>("u4"),
          type_of<std::int64_t>("i8"), type_of<std::uint64_t>("u8")}) {
      if (type.code == code) {
        return type;
      }
    }
    in.refuse("its elements are of type ", excerpt(code),
              "; they must be booleans, integers, or real floats of at most 64 bits");
  }

  [[nodiscard]] std::size_t claimed_bytes() const { return rows_ * width_ * type_.size; }

  [[noreturn]] void refuse_size(bool is_short) const {
    in_->refuse(is_short ? "it ends before the " : "it goes on after the ", rows_, " x ", width_,
                " elements that its header declares");
  }

  void fill(void* elements, std::size_t count) const {
    if (in_->read({static_cast<char*>(elements), count * type_.size}) != count * type_.size) {
      refuse_size(true);
    }
  }

  /// The next `count` rows, in the file's order.
  template <class Stored>
  [[nodiscard]] std::vector<Stored> fetch(std::size_t count) const {
    std::vector<Stored> stored;
    const std::size_t total = count * width_;
    if (header_.is_fortran && count != rows_ && count != 0) {
      stored.resize(can_seek_ ? total : 0);
      fetch_by_column(stored.data(), count);
    }
    while (stored.size() < total) {
      const std::size_t done = stored.size();
      if (done == stored.capacity()) {
        stored.reserve(can_seek_ ? total : room_after(done, total));
      }
      stored.resize(std::min({total, stored.capacity(), done + elements_per_read}));
      fill(stored.data() + done, stored.size() - done);
    }
    if (sizeof(Stored) > 1 && header_.order != std::endian::native) {
      for (Stored& value : stored) {
        value = memwall::detail::in_order(value, header_.order);
      }
    }
    return stored;
  }

  /// Ends at the next row's first element, or after the last row at the end of the file.
  void fetch_by_column(void* elements, std::size_t count) const {
    if (!can_seek_) {
      in_->refuse("it is in Fortran order, so reading it in chunks takes a stream that can seek");
    }
    for (std::size_t col = 0; col < width_; ++col) {
      if (col > 0) {
        in_->move_by(static_cast<std::streamoff>((rows_ - count) * type_.size));
      }
      fill(static_cast<char*>(elements) + (col * count * type_.size), count);
    }
    if (next_row_ + count < rows_) {
      in_->move_by(-static_cast<std::streamoff>((width_ - 1) * rows_ * type_.size));
    }
  }

  /// Where each chosen column's first element lies among `count` fetched rows.
  [[nodiscard]] std::vector<std::size_t> column_offsets(std::size_t count) const {
    std::vector<std::size_t> offsets{chosen_.begin(), chosen_.end()};
    if (header_.is_fortran) {
      std::vector<std::size_t> axes{header_.shape.rbegin(), header_.shape.rend() - 1};
      std::erase(axes, 1U);
      for (std::size_t& offset : offsets) {
        std::size_t rest = std::exchange(offset, 0);
        for (const std::size_t size : axes) {
          offset = (offset * size) + (rest % size);
          rest /= size;
        }
        offset *= count;
      }
    }
    return offsets;
  }

  [[noreturn]] void refuse_value(std::size_t row, std::size_t chosen) const {
    in_->refuse("row ", next_row_ + row + 1, ", column ", chosen_[chosen] + 1, ": ",
                type_.code[0] == 'f'
                    ? "the value is NaN or infinite"
                    : "the integer has too many digits for a double to hold exactly");
  }

  template <class Stored>
  [[nodiscard]] table read_as(std::size_t count) const {
    std::vector<Stored> stored = fetch<Stored>(count);
    const std::size_t cols = chosen_.size();
    if constexpr (kept_as_stored<Stored>) {
      if (!header_.is_fortran && cols == width_ && std::ranges::is_sorted(chosen_)) {
        for (std::size_t at = 0; at < stored.size(); ++at) {
          if (!is_readable(stored[at])) {
            refuse_value(at / cols, at % cols);
          }
        }
        return {.rows = count, .cols = cols, .values = std::move(stored)};
      }
    }
    std::vector<kept_type<Stored>> kept(count * cols);
    const std::vector<std::size_t> offsets = column_offsets(count);
    const std::size_t row_stride = header_.is_fortran ? 1 : width_;
    for (std::size_t row = 0; row < count; ++row) {
      for (std::size_t col = 0; col < cols; ++col) {
        const Stored value = stored[(row * row_stride) + offsets[col]];
        if (!is_readable(value)) {
          refuse_value(row, col);
        }
        kept[(row * cols) + col] = widened(value);
      }
    }
    return {.rows = count, .cols = cols, .values = std::move(kept)};
  }

  input* in_;
  array_header header_;
  element_type type_;
  std::size_t rows_ = 0;
  std::size_t width_ = 1;
  std::size_t next_row_ = 0;
  bool can_seek_ = false;  ///< And so the file is known to hold what its header claims.
  places chosen_;
};

}  // namespace memwall::io::detail
