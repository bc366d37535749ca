#pragma once

#include <memwall/kmeans/detail/distance/quantised.hpp>

namespace memwall::kmeans::detail {

/// For few dimensions or few centroids: a point in each lane. Packed tiles are searched by dot
/// products of 16 bits, and others by differences in float.
class narrow_filter final : public distance_filter {
 public:
  /// It keeps packed tiles of as many leading rows as `spare_bytes` hold. The points that those
  /// leave in doubt are read again.
  [[gnu::cold]] narrow_filter(const workspace& work, const point_set& points, double magnitude,
                              std::size_t spare_bytes)
      : distance_filter{{work, points, magnitude, true}},
        work_{work},
        points_{points},
        tile_size_{divide_up(points.cols, 2) * tile_points},
        scales_(std::min(divide_up(points.rows, tile_points), spare_bytes / packed_bytes())),
        packed_{buffer<std::int32_t>::uninitialised((scales_.size() * tile_size_) + tile_lead)},
        scratch_(work.workers) {
    for (std::size_t worker = 0; worker < scratch_.size(); ++worker) {
      scratch_[worker].reader = {points, work, worker};
      scratch_[worker].rows.resize(tile_points * points.stride());
      scratch_[worker].tile.resize(tile_points * round_up(points.cols, 4));
    }
    work.for_each_block(scales_.size(), points.block_rows() / tile_points, [&](block part) {
      scratch& own = scratch_[part.worker];
      for (std::size_t tile = part.first; tile < part.end(); ++tile) {
        const std::size_t first = tile * tile_points;
        const float length = make_tile({first, std::min(tile_points, points.rows - first)}, own);
        scales_[tile] = work.kernels.pack_tile(own.tile.data(), points.cols, length,
                                               &packed_[tile * tile_size_]);
      }
      count_packed(own, {part.first, part.size}, written);
    });
  }

  static bool suits(std::size_t cols, std::size_t clusters) noexcept {
    return cols <= 8 || (cols <= 128 && cols * clusters <= 1024);
  }

  void set_centroids(const double_matrix& centroids) override {
    centroids_ = &centroids;
    // Each row's padding is overwritten by the next row.
    floats_.resize((centroids.rows() * centroids.cols()) + double_padding);
    units.convert(centroids[0], centroids.rows(), floats_.data(), centroids.cols());
    if (!scales_.empty()) {
      codes_.set(work_, units, centroids);
    }
  }

  nearest_bounds find_nearest(row_list rows, std::size_t worker) override {
    scratch& own = scratch_[worker];
    const nearest_bounds out = own.found.for_rows(rows.size);
    const std::size_t kept =
        rows.listed == nullptr
            ? std::min(rows.size, left_of(scales_.size() * tile_points, rows.first))
            : 0;
    own.doubtful.clear();
    for (std::size_t first = 0; first < kept; first += tile_points) {
      const std::size_t tile = rows[first] / tile_points;
      for_each_doubt(work_.kernels.nearest_in_packed(&packed_[tile * tile_size_], scales_[tile],
                                                     codes_.table, out.from(first)),
                     std::min(tile_points, kept - first),
                     [&](std::size_t at) { own.doubtful.push_back(rows[first + at]); });
    }
    search_in_float(rows.part(kept, rows.size - kept), out.from(kept), own);

    const nearest_bounds again = own.again.for_rows(own.doubtful.size());
    search_in_float(listed(own.doubtful), again, own);
    for (std::size_t at = 0; at < own.doubtful.size(); ++at) {
      const std::size_t place = own.doubtful[at] - rows.first;
      out.labels[place] = again.labels[at];
      out.upper[place] = again.upper[at];
      out.lower[place] = again.lower[at];
    }
    if (tally* const done = own.reader.done) {
      count_packed(own, {rows.first / tile_points, divide_up(kept, tile_points)},
                   tally::access::read);
      count_search(*done, kept, true);
      count_search(*done, rows.size - kept + own.doubtful.size(), false);
      nearest_buffer::count(*done, rows.size);
    }
    return out;
  }

