#pragma once

#include <memwall/kmeans/detail/distance/filter.hpp>
#include <memwall/kmeans/detail/pim/dpu/layout.hpp>

namespace memwall::kmeans::detail::dpu {

/// The part of the grid in which the tuned kernel tells codes apart by one byte. It is a box round
/// the bulk of the points, so that a few far ones do not coarsen it. A code outside counts as the
/// nearest inside, which can only shorten a distance, so any window gives the same labels.
struct coarse_window {
  buffer<code> lows;
  std::uint32_t shift = 0;  ///< A coarse step is 2^shift codes.

  coarse_window() = default;

  /// The bulk is the 97% of the `sample` of codes that stray least from the columns' medians.
  explicit coarse_window(const double_matrix& sample) {
    const buffer<double> medians = medians_of(sample);
    const buffer<ranked> strays(sample.rows());
    for (std::size_t row = 0; row < sample.rows(); ++row) {
      for (std::size_t col = 0; col < sample.cols(); ++col) {
        strays[row] = {std::max(strays[row].key, std::abs(sample[row][col] - medians[col])), row};
      }
    }
    std::sort(strays.data(), strays.end());
    for (std::size_t col = 0; col < sample.cols(); ++col) {
      unsigned least = 65'535;
      unsigned most = 0;
      for (std::size_t at = 0; at < strays.size() - (strays.size() / 32); ++at) {
        least = std::min(least, static_cast<unsigned>(sample[strays[at].index][col]));
        most = std::max(most, static_cast<unsigned>(sample[strays[at].index][col]));
      }
      shift = std::max(shift, static_cast<std::uint32_t>(std::bit_width((most - least) / 256)));
      lows.push_back(static_cast<code>((least + most + 1) / 2));
    }
    for (code& middle : lows) {
      middle = static_cast<code>(std::max(middle - (128 << shift), 0));
    }
  }

  [[nodiscard]] std::uint32_t coarse(code value, std::size_t col) const {
    return std::min(static_cast<std::uint32_t>(std::max(value - lows[col], 0)) >> shift, 255U);
  }
};

}  // namespace memwall::kmeans::detail::dpu
