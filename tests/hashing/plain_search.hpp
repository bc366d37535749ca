#pragma once

// An independent reference for searches, and data of awkward kinds.

#include <algorithm>
#include <cmath>
#include <map>
#include <memwall/core/distributions.hpp>
#include <memwall/hashing.hpp>
#include <string_view>
#include <vector>

#include "support/catch.hpp"

namespace support {

/// Vectors by id, searched one by one in double.
struct plain_index {
  memwall::hashing::metric by;
  std::map<std::uint64_t, std::vector<float>> vectors{};

  plain_index(memwall::hashing::metric chosen, memwall::matrix_view<const float> rows)
      : by{chosen} {
    for (std::size_t row = 0; row < rows.rows(); ++row) {
      vectors[row].assign(&rows(row, 0), &rows(row, 0) + rows.cols());
    }
  }

  /// The greater is the better, so a distance is negated.
  [[nodiscard]] double merit(const float* query, const std::vector<float>& vector) const {
    double product = 0;
    double gaps = 0;
    double own = 0;
    double other = 0;
    for (const double value : vector) {
      const double asked = *query++;
      product += asked * value;
      gaps += (asked - value) * (asked - value);
      own += asked * asked;
      other += value * value;
    }
    if (by == memwall::hashing::metric::euclidean) {
      return -std::sqrt(gaps);
    }
    const bool is_cosine = by == memwall::hashing::metric::cosine && product != 0;
    return is_cosine ? product / std::sqrt(own) / std::sqrt(other) : product;
  }

  /// Of the vectors that `filter` admits, from the best down.
  [[nodiscard]] std::vector<double> merits(
      const float* query,
      const decltype(memwall::hashing::search_options::filter)& filter = {}) const {
    std::vector<double> all;
    for (const auto& [id, vector] : vectors) {
      if (!filter || filter(id)) {
        all.push_back(-merit(query, vector));
      }
    }
    std::sort(all.data(), all.data() + all.size());
    for (double& each : all) {
      each = -each;
    }
    return all;
  }

  /// The share of `found` that is as good as the true answer's last. Each query must have distinct
  /// ids, as many as it could, and in order with their true scores unless those `are_estimates`.
  [[nodiscard]] double recall(memwall::matrix_view<const float> queries, std::size_t top,
                              const memwall::hashing::matches& found,
                              const memwall::hashing::search_options& settings = {},
                              bool are_estimates = false) const {
    REQUIRE(found.queries() == queries.rows());
    double sum = 0;
    std::size_t faults = 0;
    for (std::size_t query = 0; query < queries.rows(); ++query) {
      const std::vector<double> best = merits(&queries(query, 0), settings.filter);
      const std::size_t count = std::min(top, best.size());
      std::vector<std::uint64_t> ids(found.ids_of(query).begin(), found.ids_of(query).end());
      REQUIRE(ids.size() == count);
      double last = 1e300;
      for (std::size_t at = 0; at < count; ++at) {
        const double own = merit(&queries(query, 0), vectors.at(ids[at]));
        const double score =
            (by == memwall::hashing::metric::euclidean ? -1.0 : 1.0) * found.scores_of(query)[at];
        const double slack = 1e-13 * std::abs(own);
        const bool is_right = own <= last + slack && std::abs(score - own) <= 1e-6 * std::abs(own);
        faults +=
            (is_right || are_estimates) && (!settings.filter || settings.filter(ids[at])) ? 0U : 1U;
        sum += own + slack >= best[count - 1] ? 1 / static_cast<double>(count) : 0;
        last = own;
      }
      std::ranges::sort(ids);
      faults += std::ranges::adjacent_find(ids) == ids.end() ? 0U : 1U;
    }
    CHECK(faults == 0);
    return sum / static_cast<double>(queries.rows());
  }
};

/// Vectors round 40 centres, which do not depend on the `seed`. Seed 0 gives those that are to be
/// stored, and only they have the kind's zeros or copies.
inline std::vector<float> vectors_of_kind(std::string_view kind, std::size_t rows, std::size_t cols,
                                          std::uint64_t seed = 0) {
  memwall::random_engine engine{seed, 7};
  std::vector<float> values(rows * cols);
  const auto if_kind = [&](std::string_view name, double value, double otherwise) {
    return kind == name ? value : otherwise;
  };
  for (std::size_t row = 0; row < rows; ++row) {
    memwall::random_engine centre{uniform_below(engine, 40)};
    double scale = kind == "skewed" ? std::exp(1.5 * normal(engine)) : 1;
    scale *= if_kind("huge", 1e15, 1) * if_kind("tiny", 1e-15, 1);
    scale *= kind == "zeros" && seed == 0 && row % 4 == 0 ? 0 : 1;
    const bool is_copy = kind.ends_with("copies") && seed == 0 && row % 16 != 0;
    for (std::size_t col = 0; col < cols; ++col) {
      const double middle = ((2 * uniform_real(centre)) - 1) * if_kind("far apart", 1000, 1);
      const double noise = (2 * uniform_real(engine)) - 1;
      const double copy = values[(row / 16 * 16 * cols) + col] + if_kind("copies", 0, noise / 100);
      const double own = (scale * (middle + noise)) + if_kind("offset", 1000, 0);
      values[(row * cols) + col] = static_cast<float>(is_copy ? copy : own);
    }
  }
  return values;
}

inline memwall::hashing::metric each_metric() {
  return static_cast<memwall::hashing::metric>(GENERATE(0, 1, 2));
}

}  // namespace support
