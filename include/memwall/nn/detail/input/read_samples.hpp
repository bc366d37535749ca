#pragma once

// From the user's rows to those that the layers take.

#include <limits>
#include <memwall/nn/detail/model.hpp>
#include <memwall/nn/detail/sample_source.hpp>

namespace memwall::nn::detail {

/// Sorts a row, and adds up the values of a repeated id. Returns the end of what is left.
template <class...>
[[gnu::noinline]] feature* merge_repeats(feature* first, feature* last) {
  if (std::adjacent_find(first, last, [](feature a, feature b) { return a.id >= b.id; }) == last) {
    return last;
  }
  std::sort(first, last,
            [](feature a, feature b) { return a.id != b.id ? a.id < b.id : a.value < b.value; });
  constexpr float most = std::numeric_limits<float>::max();
  feature* kept = first;
  while (++first != last) {
    if (kept->id == first->id) {
      kept->value = std::clamp(kept->value + first->value, -most, most);
    } else {
      *++kept = *first;
    }
  }
  return kept + 1;
}

/// Sorted, without repeats or zeros. A prediction also leaves out what training never saw.
void read_unscaled(const model& net, const sample_source& source, row_numbers rows, auto& batch) {
  const bool drops_unseen = source.labels.count == 0 && !net.record.is_empty();
  const auto is_dropped = [&, known = net.features()](feature each) {
    return each.id >= known || each.value == 0 ||
           (drops_unseen && net.record.knows_feature[each.id] == 0);
  };
  source.features.read(rows, batch);
  batch.edit_rows([&](feature* first, feature* last) {
    return merge_repeats(first, std::remove_if(first, last, is_dropped));
  });
}

/// Multiplies each value by `factor(id)`, and then all by what gives them unit length.
void scale_to_unit(std::span<feature> row, const auto& factor) {
  double squares = 0;
  for (const feature each : row) {
    const double value = static_cast<double>(each.value) * factor(each.id);
    squares += value * value;
  }
  const double scale = squares > 0 ? 1 / std::sqrt(squares) : 1;
  for (feature& each : row) {
    each.value = static_cast<float>(static_cast<double>(each.value) * factor(each.id) * scale);
  }
}

/// Appends a row with every centred feature, as `feature_scaling` says. It spoils `row`.
void add_scaled_row(const auto& scaling, std::span<feature> row, std::vector<feature>& to) {
  const auto factor = [&](std::uint32_t id) { return static_cast<double>(scaling.factors[id]); };
  const auto limited = [&, limit = static_cast<double>(scaling.limit)](feature each, float mean) {
    double value = (static_cast<double>(each.value) - static_cast<double>(mean)) * factor(each.id);
    if (std::abs(value) > limit) {
      value = std::copysign(limit * (1 + (std::log(std::abs(value) / limit) / 16)), value);
    }
    return feature{each.id, static_cast<float>(value)};
  };
  const std::size_t start = to.size();
  to.resize(start + scaling.centred.size());
  feature* out = to.data() + start;
  auto rest = row.begin();
  auto next = row.begin();
  for (const centred_feature& column : scaling.centred) {
    while (next != row.end() && next->id < column.id) {
      *rest++ = *next++;
    }
    const bool is_there = next != row.end() && next->id == column.id;
    *out++ = limited(is_there ? *next++ : feature{column.id, column.absent}, column.mean);
  }
  while (next != row.end()) {
    *rest++ = *next++;
  }
  const std::span others{row.begin(), rest};
  if (scaling.is_table) {
    std::ranges::transform(others, others.begin(), [&](feature each) { return limited(each, 0); });
  } else {
    scale_to_unit(others, factor);
  }
  to.insert(to.end(), others.begin(), others.end());
}

/// As `read_unscaled`, and scaled as the network asks. The centred features come first.
void read_features(const model& net, const sample_source& source, row_numbers rows, auto& batch) {
  read_unscaled(net, source, rows, batch);
  const feature_scaling& scaling = net.scaling;
  if (scaling.is_table || !scaling.centred.empty()) {
    ragged_rows<feature> scaled;
    scaled.values.reserve(batch.values.size() + (rows.size() * scaling.centred.size()));
    batch.edit_rows([&](feature* first, feature* last) {
      add_scaled_row(scaling, {first, last}, scaled.values);
      scaled.end_row();
      return first;
    });
    batch = std::move(scaled);
  } else if (net.has_unit_rows) {
    batch.edit_rows([&](feature* first, feature* last) {
      scale_to_unit({first, last}, [&](std::uint32_t id) {
        return scaling.factors.empty() ? 1.0 : static_cast<double>(scaling.factors[id]);
      });
      return last;
    });
  }
}

/// Sorted, and without repeats.
void read_labels(const sample_source& source, row_numbers rows, auto& batch) {
  source.labels.read(rows, batch);
  batch.edit_rows([](std::uint32_t* first, std::uint32_t* last) {
    std::sort(first, last);
    return std::unique(first, last);
  });
}

}  // namespace memwall::nn::detail
