#pragma once

#include <bit>
#include <memwall/nn/detail/input/column_statistics.hpp>
#include <memwall/nn/detail/layers/passes.hpp>

namespace memwall::nn::detail {

/// Saved files hold these, so the hash must not change.
std::uint64_t hash_of(const auto& features, row_numbers labels) {
  std::uint64_t hash = 0;
  for (const feature each : features) {
    const std::uint64_t mixed =
        ((std::uint64_t{each.id} << 32) | std::bit_cast<std::uint32_t>(each.value)) *
        0x9E37'79B9'7F4A'7C15;
    hash += mixed ^ (mixed >> 29);
  }
  for (const std::uint32_t label : labels) {
    hash = memwall::detail::splitmix64(label, hash);
  }
  return hash;
}

/// A key is a hash, which does not depend on the samples' order. Up to 8 copies share one, so that
/// they are held out together. A commoner sample will come again, and each copy has its own.
struct keyed_sample {
  std::uint64_t key;
  std::uint32_t row;
  bool is_new;  ///< To the network.
};

/// What training needs to know of the whole set before it starts. Making it changes no record.
template <class...>
class set_statistics {
 public:
  std::vector<std::uint32_t> labelled;  ///< The rows that have a label, and a weight above 0.
  label_frequencies frequencies;        ///< In this set.
  label_frequencies so_far;             ///< In it and the earlier ones together.
  std::uint64_t digest = 0;             ///< Of the labelled samples, in any order.
  std::uint64_t epochs = 0;             ///< That the network has finished on this set.
  feature_scaling scaling;              ///< The network's, with this set's new features.
  input_kind inputs;
  bool is_skewed = false;    ///< Whether its labels are far from those of the earlier sets.
  double weight_factor = 1;  ///< Brings the mean of the samples' weights within 100 times 1.

  set_statistics(const sample_source& source, const model& net)
      : frequencies{source.labels.count, std::vector<std::uint32_t>(net.labels)},
        so_far{net.record.frequencies},
        scaling{net.scaling},
        knows_feature_{net.record.knows_feature} {
    read(source, net);
    count_once(source, net);
    is_skewed = skew() > 0.15;
  }

  /// Whether training on it has begun, in this call or before.
  [[nodiscard]] bool is_known_to(const training_record& record) const {
    return is_added_ || place_in(record) < record.digests.size();
  }

  [[nodiscard]] std::size_t mean_entries() const noexcept { return entries_ / samples_.size(); }

  /// The `count` of `labelled` that have the least keys, in that order.
  [[nodiscard]] std::vector<keyed_sample> first_by_key(std::size_t count) const {
    std::vector<bool> is_labelled(samples_.size());
    for (const std::uint32_t row : labelled) {
      is_labelled[row] = true;
    }
    std::vector<keyed_sample> keyed;
    for (std::size_t at = 0, first = 0; at < samples_.size(); ++at) {
      const hashed_sample& own = samples_[at];
      first = own.hash == samples_[first].hash ? first : at;
      const bool is_common = first + 8 < samples_.size() && samples_[first + 8].hash == own.hash;
      if (is_labelled[own.row]) {
        keyed.push_back({memwall::detail::splitmix64(own.hash, is_common ? at - first : 0), own.row,
                         !own.is_repeat});
      }
    }
    count = std::min(count, keyed.size());
    std::ranges::partial_sort(keyed, keyed.begin() + static_cast<std::ptrdiff_t>(count), {},
                              [](keyed_sample each) { return std::pair{each.key, each.row}; });
    keyed.resize(count);
    return keyed;
  }

  void add_to(auto& record) {
    is_added_ = true;
    if (place_in(record) == record.digests.size()) {
      record.samples.add(samples_);
      if (record.digests.size() < training_record::most_sets) {
        const auto after = std::upper_bound(record.digests.begin(), record.digests.end(), digest);
        record.epochs.insert(record.epochs.begin() + (after - record.digests.begin()), epochs);
        record.digests.insert(after, digest);
      }
    }
    record.knows_label.resize(so_far.counts.size());
    for (std::size_t label = 0; label < so_far.counts.size(); ++label) {
      record.knows_label[label] = so_far.counts[label] > 0 ? 1 : record.knows_label[label];
    }
    record.frequencies = so_far;
    record.knows_feature = std::move(knows_feature_);
  }

  /// Counts its making. The set is checked, and then read and hashed.
  void count_making(worker& done) const {
    const std::uint64_t size = (frequencies.samples * 96) + (entries_ * sizeof(feature));
    done.touch(this, size);
    done.reread(size, size);
    done.count_instructions((frequencies.samples * 300) + (entries_ * 80));
  }

  /// After `add_to`.
  void finish_epoch(training_record& record) {
    if (++epochs; place_in(record) < record.digests.size()) {
      record.epochs[place_in(record)] = epochs;
    }
  }

 private:
  [[nodiscard]] std::size_t place_in(const auto& record) const {
    return static_cast<std::size_t>(
        std::find(record.digests.begin(), record.digests.end(), digest) - record.digests.begin());
  }

