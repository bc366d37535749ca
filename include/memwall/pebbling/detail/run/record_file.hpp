#pragma once

// Checkpoints in one file with no name, which the system frees however the process ends. A file for
// each would run out of descriptors. Places and checksums stay in memory.

#include <algorithm>
#include <array>
#include <bit>
#include <cerrno>
#include <cstdint>
#include <cstring>
#include <memwall/core/detail/config.hpp>
#include <memwall/core/detail/system/descriptor.hpp>
#include <memwall/core/error.hpp>
#include <memwall/core/file_path.hpp>
#include <span>
#include <system_error>
#include <vector>

namespace memwall::pebbling::detail {

MEMWALL_LAZY_DECL memwall::detail::descriptor open_checkpoint_file(const file_path& folder);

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

/// Runs of bytes, each under a key. It is for one thread at a time, and is a template so that only
/// its users compile it.
template <class... Unused>
class record_file {
 public:
  /// `noun` says in a `file_error` what a key numbers.
  record_file(const file_path& folder, const char* noun)
      : folder_{folder}, noun_{noun}, file_{open_checkpoint_file(folder)} {}

  [[nodiscard]] bool empty() const noexcept { return records_.empty(); }

  [[nodiscard]] std::uint64_t largest_key() const {
    const auto from = is_in_order_ ? records_.end() - 1 : records_.begin();
    return std::ranges::max_element(from, records_.end(), {}, &record::key)->key;
  }

  void write(std::uint64_t key, std::span<const std::byte> data) {
    record& added = allocate(key, data.size());
    added.checksum = quick_checksum(data);
    if (!file_.write(data, added.offset)) {
      refuse(key, "cannot be written: ", errno);
    }
  }

  /// `data` has the record's size.
  void read(std::uint64_t key, std::span<std::byte> data) const {
    const record& found = *find(key);
    if (!file_.read(data, found.offset)) {
      refuse(key, "cannot be read: ", errno);
    }
    if (quick_checksum(data) != found.checksum) {
      refuse(key, "is damaged: its checksum is not what was written", 0);
    }
  }

  /// Gives a buffer the record's size.
  template <class Bytes>
  void fit(std::uint64_t key, Bytes& data) const {
    const std::uint64_t size = find(key)->size;
    if (size > data.capacity()) {
      data = Bytes{};  // Growing would hold both, and overshoot.
    }
    data.resize(size);
  }

  void erase(std::uint64_t key) {
    const auto gone = find(key);
    held_ -= gone->size;
    records_.erase(gone.base() - 1);
  }

 private:
  struct record {
    std::uint64_t key = 0;
    std::uint64_t offset = 0;
    std::uint64_t size = 0;
    std::uint64_t checksum = 0;
  };

  /// Nearly always the last.
  [[nodiscard]] typename std::vector<record>::const_reverse_iterator find(std::uint64_t key) const {
    return std::ranges::find(records_.rbegin(), records_.rend(), key, &record::key);
  }

  /// In the first gap that is large enough. A planned chain leaves no gaps.
  record& allocate(std::uint64_t key, std::uint64_t size) {
    const bool has_gaps =
        !records_.empty() && records_.back().offset + records_.back().size > held_;
    auto after = has_gaps ? records_.begin() : records_.end();
    std::uint64_t offset = has_gaps ? 0 : held_;
    for (; after != records_.end() && after->offset - offset < size; ++after) {
      offset = after->offset + after->size;
    }
    held_ += size;
    is_in_order_ = is_in_order_ && after == records_.end();
    return *records_.insert(after, {key, offset, size});
  }

  [[noreturn]] void refuse(std::uint64_t key, const char* fault, int error) const {
    memwall::detail::fail<file_error>("pebbling::in_files: ", noun_, " ", key, " in ",
                                      folder_.string(), " ", fault,
                                      error == 0 ? "" : std::generic_category().message(error));
  }

  file_path folder_;
  const char* noun_;
  memwall::detail::descriptor file_;
  std::vector<record> records_;  ///< By offset.
  bool is_in_order_ = true;      ///< Whether they are in the order of their keys too.
  std::uint64_t held_ = 0;       ///< Their bytes.
};

}  // namespace memwall::pebbling::detail

#ifndef MEMWALL_SEPARATE_COMPILATION
#include <memwall/pebbling/detail/run/file_slots.ipp>
#endif
