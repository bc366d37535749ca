#pragma once

#include <algorithm>
#include <cstdint>
#include <memwall/sampling/detail/kernels.hpp>
#include <vector>

namespace memwall::sampling::detail {

/// Strictly between 0 and 1.
inline double open_uniform(random_engine& engine) noexcept {
  return static_cast<double>((engine() >> 11) | 1U) * 0x1p-53;
}

/// With mean 1, and never 0.
inline double positive_exponential(random_engine& engine) noexcept {
  return -log_of(open_uniform(engine));
}

inline constexpr std::size_t no_slot = ~std::size_t{0};
inline constexpr std::uint64_t longest_gap = std::uint64_t{1} << 62;

/// An item's key is log(E / weight), with E exponential. The least keys are a fair sample of any
/// size (Efraimidis and Spirakis 2006), and so are the least of two samples together.
struct keyed_slot {
  double key;
  std::size_t slot;

  friend bool operator<(const keyed_slot& a, const keyed_slot& b) noexcept {
    return a.key != b.key ? a.key < b.key : a.slot < b.slot;
  }
};

/// What every reservoir knows, apart from its items. A rule derives from it, and adds:
///
///   gap(), pass(count)   how many items of weight 1 will not be kept, and to go past some
///   admit(...)           to take the next item: the slot that it gets, or `no_slot`
///   make_keys(kept)      to give every item a key
///   resume()             to go on after the keys have changed
///   visit_state(visit)   its own numbers, and `is_sound(kept)` to check them once loaded
struct selection {
  selection(std::size_t most, random_engine source) : capacity{most}, engine{source} {
    require_within("reservoir: capacity", capacity, 1, longest_gap);
    forget();
  }

  void forget() {
    seen = 0;
    keys.clear();
    origins.assign(1, random_engine{engine}());
  }

  void check_merge(const selection& other) const {
    if (other.capacity != capacity) {
      fail("reservoir::merge: the capacities are ", capacity, " and ", other.capacity,
           "; they must be equal");
    }
    const auto is_ours = [&](std::uint64_t origin) {
      return std::ranges::binary_search(origins, origin);
    };
    if (std::ranges::any_of(other.origins, is_ours)) {
      fail("reservoir::merge: both drew the same random numbers; give each reservoir its own ",
           "random_engine{seed, stream}, and merge it once");
    }
    if (other.seen > ~std::uint64_t{0} - seen) {
      fail("reservoir::merge: together they have seen 2^64 items or more");
    }
  }

  std::size_t capacity;
  random_engine engine;
  std::uint64_t seen = 0;
  std::vector<keyed_slot> keys;        ///< A heap, with the greatest first.
  std::vector<std::uint64_t> origins;  ///< The first draw of each engine behind it, in order.
};

}  // namespace memwall::sampling::detail
