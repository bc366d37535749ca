#pragma once

#include <cstdint>
#include <memwall/core/detail/numeric.hpp>
#include <memwall/hardware/context.hpp>

namespace memwall::detail {

/// What one worker has done, until the calling thread reports it. Sizes are in bytes.
struct alignas(64) work_counts {
  std::uint64_t read = 0;  ///< Of the data that a pass goes through.
  std::uint64_t reads = 0;
  std::uint64_t written = 0;
  std::uint64_t writes = 0;
  std::uint64_t reread = 0;  ///< Of the smaller data that each step meets again.
  std::uint64_t operations = 0;

  /// `size` is that of all the `transfers` together.
  void add_read(std::uint64_t size, std::uint64_t transfers = 1) noexcept {
    read += size;
    reads += transfers;
  }
  void add_write(std::uint64_t size, std::uint64_t transfers = 1) noexcept {
    written += size;
    writes += transfers;
  }
  void add(const work_counts& other) noexcept {
    add_read(other.read, other.reads);
    add_write(other.written, other.writes);
    reread += other.reread;
    operations += other.operations;
  }

  /// The sizes are the working sets of those two kinds of data.
  void report(const context& run, std::uint64_t data_bytes, std::uint64_t reread_bytes) const {
    run.read(working_set_of(data_bytes), bytes{read}, reads);
    run.write(working_set_of(data_bytes), bytes{written}, writes);
    run.read(working_set_of(reread_bytes), bytes{reread}, divide_up(reread, reread_bytes));
    run.compute(host_processor, operations);
  }
};

}  // namespace memwall::detail
