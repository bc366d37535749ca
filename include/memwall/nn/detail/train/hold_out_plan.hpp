#pragma once

// Which samples judge a network. They must not have been trained on, and where such samples come
// from depends on the set:
//
// - A large set spares a few for good.
// - A small one cannot. If it is most of what the network has seen, new networks rehearse its
//   training, each without a fifth of it (cross-validation).
// - Any other set is a chunk. Some of a new one is tried before it is trained on. The first chunks
//   also spare a few samples for good, which judge the network in later rounds.
// - A set whose labels are unlike the earlier ones cannot speak for them, and judges nothing.

#include <memwall/nn/detail/train/set_statistics.hpp>
#include <memwall/nn/detail/train/validation.hpp>

namespace memwall::nn::detail {

template <class...>
class hold_out_plan {
 public:
  std::vector<held_sample> before_training;
  std::vector<held_sample> after_training;
  bool rehearses = false;
  /// The evidence of several calls that is enough to fit the mix again, or 0 if this call's is.
  std::size_t enough = 0;

  /// Takes those that are spared out of the set's `labelled`. `wanted` is the option `held_out`.
  hold_out_plan(const model& net, const sample_source& source, set_statistics<>& set,
                std::size_t wanted)
      : net_{&net}, source_{source}, set_{&set} {
    const std::size_t size = set.labelled.size();
    const bool is_most = 2 * set.frequencies.samples >= set.so_far.samples;
    if (set.is_skewed) {
      return;
    }
    const bool may_rehearse = is_most && wanted > 0 && parameter_bytes() <= most_bytes_to_rehearse;
    if (size >= share * wanted) {
      spare_from_large(wanted);
    } else if (!is_most) {
      plan_chunk(wanted);
    } else if (!may_rehearse) {
      spare_from_large(std::min(wanted, size / 10));
    }
    rehearses = may_rehearse && after_training.empty();
  }

  /// Just before the first step.
  void record_in(spared_samples& spared) const {
    spared.below = net_->record.is_empty() ? next_key_ : std::min(spared.below, next_key_);
    const auto place = std::ranges::find(spared.chunks, set_->digest);
    if (place == spared.chunks.end() && from_chunk_ > 0) {
      spared.chunks.push_back(set_->digest);
      spared.in_chunks += from_chunk_;
    } else if (place != spared.chunks.end() && from_chunk_ == 0) {
      spared.chunks.erase(place);
    }
  }

 private:
  static constexpr std::size_t share = 32;  ///< A set spares one sample in so many, at most.
  static constexpr std::uint64_t most_bytes_to_rehearse = 256'000'000;

  /// Of all ranks, and as floats.
  [[nodiscard]] std::uint64_t parameter_bytes() const {
    std::uint64_t size = 0;
    for (const layer_state& layer : net_->layers) {
      size += 4 * layer.shape.cols() *
              (&layer == &net_->layers.back() ? net_->labels : layer.shape.rows());
    }
    return size;
  }

  /// Those of `drawn`, each unique if the samples that are left would have none of its labels.
  [[nodiscard]] std::vector<held_sample> marked(std::span<const keyed_sample> drawn) const {
    std::vector<std::uint32_t> rows(drawn.size());
    std::ranges::transform(drawn, rows.begin(), &keyed_sample::row);
    ragged_rows<std::uint32_t> labels;
    source_.hold(rows);
    read_labels(source_, rows, labels);
    std::vector<std::uint32_t> left = set_->so_far.counts;
    std::vector<held_sample> samples;
    for (std::size_t at = 0; at < rows.size(); ++at) {
      samples.push_back(
          {rows[at], std::ranges::all_of(labels[at], [&](auto id) { return left[id] <= 1; })});
      for (const std::uint32_t id : labels[at]) {
        left[id] -= samples.back().is_unique ? 0U : 1U;
      }
    }
    return samples;
  }

  void take_out(std::span<const held_sample> samples) {
    std::vector<bool> is_held(source_.labels.count);
    for (const held_sample each : samples) {
      is_held[each.row] = !each.is_unique;
    }
    std::erase_if(set_->labelled, [&](std::uint32_t row) { return is_held[row]; });
  }

  void spare_from_large(std::size_t count) {
    if (count < least_evidence) {
      return;
    }
    const std::vector<keyed_sample> drawn = set_->first_by_key(count + 1);
    const std::vector<held_sample> samples = marked(std::span{drawn}.first(count));
    for (std::size_t at = 0; at < count; ++at) {
      if (drawn[at].is_new || drawn[at].key < net_->spared.below) {
        after_training.push_back(samples[at]);
      }
    }
    if (2 * after_training.size() < count) {  // Earlier calls have trained on them.
      after_training.clear();
      return;
    }
    take_out(samples);
    next_key_ = drawn.back().key;
  }

  void plan_chunk(std::size_t wanted) {
    const spared_samples& spared = net_->spared;
    const std::size_t size = set_->labelled.size();
    if (set_->is_known_to(net_->record)) {
      if (std::ranges::count(spared.chunks, set_->digest) > 0) {
        const std::vector<held_sample> samples = spare_from_chunk(set_->first_by_key(size / share));
        enough = std::min<std::uint64_t>(wanted, spared.in_chunks);
        after_training.assign(samples.begin(),
                              4 * enough >= wanted ? samples.end() : samples.begin());
      }
      return;
    }
    // So many that the mix is fitted again whenever the samples have grown by a quarter.
    const std::uint64_t seen = set_->so_far.samples;
    enough = std::clamp<std::uint64_t>(seen / 4, 1, wanted);
    for (const keyed_sample& each :
         set_->first_by_key(std::min(divide_up(4 * enough * size, seen), enough))) {
      if (each.is_new) {
        before_training.push_back({each.row});
      }
    }
    if (spared.in_chunks >= wanted || size < share * least_evidence) {
      return;
    }
    // Which samples are unique changes as chunks come. So a chunk in which most are spares none.
    const std::vector<keyed_sample> drawn = set_->first_by_key(size / share);
    if (std::ranges::all_of(drawn, &keyed_sample::is_new) &&
        2 * std::ranges::count(marked(drawn), true, &held_sample::is_unique) < std::ssize(drawn)) {
      spare_from_chunk(drawn);
    }
  }

  std::vector<held_sample> spare_from_chunk(std::span<const keyed_sample> drawn) {
    std::vector<held_sample> samples;
    for (const keyed_sample& each : drawn) {
      samples.push_back({each.row});
    }
    take_out(samples);
    from_chunk_ = samples.size();
    return samples;
  }

  const model* net_;
  sample_source source_;
  set_statistics<>* set_;
  std::uint64_t next_key_ = 0;  ///< The least that this call trains on, if the set is large.
  std::size_t from_chunk_ = 0;  ///< The samples that it spares, if the set is a chunk.
};

}  // namespace memwall::nn::detail
