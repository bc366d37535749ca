#pragma once

// Checkpoints in one file with no name, which the system frees however the process ends. A file for
// each would run out of descriptors. Places and checksums stay in memory.

#include <algorithm>
#include <array>
#include <bit>
#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <filesystem>
#include <iterator>
#include <limits>
#include <map>
#include <memwall/core/detail/system/files.hpp>
#include <memwall/core/detail/whole_file.hpp>
#include <span>
#include <string>
#include <system_error>
#include <utility>
#include <vector>

namespace memwall::pebbling::detail {

/// Several GB a second. Each round is one-to-one, so a change to any one word always shows.
inline std::uint64_t quick_checksum(std::span<const std::byte> data) noexcept {
  using lanes = std::array<std::uint64_t, 4>;
  const auto mix = [](std::uint64_t sum, std::uint64_t word) {
    return std::rotl((sum ^ word) * 0x9E3779B97F4A7C15U, 29);
  };
  lanes sums{1, 2, 3, 4};
  const auto add = [&](std::span<const std::byte> some) {
    lanes words{};
    std::memcpy(words.data(), some.data(), some.size());
    sums = {mix(sums[0], words[0]), mix(sums[1], words[1]), mix(sums[2], words[2]),
            mix(sums[3], words[3])};
  };
  for (; data.size() >= sizeof(lanes); data = data.subspan(sizeof(lanes))) {
    add(data.first<sizeof(lanes)>());
  }
  if (!data.empty()) {
    add(data);
  }
  return mix(mix(mix(mix(0, sums[0]), sums[1]), sums[2]), sums[3]);
}

/// Hands out the first stretch of a file that is large enough, and joins those that come back.
class free_extents {
 public:
  std::uint64_t take(std::uint64_t size) {
    auto hole = sizes_.extract(
        std::ranges::find_if(sizes_, [&](const auto& free) { return free.second >= size; }));
    const std::uint64_t offset = hole.key();
    hole.key() += size;
    hole.mapped() -= size;
    if (hole.mapped() > 0) {
      sizes_.insert(std::move(hole));
    }
    return offset;
  }

  void give_back(std::uint64_t offset, std::uint64_t size) {
    if (size == 0) {
      return;
    }
    if (const auto after = sizes_.extract(offset + size)) {
      size += after.mapped();
    }
    const auto hole = sizes_.emplace(offset, size).first;
    if (hole != sizes_.begin() && std::prev(hole)->first + std::prev(hole)->second == offset) {
      std::prev(hole)->second += size;
      sizes_.erase(hole);
    }
  }

 private:
  /// By offset. The last has no end.
  std::map<std::uint64_t, std::uint64_t> sizes_{{0, std::numeric_limits<std::uint64_t>::max()}};
};

/// For one thread at a time.
class scratch_file {
 public:
  explicit scratch_file(const std::filesystem::path& folder) : folder_{folder} {
    if (folder.empty()) {
      memwall::detail::fail(caller, ": folder is empty; it must name an existing folder");
    }
    file_ = memwall::detail::open_scratch(folder.string());
    if (!file_.is_open()) {
      memwall::detail::refuse_file(caller, folder, "written", errno);
    }
  }

  void write(std::uint64_t step, std::span<const std::byte> data) {
    remove(step);
    const std::uint64_t offset = free_.take(data.size());
    records_[step] = {offset, data.size(), quick_checksum(data)};
    if (!file_.write(data, offset)) {
      refuse(step, "cannot be written: ", std::generic_category().message(errno));
    }
  }

  void read(std::uint64_t step, std::vector<std::byte>& data) const {
    const record expected = records_.at(step);
    if (expected.size > data.capacity()) {
      data = std::vector<std::byte>{};  // Growing would hold both, and overshoot.
    }
    data.resize(expected.size);
    if (!file_.read(data, expected.offset)) {
      refuse(step, "cannot be read: ", std::generic_category().message(errno));
    }
    if (quick_checksum(data) != expected.checksum) {
      refuse(step, "is damaged: ", "its checksum is not what was written");
    }
  }

  void remove(std::uint64_t step) {
    if (const auto held = records_.extract(step)) {
      free_.give_back(held.mapped().offset, held.mapped().size);
    }
  }

 private:
  static constexpr const char* caller = "pebbling::in_files";

  struct record {
    std::uint64_t offset;
    std::size_t size;
    std::uint64_t checksum;
  };

  [[noreturn]] void refuse(std::uint64_t step, const char* fault, const std::string& cause) const {
    memwall::detail::fail<file_error>(caller, ": state ", step, " in ", folder_.string(), " ",
                                      fault, cause);
  }

  std::filesystem::path folder_;
  memwall::detail::descriptor file_;
  free_extents free_;
  std::map<std::uint64_t, record> records_;
};

}  // namespace memwall::pebbling::detail
