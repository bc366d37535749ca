#pragma once

// The user's samples, behind one type. They are read where they lie, a group at a time.

#include <cmath>
#include <functional>
#include <limits>
#include <memwall/core/detail/prefetch.hpp>
#include <memwall/nn/detail/layer_shape.hpp>
#include <memwall/nn/samples.hpp>

namespace memwall::nn::detail {

struct feature {
  std::uint32_t id;
  float value;
};

using row_numbers = std::span<const std::uint32_t>;

/// `append(rows, numbers, batch)` adds the rows of those numbers, unscaled and unsorted.
template <class T>
struct row_source {
  const void* rows = nullptr;
  std::size_t count = 0;
  void (*append)(const void*, row_numbers, ragged_rows<T>&) = nullptr;

  void read(row_numbers numbers, ragged_rows<T>& batch) const {
    batch.clear();
    append(rows, numbers, batch);
  }
};

struct sample_source {
  row_source<feature> features;
  row_source<std::uint32_t> labels{};  ///< None for a prediction.
  std::span<const float> weights{};    ///< None if all are 1.
  /// Over MPI, it may have to fetch rows from other ranks.
  const std::function<void(row_numbers)>* fetch = nullptr;

  /// Lets these rows be read, in place of any earlier ones. All ranks call it with the same.
  void hold(row_numbers rows) const {
    if (fetch != nullptr) {
      (*fetch)(rows);
    }
  }

  [[nodiscard]] float weight(std::size_t row) const { return weights.empty() ? 1 : weights[row]; }
};

/// Calls `visit(id, value)` for each feature or label in one row. A label's value is 1.
template <class Rows, class Visit>
void for_each_entry(const Rows& rows, std::size_t index, const Visit& visit) {
  if constexpr (eigen_row_major<Rows>) {
    for (typename Rows::InnerIterator at(rows, static_cast<std::ptrdiff_t>(index)); at; ++at) {
      visit(at.index(), at.value());
    }
  } else {
    for (const auto& entry : row_at(rows, index)) {
      if constexpr (label_rows<Rows>) {
        visit(entry, 1);
      } else {
        const auto& [id, value] = entry;
        visit(id, value);
      }
    }
  }
}

template <class Rows, class T>
void append_rows(const void* erased, row_numbers rows, ragged_rows<T>& batch) {
  const Rows& all = *static_cast<const Rows*>(erased);
  if constexpr (requires { std::span{row_at(all, 0)}; }) {
    // Rows in random order each miss the cache. Asked for together, the misses overlap.
    for (const std::uint32_t row : rows) {
      const std::span elements{row_at(all, row)};
      memwall::detail::prefetch_bytes(elements.data(), elements.size_bytes());
    }
  }
  for (const std::uint32_t row : rows) {
    for_each_entry(all, row, [&](auto id, [[maybe_unused]] auto value) {
      const auto narrow = std::cmp_less(id, none) ? static_cast<std::uint32_t>(id) : none;
      if constexpr (label_rows<Rows>) {
        batch.values.push_back(narrow);
      } else {
        batch.values.push_back({narrow, static_cast<float>(value)});
      }
    });
    batch.end_row();
  }
}

/// For a dense matrix. It leaves out the zeros, with no branch that their pattern could mislead.
template <class Rows>
void append_nonzeros(const void* erased, row_numbers rows, ragged_rows<feature>& batch) {
  const Rows& all = *static_cast<const Rows*>(erased);
  const auto width = static_cast<std::size_t>(all.cols());
  for (const std::uint32_t row : rows) {
    memwall::detail::prefetch_bytes(all.row(row).data(), width * sizeof(*all.data()));
  }
  std::size_t end = batch.values.size();
  batch.values.resize(end + (rows.size() * width));
  feature* const kept = batch.values.data();
  for (const std::uint32_t row : rows) {
    for_each_entry(all, row, [&](auto id, auto value) {
      kept[end] = {static_cast<std::uint32_t>(id), static_cast<float>(value)};
      end += static_cast<float>(value) != 0 ? 1U : 0U;
    });
    batch.starts.push_back(end);
  }
  batch.values.resize(end);
}

/// Features or labels. Throws at a negative id, an id of `limit` or more, or a value that is no
/// finite float.
template <class Rows, class T = std::conditional_t<label_rows<Rows>, std::uint32_t, feature>>
row_source<T> checked_rows(const Rows& given, std::uint64_t limit) {
  require_within("nn::network: the number of rows", row_count(given), 0, none);
  for (std::size_t row = 0; row < row_count(given); ++row) {
    for_each_entry(given, row, [&](auto id, auto value) {
      if (std::cmp_less(id, 0) || std::cmp_greater_equal(id, limit)) {
        fail("nn::network: row ", row, label_rows<Rows> ? " has label " : " has feature ", id,
             "; it must be from 0 to ", limit - 1);
      }
      const auto wide = static_cast<double>(value);
      if (!memwall::detail::is_finite(wide) || std::abs(wide) > std::numeric_limits<float>::max()) {
        fail("nn::network: feature ", id, " of row ", row, " is ", wide,
             "; it must be a finite float");
      }
    });
  }
  if constexpr (eigen_row_major<Rows> && requires { given.row(0).data(); }) {
    return {&given, row_count(given), append_nonzeros<Rows>};
  } else {
    return {&given, row_count(given), append_rows<Rows, T>};
  }
}

sample_source checked_samples(const auto& features, std::size_t feature_limit, const auto& labels,
                              std::size_t label_limit, std::span<const float> weights) {
  const row_source<feature> rows = checked_rows(features, feature_limit);
  if (row_count(labels) != rows.count) {
    fail("nn::network::train: labels has ", row_count(labels),
         " rows; it must have as many as features, ", rows.count);
  }
  if (!weights.empty() && weights.size() != rows.count) {
    fail("nn::network::train: sample_weights has ", weights.size(),
         " numbers; it must have none, or one for each of the ", rows.count, " rows");
  }
  for (std::size_t row = 0; row < weights.size(); ++row) {
    if (!memwall::detail::is_finite(weights[row]) || weights[row] < 0 || weights[row] > 1e12F) {
      fail("nn::network::train: the weight of row ", row, " is ", weights[row],
           "; it must be from 0 to 1e12");
    }
  }
  return {rows, checked_rows(labels, label_limit), weights};
}

}  // namespace memwall::nn::detail
