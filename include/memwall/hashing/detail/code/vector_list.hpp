#pragma once

// A list holds the vectors of one bucket, each in up to three forms, and their ids. Each form lies
// apart, so that a scan of one reads nothing of the others.

#include <memwall/hashing/detail/code/storage.hpp>
#include <memwall/hashing/detail/code/vector_space.hpp>

namespace memwall::hashing::detail {

/// What comes before the bytes of an int8 code.
struct int8_header {
  float step;
  float bias;
};

/// The sections of a list, in the order in which they lie.
enum section : std::uint8_t { signs_section, int8_section, vectors_section, ids_section };
inline constexpr std::array all_sections{signs_section, int8_section, vectors_section, ids_section};

struct list_format {
  std::size_t width = 0;
  /// The bytes of a block of signs, and of a row of each other section; or 0 for one it lacks.
  std::array<std::size_t, 4> units{};

  list_format() = default;
  list_format(const vector_space& space, code scanned, bool keeps_vectors)
      : width{space.width()},
        units{scanned == code::sign_bits ? block_bytes(width) : 0,
              scanned == code::floats ? 0 : sizeof(int8_header) + width,
              keeps_vectors ? space.cols * size_of(space.type) : 0, sizeof(std::uint64_t)} {}

  [[nodiscard]] bool has(section part) const noexcept { return units[part] > 0; }
  [[nodiscard]] code scanned() const noexcept {
    const code finer = has(int8_section) ? code::int8 : code::floats;
    return has(signs_section) ? code::sign_bits : finer;
  }
  [[nodiscard]] std::size_t bytes_of(section part, std::size_t rows) const noexcept {
    return units[part] * (part == signs_section ? divide_up(rows, block_rows) : rows);
  }
};

struct vector_list {
  std::size_t size = 0;
  std::size_t room = 0;  ///< The rows that may be written. 0 if it shares its storage.
  std::array<const char*, 4> starts{};
  std::shared_ptr<const storage> held{};

  /// `count` units of a section, from number `first`.
  [[nodiscard]] const char* read(const list_format& format, section part, std::size_t first,
                                 std::size_t count = 1) const {
    return held->checked(starts[part] + (first * format.units[part]), count * format.units[part]);
  }
  [[nodiscard]] const char* read_all(const list_format& format, section part) const {
    return held->checked(starts[part], format.bytes_of(part, size));
  }
  [[nodiscard]] char* write(const list_format& format, section part, std::size_t unit) const {
    return held->writable(starts[part] + (unit * format.units[part]));
  }

  [[nodiscard]] std::uint64_t id(const list_format& format, std::size_t row) const {
    std::uint64_t found = 0;
    std::memcpy(&found, read(format, ids_section, row), sizeof found);
    return found;
  }
};

/// Where a vector is.
struct row_place {
  std::uint32_t list;
  std::uint32_t row;
};

/// Lays out `lists`, with room for `rooms` rows each: one section of them all after another, each
/// from a multiple of 64 bytes. Returns the bytes that this takes. With no `held`, it only counts.
inline std::size_t lay_out(const list_format& format, std::span<const std::size_t> rooms,
                           std::span<vector_list> lists = {},
                           const std::shared_ptr<const storage>& held = {}) {
  std::size_t end = 0;
  for (const section part : all_sections) {
    for (std::size_t at = 0; at < rooms.size(); ++at) {
      if (held) {
        lists[at].starts[part] = held->data() + end;
        lists[at].held = held;
      }
      end += format.bytes_of(part, rooms[at]);
    }
    end = round_up(end, 64);  // With the ids, this covers what the int8 kernel reads past a row.
  }
  return end;
}

/// A vector's part of a block of signs.
class sign_column {
 public:
  sign_column(const list_format& format, const vector_list& list, std::size_t row)
      : block_{list.write(format, signs_section, row / block_rows)},
        groups_{format.width / 4},
        row_{row % block_rows} {}

  [[nodiscard]] unsigned signs(std::size_t group) const noexcept {
    return (static_cast<unsigned>(*byte_of(group)) >> shift_of_row(row_)) & 15U;
  }
  /// `signs_of(group)` gives 4 bits.
  void set_signs(const auto& signs_of) const noexcept {
    const unsigned shift = shift_of_row(row_);
    unsigned char* byte = byte_of(0);
    for (std::size_t group = 0, groups = groups_; group < groups; ++group, byte += 16) {
      *byte = static_cast<unsigned char>((*byte & (0xF0U >> shift)) | (signs_of(group) << shift));
    }
  }
  [[nodiscard]] float& scale() const noexcept {
    return reinterpret_cast<float*>(block_ + (16 * groups_))[row_];
  }
  [[nodiscard]] float& bias() const noexcept { return (&scale())[block_rows]; }

 private:
  [[nodiscard]] unsigned char* byte_of(std::size_t group) const noexcept {
    return reinterpret_cast<unsigned char*>(block_) + (16 * group) + byte_of_row(row_);
  }

  char* block_;
  std::size_t groups_;
  std::size_t row_;
};

/// Gives `list` storage of its own, with room for `more` rows. Its contents stay the same.
inline void make_writable(const list_format& format, vector_list& list, std::size_t more) {
  if (list.room > 0 && list.room >= list.size + more) {
    return;
  }
  vector_list own{list.size, round_up(list.size + more + (list.size / 8) + 1, block_rows)};
  const std::span rooms{&own.room, 1};
  lay_out(format, rooms, {&own, 1}, std::make_shared<const storage>(lay_out(format, rooms)));
  std::memset(own.write(format, signs_section, 0), 0, format.bytes_of(signs_section, own.room));
  for (const section part :
       std::span{all_sections}.first(list.size > 0 ? all_sections.size() : 0)) {
    std::memcpy(own.write(format, part, 0), list.read_all(format, part),
                format.bytes_of(part, list.size));
  }
  list = std::move(own);
}

/// Moves the last row of a writable list to `row`. No trace of the vector that was there is saved.
inline void remove_row(const list_format& format, vector_list& list, std::size_t row) noexcept {
  const std::size_t last = --list.size;
  if (format.has(signs_section)) {
    const sign_column from{format, list, last};
    const sign_column to{format, list, row};
    to.set_signs([&](std::size_t group) { return from.signs(group); });
    from.set_signs([](std::size_t /*group*/) { return 0U; });
    to.scale() = from.scale();
    to.bias() = from.bias();
    from.scale() = from.bias() = 0;
  }
  for (const section part : {int8_section, vectors_section, ids_section}) {
    std::memmove(list.write(format, part, row), list.write(format, part, last), format.units[part]);
  }
}

}  // namespace memwall::hashing::detail
