#pragma once

#include <cstddef>
#include <cstdint>
#include <memwall/hardware/cache_counts.hpp>
#include <memwall/hardware/detail/trace/quick_exchange.hpp>
#include <memwall/hardware/level.hpp>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

namespace memwall::detail {

/// What one level asks of the next.
struct cache_request {
  /// Each but `fetch` is a bit of its own.
  enum kind : std::uint32_t {  // NOLINT(performance-enum-size): a request has no gaps
    fetch = 0,
    fetch_first_of_run = 1,
    store = 2,
    store_part = 4
  };

  cache_entry entry;  ///< Only a store is dirty, and a clean one goes only to an exclusive cache.
  kind what;
  std::uint32_t time = 0;  ///< Of a fetch, in the processor's loads and stores.
};

/// A cache behind the first. It serves many requests at a time, which keeps its loop tight.
class cache_stage {
 public:
  cache_stage(std::string_view caller, std::span<const level> caches, std::size_t index,
              bool may_hash)
      : cache_{caller, caches[index], may_hash},
        keeps_victims_{index + 1 < caches.size() && caches[index + 1].is_exclusive} {
    if (caches[index].is_exclusive) {
      level roomier = caches[index - 1];  // A fetch comes before the eviction that it causes.
      roomier.capacity *= 2;
      roomier.associativity *= 2;
      lent_dirty_.emplace(caller, roomier, may_hash);
    }
  }

  /// Puts what it asks in turn at `next`, which has room for twice as many. Returns their end.
  cache_request* serve(std::span<const cache_request> requests, cache_request* next) {
    if (lent_dirty_) {
      return serve_exclusively(requests, next, *lent_dirty_);
    }
    if (requests.size() <= 2) {  // Those of one miss do not repay the choice of a kernel.
      return serve(requests, next, any_exchanger{cache_});
    }
    return with_exchange(cache_, [&](const auto& exchange) __attribute__((always_inline)) {
      return serve(requests, next, exchange);
    });
  }

  /// Empties it, and returns the blocks to write back.
  std::vector<std::uint64_t> drain() {
    std::vector<std::uint64_t> dirty = cache_.drain();
    if (lent_dirty_) {
      for (const std::uint64_t block : lent_dirty_->drain()) {
        dirty.push_back(block);
      }
    }
    counts.write_backs += dirty.size();
    return dirty;
  }

  cache_counts counts;
  std::uint64_t runs = 0;  ///< Those of which it served the first line.

 private:
  [[gnu::always_inline]] cache_request* evict(cache_entry victim, cache_request* next) noexcept {
    if (is_dirty(victim) || (keeps_victims_ && victim != 0)) {
      counts.write_backs += victim % 2;
      *next++ = {victim, cache_request::store};
    }
    return next;
  }

  template <class Exchange>
  [[gnu::always_inline]] cache_request* serve(std::span<const cache_request> requests,
                                              cache_request* next, const Exchange exchange) {
    std::uint64_t writes = 0;
    std::uint64_t served = 0;
    for (const cache_request& asked : requests) {
      const cache_entry entry = asked.entry;
      writes += entry % 2;
      if (is_dirty(entry) && exchange.is_idle(entry)) {  // Its fetch was its set's last use.
        continue;
      }
      cache_entry victim = 0;
      if (exchange(entry, victim)) {
        served += asked.what & cache_request::fetch_first_of_run;
        continue;
      }
      if (!is_dirty(entry)) {
        ++counts.read_misses;
        *next++ = asked;
      } else if (++counts.write_misses; asked.what == cache_request::store_part) {
        *next++ = {entry - 1, cache_request::fetch};
      }
      next = evict(victim, next);
    }
    counts.writes += writes;
    counts.reads += requests.size() - writes;
    runs += served;
    return next;
  }

  /// A line leaves when it is fetched, and comes back when the cache before evicts it.
  cache_request* serve_exclusively(std::span<const cache_request> requests, cache_request* next,
                                   lru_cache& lent) {
    constexpr std::size_t ahead = 8;
    for (std::size_t at = 0; at < requests.size(); ++at) {
      cache_.prefetch(requests[at + ahead < requests.size() ? at + ahead : at].entry);
      const auto [entry, what, time] = requests[at];
      if (what == cache_request::store) {
        counts.writes += entry % 2;
        const cache_entry found = cache_.exchange(entry | (has_lent_ ? lent.take(entry) : 0));
        next = is_same_block(found, entry) ? next : evict(found, next);
        continue;
      }
      ++counts.reads;
      const cache_entry found = cache_.take(entry);
      runs += found != 0 && what == cache_request::fetch_first_of_run ? 1 : 0;
      if (found == 0) {
        ++counts.read_misses;
        *next++ = {entry, what, time};
      } else if (is_dirty(found)) {
        has_lent_ = true;
        const cache_entry forgotten = lent.exchange(found);
        next = is_same_block(forgotten, found) ? next : evict(forgotten, next);
      }
    }
    return next;
  }

  lru_cache cache_;
  bool keeps_victims_;  ///< Whether the next cache is exclusive.
  /// Of an exclusive cache: the dirty lines that the cache before has taken from it.
  std::optional<lru_cache> lent_dirty_;
  bool has_lent_ = false;
};

}  // namespace memwall::detail