  /// Adds it to `so_far`, less the samples that earlier sets had.
  void count_once(const sample_source& source, const model& net) {
    if (const std::size_t place = place_in(net.record); place < net.record.digests.size()) {
      epochs = net.record.epochs[place];
      sample_sketch::sort(samples_);
      std::ranges::for_each(samples_, [](hashed_sample& each) { each.is_repeat = true; });
      return;
    }
    net.record.samples.mark_repeats(samples_);
    if (net.record.digests.empty() && so_far.samples == frequencies.samples &&
        so_far.counts == frequencies.counts) {
      epochs = net.at.epochs;  // A file of version 1 knows its last set only by its frequencies.
      std::ranges::for_each(samples_, [](hashed_sample& each) { each.is_repeat = true; });
    } else {
      add_frequencies(source);
    }
  }

  /// Pearson's phi squared between a label and whether it is of this set, less what chance gives:
  /// about 0 for a random part of the whole, and 1 if the two have no label in common.
  [[nodiscard]] double skew() const {
    const auto sum = [](const auto& counts) {
      return std::accumulate(counts.begin(), counts.end(), 0.0);
    };
    const double all = sum(so_far.counts);
    const double share = sum(frequencies.counts) / all;
    if (share >= 1) {
      return 0;
    }
    double excess = 0;
    double labels = 0;
    for (std::size_t label = 0; label < so_far.counts.size(); ++label) {
      if (const double count = so_far.counts[label]; count > 1) {
        excess += (std::pow(frequencies.counts[label] - (share * count), 2) /
                   (share * (1 - share) * count)) -
                  1;
        labels += 1;
      }
    }
    return (excess - (5 * std::sqrt(2 * labels))) / all;
  }

  void read(const sample_source& source, const model& net) {
    knows_feature_.resize(net.features());
    samples_.reserve(source.labels.count);
    std::vector<std::uint32_t> numbers;
    ragged_rows<std::uint32_t> labels;
    ragged_rows<feature> features;
    column_statistics<> columns{net, source.labels.count};
    while (samples_.size() < source.labels.count) {
      const row_numbers rows = selection{source.labels.count}.part(samples_.size(), 1024, numbers);
      source.hold(rows);
      read_labels(source, rows, labels);
      read_unscaled(net, source, rows, features);
      for (std::size_t at = 0; at < rows.size(); ++at) {
        const bool counts = !labels[at].empty() && source.weight(rows[at]) > 0;
        if (counts) {
          labelled.push_back(rows[at]);
          columns.add(features[at]);
          add_ids(features[at], labels[at]);
        }
        const std::span row{features.values.data() + features.starts[at], features[at].size()};
        scale_to_unit(row.first(net.has_unit_rows ? row.size() : 0), [](auto) { return 1.0; });
        const std::uint64_t hash = hash_of(row, labels[at]);
        samples_.push_back({memwall::detail::splitmix64(hash), rows[at]});
        digest += counts ? hash : 0;
      }
      entries_ += features.values.size() + labels.values.size();
    }
    if (labelled.empty()) {
      fail("nn::network::train: none of the ", samples_.size(), " rows has a label",
           source.weights.empty() ? "" : " and a weight above 0", "; at least one must");
    }
    double total = 0;
    for (const std::uint32_t row : labelled) {
      total += static_cast<double>(source.weight(row));
    }
    const double mean = total / static_cast<double>(labelled.size());
    weight_factor = std::clamp(mean, 0.01, 100.0) / mean;
    columns.trim_outliers();
    inputs = columns.kind(static_cast<std::size_t>(std::ranges::count(knows_feature_, 1)));
    columns.extend(scaling, inputs.is_table, so_far.samples + labelled.size());
  }

  void add_ids(std::span<const feature> features, row_numbers labels) {
    for (const feature each : features) {
      knows_feature_[each.id] = 1;
    }
    for (const std::uint32_t label : labels) {
      ++frequencies.counts[label];
    }
  }

  void add_frequencies(const sample_source& source) {
    label_frequencies added = frequencies;
    ragged_rows<std::uint32_t> labels;
    std::vector<std::uint32_t> repeats;
    for (const hashed_sample& each : samples_) {
      added.samples -= each.is_repeat ? 1U : 0U;
      if (each.is_repeat && source.weight(each.row) > 0) {
        repeats.push_back(each.row);
      }
    }
    for (std::size_t first = 0; first < repeats.size(); first += 1024) {
      const row_numbers rows =
          row_numbers{repeats}.subspan(first, std::min<std::size_t>(1024, repeats.size() - first));
      source.hold(rows);
      read_labels(source, rows, labels);
      for (const std::uint32_t label : labels.values) {
        --added.counts[label];
      }
    }
    // Where repeats were estimated, a sum may fall short of this set's own count.
    so_far.samples = std::max(so_far.samples + added.samples, frequencies.samples);
    so_far.counts.resize(added.counts.size());
    for (std::size_t label = 0; label < added.counts.size(); ++label) {
      std::uint32_t& count = so_far.counts[label];
      count =
          std::max(count + std::min(added.counts[label], none - count), frequencies.counts[label]);
    }
  }

  std::vector<std::uint8_t> knows_feature_;
  std::vector<hashed_sample> samples_;
  std::uint64_t entries_ = 0;  ///< Features and labels.
  bool is_added_ = false;
};

}  // namespace memwall::nn::detail
