#pragma once

#include <memwall/kmeans/detail/pim/grid_program.hpp>

namespace memwall::kmeans::detail::dpu {

/// Lloyd's algorithm in fixed point. The centroids are codes, held as doubles.
template <class Dpus>
class grid_backend : public backend {
 public:
  /// `encoded` are the codes of the points that `host` has distributed.
  grid_backend(restart&& begun, grid_program<Dpus>& host, const grid& scale,
               const buffer<code>& encoded, pim_report& report)
      : backend{std::move(begun)},
        host_{host},
        scale_{scale},
        codes_{points_of_codes(encoded, centroids.cols(), host.at.point_stride)},
        report_{report} {
    centroids = scale.to_steps(std::move(centroids));
    least_move = least_move < 0 ? least_move : least_move / scale.step / scale.step;
  }

  bool assign(bool /*may_be_last*/) override {
    if (std::exchange(is_stale, false)) {
      host_.assign(centroids, {shifts.data(), passes++ == 0 ? 0 : shifts.size()});
    }
    for (std::size_t at = centroids.cols(); at < host_.totals.size(); at += host_.at.sum_stride) {
      if (host_.totals[at] == 0) {
        return true;
      }
    }
    return false;
  }

  /// Means are rounded to the grid, halves up. An empty cluster keeps its centroid.
  outcome update(const buffer<refill>& chosen) override {
    const std::size_t cols = centroids.cols();
    const buffer<std::int64_t> totals = host_.totals;
    for (const auto& [cluster, point] : chosen) {
      for (std::size_t col = 0; col <= cols; ++col) {
        const auto part = col < cols ? static_cast<std::int64_t>(point->values[col]) : 1;
        totals[(point->label * (cols + 1)) + col] -= part;
        totals[(cluster * (cols + 1)) + col] += part;
      }
    }
    double_matrix means = centroids;
    for (std::size_t cluster = 0; cluster < means.rows(); ++cluster) {
      const std::int64_t* const sums = &totals[cluster * (cols + 1)];
      for (std::size_t col = 0; col < cols && sums[cols] > 0; ++col) {
        means[cluster][col] = static_cast<code>((sums[col] + (sums[cols] / 2)) / sums[cols]);
      }
    }
    return move_to(means);
  }

  /// The host gathers the labels, and chooses among the points' codes.
  void find_farthest(farthest_points& farthest_ones) override {
    const std::vector<std::uint32_t> labels = host_.labels(codes_.rows);
    timed(report_.host_time,
          [&] { farthest_ones.add(data.work, codes_, centroids, labels.data()); });
  }

  /// The inertia is that of the points as they were given.
  void describe(result& fitted) override {
    assign(true);
    report_.passes += host_.dpus.take_spent();
    fitted.labels = host_.labels(codes_.rows);
    report_.loading += host_.dpus.take_spent();
    const double_matrix values = scale_.to_values(centroids);
    cluster_summary summary{data, values};
    summary.add(data.points, fitted.labels.data());
    summary.describe(fitted);
  }

  std::uint64_t passes = 0;

 protected:
  outcome move_to(const double_matrix& means) {
    for (std::size_t cluster = 0; cluster < means.rows(); ++cluster) {
      place(cluster, means[cluster]);
    }
    return outcome_of_shifts();
  }

  grid_program<Dpus>& host_;
  const grid& scale_;

 private:
  point_set codes_;
  pim_report& report_;
};

}  // namespace memwall::kmeans::detail::dpu
