#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <memwall/hashing/detail/index/id_slots.hpp>
#include <memwall/hashing/tables.hpp>
#include <span>
#include <vector>

namespace memwall::hashing {

/// Which of the ids in a query's buckets are candidates (Chen et al. 2020).
enum class strategy : std::uint8_t {
  all,
  vanilla,    ///< The first `count`, from a table that the query's codes pick, and those after it.
  top_k,      ///< The `count` that are in the most buckets. Ties go to those met first.
  threshold,  ///< Those that are in `count` buckets or more.
};

struct retrieval {
  strategy by = strategy::all;
  std::size_t count = 0;  ///< At least 1, for all but `strategy::all`.
  /// Buckets to look into in each table, up to 4,096. 0 takes the hasher's usual number.
  std::size_t probes = 0;

  friend bool operator==(const retrieval&, const retrieval&) = default;
};

/// `top` rows for each query, best first, and ties to the lower.
struct neighbours {
  std::size_t top = 1;
  std::vector<std::uint32_t> ids{};
  std::vector<float> scores{};  ///< The inner products, computed in full.
};

namespace detail {

inline void check(const retrieval& how) {
  require_within("hashing::retrieval: count", how.count, how.by == strategy::all ? 0 : 1, none);
  require_within("hashing::retrieval: probes", how.probes, 0, 4096);
}

}  // namespace detail

/// Finds candidates in tables. It keeps its memory from one query to the next: give each thread
/// its own.
class retriever {
 public:
  /// Distinct ids, until the next call. `codes` are one query's, from `hash` or `probe`, and so
  /// take the place of `how.probes`.
  template <class...>
  std::span<const std::uint32_t> find(const tables& held, std::span<const std::uint32_t> codes,
                                      const retrieval& how = {}) {
    detail::check(how);
    const std::size_t most =
        std::min(list_buckets(held, codes), how.by == strategy::vanilla ? how.count : none);
    met_.reset(most);
    collisions_.assign(most, 0);
    for (const auto bucket : buckets_) {
      for (std::size_t at = 0; at < bucket.size() && met_.size() < most; ++at) {
        ++collisions_[met_.add(bucket[at])];
      }
    }
    if (how.by == strategy::threshold) {
      return with_collisions(how.count, none);
    }
    if (how.by != strategy::top_k || met_.size() <= how.count) {
      return met_.ids();
    }
    histogram_.assign(*std::max_element(collisions_.data(), &collisions_.back() + 1) + 1UL, 0);
    for (const std::uint32_t times : collisions_) {
      ++histogram_[times];
    }
    std::size_t wanted = how.count;
    for (; histogram_.back() < wanted; histogram_.pop_back()) {
      wanted -= histogram_.back();
    }
    return with_collisions(histogram_.size() - 1, wanted);
  }

  // Not for users.
  [[nodiscard]] const detail::id_slots<>& detail_met() const noexcept { return met_; }

 private:
  /// Returns how many ids they hold.
  template <class...>
  std::size_t list_buckets(const tables& held, std::span<const std::uint32_t> codes) {
    const std::size_t count = held.options().tables;
    if (codes.empty() || codes.size() % count != 0) {
      detail::fail("hashing::retriever: the query has ", codes.size(),
                   " codes; it must have a multiple of the tables, ", count);
    }
    const std::size_t start = memwall::detail::splitmix64(codes[0]) % count;
    std::size_t entries = 0;
    buckets_.clear();
    for (std::size_t round = 0; round < codes.size(); round += count) {
      for (std::size_t step = start; step < start + count; ++step) {
        const std::size_t table = step < count ? step : step - count;
        if (codes[round + table] != none) {
          entries += buckets_.emplace_back(held.bucket(table, codes[round + table])).size();
        }
      }
    }
    return entries;
  }

  /// The ids with more than `least` collisions, and the first `ties` of those with just as many.
  template <class...>
  std::span<const std::uint32_t> with_collisions(std::size_t least, std::size_t ties) {
    chosen_.clear();
    for (std::size_t slot = 0; slot < met_.size(); ++slot) {
      const bool is_tie = collisions_[slot] == least && ties > 0;
      if (collisions_[slot] > least || is_tie) {
        chosen_.push_back(met_.ids()[slot]);
        ties -= is_tie ? 1 : 0;
      }
    }
    return chosen_;
  }

  std::vector<std::span<const std::uint32_t>> buckets_;
  detail::id_slots<> met_;
  std::vector<std::uint32_t> collisions_;
  std::vector<std::size_t> histogram_;
  std::vector<std::uint32_t> chosen_;
};

}  // namespace memwall::hashing