 private:
  struct alignas(64) scratch {
    row_reader reader;
    buffer<float> rows;
    buffer<float> tile;
    buffer<std::size_t> doubtful;
    nearest_buffer found, again;
  };

  [[nodiscard]] std::size_t packed_bytes() const noexcept {
    return (tile_size_ * sizeof(std::int32_t)) + sizeof(tile_scale);
  }

  void count_packed(const scratch& own, row_list tiles, tally::access kind) const {
    if (tally* const done = own.reader.done) {
      done->touch_rows(array_id::codes, tiles, {tile_size_ * sizeof(std::int32_t)}, kind);
      done->touch_rows(array_id::scales, tiles, {sizeof(tile_scale)}, kind);
    }
  }

  /// Each four vectors of points go through all the centroids, and are read again for each.
  [[gnu::noinline]] void count_search(tally& done, std::size_t count, bool is_packed) const {
    const std::size_t clusters = centroids_->rows();
    const std::size_t cols = points_.cols;
    const std::size_t table =
        clusters * (is_packed ? round_up(2 * cols, line_bytes) + 8 : 4 * cols);
    const std::size_t point = is_packed ? 2 * round_up(cols, 2) : 4 * cols;
    done.touch(array_id::table, divide_up(count, 32) * table, table);
    done.reread(count * (clusters - 1) * point, 32 * point);
    done.operations += count * operations::in_lanes(clusters, cols, is_packed);
  }

  /// Returns the greatest length. The lanes beyond `rows` hold zeros.
  [[gnu::noinline]] float make_tile(row_list rows, scratch& own) const {
    const std::size_t stride = points_.stride();
    own.reader.for_each_batch(rows, [&](std::size_t first, row_batch batch) {
      units.convert(batch.values, batch.count, &own.rows[first * stride], stride);
    });
    std::fill(own.rows.data() + (rows.size * stride), own.rows.end(), 0.0F);
    if (tally* const done = own.reader.done) {
      const std::size_t both = (own.rows.size() + own.tile.size()) * sizeof(float);
      done->sweep(array_id::floats, own.rows.size() * sizeof(float), written);
      done->sweep(array_id::tile, own.tile.size() * sizeof(float), written);
      done->reread(both, both);
      done->operations += tile_points * operations::make_tile(stride);
    }
    return work_.kernels.make_tile(own.rows.data(), stride, points_.cols, own.tile.data());
  }

  /// Calls `doubt(at)` for each of the first `count` points that is `doubtful`.
  template <class Doubt>
  static void for_each_doubt(std::uint64_t doubtful, std::size_t count, const Doubt& doubt) {
    doubtful &= ~std::uint64_t{0} >> (tile_points - count);
    for (; doubtful != 0; doubtful &= doubtful - 1) {
      doubt(static_cast<std::size_t>(std::countr_zero(doubtful)));
    }
  }

  void search_in_float(row_list rows, nearest_bounds out, scratch& own) const {
    for (std::size_t first = 0; first < rows.size; first += tile_points) {
      const row_list some = rows.part(first, std::min(tile_points, rows.size - first));
      const float length = make_tile(some, own);
      const std::uint64_t doubtful = work_.kernels.nearest_in_tile(
          own.tile.data(), length, {floats_.data(), centroids_->rows(), points_.cols},
          out.from(first));
      for_each_doubt(doubtful, some.size, [&](std::size_t at) {
        out.labels[first + at] = static_cast<std::uint32_t>(
            nearest_exactly(work_.kernels, own.reader[some[at]], *centroids_, centroids_->rows(),
                            [](std::size_t cluster) { return cluster; }));
        out.lower[first + at] = 0;
        if (tally* const done = own.reader.done) {
          count_distances(*done, centroids_->rows(), *centroids_);
        }
      });
    }
  }

  const workspace& work_;
  const point_set& points_;
  std::size_t tile_size_;  ///< Packed, in pairs.
  buffer<tile_scale> scales_;
  buffer<std::int32_t> packed_;
  std::vector<scratch> scratch_;
  const double_matrix* centroids_ = nullptr;
  buffer<float> floats_;
  quantised_centroids codes_;
};

}  // namespace memwall::kmeans::detail
