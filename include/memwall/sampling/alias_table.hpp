#pragma once

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <initializer_list>
#include <memwall/core/distributions.hpp>
#include <span>  // Also for the range concepts: all of <ranges> is slow to compile.
#include <type_traits>
#include <vector>

namespace memwall::sampling {

/// Draws indices in proportion to their weights in constant time (Walker 1977; Vose 1991).
class alias_table {
 public:
  /// Fewer than 2^32 weights, finite and not negative, of which one is positive.
  template <std::ranges::input_range Weights>
    requires std::is_arithmetic_v<std::ranges::range_value_t<Weights>>
  explicit alias_table(const Weights& weights) {
    if constexpr (std::convertible_to<const Weights&, std::span<const double>>) {
      fill(weights);
    } else {
      std::vector<double> widened;
      for (const auto weight : weights) {
        // NOLINTNEXTLINE(performance-inefficient-vector-operation): the range may have no size
        widened.push_back(static_cast<double>(weight));
      }
      fill(widened);
    }
  }
  alias_table(std::initializer_list<double> weights) { fill(weights); }

  [[nodiscard]] std::size_t size() const noexcept { return columns_.size(); }

  std::uint32_t operator()(random_engine& engine) const {
    const auto index = static_cast<std::uint32_t>(uniform_below(engine, columns_.size()));
    // Without a branch, so that the cache misses of successive draws overlap.
    const auto is_own =
        static_cast<std::uint32_t>(uniform_real(engine) < columns_[index].own_share);
    return columns_[index].alias + (is_own * (index - columns_[index].alias));
  }

 private:
  struct column {
    double own_share = 1;
    std::uint32_t alias = 0;
  };

  void fill(std::span<const double> weights) {
    const double scale = checked_scale(weights);
    columns_.resize(weights.size());
    double sum = 0;
    for (const double weight : weights) {
      sum += weight / scale;
    }
    const double mean = sum / static_cast<double>(weights.size());
    std::vector<std::uint32_t> short_columns;
    std::vector<std::uint32_t> tall_columns;
    for (std::uint32_t index = 0; index < weights.size(); ++index) {
      columns_[index] = {.own_share = weights[index] / scale / mean, .alias = index};
      (columns_[index].own_share < 1 ? short_columns : tall_columns).push_back(index);
    }
    while (!short_columns.empty() && !tall_columns.empty()) {
      column& filled = columns_[short_columns.back()];
      short_columns.pop_back();
      filled.alias = tall_columns.back();
      columns_[filled.alias].own_share -= 1 - filled.own_share;
      if (columns_[filled.alias].own_share < 1) {
        short_columns.push_back(filled.alias);
        tall_columns.pop_back();
      }
    }
  }

  /// A power of two near the greatest weight, so that no sum overflows or underflows.
  static double checked_scale(std::span<const double> weights) {
    using memwall::detail::fail;
    memwall::detail::require_within("alias_table: the number of weights", weights.size(), 1,
                                    0xFFFF'FFFF);
    double greatest = 0;
    for (std::size_t index = 0; index < weights.size(); ++index) {
      if (!memwall::detail::is_finite_and_not_negative(weights[index])) {
        fail("alias_table: weight ", index, " is ", weights[index],
             "; it must be finite and at least 0");
      }
      greatest = std::max(greatest, weights[index]);
    }
    if (greatest == 0) {
      fail("alias_table: every weight is 0; one must be positive");
    }
    return __builtin_ldexp(1.0, __builtin_ilogb(greatest));
  }

  std::vector<column> columns_;
};

}  // namespace memwall::sampling
