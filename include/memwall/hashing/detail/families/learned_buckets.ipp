#pragma once

// One table, with a bucket for each centroid. A vector goes to its nearest centroid, and a query to
// those of greatest inner product. All the centroids are as far from the mean, so the two agree.

#include <cmath>
#include <memwall/hashing/detail/families/centroids.hpp>
#include <memwall/hashing/detail/index/searcher.hpp>
#include <memwall/hashing/families.hpp>
#include <numeric>

namespace memwall::hashing {
namespace detail {

/// How many buckets `count` vectors get.
inline std::size_t buckets_for(const learned_buckets& family, std::size_t count) {
  require_within("learned_buckets: iterations", family.iterations, 0, 1000);
  require_within("learned_buckets: buckets", family.buckets, 0, std::size_t{1} << 20);
  const auto usual = static_cast<std::size_t>(2 * std::sqrt(static_cast<double>(count)));
  return std::min(count, family.buckets == 0 ? usual : family.buckets);
}

/// The nearest centroid c is greatest in x.c - c.c / 2. The second term is the last column of
/// `centroids`, which a vector meets with a 1 and a query with a 0.
void rank_centroids(const vector_rows& centroids, matrix_view<const float> vectors, bool is_query,
                    matrix_view<std::uint32_t> codes, auto& counts) {
  searcher<> search{counts};
  for (std::size_t first = 0; first < vectors.rows(); first += most_queries) {
    padded_matrix<float>& some = search.copies;
    some.reshape(std::min(most_queries, vectors.rows() - first), centroids.cols());
    some.copy_from(vectors.row_range(first, some.rows()));
    for (std::size_t row = 0; row < some.rows(); ++row) {
      some[row][vectors.cols()] = is_query ? 0 : 1;
    }
    counts.touch_rows(some, use::write);
    best_lists<>& best =
        search.find({&centroids, nullptr, std::min(codes.cols(), centroids.rows())}, some.view());
    for (std::size_t row = 0; row < some.rows(); ++row) {
      const std::span<const scored> found = best.sorted(row);
      for (std::size_t place = 0; place < codes.cols(); ++place) {
        codes(first + row, place) = place < found.size() ? found[place].id : none;
      }
    }
    search.count_sorting();
  }
}

}  // namespace detail

MEMWALL_DECL std::size_t learned_buckets::sample_size(std::size_t count) const {
  return std::min(count, 24 * detail::buckets_for(*this, count));
}

MEMWALL_LAZY_DECL
std::vector<float> learned_buckets::learn(matrix_view<const float> sample, std::size_t count,
                                          random_engine& engine, const context& run) const {
  const std::size_t cols = sample.cols();
  std::vector<double> mean(cols);
  for (std::size_t row = 0; row < sample.rows(); ++row) {
    for (std::size_t col = 0; col < cols; ++col) {
      mean[col] += sample(row, col);
    }
  }
  for (double& sum : mean) {
    sum /= static_cast<double>(sample.rows());
  }
  if (!memwall::detail::is_finite(std::accumulate(mean.begin(), mean.end(), 0.0))) {
    detail::fail<numeric_error>("learned_buckets: a vector is not finite");
  }
  double squares = 0;
  const auto write = [&](std::size_t row, float* point) {
    for (std::size_t col = 0; col < cols; ++col) {
      const double centred = sample(row, col) - mean[col];
      point[col] = static_cast<float>(centred / 2);  // Which cannot overflow.
      squares += centred * centred;
    }
  };
  const std::vector<double> directions =
      detail::fit_centroids(sample.rows(), cols, write,
                            {.clusters = detail::buckets_for(*this, count),
                             .max_iterations = iterations,
                             .seed = engine(),
                             .spherical = true},
                            kmeans::lloyd{}, run);
  const double radius = std::sqrt(squares / static_cast<double>(sample.rows()));
  std::vector<float> centroids(directions.size());
  for (std::size_t at = 0; at < centroids.size(); ++at) {
    centroids[at] = static_cast<float>(mean[at % cols] + (radius * directions[at]));
  }
  return centroids;
}

MEMWALL_LAZY_DECL
detail::erased_functions learned_buckets::functions(std::size_t cols,
                                                    std::span<const float> parameters) {
  using namespace detail;
  const matrix_view<const float> given{parameters, cols};
  const std::size_t count = given.rows();
  vector_rows rows{count, cols + 1};
  rows.floats.copy_from(given);
  for (std::size_t row = 0; row < count; ++row) {
    for (std::size_t col = 0; col < cols; ++col) {
      rows.floats[row][cols] -= given(row, col) * given(row, col) / 2;
    }
  }
  auto encode = [centroids = std::move(rows)](auto vectors, auto codes, bool is_query,
                                              worker* done) {
    worker ignored{context{"learned_buckets"}};
    rank_centroids(centroids, vectors, is_query, codes, done != nullptr ? *done : ignored);
  };
  const auto many = static_cast<std::size_t>(std::sqrt(static_cast<double>(count)));
  const std::size_t probes = std::min(std::max<std::size_t>(many, 18), count);
  return {"learned_buckets", cols, 1, count, 2 * count * cols, std::move(encode), probes};
}

}  // namespace memwall::hashing
