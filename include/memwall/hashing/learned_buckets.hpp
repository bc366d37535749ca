#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <memwall/hashing/detail/erased_hasher.hpp>
#include <memwall/hashing/detail/scanner.hpp>
#include <memwall/kmeans/fit.hpp>
#include <span>
#include <type_traits>
#include <vector>

namespace memwall::hashing {
namespace detail {

/// One table, with a bucket for each centroid. A vector goes to its nearest centroid, and a query
/// to those of greatest inner product.
class centroid_buckets {
 public:
  explicit centroid_buckets(matrix_view<const float> centroids)
      : dimensions_{centroids.cols()}, centroids_{centroids.rows(), centroids.cols() + 1} {
    // Nearest is greatest in x.c - c.c / 2, so the second term gets a column of its own.
    for (std::size_t row = 0; row < centroids.rows(); ++row) {
      const std::span<float> own = centroids_.floats(row);
      for (std::size_t col = 0; col < dimensions_; ++col) {
        own[col] = centroids(row, col);
        own.back() -= own[col] * own[col] / 2;
      }
    }
  }

  [[nodiscard]] static std::size_t tables() noexcept { return 1; }
  [[nodiscard]] std::size_t buckets() const noexcept { return centroids_.rows(); }
  [[nodiscard]] std::size_t usual_probes() const noexcept {
    const auto many = static_cast<std::size_t>(1.5 * std::sqrt(static_cast<double>(buckets())));
    return std::clamp(many, std::min<std::size_t>(24, buckets()), buckets());
  }
  [[nodiscard]] std::uint64_t operations() const noexcept { return 2 * buckets() * dimensions_; }

  void hash(matrix_view<const float> vectors, matrix_view<std::uint32_t> codes) const {
    check_codes("learned_buckets", vectors, dimensions_, codes, 1, false);
    rank(vectors, 1, codes);
  }

  void probe(matrix_view<const float> queries, matrix_view<std::uint32_t> codes) const {
    check_codes("learned_buckets", queries, dimensions_, codes, 1, true);
    rank(queries, 0, codes);
  }

 private:
  void rank(matrix_view<const float> vectors, float last, matrix_view<std::uint32_t> codes) const {
    worker on;
    scanner pass;
    best_lists best;
    padded_matrix<float> some;
    for (std::size_t first = 0; first < vectors.rows(); first += scanner::most_queries) {
      some.reshape(std::min(scanner::most_queries, vectors.rows() - first), dimensions_ + 1);
      copy_rows(vectors.row_range(first, some.rows()), some);
      for (std::size_t row = 0; row < some.rows(); ++row) {
        some.row(row)[dimensions_] = last;
      }
      best.reset(some.rows(), std::min(codes.cols(), buckets()));
      pass.scan_all(on, centroids_, some.view(), best);
      for (std::size_t row = 0; row < some.rows(); ++row) {
        const auto found = best.close(row);
        for (std::size_t place = 0; place < codes.cols(); ++place) {
          codes(first + row, place) = place < found.size() ? found[place].id : none;
        }
      }
    }
  }

  std::size_t dimensions_;
  vector_rows centroids_;
};

}  // namespace detail

/// Buckets that k-means fits to the vectors. For the same work they find far more of the greatest
/// inner products than a random family does, and they heed length as well as direction.
struct learned_buckets {
  /// At most 2^20, and no more than there are vectors. 0 takes twice the root of their number.
  std::size_t buckets = 0;
  std::size_t iterations = 6;  ///< At most 1,000.

  [[nodiscard]] std::size_t sample_size(std::size_t count) const {
    memwall::detail::require_within("learned_buckets: iterations", iterations, 0, 1000);
    return std::min(count, 24 * buckets_for(count));
  }

  /// The centroids, row after row. A template, so that only its users compile k-means.
  template <std::convertible_to<matrix_view<const float>> Sample>
  [[nodiscard]] std::vector<float> learn(const Sample& sample, std::size_t count,
                                         random_engine& engine) const {
    memwall::detail::require_within("learned_buckets: iterations", iterations, 0, 1000);
    const std::conditional_t<true, matrix_view<const float>, Sample> points{sample};
    const auto fitted = kmeans::fit(points,
                                    {.clusters = std::min(buckets_for(count), points.rows()),
                                     .max_iterations = iterations,
                                     .seed = engine()},
                                    kmeans::random_points{}, kmeans::lloyd{});
    return {fitted.centroids.begin(), fitted.centroids.end()};
  }

  [[nodiscard]] static auto functions(std::size_t dimensions, std::span<const float> parameters) {
    return detail::centroid_buckets{{parameters, dimensions}};
  }

 private:
  /// How many buckets `count` vectors get.
  [[nodiscard]] std::size_t buckets_for(std::size_t count) const {
    memwall::detail::require_within("learned_buckets: buckets", buckets, 0, std::size_t{1} << 20);
    const auto usual = static_cast<std::size_t>(2 * std::sqrt(static_cast<double>(count)));
    return std::min(count, buckets == 0 ? usual : buckets);
  }
};

}  // namespace memwall::hashing
