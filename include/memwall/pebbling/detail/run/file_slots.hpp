#pragma once

// What `in_files` opens: for the states of a chain, and for the values of a graph.

#include <cstdint>
#include <exception>
#include <memwall/core/detail/system/background_thread.hpp>
#include <memwall/pebbling/codec.hpp>
#include <memwall/pebbling/detail/run/record_file.hpp>
#include <span>
#include <utility>
#include <vector>

namespace memwall::pebbling::detail {

/// The next checkpoint that a schedule reads from a tier is always the latest there. So one buffer
/// holds that one: from its `put`, or fetched as soon as the one after it is taken.
template <class Codec, class Bytes = std::vector<std::byte>>
class file_slots {
 public:
  static constexpr bool is_in_file = true;

  file_slots(const file_path& folder, Codec coder, bool overlaps)
      : coder_{std::move(coder)}, overlaps_{overlaps}, file_{folder, "state"} {}

  void put(std::uint64_t step, const auto& state) {
    settle();
    buffer_.clear();
    coder_.encode(state, buffer_);
    start(step, true, overlaps_);
  }

  void get(std::uint64_t step, auto& state) {
    settle();
    if (buffered_ != step) {
      start(step, false, false);
    }
    coder_.decode(std::span<const std::byte>{buffer_}, state);
  }

  void take(std::uint64_t step, auto& state) {
    get(step, state);
    erase(step);
    if (!file_.empty()) {
      start(file_.largest_key(), false, overlaps_);
    }
  }

  void erase(std::uint64_t step) {
    settle();
    file_.erase(step);
  }

 private:
  static constexpr std::uint64_t no_step = ~std::uint64_t{0};

  /// Writes the buffer, or reads it. Until `settle`, the file and the buffer belong to the thread
  /// that does so.
  void start(std::uint64_t step, bool is_write, bool in_background) {
    if (!is_write) {
      file_.fit(step, buffer_);
    }
    buffered_ = step;
    is_write_ = is_write;
    if (!in_background || !thread_.start<&file_slots::transfer>(this)) {
      transfer();
      settle();
    }
  }

  void transfer() noexcept {
    failure_ = memwall::detail::exception_from([this] {
      if (is_write_) {
        file_.write(buffered_, buffer_);
      } else {
        file_.read(buffered_, buffer_);
      }
    });
  }

  /// Waits for the transfer, and throws if it failed.
  void settle() {
    thread_.join();
    if (failure_) {
      buffered_ = no_step;
      std::rethrow_exception(std::exchange(failure_, nullptr));
    }
  }

  Codec coder_;
  bool overlaps_;
  record_file<Codec> file_;
  Bytes buffer_;
  std::uint64_t buffered_ = no_step;  ///< The step whose state the buffer holds.
  bool is_write_ = false;
  std::exception_ptr failure_;
  memwall::detail::background_thread thread_;  ///< Last, so that it is joined before the rest go.
};

/// Each call does all its work, since the run of a graph has the thread that overlaps them. Raw
/// values go straight between the arena and the file, and encoded ones through one buffer.
template <class Codec>
class value_file {
 public:
  const bool overlaps;

  value_file(const file_path& folder, Codec coder, bool is_overlapped)
      : overlaps{is_overlapped}, coder_{std::move(coder)}, file_{folder, "node"} {}

  void put(std::uint64_t node, const graph_value& value) {
    if constexpr (is_raw) {
      file_.write(node, value);
    } else {
      buffer_.clear();
      coder_.encode(value, buffer_);
      file_.write(node, buffer_);
    }
  }

  void get(std::uint64_t node, graph_value& value) {
    if constexpr (is_raw) {
      file_.read(node, value);
    } else {
      file_.fit(node, buffer_);
      file_.read(node, buffer_);
      coder_.decode(std::span<const std::byte>{buffer_}, value);
    }
  }

  void take(std::uint64_t node, graph_value& value) {
    get(node, value);
    erase(node);
  }

  void erase(std::uint64_t node) { file_.erase(node); }

 private:
  static constexpr bool is_raw = std::same_as<Codec, raw_codec<>>;

  Codec coder_;
  record_file<Codec> file_;
  std::vector<std::byte> buffer_;
};

}  // namespace memwall::pebbling::detail
