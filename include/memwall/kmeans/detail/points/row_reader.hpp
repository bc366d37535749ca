#pragma once

#include <memwall/core/detail/prefetch.hpp>
#include <memwall/kmeans/detail/workspace.hpp>

namespace memwall::kmeans::detail {

using memwall::detail::prefetch_bytes;

template <class Element>
[[gnu::noinline]] point_set points_of(matrix_view<const Element> points, const context& run,
                                      std::span<const double> weights, bool spherical) {
  point_set all{
      .source{reinterpret_cast<const std::byte*>(points.data()), points.rows(), points.cols(),
              points.row_stride() * sizeof(Element), points.col_stride() * sizeof(Element)},
      .element_bytes = sizeof(Element),
      .digits = std::numeric_limits<Element>::digits,
      .is_whole = std::numeric_limits<Element>::is_integer,
      .spherical = spherical,
      .weights = weights};
  simd::dispatch(run.detail_isa(), [&](auto target) {
    all.read = row_reader_for(target, Element{});
    if constexpr (sizeof(Element) == 1) {
      const bool fits = all.cols >= code_padding && all.cols <= 32768;  // Squares sum in 31 bits.
      all.encode_bytes = fits ? byte_encoder_for(target, Element{}) : nullptr;
    }
  });
  return all;
}

inline point_set points_of(const double_matrix& rows, const workspace& work,
                           bool spherical = false) {
  return points_of<double>(rows.view(), work.run, {}, spherical);
}

inline row_list listed(const buffer<std::size_t>& rows) noexcept {
  return {0, rows.size(), rows.data()};
}

/// `count` of `rows`, at even intervals. They repeat if there are fewer.
[[gnu::noinline]] inline buffer<std::size_t> spread_rows(std::size_t rows, std::size_t count) {
  buffer<std::size_t> taken(count);
  for (std::size_t at = 0; at < count; ++at) {
    taken[at] = (at * (rows / count)) + (at * (rows % count) / count);
  }
  return taken;
}

inline void prefetch(const point_set& points, std::size_t row) noexcept {
  if (points.source.col_stride() == points.element_bytes) {
    prefetch_bytes(&points.source(points.source_row(row), 0), points.row_bytes());
  }
}

/// Prefetches the rows of a list some way ahead of their use, which the hardware cannot foresee.
template <class Rows>
class look_ahead {
 public:
  /// `prefetch(source, row)` asks for about `row_bytes`.
  look_ahead(const Rows& source, row_list rows, std::size_t row_bytes) noexcept
      : source_{source}, rows_{rows}, lead_{std::clamp<std::size_t>(6144 / row_bytes, 2, 32)} {}

  /// The rows before `end` are about to be used.
  void advance_to(std::size_t end) noexcept {
    for (const std::size_t last = std::min(end + lead_, rows_.size); asked_ < last; ++asked_) {
      prefetch(source_, rows_[asked_]);
    }
  }

 private:
  const Rows& source_;
  row_list rows_;
  std::size_t lead_;
  std::size_t asked_ = 0;
};

/// Reads the rows of a `point_set` as doubles, for one worker, and counts the bytes for the ledger.
class row_reader {
 public:
  row_reader() = default;

  /// Each row has room for `spare_cols` more, which reading leaves alone.
  [[gnu::noinline]] row_reader(const point_set& points, const workspace& work, std::size_t worker,
                               std::size_t spare_cols = 0)
      : done{&work.tallies[worker]},
        points_{&points},
        kernels_{&work.kernels},
        batch_{std::clamp<std::size_t>(2048 / points.cols, 1, point_set::most_batch)},
        stride_{round_up(points.cols + spare_cols, double_padding)},
        values_((batch_ + (points.spherical ? 1 : 0)) * stride_) {}

  /// Calls `body(first, batch)` for each batch of `rows`, whose first is `rows[first]`.
  [[gnu::noinline]] void for_each_batch(row_list rows,
                                        function_ref<void(std::size_t, row_batch)> body) {
    look_ahead ahead{*points_, rows, points_->row_bytes()};
    const bool is_foreseeable = rows.listed == nullptr && points_->chosen == nullptr;
    for (std::size_t first = 0; first < rows.size; first += batch_) {
      const std::size_t end = std::min(first + batch_, rows.size);
      if (!is_foreseeable) {
        ahead.advance_to(end);
      }
      body(first, read(rows.part(first, end - first)));
    }
  }

  /// Calls `body(at, values)` for each `rows[at]`.
  template <class Body>
  void for_each(row_list rows, const Body& body) {
    for_each_batch(rows, [&](std::size_t first, row_batch batch) {
      for (std::size_t at = 0; at < batch.count; ++at) {
        body(first + at, batch[at]);
      }
    });
  }

  /// Good until the next read.
  const double* operator[](std::size_t row) { return read({row, 1})[0]; }

  work_counts* done = nullptr;

 private:
  [[gnu::noinline]] row_batch read(row_list rows) {
    const point_set& points = *points_;
    const row_batch batch{values_.data(), rows.size, stride_};
    if (points.chosen == nullptr && (rows.listed == nullptr || points.offset == 0)) {
      points.read(points.source, {points.offset + rows.first, rows.size, rows.listed}, batch);
    } else {
      std::array<std::size_t, point_set::most_batch> sources;
      for (std::size_t at = 0; at < rows.size; ++at) {
        sources[at] = points.source_row(rows[at]);
      }
      points.read(points.source, {0, rows.size, sources.data()}, batch);
    }
    done->add_read(rows.size * points.row_bytes(), rows.listed == nullptr ? 1 : rows.size);
    for (std::size_t at = 0; points.spherical && at < rows.size; ++at) {
      std::fill(batch[at] + points.cols, batch[at + 1], 0.0);
      const double norm = kernels_->squared_distance(batch[at], batch[batch_], points.stride());
      kernels_->multiply_row(batch[at], stride_, 1 / std::sqrt(norm));
    }
    return batch;
  }

  const point_set* points_ = nullptr;
  const kernel_table* kernels_ = nullptr;
  std::size_t batch_ = 0;
  std::size_t stride_ = 0;
  buffer<double> values_;  ///< For spherical points, ends with a row of zeros.
};

[[gnu::noinline]] inline double_matrix copy_rows(const workspace& work, const point_set& points,
                                                 row_list rows, std::size_t worker = 0) {
  double_matrix copy{rows.size, points.cols};
  row_reader{points, work, worker}.for_each(rows, [&](std::size_t at, const double* values) {
    std::copy_n(values, points.cols, copy[at]);
  });
  return copy;
}

/// Of rows that are contiguous.
[[gnu::noinline]] inline double_matrix copy_of(matrix_view<const double> rows) {
  double_matrix copy{rows.rows(), rows.cols()};
  for (std::size_t row = 0; row < rows.rows(); ++row) {
    std::copy_n(&rows(row, 0), rows.cols(), copy[row]);
  }
  return copy;
}

}  // namespace memwall::kmeans::detail
