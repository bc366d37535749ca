#pragma once

#include <algorithm>
#include <concepts>
#include <cstdint>
#include <functional>
#include <memwall/sampling/detail/selection.hpp>
#include <ranges>
#include <span>
#include <type_traits>
#include <utility>
#include <valarray>
#include <vector>

namespace memwall::sampling::detail {

/// As much of a vector as a reservoir uses. `std::vector<bool>` packs bits, so no span can show it.
class bool_slots {
 public:
  bool_slots() = default;
  bool_slots(const bool_slots&) = default;  // Never moved, so the size always fits the room.
  bool_slots& operator=(const bool_slots&) = default;
  ~bool_slots() = default;

  [[nodiscard]] std::size_t size() const noexcept { return size_; }
  [[nodiscard]] const bool* begin() const noexcept { return size_ == 0 ? nullptr : &room_[0]; }
  [[nodiscard]] const bool* end() const noexcept { return begin() + size_; }
  bool& operator[](std::size_t slot) noexcept { return room_[slot]; }

  void reserve(std::size_t count) {
    if (count > room_.size()) {
      std::valarray<bool> larger(count);
      std::copy_n(begin(), size_, &larger[0]);
      room_.swap(larger);
    }
  }

  void push_back(bool item) {
    reserve(size_ == room_.size() ? (2 * size_) + 1 : 0);
    room_[size_++] = item;
  }

 private:
  std::valarray<bool> room_;
  std::size_t size_ = 0;
};

/// Contiguous items.
template <class Item>
using slots = std::conditional_t<std::same_as<Item, bool>, bool_slots, std::vector<Item>>;

/// A container that is passed as an rvalue gives up its items.
template <class Range, class Iterator>
decltype(auto) item_at(Iterator& at) {
  if constexpr (std::is_lvalue_reference_v<Range> ||
                std::ranges::view<std::remove_cvref_t<Range>>) {
    return *at;
  } else {
    return std::ranges::iter_move(at);
  }
}

template <class Range, class Item>
concept range_of = std::ranges::input_range<Range> && requires(std::ranges::iterator_t<Range> at) {
  { item_at<Range>(at) } -> std::convertible_to<Item>;
};

/// The items of a reservoir, in the slots that its `Rule` chooses.
template <std::movable Item, class Rule>
class basic_reservoir {
 public:
  using value_type = Item;

  [[nodiscard]] std::size_t capacity() const noexcept { return rule_.capacity; }

  /// Items offered since the last `take`, with those of the reservoirs merged in.
  [[nodiscard]] std::uint64_t seen() const noexcept { return rule_.seen; }

  /// The sample so far, in no useful order. The view lasts until the next change.
  [[nodiscard]] std::span<const Item> items() const noexcept { return items_; }

  /// Gives up `count` items, or all if they are fewer, in the order of draws without replacement.
  /// So any first part is a sample too. The reservoir then starts afresh.
  [[nodiscard]] std::vector<Item> take(std::size_t count) {
    require_within("reservoir::take: count", count, 0, capacity());
    sort_by_key();
    std::vector<Item> taken;
    if constexpr (std::same_as<Item, bool>) {
      taken.assign(items_.begin(), items_.end());
      items_ = {};
    } else {
      taken.swap(items_);
    }
    taken.erase(taken.begin() + static_cast<std::ptrdiff_t>(std::min(count, taken.size())),
                taken.end());
    rule_.forget();
    rule_.resume();
    return taken;
  }
  [[nodiscard]] std::vector<Item> take() { return take(capacity()); }

  /// Becomes a sample of both streams, and leaves `other` empty. Reservoirs give the same items in
  /// whatever order they are merged. They need equal capacities, and engines that differ.
  // NOLINTNEXTLINE(cppcoreguidelines-rvalue-reference-param-not-moved): its items are
  void merge(basic_reservoir&& other) {
    rule_.check_merge(other.rule_);
    sort_by_key();
    other.sort_by_key();
    items_.reserve(items_.size() + other.items_.size());
    for (const keyed_slot theirs : other.rule_.keys) {
      rule_.keys.push_back({theirs.key, items_.size()});
      items_.push_back(std::move(other.items_[theirs.slot]));
    }
    rule_.seen += other.rule_.seen;
    if (other.seen() > 0) {
      rule_.origins.insert(rule_.origins.end(), other.rule_.origins.begin(),
                           other.rule_.origins.end());
      std::ranges::sort(rule_.origins);
    }
    arrange();
    rule_.resume();
    other.rule_.engine();  // So that its next origin is new, even if it drew nothing.
    static_cast<void>(other.take(0));
  }

  void merge(const basic_reservoir& other)
    requires std::copyable<Item>
  {
    merge(basic_reservoir{other});
  }

  friend Rule& detail_rule_of(basic_reservoir& whole) noexcept { return whole.rule_; }
  friend const Rule& detail_rule_of(const basic_reservoir& whole) noexcept { return whole.rule_; }
  friend slots<Item>& detail_slots_of(basic_reservoir& whole) noexcept { return whole.items_; }
  friend const slots<Item>& detail_slots_of(const basic_reservoir& whole) noexcept {
    return whole.items_;
  }

 protected:
  explicit basic_reservoir(Rule rule) : rule_{std::move(rule)} {}

  /// Has the rule admit the next item, and calls `item()` only if that is kept.
  bool admit(const auto& item, auto... arguments) {
    if (items_.size() < capacity()) {
      items_.push_back(item());  // First, so that if it throws no slot is left without an item.
      rule_.admit(arguments...);
      return true;
    }
    const std::size_t slot = rule_.admit(arguments...);
    if (slot != no_slot) {
      items_[slot] = item();
    }
    return slot != no_slot;
  }

  /// Items of equal weight. It reads only those that it keeps, and jumps if the range can.
  template <class Range, class... Arguments>
  void admit_all(std::remove_reference_t<Range>& range, Arguments... arguments) {
    using difference = std::ranges::range_difference_t<Range>;
    constexpr std::uint64_t most = sizeof(difference) < sizeof(std::uint64_t) ? 127 : longest_gap;
    const auto end = std::ranges::end(range);
    for (auto at = std::ranges::begin(range); at != end;) {
      if (const auto gap = static_cast<difference>(std::min(rule_.gap(), most)); gap > 0) {
        rule_.pass(static_cast<std::uint64_t>(gap - std::ranges::advance(at, gap, end)));
      } else {
        admit([&]() -> Item { return item_at<Range>(at); }, arguments...);
        ++at;
      }
    }
  }

  void sort_by_key() {
    rule_.make_keys(items_.size());
    arrange();
  }

 private:
  /// Keeps the items of least key, in rising order.
  void arrange() {
    std::vector<keyed_slot>& keys = rule_.keys;
    slots<Item> sorted;
    sorted.reserve(std::min(keys.size(), capacity()));
    std::ranges::sort(keys, std::less{});
    keys.resize(std::min(keys.size(), capacity()));
    for (keyed_slot& each : keys) {
      sorted.push_back(std::move(items_[std::exchange(each.slot, sorted.size())]));
    }
    std::ranges::reverse(keys);  // Falling order is a heap.
    items_ = std::move(sorted);
  }

  Rule rule_;
  slots<Item> items_;
};

}  // namespace memwall::sampling::detail
