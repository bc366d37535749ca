#pragma once

// Checkpoints in one file with no name, which the system frees however the process ends. A file for
// each would run out of descriptors. Places and checksums stay in memory.

#include <algorithm>
#include <array>
#include <bit>
#include <cerrno>
#include <cstdint>
#include <cstring>
#include <memwall/core/detail/system/background_thread.hpp>
#include <memwall/core/detail/whole_file.hpp>
#include <span>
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

/// The next checkpoint that a schedule reads from a tier is always the latest there. So one buffer
/// holds that one: from its `put`, or fetched as soon as the one after it is taken.
template <class Codec>
class file_slots {
 public:
  file_slots(const file_path& folder, Codec coder, bool overlaps)
      : folder_{folder}, coder_{std::move(coder)}, overlaps_{overlaps} {
    if (folder.string().empty()) {
      memwall::detail::fail(caller, ": folder is empty; it must name an existing folder");
    }
    file_ = memwall::detail::open_scratch(folder);
    if (!file_.is_open()) {
      memwall::detail::refuse_file(caller, folder, "written", errno);
    }
  }

  void put(std::uint64_t step, const auto& state) {
    settle();
    buffer_.clear();
    coder_.encode(state, buffer_);
    start(records_.emplace_back(record{step, allocate(buffer_.size())}), true, overlaps_);
  }

  void get(std::uint64_t step, auto& state) {
    settle();
    if (buffered_ != step) {
      start(records_[find(step)], false, false);
    }
    coder_.decode(std::span<const std::byte>{buffer_}, state);
  }

  void take(std::uint64_t step, auto& state) {
    get(step, state);
    erase(step);
    if (!records_.empty()) {
      start(records_.back(), false, overlaps_);
    }
  }

  void erase(std::uint64_t step) {
    settle();
    const auto gone = records_.begin() + static_cast<std::ptrdiff_t>(find(step));
    release(gone->place);
    records_.erase(gone);
  }

 private:
  static constexpr const char* caller = "pebbling::in_files";

  struct extent {
    std::uint64_t offset = 0;
    std::uint64_t size = 0;
  };

  struct record {
    std::uint64_t step = 0;
    extent place{};
    std::uint64_t checksum = 0;
  };

  /// Nearly always the last.
  [[nodiscard]] std::size_t find(std::uint64_t step) const {
    std::size_t at = records_.size() - 1;
    while (records_.at(at).step != step) {
      --at;
    }
    return at;
  }

  /// From the first hole that is large enough.
  extent allocate(std::uint64_t size) {
    const auto hole =
        std::find_if(holes_.begin(), holes_.end(), [&](extent free) { return free.size >= size; });
    const extent taken{hole->offset, size};
    *hole = {hole->offset + size, hole->size - size};
    if (hole->size == 0) {
      holes_.erase(hole);
    }
    return taken;
  }

  /// Joins it to the holes on either side.
  void release(extent freed) {
    auto after = std::find_if(holes_.begin(), holes_.end(),
                              [&](extent free) { return free.offset > freed.offset; });
    if (freed.size == 0) {
      return;
    }
    if (after->offset == freed.offset + freed.size) {
      freed.size += after->size;
      after = holes_.erase(after);
    }
    if (after != holes_.begin() && after[-1].offset + after[-1].size == freed.offset) {
      after[-1].size += freed.size;
    } else {
      holes_.insert(after, freed);
    }
  }

  /// Writes the buffer, or reads it. Until `settle`, the file, the buffer and the records belong to
  /// the thread that does so.
  void start(record& moved, bool is_write, bool in_background) {
    if (moved.place.size > buffer_.capacity()) {
      buffer_ = std::vector<std::byte>{};  // Growing would hold both, and overshoot.
    }
    buffer_.resize(moved.place.size);
    buffered_ = moved.step;
    moving_ = &moved;
    is_write_ = is_write;
    if (!in_background || !thread_.start<&file_slots::transfer>(this)) {
      transfer();
      settle();
    }
  }

  void transfer() noexcept {
    if (is_write_) {
      moving_->checksum = quick_checksum(buffer_);
      fault_ = file_.write(buffer_, moving_->place.offset) ? nullptr : "cannot be written: ";
    } else {
      fault_ = file_.read(buffer_, moving_->place.offset) ? nullptr : "cannot be read: ";
    }
    error_ = fault_ == nullptr ? 0 : errno;
    if (!is_write_ && fault_ == nullptr && quick_checksum(buffer_) != moving_->checksum) {
      fault_ = "is damaged: its checksum is not what was written";
    }
  }

  /// Waits for the transfer, and throws if it failed.
  void settle() {
    thread_.join();
    if (const char* const fault = std::exchange(fault_, nullptr)) {
      const std::uint64_t step = std::exchange(buffered_, ~std::uint64_t{0});
      memwall::detail::fail<file_error>(caller, ": state ", step, " in ", folder_.string(), " ",
                                        fault,
                                        error_ == 0 ? "" : std::generic_category().message(error_));
    }
  }

  file_path folder_;
  Codec coder_;
  bool overlaps_;
  memwall::detail::descriptor file_;
  std::vector<record> records_;                              ///< In the order of their `put`.
  std::vector<extent> holes_{extent{0, ~std::uint64_t{0}}};  ///< By offset. The last has no end.
  std::vector<std::byte> buffer_;
  std::uint64_t buffered_ = ~std::uint64_t{0};  ///< The step whose state the buffer holds.
  record* moving_ = nullptr;
  bool is_write_ = false;
  const char* fault_ = nullptr;
  int error_ = 0;
  memwall::detail::background_thread
      thread_;  ///< Last, so that its destructor waits before the others run.
};

}  // namespace memwall::pebbling::detail
