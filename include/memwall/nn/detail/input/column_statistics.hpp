#pragma once

// Learns a `feature_scaling`. A table's columns are standardised, and shrunk alike so that a row's
// length is about 1. A bag's features keep their sizes, unless one is far from the others'. Only a
// number that most bags have is standardised, to count as much as one of the rest.

#include <cmath>
#include <memwall/nn/detail/model.hpp>
#include <memwall/nn/detail/sample_source.hpp>

namespace memwall::nn::detail {

/// Beyond this many standard deviations, a value grows only as its log.
inline constexpr float most_deviations = 12;

/// What the first layer will be given.
struct input_kind {
  bool is_table = false;
  double length = 1;  ///< Of a row, as the root of its mean square.
};

template <class...>
class column_statistics {
 public:
  column_statistics(const model& net, std::size_t rows)
      : net_{&net}, period_{divide_up(rows, 2048)} {}

  /// An unscaled row. Features that have a factor keep it, and are passed over.
  void add(std::span<const feature> row) {
    const bool is_sampled = static_cast<std::size_t>(rows_++) % period_ == 0 &&
                            sampled_.size() < (std::size_t{1} << 21);
    entries_ += static_cast<double>(row.size());
    const std::vector<float>& factors = net_->scaling.factors;
    for (const feature each : row) {
      const auto value = static_cast<double>(each.value);
      squares_ += value * value;
      if (net_->learns_scaling && (factors.empty() || factors[each.id] == 0)) {
        columns_.resize(net_->features());
        columns_[each.id].add(value);
        sampled_.resize(sampled_.size() + (is_sampled ? 1 : 0), each);
      }
    }
  }

  /// After the last row. A few values such as 999999 would otherwise decide a column's spread, so
  /// such a column is measured again on a sample, without those that are far beyond its quartiles.
  void trim_outliers() {
    std::vector<std::uint32_t> ids(sampled_.size());
    std::ranges::transform(sampled_, ids.begin(), &feature::id);
    ragged_rows<float> by_id;
    by_id.group(columns_.size(), ids, [&](std::size_t at) { return sampled_[at].value; });
    for (std::size_t id = 0; id < columns_.size(); ++id) {
      if (by_id[id].size() >= least_values) {
        columns_[id].trim({by_id[id].begin(), by_id[id].end()});
      }
    }
  }

  /// Rows that are not words are a table if they have a tenth of the features, or if those are in
  /// different units. Features that no row has are left out once the rows are many, since a few
  /// bags have much of their own vocabulary.
  [[nodiscard]] input_kind kind(std::size_t known) const {
    if (!net_->scaling.factors.empty()) {
      return {net_->scaling.is_table};
    }
    const std::size_t features = rows_ < 200 || known == 0 ? net_->features() : known;
    const bool is_full = 10 * entries_ >= rows_ * static_cast<double>(features);
    return {(is_full || has_mixed_units()) && !net_->names.is_text(),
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
      const bool may_centre = is_first || own.is_far_from_zero() || (is_table && own.spread > 0);
      const bool is_word = net_->names.is_text() || (!is_table && own.spread == 0);
      if (may_centre && !is_word && own.count > (is_table ? 0.125 : 0.5) * rows_) {
        factor = unit / centre(id, is_first, scaling);
      } else if (is_table) {
        factor = unit / (own.size() *
                         std::sqrt(std::max(own.count / static_cast<double>(samples), 0.125)));
      }
      scaling.factors[id] = static_cast<float>(std::clamp(factor, 1e-37, 1e37));
    }
    std::ranges::sort(scaling.centred, {}, &centred_feature::id);
  }

 private:
  static constexpr std::size_t least_values = 8;  ///< That tell anything of a column.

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
    void trim(std::vector<double> some) {
      const auto quartile = [&](std::ptrdiff_t which) {
        const auto place = some.begin() + (which * std::ssize(some) / 4);
        std::ranges::nth_element(some, place);
        return *place;
      };
      const double median = quartile(2);
      const double range = quartile(3) - quartile(1);
      column kept;
      for (const double value : some) {
        if (std::abs(value - median) <= 20 * (range > 0 ? range : std::abs(median))) {
          kept.add(value);
        }
      }
      if (spread / count > 4 * ((kept.spread / kept.count) + (range > 0 ? 0 : median * median))) {
        *this = {count, kept.mean, kept.spread / kept.count * count};
      }
    }
    /// The root of their mean square.
    [[nodiscard]] double size() const { return std::sqrt((mean * mean) + (spread / count)); }
    /// If so, a sample that lacks it has a gap there, and not a zero.
    [[nodiscard]] bool is_far_from_zero() const {
      return spread > 0 && std::abs(mean) > 30 * std::sqrt(spread / count);
    }
  };

  /// The counts and weights of words differ less than this, but for a few.
  [[nodiscard]] bool has_mixed_units() const {
    std::vector<double> sizes;
    for (const column& each : columns_) {
      if (each.count >= least_values) {
        sizes.push_back(each.size());
      }
    }
    std::ranges::sort(sizes);
    return !sizes.empty() && sizes[sizes.size() * 4 / 5] > 6 * sizes[sizes.size() / 5];
  }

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
  std::size_t period_;           ///< One row in so many is sampled.
  std::vector<feature> sampled_;
  double rows_ = 0;
  double entries_ = 0;
  double squares_ = 0;
};

}  // namespace memwall::nn::detail
