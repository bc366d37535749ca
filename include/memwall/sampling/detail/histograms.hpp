#pragma once

// The state of each entropy policy. A histogram grows to the greatest symbol that it has met.

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <memwall/sampling/detail/kernels.hpp>
#include <numbers>
#include <span>
#include <vector>

namespace memwall::sampling::detail {

/// The entropy in bits, with `smoothing` added to the count of each of `symbols`.
template <class Count>
double smoothed_bits(const std::vector<Count>& counts, std::size_t symbols, double smoothing) {
  double total = 0;
  for (const Count count : counts) {
    total += static_cast<double>(count);
  }
  total = std::fma(static_cast<double>(symbols), smoothing, total);
  double nats = 0;
  const auto add = [&](double weight, std::size_t times) {
    if (const double share = weight > 0 ? weight / total : 0; share > 0) {
      nats = std::fma(-share * static_cast<double>(times), log_of(share), nats);
    }
  };
  for (const Count count : counts) {
    add(static_cast<double>(count) + smoothing, 1);
  }
  if (symbols > counts.size()) {
    add(smoothing, symbols - counts.size());
  }
  return nats / std::numbers::ln2;
}

template <class Count>
Count& count_of(std::vector<Count>& counts, std::size_t symbol) {
  if (symbol >= counts.size()) [[unlikely]] {
    counts.resize(symbol + 1);
  }
  return counts[symbol];
}

/// Counts everything since it started.
class whole_histogram {
 public:
  whole_histogram(double smoothing, bool corrects_bias)
      : smoothing_{smoothing}, corrects_bias_{corrects_bias} {}

  void add(std::size_t symbol, std::uint64_t times = 1) { count_of(counts_, symbol) += times; }

  void add_bytes(simd::isa set, std::span<const unsigned char> bytes) {
    while (!bytes.empty()) {
      if (tabled_ == table_room) {
        counts_ = all_counts();
        tables_ = {};
        tabled_ = 0;
      }
      const std::size_t size = std::min(bytes.size(), table_room - tabled_);
      simd::dispatch(set, [&](auto target) { count_bytes(target, bytes.data(), size, tables_); });
      tabled_ += size;
      bytes = bytes.subspan(size);
    }
  }

  [[nodiscard]] double bits(std::size_t symbols) const {
    const std::vector<std::uint64_t> counts = all_counts();
    double total = 0;
    double met = 0;
    for (const std::uint64_t count : counts) {
      total += static_cast<double>(count);
      met += count > 0 ? 1 : 0;
    }
    const double bias = corrects_bias_ && met > 0 ? (met - 1) / (2 * std::numbers::ln2 * total) : 0;
    return smoothed_bits(counts, symbols, smoothing_) + bias;
  }

  [[nodiscard]] std::vector<std::uint64_t> all_counts() const {
    std::vector<std::uint64_t> all = counts_;
    if (tabled_ > 0) {
      all.resize(256);
      simd::dispatch(simd::widest_isa(),
                     [&](auto target) { merge_byte_tables(target, tables_, all.data()); });
    }
    return all;
  }

 private:
  static constexpr std::size_t table_room = std::size_t{1} << 24;

  double smoothing_;
  bool corrects_bias_;
  std::vector<std::uint64_t> counts_;
  byte_tables tables_{};
  std::size_t tabled_ = 0;  ///< Bytes in the 32-bit tables, and not yet in `counts_`.
};

class sliding_histogram {
 public:
  sliding_histogram(std::size_t window, double smoothing)
      : window_{window}, smoothing_{smoothing} {}

  void add(std::size_t symbol) {
    ++count_of(counts_, symbol);
    if (ring_.size() < window_) {
      ring_.push_back(symbol);
      return;
    }
    --counts_[ring_[oldest_]];
    ring_[oldest_] = symbol;
    oldest_ = oldest_ + 1 == window_ ? 0 : oldest_ + 1;
  }

  [[nodiscard]] double bits(std::size_t symbols) const {
    return smoothed_bits(counts_, symbols, smoothing_);
  }

 private:
  std::size_t window_;
  double smoothing_;
  std::vector<std::uint64_t> counts_;
  std::vector<std::size_t> ring_;
  std::size_t oldest_ = 0;
};

/// Rather than shrink every count, each symbol weighs more than the one before.
class decayed_histogram {
 public:
  decayed_histogram(double half_life, double smoothing)
      : decay_{exp_of(-std::numbers::ln2 / half_life)}, smoothing_{smoothing} {}

  void add(std::size_t symbol) {
    latest_ /= decay_;
    count_of(weights_, symbol) += latest_;
    if (latest_ > 1e150) [[unlikely]] {
      for (double& weight : weights_) {
        weight = weight < 1e-100 ? 0 : weight / latest_;
      }
      latest_ = 1;
    }
  }

  [[nodiscard]] double bits(std::size_t symbols) const {
    return smoothed_bits(weights_, symbols, smoothing_ * latest_);
  }

 private:
  double decay_;
  double smoothing_;
  double latest_ = 1;  ///< The weight of the latest symbol.
  std::vector<double> weights_;
};

}  // namespace memwall::sampling::detail
