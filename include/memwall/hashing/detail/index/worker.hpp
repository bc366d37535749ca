#pragma once

#include <memwall/hashing/detail/index/reuse_trace.hpp>
#include <memwall/simd/matrix_product.hpp>

namespace memwall::hashing::detail {

using memwall::detail::divide_up;
using memwall::detail::round_up;
namespace simd = memwall::detail::simd;

/// To start a tile of a product, and to store it.
inline constexpr std::uint64_t tile_instructions = 100;

/// What one worker runs on, and what it has done until the calling thread reports it. The bytes
/// are those of 256-bit kernels on every host.
template <class...>
class alignas(64) basic_worker {
 public:
  std::size_t l1_bytes;
  std::size_t l2_bytes;
  simd::isa set;
  /// Whether `touch` and the like do anything. They never do without a ledger.
  bool is_tracing;

  explicit basic_worker(const context& run)
      : l1_bytes{std::clamp<std::size_t>(run.cache_size(0).count(), 4096, std::size_t{1} << 18)},
        l2_bytes{std::clamp<std::size_t>(run.cache_size(1).count(), 4096, std::size_t{1} << 22)},
        set{run.detail_isa()},
        is_tracing{run.has_ledger()},
        trace_{is_tracing ? std::make_unique<reuse_trace<>>() : nullptr} {}

  /// Scalar work that takes as long as `count` vector instructions. That is twice as many of its
  /// own, since a core starts twice as many instructions as its vector unit does.
  void count_instructions(std::uint64_t count) noexcept {
    operations_ += operations_in_instruction(set) * count;
  }

  /// Vector instructions of 8 lanes. Wider ones are as many fewer.
  void count_vectors(std::uint64_t count) noexcept { operations_ += 16 * count; }

  /// Multiply-adds that each load a float.
  void count_sums(std::uint64_t count) noexcept {
    loaded_ += count * sizeof(float);
    operations_ += 2 * count;
  }

  /// The piece of `size` bytes that lies at `name`, or else is number `part` of what lies there.
  void touch(const void* name, std::uint64_t size, use how = use::read, std::uint64_t part = 0) {
    if (is_tracing && size > 0) {
      trace_->touch(reinterpret_cast<std::uintptr_t>(name) + (part * 0x9E3779B97F4A7C15), size,
                    how);
    }
  }

  /// Reads a stored piece of that pool.
  void touch_stored(const void* start, std::size_t size, std::size_t pool) {
    if (is_tracing && size > 0) {
      trace_->touch(reinterpret_cast<std::uintptr_t>(start), size, use::stored_read, pool);
    }
  }

  /// The same, for a row that may share its first and last lines with its neighbours.
  void touch_row(const void* row, std::size_t size, std::size_t pool = 0) {
    const std::size_t before = reinterpret_cast<std::uintptr_t>(row) % 64;
    if (size > 256 || (before == 0 && size % 64 == 0)) {
      touch_stored(row, before + size, pool);
      return;
    }
    for (std::size_t at = 0; is_tracing && size > 0 && at < before + size; at += 64) {
      touch_stored(static_cast<const char*>(row) - before + at, 64, pool);
    }
  }

  /// Each row of a `padded_matrix`.
  [[gnu::noinline]] void touch_rows(const auto& matrix, use how = use::read) {
    for (std::size_t row = 0; is_tracing && row < matrix.rows(); ++row) {
      touch(matrix[row], matrix.stride() * sizeof(float), how);
    }
  }

  /// The elements of a vector, as one piece.
  void touch_all(const auto& list, use how = use::read) {
    touch(&list, list.size() * sizeof(list[0]), how);
  }

  /// Reads that come `distance` bytes after the last use.
  void reread(std::uint64_t distance, std::uint64_t size, std::uint64_t runs = 1) {
    if (is_tracing) {
      trace_->add(distance, size, runs);
    }
  }

  /// A `packed_factor` of `depth` x `cols` has been filled.
  void count_packing(const void* factor, std::size_t depth, std::size_t cols) {
    count_instructions(depth * cols);
    for_each_panel_block(depth, cols, [&](std::size_t part, std::size_t terms, std::size_t width) {
      touch(factor, terms * width * sizeof(float), use::write, part);
    });
  }

