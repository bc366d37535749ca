#pragma once

#include <memwall/sampling/detail/a_expj.hpp>
#include <memwall/sampling/detail/basic_reservoir.hpp>
#include <utility>

namespace memwall::sampling {

/// A weighted sample in which an item's weight halves with each `half_life` of its age (forward
/// decay, of Cormode et al. 2009). Times are in any unit, such as seconds or items, and any order.
template <std::movable Item>
class decayed_reservoir : public detail::basic_reservoir<Item, detail::decayed_rule> {
 public:
  decayed_reservoir(std::size_t capacity, random_engine engine, double half_life)
      : decayed_reservoir::basic_reservoir{{capacity, engine, half_life}} {}

  template <std::convertible_to<Item> Offered = Item>
  bool offer(Offered&& item, double time) {
    const double handicap = detail_rule_of(*this).reach(time);
    const auto get = [&]() -> Item { return std::forward<Offered>(item); };
    return detail_rule_of(*this).offer(1, [&] { return this->admit(get, 1.0, handicap); });
  }

  /// Items of one time. It reads only those that it keeps, and jumps to them if it can.
  template <detail::range_of<Item> Range>
  void offer_all(Range&& range, double time) {
    this->template admit_all<Range>(range, 1.0, detail_rule_of(*this).reach(time));
  }
};

}  // namespace memwall::sampling
