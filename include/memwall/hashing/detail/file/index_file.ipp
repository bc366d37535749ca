#pragma once

// After the head come the lists, just as they lie in memory, and then a checksum for each part of
// them. docs/file-formats.md has the layout.

#include <memwall/core/detail/system/mapped_file.hpp>
#include <memwall/hashing/detail/file/index_head.hpp>
#include <memwall/hashing/index_file.hpp>

namespace memwall::hashing {
namespace detail {

using memwall::detail::archive_header_bytes;
using memwall::detail::crc32;

inline constexpr memwall::detail::archive_format index_format{"vector index", 1};

inline void require_little_endian(const char* caller) {
  if constexpr (std::endian::native != std::endian::little) {
    fail<file_error>(caller,
                     ": an index is mapped as it is saved, so it needs a little-endian CPU");
  }
}

/// Where the lists start in the file. The head has its size before it, and its checksum after it.
constexpr std::size_t start_of_lists(std::size_t head_bytes) noexcept {
  return round_up(archive_header_bytes + 8 + head_bytes + 4, 64);
}

/// Calls `take(bytes)` with each run of the lists' bytes in turn, as `lay_out` has them.
void for_each_run(const index_contents& index, const auto& take) {
  static constexpr std::array<char, 64> zeros{};
  for (const section part : all_sections) {
    std::size_t size = 0;
    for (const vector_list& list : index.lists) {
      take({list.read_all(index.format, part), index.format.bytes_of(part, list.size)});
      size += index.format.bytes_of(part, list.size);
    }
    take({zeros.data(), round_up(size, 64) - size});
  }
}

template <class...>
std::vector<std::uint32_t> checksums_of_parts(const index_contents& index) {
  std::vector<std::uint32_t> sums;
  std::size_t left = 0;
  for_each_run(index, [&](std::string_view bytes) {
    while (!bytes.empty()) {
      if (left == 0) {
        sums.push_back(0);
        left = storage::part_bytes;
      }
      const std::string_view some = bytes.substr(0, left);
      sums.back() = crc32(some, sums.back());
      left -= some.size();
      bytes.remove_prefix(some.size());
    }
  });
  return sums;
}

/// A mapped file whose envelope is sound, and which stays mapped while any list lies in it.
struct index_file {
  static constexpr const char* caller = "hashing::load";

  std::string name;
  memwall::detail::mapped_file mapped;

  explicit index_file(const file_path& path) : name{path.string()}, mapped{caller, path} {}

  template <class... Parts>
  [[noreturn]] void refuse(const Parts&... cause) const {
    fail<file_error>(caller, ": ", name, " ", cause...);
  }

  [[nodiscard]] std::string_view bytes_at(std::size_t offset, std::size_t size) const {
    const std::string_view all = mapped.bytes();
    if (offset > all.size() || size > all.size() - offset) {
      refuse("is damaged: it declares more than it holds");
    }
    return all.substr(offset, size);
  }

  template <class T>
  [[nodiscard]] T number_at(std::size_t offset) const {
    return memwall::detail::load_bytes<T>(bytes_at(offset, sizeof(T)), std::endian::little);
  }

  /// Refuses those bytes, unless they have the checksum that lies at `sum`.
  void check(std::size_t offset, std::size_t size, std::size_t sum) const {
    if (crc32(bytes_at(offset, size)) != number_at<std::uint32_t>(sum)) {
      refuse("is damaged: the checksum of bytes ", offset, " to ", offset + size,
             " does not match");
    }
  }
};

/// Points the lists into `file`, in which they start at `start`.
template <class...>
void map_lists(index_contents& index, const std::shared_ptr<const index_file>& file,
               std::size_t start, bool is_checked) {
  std::vector<std::size_t> sizes;
  sizes.reserve(index.lists.size());
  for (const vector_list& list : index.lists) {
    sizes.push_back(list.size);
  }
  const std::size_t size = lay_out(index.format, sizes);
  const std::size_t sums = start + size;
  if (sums + (4 * divide_up(size, storage::part_bytes)) + 4 != file->mapped.bytes().size()) {
    file->refuse("is malformed: its lists do not have the size that it declares");
  }
  const auto check_part = [file, start, size, sums](std::size_t part) {
    const std::size_t offset = part * storage::part_bytes;
    file->check(start + offset, std::min(storage::part_bytes, size - offset), sums + (4 * part));
  };
  lay_out(index.format, sizes, index.lists,
          std::make_shared<const storage>(file->bytes_at(start, size).data(), size, check_part,
                                          is_checked));
}

}  // namespace detail

MEMWALL_LAZY_DECL void save(const vector_index& index, const file_path& path) {
  constexpr const char* caller = "hashing::save";
  detail::require_little_endian(caller);
  const detail::index_contents& held = index.detail_contents();
  detail::counted_context run{context{caller}};
  detail::plan_of(held, 10, 0.5, run);  // So that no first search of the file has to.
  std::string head;
  detail::archive_writer to_head{head};
  detail::put_head(to_head, held);
  const std::vector<std::uint32_t> sums = detail::checksums_of_parts(held);
  save_archive(caller, path, detail::index_format, [&](detail::archive_writer& out) {
    out.put_counted<char>(head);
    out.put(detail::crc32(head));
    const std::size_t written = detail::archive_header_bytes + 8 + head.size() + 4;
    out.put_all<char>(std::string(detail::start_of_lists(head.size()) - written, '\0'));
    detail::for_each_run(held, [&](std::string_view bytes) { out.put_all<char>(bytes); });
    out.put_all<std::uint32_t>(sums);
  });
}

MEMWALL_LAZY_DECL vector_index load(const file_path& path, const load_options& settings) {
  using detail::index_file;
  detail::require_little_endian(index_file::caller);
  detail::archive_reader::check_envelope(index_file::caller, path, detail::index_format);
  const auto file = std::make_shared<const index_file>(path);
  const std::size_t size = file->mapped.bytes().size();
  const bool is_checked = size <= settings.checked_at_once.count();
  if (is_checked) {
    file->check(0, size - 4, size - 4);
  }
  const auto head_bytes = file->number_at<std::uint64_t>(detail::archive_header_bytes);
  constexpr std::size_t head_start = detail::archive_header_bytes + 8;
  file->check(head_start, head_bytes, head_start + head_bytes);
  detail::archive_reader in{"its head", file->bytes_at(head_start, head_bytes)};
  auto index = std::make_shared<detail::index_contents>();
  memwall::detail::on_error<invalid_argument>(
      [&] { detail::head_reader<>{in, *index}.read(); },
      [&](const invalid_argument& error) { file->refuse("cannot be used: ", error.what()); });
  if (!index->partition.has_value()) {
    index->partition = settings.partition;
  }
  detail::map_lists(*index, file, detail::start_of_lists(head_bytes), is_checked);
  return vector_index{std::move(index)};
}

}  // namespace memwall::hashing
