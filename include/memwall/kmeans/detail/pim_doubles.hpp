#pragma once

// For points that the grid is too coarse for. The DPUs hold them as doubles and label them with the
// software floating point of their run-time library. The host does the rest of its own fit.

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <memwall/kmeans/detail/pim_layout.hpp>
#include <memwall/kmeans/detail/screen.hpp>
#include <memwall/pim/detail/transfer_time.hpp>
#include <memwall/pim/dpu_set.hpp>
#include <span>
#include <vector>

namespace memwall::kmeans::detail::dpu {

/// The kernel, and the host's side of it. Rows stream through WRAM in pieces, whose DMA is small
/// beside the arithmetic.
class double_program {
 public:
  double_program(const pim::options& settings, const problem& given)
      : dpus_{settings}, at_{given}, piece_{std::min<std::size_t>(at_.dimensions, 16)} {
    if (!dpus_.traits().has_floats) {
      refuse("this device has no floating point; fit on the host");
    }
    if (most_points() < at_.share) {
      refuse("a DPU's MRAM cannot hold its share as doubles; use more DPUs");
    }
    points_ = dpus_.allocate_mram<double>(at_.share * at_.dimensions);
    centroids_ = dpus_.allocate_mram<double>(at_.clusters * at_.dimensions);
    labels_ = dpus_.allocate_mram<std::uint64_t>(at_.share);
    point_pieces_ = dpus_.allocate_wram<double>(dpus_.tasklets() * piece_);
    centroid_pieces_ = dpus_.allocate_wram<double>(dpus_.tasklets() * piece_);
    own_labels_ = dpus_.allocate_wram<std::uint64_t>(dpus_.tasklets());
    point_count_ = dpus_.make_mailbox<std::uint32_t>();
  }

  [[nodiscard]] const problem& at() const noexcept { return at_; }
  pim::usage take_spent() noexcept { return dpus_.take_spent(); }

  /// What one DPU has room for.
  [[nodiscard]] std::size_t most_points() const noexcept {
    const std::size_t words = dpus_.traits().mram_size.count() / sizeof(double);
    return (words - std::min(words, at_.clusters * at_.dimensions)) / (at_.dimensions + 1);
  }

  /// Gives each DPU in turn its share.
  void distribute(context& run, const point_set& points) {
    std::vector<double> values;
    values.reserve(points.rows * points.cols);
    std::vector<std::uint32_t> counts(dpus_.size());
    row_reader{points, run, 0}.for_each({0, points.rows},
                                        [&](std::size_t row, const double* point) {
                                          values.insert(values.end(), point, point + points.cols);
                                          ++counts[row / at_.share];
                                        });
    dpus_.scatter(points_, values);
    dpus_.scatter(point_count_.slot, counts);
  }

  /// `optional` goes to `dpu_set::launch`.
  void assign(std::span<const double> centroids, std::span<std::uint32_t> labels,
              auto&... optional) {
    dpus_.broadcast(centroids_, centroids);
    dpus_.launch([this](pim::tasklet& t) { return label_points(t); }, optional...);
    const std::vector<std::uint64_t> found = dpus_.gather(labels_);
    std::ranges::transform(std::span{found}.first(labels.size()), labels.begin(),
                           [](std::uint64_t label) { return static_cast<std::uint32_t>(label); });
  }

  // What the transfers of those two would take with other DPUs and shares.

  [[nodiscard]] seconds distribute_transfers(std::size_t dpus, std::size_t share) const {
    return moving(dpus_.traits().scatter, dpus, (share * at_.dimensions) + 1);
  }
  [[nodiscard]] seconds assign_transfers(std::size_t dpus, std::size_t share) const {
    return moving(dpus_.traits().broadcast, dpus, centroids_.size()) +
           moving(dpus_.traits().gather, dpus, share);
  }

 private:
  [[noreturn]] static void refuse(const char* reason) {
    fail("kmeans::on_pim: a 15-bit grid over the widest column, with any far values in it, is too ",
         "coarse for these clusters, and ", reason);
  }

  [[nodiscard]] seconds moving(const pim::host_link& link, std::size_t dpus,
                               std::size_t words) const {
    return pim::detail::transfer_time(dpus_.traits(), link, dpus, bytes{8 * words});
  }

  double add_squares(pim::tasklet& t, std::size_t count, double sum) const {
    for (const std::size_t i : t.loop(count)) {
      const double value = t.load(t.own(point_pieces_), i);
      const double gap = t.subtract(value, t.load(t.own(centroid_pieces_), i));
      sum = t.add(sum, rounded_product(t.multiply(gap, gap), 1));
    }
    return sum;
  }

  pim::program label_points(pim::tasklet& t) const {
    const std::size_t cols = at_.dimensions;
    for (const std::size_t row : t.loop(t.id(), t.receive(point_count_), t.count())) {
      std::uint64_t least = t.move(farthest);  // The bits of a square order as it does.
      for (const std::size_t label : t.loop(at_.clusters)) {
        double square = 0;
        for (const std::size_t first : t.loop(0, cols, piece_)) {
          const std::size_t count = std::min(piece_, cols - first);
          co_await t.read(points_.subspan((row * cols) + first, count), t.own(point_pieces_));
          co_await t.read(centroids_.subspan((label * cols) + first, count),
                          t.own(centroid_pieces_));
          square = add_squares(t, count, square);
        }
        if (t.less(std::bit_cast<std::uint64_t>(square), least)) {
          least = t.move(std::bit_cast<std::uint64_t>(square));
          t.store(t.own(own_labels_), 0, label);
        }
      }
      co_await t.write(t.own(own_labels_), labels_.subspan(row, 1));
    }
  }

  pim::dpu_set dpus_;
  problem at_;
  std::size_t piece_;
  pim::mram_span<double> points_, centroids_;
  pim::mram_span<std::uint64_t> labels_;
  pim::wram_span<double> point_pieces_, centroid_pieces_;
  pim::wram_span<std::uint64_t> own_labels_;
  pim::mailbox<std::uint32_t> point_count_;
};

}  // namespace memwall::kmeans::detail::dpu
