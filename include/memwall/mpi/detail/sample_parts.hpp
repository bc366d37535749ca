#pragma once

// A set of samples of which each rank has a part. Its rows are those of rank 0, then those of rank
// 1, and so on. All ranks fetch the rows that they are about to read, and keep no others.

#include <memwall/mpi/detail/exchange.hpp>
#include <memwall/nn/detail/sample_source.hpp>

namespace memwall::mpi::detail {

class sample_parts {
  using row_numbers = nn::detail::row_numbers;

 public:
  /// `own` must outlive it. Either no rank with samples gives weights, or all do.
  sample_parts(exchange& ranks, const nn::detail::sample_source& own)
      : ranks_{&ranks},
        own_{own},
        ends_{ranks.gather(std::vector{own.features.count})},
        weights_{ranks.gather(std::vector(own.weights.begin(), own.weights.end()))} {
    std::partial_sum(ends_.begin(), ends_.end(), ends_.begin());
    nn::detail::require_within(std::string{ranks.caller()} + ": the rows of all ranks",
                               ends_.back(), 0, hashing::none);
    if (!weights_.empty() && weights_.size() != ends_.back()) {
      fail(ranks.caller(), ": some ranks give sample_weights; all must, or none");
    }
  }
  sample_parts(const sample_parts&) = delete;
  sample_parts& operator=(const sample_parts&) = delete;
  sample_parts(sample_parts&&) = delete;
  sample_parts& operator=(sample_parts&&) = delete;
  ~sample_parts() = default;

  [[nodiscard]] nn::detail::sample_source whole() const {
    return {{this, ends_.back(), append<&sample_parts::features_>},
            {this, ends_.back(), append<&sample_parts::labels_>},
            weights_,
            &fetch_};
  }

  /// The number of this rank's first row.
  [[nodiscard]] std::size_t first() const { return ends_[ranks_->rank()] - own_.features.count; }

 private:
  template <auto Member, class T>
  static void append(const void* erased, row_numbers rows, nn::detail::ragged_rows<T>& batch) {
    const auto& self = *static_cast<const sample_parts*>(erased);
    for (const std::uint32_t row : rows) {
      const auto place = std::ranges::lower_bound(self.held_, row) - self.held_.begin();
      const std::span<const T> values = (self.*Member)[static_cast<std::size_t>(place)];
      batch.values.insert(batch.values.end(), values.begin(), values.end());
      batch.end_row();
    }
  }

  void fetch(row_numbers rows) {
    held_.assign(rows.begin(), rows.end());
    std::ranges::sort(held_);
    std::vector<std::uint32_t> ours;
    for (const std::uint32_t row : held_) {
      if (row >= first() && row < ends_[ranks_->rank()]) {
        ours.push_back(static_cast<std::uint32_t>(row - first()));
      }
    }
    share(own_.features, ours, features_);
    share(own_.labels, ours, labels_);
  }

  template <class T>
  void share(const nn::detail::row_source<T>& source, row_numbers ours,
             nn::detail::ragged_rows<T>& all) {
    source.read(ours, all);
    std::vector<std::size_t> sizes(ours.size());
    std::transform(all.starts.begin() + 1, all.starts.end(), all.starts.begin(), sizes.begin(),
                   std::minus{});
    sizes = ranks_->gather(sizes);
    all.values = ranks_->gather(all.values);
    all.starts.resize(1);
    std::partial_sum(sizes.begin(), sizes.end(), std::back_inserter(all.starts));
  }

  exchange* ranks_;
  nn::detail::sample_source own_;
  std::vector<std::size_t> ends_;  ///< Of each rank's rows.
  std::vector<float> weights_;
  std::function<void(row_numbers)> fetch_ = [this](row_numbers rows) { fetch(rows); };
  std::vector<std::uint32_t> held_;  ///< Sorted, as are the next two.
  nn::detail::ragged_rows<nn::detail::feature> features_;
  nn::detail::ragged_rows<std::uint32_t> labels_;
};

}  // namespace memwall::mpi::detail
