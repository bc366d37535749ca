#pragma once

#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <future>
#include <memwall/pebbling/codec.hpp>
#include <memwall/pebbling/detail/scratch_file.hpp>
#include <memwall/pebbling/store.hpp>
#include <optional>
#include <set>
#include <span>
#include <utility>
#include <vector>

namespace memwall::pebbling {
namespace detail {

/// The next checkpoint that a schedule reads from a tier is always the latest there. So one buffer
/// holds that one: from its `put`, or fetched as soon as the one after it is taken.
template <class State, class Codec>
class file_slots {
 public:
  file_slots(const std::filesystem::path& folder, Codec coder, bool overlaps)
      : file_{folder}, coder_{std::move(coder)}, overlaps_{overlaps} {}

  void put(std::uint64_t step, const State& state) {
    settle();
    buffer_.clear();
    coder_.encode(state, buffer_);
    buffered_ = step;
    steps_.insert(step);
    start([this, step] { file_.write(step, buffer_); });
  }

  void get(std::uint64_t step, State& state) {
    settle();
    if (buffered_ != step) {
      file_.read(step, buffer_);
      buffered_ = step;
    }
    coder_.decode(std::span<const std::byte>{buffer_}, state);
  }

  void take(std::uint64_t step, State& state) {
    get(step, state);
    steps_.erase(step);
    buffered_ = steps_.empty() ? std::nullopt : std::optional{*steps_.rbegin()};
    start([this, step, next = buffered_] {
      file_.remove(step);
      if (next) {
        file_.read(*next, buffer_);
      }
    });
  }

  void erase(std::uint64_t step) {
    settle();
    steps_.erase(step);
    file_.remove(step);
  }

 private:
  /// Until `settle`, the file and the buffer are the job's.
  template <class Job>
  void start(const Job& job) {
    if (overlaps_) {
      job_ = std::async(std::launch::async, job);
    } else {
      job();
    }
  }

  /// Throws whatever the job threw.
  void settle() {
    if (job_.valid()) {
      job_.get();
    }
  }

  scratch_file file_;
  Codec coder_;
  bool overlaps_;
  std::vector<std::byte> buffer_;
  std::optional<std::uint64_t> buffered_;
  std::set<std::uint64_t> steps_;
  std::future<void> job_;  ///< Last, so that its destructor waits before the others run.
};

}  // namespace detail

struct file_options {
  bool overlaps = true;  ///< Another thread writes and prefetches while yours computes.
};

/// Checkpoints on the disk of `folder`, in a file with no name: it goes however the process ends.
/// A failure throws `file_error`, at the latest when the checkpoint is next needed.
template <class Codec = raw_codec<>>
class in_files {
 public:
  /// The states' worth of RAM that it holds.
  static constexpr std::uint64_t buffers = 1;

  explicit in_files(std::filesystem::path folder, const file_options& given = {})
      : in_files(std::move(folder), Codec{}, given) {}

  in_files(std::filesystem::path folder, Codec coder, const file_options& given = {})
      : folder_{std::move(folder)}, coder_{std::move(coder)}, overlaps_{given.overlaps} {}

  template <checkpointable State>
  [[nodiscard]] auto open(const State& first) const {
    static_assert(state_codec<Codec, State>,
                  "in_files needs a state_codec for this state, such as raw_codec{&type::member}");
    if constexpr (state_codec<Codec, State>) {
      return detail::file_slots<State, Codec>{folder_, coder_, overlaps_};
    } else {
      return in_ram{}.open(first);  // So that no more errors follow that one.
    }
  }

 private:
  std::filesystem::path folder_;
  Codec coder_;
  bool overlaps_;
};

}  // namespace memwall::pebbling