  /// That factor has multiplied `rows` rows, a strip of them at a time. `touch_strip(first, count)`
  /// touches those rows of the left factor and of the result.
  void count_product(const void* factor, std::size_t rows, std::size_t depth, std::size_t cols,
                     memwall::detail::function_ref<void(std::size_t, std::size_t)> touch_strip) {
    const std::size_t strips = divide_up(rows, simd::tile_rows);
    const std::size_t tiles = strips * divide_up(cols, 16);
    loaded_ += tiles * depth * (simd::tile_rows + 16) * sizeof(float);
    operations_ += 2 * strips * simd::tile_rows * depth * round_up(cols, 8);
    count_vectors(tiles * tile_instructions);
    for_each_panel_block(depth, cols, [&](std::size_t part, std::size_t terms, std::size_t width) {
      const std::size_t strip = simd::tile_rows * terms * sizeof(float);
      for (std::size_t row = 0; row < rows; row += simd::tile_rows) {
        // Where the factor takes several passes, each has a part of the same rows.
        if (part == 0) {
          touch_strip(row, std::min(simd::tile_rows, rows - row));
        }
        touch(factor, terms * width * sizeof(float), use::read, part);
      }
      const std::size_t pass = rows * (terms + width) * sizeof(float);
      reread(pass + (terms * width * sizeof(float)), part == 0 ? 0 : pass / 2,
             part == 0 ? 0 : rows);
      reread(strip + (terms * 16 * sizeof(float)), strips * strip * ((width / 16) - 1), 0);
    });
  }

  /// Starts step `number`, from 0, of a series of like steps. To trace all would take longer than
  /// the work, so ever fewer are traced, and each stands for those that follow it, by their
  /// operations. Work that is no such step must first give 0.
  [[gnu::noinline]] void sample(std::uint64_t number) {
    if (trace_ && is_tracing) {
      traced_ = operations_ - settled_at_;
    }
    // The first of a round of steps is unlike the rest, so it takes the second.
    const bool is_early = number < 2 || (number < 128 && std::has_single_bit(number - 1));
    is_tracing = trace_ && (is_early || number % 256 == 129 || traced_ == 0);
    if (is_tracing) {
      const auto all = static_cast<double>(operations_ - std::exchange(settled_at_, operations_));
      trace_->settle(traced_ == 0 ? 1 : all / static_cast<double>(traced_));
    }
  }

  /// Once, at the end. `stored` is the size of all the data that stored pieces belong to.
  [[gnu::cold]] void report(const context& run, std::uint64_t stored,
                            const pool_sizes& pools = {}) {
    if (trace_) {
      sample(0);
      trace_->report(run, stored, pools);
      run.read(place::in_working_set(bytes{64}), bytes{loaded_}, 1);
      run.compute(memwall::detail::host_processor, operations_);
    }
  }

 private:
  /// The blocks in which the product goes through its right factor, if it is tracing.
  void for_each_panel_block(std::size_t depth, std::size_t cols, const auto& visit) const {
    const std::size_t terms =
        is_tracing ? divide_up(depth, divide_up(depth, simd::block_depth)) : 0;
    for (std::size_t part = 0, term = 0; is_tracing && term < depth; term += terms) {
      const std::size_t width = round_up(simd::block_elements / terms, 16);
      for (std::size_t col = 0; col < cols; col += width) {
        visit(part++, terms, std::min(width, round_up(cols - col, 16)));
      }
    }
  }

  std::unique_ptr<reuse_trace<>> trace_;
  std::uint64_t operations_ = 0;
  std::uint64_t loaded_ = 0;      ///< Bytes that go to registers from the nearest cache.
  std::uint64_t settled_at_ = 0;  ///< The operations when the last traced step began.
  std::uint64_t traced_ = 0;      ///< Those of that step.
};

/// A call's context, with its workers.
struct counted_context : context {
  std::vector<worker> workers;

  explicit counted_context(const std::same_as<context> auto& run) : context{run} {
    while (workers.size() < concurrency()) {
      workers.emplace_back(run);
    }
  }

  /// As `worker::report`.
  template <class...>
  void report(std::uint64_t stored, const pool_sizes& pools = {}) {
    for (worker& each : workers) {
      each.report(*this, stored, pools);
    }
  }
};

}  // namespace memwall::hashing::detail
