#pragma once

// Learns a `feature_scaling`. A table's columns are standardised, and shrunk alike so that a row's
// length is about 1. A bag's features keep their sizes, unless one is far from the others'. Only a
// feature that nearly all bags have is standardised, to count as much as one of the rest.

#include <cmath>
#include <memwall/nn/detail/model.hpp>
#include <memwall/nn/detail/sample_source.hpp>

namespace memwall::nn::detail {

/// Beyond this many standard deviations, a value grows only as its log.
inline constexpr float most_deviations = 6;

/// What the first layer will be given.
struct input_kind {
  bool is_table = false;
  double length = 1;  ///< Of a row, as the root of its mean square.
};

template <class...>
class column_statistics {
 public:
  explicit column_statistics(const model& net) : net_{&net} {}

  /// An unscaled row. Features that have a factor keep it, and are passed over.
  void add(std::span<const feature> row) {
    ++rows_;
    entries_ += static_cast<double>(row.size());
    const std::vector<float>& factors = net_->scaling.factors;
    for (const feature each : row) {
      const auto value = static_cast<double>(each.value);
      squares_ += value * value;
      if (net_->learns_scaling && (factors.empty() || factors[each.id] == 0)) {
        columns_.resize(net_->features());
        columns_[each.id].add(value);
      }
    }
  }

  /// Rows are a table if they have a tenth of the features, and are not words. Those that no row
  /// has are left out once the rows are many, since a few bags have much of their own vocabulary.
  [[nodiscard]] input_kind kind(std::size_t known) const {
    if (!net_->scaling.factors.empty()) {
      return {net_->scaling.is_table};
    }
    const std::size_t features = rows_ < 200 || known == 0 ? net_->features() : known;
    const bool is_full = 10 * entries_ >= rows_ * static_cast<double>(features);
    return {is_full && !net_->names.is_text(),
            net_->has_unit_rows || squares_ == 0 ? 1 : std::sqrt(squares_ / rows_)};
  }

  /// Gives the new features their scaling. `samples` are those of this set and all earlier ones.
  void extend(feature_scaling& scaling, bool is_table, std::uint64_t samples) const {
    std::vector<double> sizes;
    for (const column& each : columns_) {
      if (each.count > 0) {
        sizes.push_back(each.size());
      }
    }
    if (sizes.empty()) {
      return;
    }
    const bool is_first = scaling.factors.empty();
    if (is_first) {
      const double in_a_row =
          is_table ? static_cast<double>(sizes.size()) : std::max(entries_ / rows_, 1.0);
      scaling = {is_table, most_deviations / static_cast<float>(std::sqrt(in_a_row)),
                 std::vector<float>(columns_.size())};
    }
    const auto median = sizes.begin() + (std::ssize(sizes) / 2);
    std::ranges::nth_element(sizes, median);
    const auto unit = static_cast<double>(scaling.limit / most_deviations);
    for (std::uint32_t id = 0; id < columns_.size(); ++id) {
      const column& own = columns_[id];
      if (own.count == 0) {
        continue;
      }
      double factor = std::clamp(own.size() / *median, 0.01, 3.0) / own.size();
      if (own.count > (is_table ? 0.125 : 0.9) * rows_ && (is_first || own.is_far_from_zero())) {
        factor = unit / centre(id, is_first, scaling);
      } else if (is_table) {
        factor = unit / (own.size() * std::sqrt(own.count / static_cast<double>(samples)));
      }
      scaling.factors[id] = static_cast<float>(std::clamp(factor, 1e-37, 1e37));
    }
    std::ranges::sort(scaling.centred, {}, &centred_feature::id);
  }

 private:
  /// Of the values that are not zero, by Welford's method.
  struct column {
    double count = 0;
    double mean = 0;
    double spread = 0;  ///< The sum of the squared deviations.

    void add(double value) {
      const double step = value - mean;
      mean += step / ++count;
      spread += step * (value - mean);
    }
    /// The root of their mean square.
    [[nodiscard]] double size() const { return std::sqrt((mean * mean) + (spread / count)); }
    /// If so, a sample that lacks it has a gap there, and not a zero.
    [[nodiscard]] bool is_far_from_zero() const {
      return spread > 0 && std::abs(mean) > 30 * std::sqrt(spread / count);
    }
  };

  /// Returns the feature's standard deviation, or its size if it is constant.
  double centre(std::uint32_t id, bool is_first, feature_scaling& scaling) const {
    const column& own = columns_[id];
    const bool has_gaps = !is_first || own.is_far_from_zero();
    const double share = has_gaps ? 1 : own.count / rows_;
    const auto mean = static_cast<float>(share * own.mean);
    const double variance =
        share * ((own.spread / own.count) + ((1 - share) * own.mean * own.mean));
    scaling.centred.push_back({id, mean, has_gaps ? mean : 0});
    return variance > 0 ? std::sqrt(variance) : own.size();
  }

  const model* net_;
  std::vector<column> columns_;  ///< None until a feature is new.
  double rows_ = 0;
  double entries_ = 0;
  double squares_ = 0;
};

}  // namespace memwall::nn::detail
