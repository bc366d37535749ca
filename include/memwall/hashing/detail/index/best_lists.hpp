#pragma once

#include <bit>
#include <limits>
#include <memwall/core/detail/bounded_heap.hpp>
#include <memwall/hashing/detail/index/reuse_trace.hpp>

namespace memwall::hashing::detail {

/// How many rows before its use a scattered row is prefetched.
inline constexpr std::size_t rows_ahead = 4;

struct scored {
  float score;
  std::uint32_t id;
};

/// Ties go to the lower id, so the order in which scores come does not matter.
struct better {
  bool operator()(const scored& a, const scored& b) const noexcept {
    return a.score != b.score ? a.score > b.score : a.id < b.id;
  }
};

/// Sorts the best `count` of `items`, and drops the rest.
void keep_best(auto& items, std::size_t count) {
  count = std::min(count, items.size());
  std::partial_sort(items.data(), items.data() + count, items.data() + items.size(), better{});
  items.resize(count);
}

/// Moves the best `count` of `items` to the front, with the worst of them last. It is quickselect
/// without branches on the scores, which would be mispredicted half of the time.
inline void select_best(std::span<scored> items, std::size_t count) noexcept {
  for (std::uint64_t round = 0; items.size() > 1; ++round) {
    std::swap(items[((memwall::detail::splitmix64(round) >> 32) * items.size()) >> 32],
              items.back());
    const scored pivot = items.back();
    std::size_t ahead = 0;
    for (scored& place : items.first(items.size() - 1)) {
      const scored item = std::exchange(place, items[ahead]);
      items[ahead] = item;
      ahead += static_cast<std::size_t>(item.score > pivot.score) |
               (static_cast<std::size_t>(item.score >= pivot.score) &
                static_cast<std::size_t>(item.id < pivot.id));
    }
    std::swap(items[ahead], items.back());
    if (ahead + 1 == count) {
      return;
    }
    items = ahead < count ? items.subspan(ahead + 1) : items.first(ahead);
    count -= ahead < count ? ahead + 1 : 0;
  }
}

/// The `top` greatest scores offered for each query. A short list is a heap. A long one takes
/// offers in no order, and is cut back whenever it has twice as many.
template <class...>
class best_lists {
 public:
  static constexpr float no_floor = std::numeric_limits<float>::lowest();

  /// Scores below `least` are turned down.
  void reset(std::size_t queries, std::size_t top, float least = no_floor) {
    top_ = top;
    room_ = top < least_long ? top : 2 * top;
    least_ = least;
    items_.resize(queries * room_);
    sizes_.assign(queries, 0);
    scanned_.assign(queries, 0);
    floors_.assign(queries, least);
  }

  /// A score below this would be turned down.
  [[nodiscard]] float floor(std::size_t query) const noexcept { return floors_[query]; }

  /// An id is offered to a query at most once. Returns the new floor.
  [[gnu::noinline]] float offer(std::size_t query, scored item) {
    if (!memwall::detail::is_finite(item.score)) {
      fail<numeric_error>("an inner product with vector ", item.id, " is ", item.score);
    }
    ++offers_;
    scored* const list = &items_[query * room_];
    std::size_t& size = sizes_[query];
    if (room_ == top_) {
      size = memwall::detail::offer_to_heap(list, size, top_, item, better{});
      floors_[query] = size < top_ ? least_ : list->score;
    } else if (list[size++] = item; size == room_) {
      cut_back(query);
    }
    return floors_[query];
  }

  /// After `count` more scores of each query were held against its floor. Only minus infinity is
  /// below `no_floor`, which cannot itself be infinite under -ffast-math.
  void finish_scan(std::span<const std::uint32_t> queries, std::size_t count) {
    for (const std::uint32_t query : queries) {
      scanned_[query] += count;
      if (least_ == no_floor && sizes_[query] < std::min(top_, scanned_[query])) {
        fail<numeric_error>("an inner product is -inf");
      }
    }
  }

  /// In no order.
  [[nodiscard]] std::span<scored> operator[](std::size_t query) noexcept {
    if (sizes_[query] > top_) {
      cut_back(query);
    }
    return {items_.data() + (query * room_), sizes_[query]};
  }

  /// Best first. The query then takes no more offers.
  std::span<scored> sorted(std::size_t query) {
    const std::span<scored> list = (*this)[query];
    std::sort(list.data(), list.data() + list.size(), better{});
    return list;
  }

  /// Replaces a list by at most `top` ids that have no scores. Only an empty one takes offers.
  void assign(std::size_t query, std::span<const std::uint32_t> ids) noexcept {
    sizes_[query] = scanned_[query] = ids.size();
    floors_[query] = least_;
    for (std::size_t at = 0; at < ids.size(); ++at) {
      items_[(query * room_) + at] = {0, ids[at]};
    }
  }

  /// Counts a visit to the lists of `queries`, with the offers since the last.
  void count_visit(std::span<const std::uint32_t> queries, auto& done) {
    for (std::size_t at = 0; done.is_tracing && at < queries.size(); ++at) {
      done.touch(&sizes_, 64, use::write, queries[at] / 8);
      done.touch(&scanned_, 64, use::write, queries[at] / 8);
      done.touch(&floors_, 64, use::write, queries[at] / 16);
      const std::size_t size = room_ * sizeof(scored);
      done.touch(&items_, size, use::write, size < 64 ? queries[at] * size / 64 : queries[at]);
    }
    const auto depth = static_cast<std::size_t>(room_ == top_ ? std::bit_width(top_) : 0);
    done.count_instructions(std::exchange(offers_, 0) * (60 + (20 * depth)));
  }

 private:
  static constexpr std::size_t least_long = 32;

  void cut_back(std::size_t query) noexcept {
    const std::span list{&items_[query * room_], std::exchange(sizes_[query], top_)};
    select_best(list, top_);
    floors_[query] = list[top_ - 1].score;
  }

  std::size_t top_ = 0;
  std::size_t room_ = 0;  ///< For each query.
  float least_ = no_floor;
  std::size_t offers_ = 0;
  std::vector<scored> items_;
  std::vector<std::size_t> sizes_;
  std::vector<std::size_t> scanned_;
  std::vector<float> floors_;
};

}  // namespace memwall::hashing::detail
