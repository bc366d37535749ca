#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <memwall/hardware/run_argument.hpp>
#include <memwall/kmeans/detail/labeller.hpp>
#include <memwall/kmeans/detail/summary.hpp>
#include <memwall/kmeans/detail/survey.hpp>
#include <memwall/kmeans/model.hpp>
#include <memwall/kmeans/points.hpp>
#include <span>
#include <string_view>
#include <vector>

namespace memwall::kmeans {

/// For each point, its nearest centroid and the Euclidean distance to it.
struct matches {
  std::vector<std::uint32_t> labels;
  std::vector<double> distances;
};

namespace detail {

/// A model and some points, both checked.
class query {
 public:
  template <class Element, class... Optional>
  query(std::string_view caller, const model& fitted, matrix_view<const Element> given,
        Optional&... optional)
      : run_{caller, optional...},
        centroids_{checked_matrix(caller, fitted, given.cols())},
        points_{points_of(given, run_, {}, fitted.spherical)},
        magnitude_{
            checked_magnitude(run_, points_of<double>(centroids_.view(), run_), "the centroids")} {
    if (points_.rows > 0) {
      magnitude_ = std::max(magnitude_, checked_magnitude(run_, points_));
    }
  }

  std::vector<std::uint32_t> labels() {
    std::vector<std::uint32_t> found(points_.rows);
    in_stages([&](const point_set& some, std::size_t first) {
      label_once(run_, some, centroids_, magnitude_, {&found[first], some.rows});
    });
    return found;
  }

  matches nearest() {
    matches found{std::vector<std::uint32_t>(points_.rows), std::vector<double>(points_.rows)};
    in_stages([&](const point_set& some, std::size_t first) {
      const std::span labels{&found.labels[first], some.rows};
      label_once(run_, some, centroids_, magnitude_, labels);
      run_.share(some.rows, some.block_rows(), [&](block part) {
        for_each_own_distance(run_, some, centroids_, labels, part,
                              [&](std::size_t row, double square, const double* point) {
                                found.distances[first + row] =
                                    root_of(square, point, centroids_[labels[row]], some.cols);
                              });
      });
    });
    return found;
  }

  std::vector<double> distances() {
    const std::size_t clusters = centroids_.rows();
    std::vector<double> found(points_.rows * clusters);
    in_stages([&](const point_set& some, std::size_t first) {
      run_.share(some.rows, point_set::most_batch,
                 [&](block part) { measure(some, part, &found[(first + part.first) * clusters]); });
    });
    return found;
  }

  template <class Ledger>
  void report(Ledger& book) const {
    run_.report(book, points_.rows * (points_.row_bytes() + 4),
                centroids_.rows() * centroids_.cols() * sizeof(float));
  }

 private:
  static matrix_view<const double> checked_matrix(std::string_view caller, const model& fitted,
                                                  std::size_t cols) {
    if (fitted.clusters() == 0 || fitted.clusters() > std::numeric_limits<std::int32_t>::max() ||
        fitted.centroids.size() % fitted.dimensions != 0) {
      fail(caller, ": the model has ", fitted.centroids.size(), " values for ", fitted.dimensions,
           " dimensions; they must make from 1 to 2^31 - 1 whole centroids");
    }
    if (cols != fitted.dimensions) {
      fail(caller, ": the points have ", cols, " columns; the model's have ", fitted.dimensions);
    }
    check_shape(caller, 1, cols);
    return fitted.matrix();
  }

  /// Calls `stage(some, first)` for runs of rows, and the observer after each.
  template <class Stage>
  void in_stages(const Stage& stage) {
    const std::size_t size = 256 * std::max(points_.block_rows(), 4 * run_.workers());
    for (std::size_t first = 0; first < points_.rows; first += size) {
      const point_set some = points_.range(first, std::min(size, points_.rows - first));
      stage(some, first);
      if (!run_.notify("points", first + some.rows, points_.rows)) {
        fail<cancelled>(run_.caller, ": the observer cancelled it");
      }
    }
  }

  void measure(const point_set& some, block part, double* out) {
    const std::size_t clusters = centroids_.rows();
    double_table rows{part.size, some.cols};
    row_reader{some, run_, part.worker}.for_each(
        {part.first, part.size},
        [&](std::size_t at, const double* point) { std::copy_n(point, some.cols, rows[at]); });
    for (std::size_t cluster = 0; cluster < clusters; ++cluster) {
      for (std::size_t at = 0; at < part.size; ++at) {
        const double square =
            run_.kernels.squared_distance(rows[at], centroids_[cluster], rows.stride());
        out[(at * clusters) + cluster] = root_of(square, rows[at], centroids_[cluster], some.cols);
      }
    }
    work& done = run_.work_of(part.worker);
    done.add_write(part.size * clusters * sizeof(double));
    done.centroids_read += clusters * some.cols * sizeof(double);
    done.operations += 3 * part.size * clusters * some.cols;
  }

  context run_;
  double_table centroids_;
  point_set points_;
  double magnitude_;
};

}  // namespace detail

/// Each point's nearest centroid, as `fit` would label it. The points need not have the element
/// that was fitted.
template <point_matrix Points, run_argument... Optional>
std::vector<std::uint32_t> predict(const model& fitted, const Points& points,
                                   Optional&&... optional) {
  const matrix_view<const memwall::detail::element_of<Points>> data{points};
  detail::query asked{"kmeans::predict", fitted, data, optional...};
  auto labels = asked.labels();
  asked.report(memwall::detail::ledger_in(optional...));
  return labels;
}

/// `predict`, with the distances. Their squares sum to the points' inertia.
template <point_matrix Points, run_argument... Optional>
matches nearest(const model& fitted, const Points& points, Optional&&... optional) {
  const matrix_view<const memwall::detail::element_of<Points>> data{points};
  detail::query asked{"kmeans::nearest", fitted, data, optional...};
  auto found = asked.nearest();
  asked.report(memwall::detail::ledger_in(optional...));
  return found;
}

/// The Euclidean distances, computed in double: for each point, a row with one for each centroid.
template <point_matrix Points, run_argument... Optional>
std::vector<double> distances(const model& fitted, const Points& points, Optional&&... optional) {
  const matrix_view<const memwall::detail::element_of<Points>> data{points};
  detail::query asked{"kmeans::distances", fitted, data, optional...};
  auto found = asked.distances();
  asked.report(memwall::detail::ledger_in(optional...));
  return found;
}

}  // namespace memwall::kmeans
