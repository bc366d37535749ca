#pragma once

// The user's samples, read where they lie, a group at a time.

#include <algorithm>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <memwall/nn/detail/model.hpp>
#include <memwall/nn/samples.hpp>
#include <ranges>
#include <span>
#include <utility>
#include <vector>

namespace memwall::nn::detail {

/// Rows of varying length, in one array.
template <class T>
struct ragged_rows {
  std::vector<T> values;
  std::vector<std::size_t> starts{0};

  void clear() {
    values.clear();
    starts.resize(1);
  }
  void end_row() { starts.push_back(values.size()); }
  /// What has been added since the last row ended.
  [[nodiscard]] std::span<T> open_row() noexcept {
    return std::span{values}.subspan(starts.back());
  }

  [[nodiscard]] std::size_t rows() const noexcept { return starts.size() - 1; }
  std::span<const T> operator[](std::size_t row) const noexcept {
    return std::span{values}.subspan(starts[row], starts[row + 1] - starts[row]);
  }
};

struct feature {
  std::uint32_t id;
  float value;
};

using feature_batch = ragged_rows<feature>;
using row_numbers = std::span<const std::uint32_t>;

struct label_batch : ragged_rows<std::uint32_t> {
  /// If the rows hold only one process's labels: how many each sample has in all.
  std::vector<std::size_t> totals;

  [[nodiscard]] std::size_t total(std::size_t sample) const noexcept {
    return totals.empty() ? (*this)[sample].size() : totals[sample];
  }
};

/// Both replace their batch by the rows named, sorted and without repeats.
struct sample_source {
  std::function<void(row_numbers, feature_batch&)> features;
  std::function<void(row_numbers, label_batch&)> labels{};
};

/// Throws at a negative id, an id of `id_limit` or more, or a value that is no finite float.
template <feature_rows Features>
void check_features(const Features& features, std::uint64_t id_limit) {
  require_within("nn::network: the number of rows", row_count(features), 0, none);
  for (std::size_t row = 0; row < row_count(features); ++row) {
    for_each_feature(features, row, [&](auto id, auto value) {
      if (std::cmp_less(id, 0) || std::cmp_greater_equal(id, id_limit)) {
        fail("nn::network: row ", row, " has feature ", id, "; it must be from 0 to ",
             id_limit - 1);
      }
      const auto wide = static_cast<double>(value);
      if (!memwall::detail::is_finite(wide) || std::abs(wide) > std::numeric_limits<float>::max()) {
        fail("nn::network: feature ", id, " of row ", row, " is ", wide,
             "; it must be a finite float");
      }
    });
  }
}

template <label_rows Labels>
void check_labels(const Labels& labels, std::size_t rows, std::size_t id_limit) {
  if (row_count(labels) != rows) {
    fail("nn::network::train: labels has ", row_count(labels),
         " rows; it must have as many as features, ", rows);
  }
  for (std::size_t row = 0; row < rows; ++row) {
    for (const auto label : row_at(labels, row)) {
      if (std::cmp_less(label, 0) || std::cmp_greater_equal(label, id_limit)) {
        fail("nn::network: row ", row, " has label ", label, "; it must be from 0 to ",
             id_limit - 1);
      }
    }
  }
}

/// Rows in random order each miss the cache. Asked for together, the misses overlap.
template <class Rows>
void prefetch_rows([[maybe_unused]] const Rows& all, [[maybe_unused]] row_numbers rows) {
  if constexpr (range_of_rows<Rows>) {
    using row_type = std::ranges::range_reference_t<const Rows>;
    if constexpr (std::ranges::contiguous_range<row_type> &&
                  std::ranges::borrowed_range<row_type>) {
      for (const std::uint32_t row : rows) {
        const std::span elements{row_at(all, row)};
        memwall::detail::prefetch_bytes(elements.data(), elements.size_bytes());
      }
    }
  }
}

/// Sorts a row, and adds up the values of a repeated id. Returns how many are left.
inline std::size_t merge_repeats(std::span<feature> row) {
  if (std::ranges::adjacent_find(row, std::greater_equal{}, &feature::id) == row.end()) {
    return row.size();
  }
  std::ranges::sort(
      row, [](feature a, feature b) { return a.id != b.id ? a.id < b.id : a.value < b.value; });
  std::size_t kept = 0;
  for (const feature each : row) {
    if (kept > 0 && row[kept - 1].id == each.id) {
      constexpr float most = std::numeric_limits<float>::max();
      row[kept - 1].value = std::clamp(row[kept - 1].value + each.value, -most, most);
    } else {
      row[kept++] = each;
    }
  }
  return kept;
}

inline void scale_to_unit_length(std::span<feature> row) {
  double squares = 0;
  for (const feature each : row) {
    squares += static_cast<double>(each.value) * static_cast<double>(each.value);
  }
  const double scale = squares > 0 ? 1 / std::sqrt(squares) : 1;
  for (feature& each : row) {
    each.value = static_cast<float>(static_cast<double>(each.value) * scale);
  }
}

inline void end_features(feature_batch& batch, bool has_unit_rows) {
  batch.values.resize(batch.starts.back() + merge_repeats(batch.open_row()));
  if (has_unit_rows) {
    scale_to_unit_length(batch.open_row());
  }
  batch.end_row();
}

/// For checked features. It leaves out zeros and, if `drops_unseen`, what training never saw.
template <feature_rows Features>
auto feature_reader(const Features& features, const model& net, bool drops_unseen) {
  return [&features, &net, drops = drops_unseen && !net.record.is_empty()](row_numbers rows,
                                                                           feature_batch& batch) {
    prefetch_rows(features, rows);
    batch.clear();
    const std::size_t known = net.features();
    for (const std::uint32_t row : rows) {
      for_each_feature(features, row, [&](auto id, auto value) {
        const feature found{static_cast<std::uint32_t>(id), static_cast<float>(value)};
        if (std::cmp_less(id, known) && found.value != 0 &&
            (!drops || net.record.knows_feature[found.id] != 0)) {
          batch.values.push_back(found);
        }
      });
      end_features(batch, net.has_unit_rows);
    }
  };
}

template <label_rows Labels>
auto label_reader(const Labels& labels) {
  return [&labels](row_numbers rows, label_batch& batch) {
    prefetch_rows(labels, rows);
    batch.clear();
    for (const std::uint32_t row : rows) {
      for (const auto label : row_at(labels, row)) {
        batch.values.push_back(static_cast<std::uint32_t>(label));
      }
      std::ranges::sort(batch.open_row());
      batch.values.resize(batch.values.size() - std::ranges::unique(batch.open_row()).size());
      batch.end_row();
    }
  };
}

}  // namespace memwall::nn::detail
