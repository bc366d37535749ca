#pragma once

#include <algorithm>
#include <memwall/sampling/detail/a_expj.hpp>
#include <memwall/sampling/detail/basic_reservoir.hpp>
#include <utility>

namespace memwall::sampling {

/// A uniform sample whose size may shrink and grow at any time. To grow a plain reservoir would
/// favour the later items, so this keeps `capacity` items with random keys, and shows the least.
template <std::movable Item>
class resizable_reservoir : public detail::basic_reservoir<Item, detail::resizable_rule> {
 public:
  /// Its size starts at `capacity`.
  resizable_reservoir(std::size_t capacity, random_engine engine)
      : resizable_reservoir::basic_reservoir{{capacity, engine}} {}

  void resize(std::size_t size) {
    detail::require_within("resizable_reservoir::resize: size", size, 0, this->capacity());
    detail_rule_of(*this).size = size;
  }

  /// Copies or moves the item only if it is kept, and returns whether it was.
  template <std::convertible_to<Item> Offered = Item>
  bool offer(Offered&& item) {
    const auto get = [&]() -> Item { return std::forward<Offered>(item); };
    return detail_rule_of(*this).offer(1, [&] { return this->admit(get); });
  }

  /// As `offer` for each. It reads only the items that it keeps, and jumps to them if it can.
  template <detail::range_of<Item> Range>
  void offer_all(Range&& range) {
    this->template admit_all<Range>(range);
  }

  /// The sample at its present size. It sorts the items, so it is not const.
  [[nodiscard]] std::span<const Item> items() {
    this->sort_by_key();
    const std::span<const Item> all = detail_slots_of(*this);
    return all.first(std::min<std::size_t>(all.size(), detail_rule_of(*this).size));
  }

  using resizable_reservoir::basic_reservoir::take;
  [[nodiscard]] std::vector<Item> take() { return take(detail_rule_of(*this).size); }
};

}  // namespace memwall::sampling
