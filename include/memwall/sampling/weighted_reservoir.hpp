#pragma once

#include <memwall/sampling/detail/a_expj.hpp>
#include <memwall/sampling/detail/basic_reservoir.hpp>
#include <ranges>
#include <utility>

namespace memwall::sampling {

/// A sample without replacement, as if each draw chose among the remaining items in proportion to
/// their weights (A-ExpJ, of Efraimidis and Spirakis 2006).
template <std::movable Item>
class weighted_reservoir : public detail::basic_reservoir<Item, detail::a_expj> {
 public:
  weighted_reservoir(std::size_t capacity, random_engine engine)
      : weighted_reservoir::basic_reservoir{{capacity, engine}} {}

  /// The weight is finite and not negative. An item of weight 0 is never kept.
  template <std::convertible_to<Item> Offered = Item>
  bool offer(Offered&& item, double weight) {
    // NOLINTNEXTLINE(modernize-avoid-c-arrays): the item may be a string literal
    const auto get = [&]() -> Item { return std::forward<Offered>(item); };
    return offer_lazily(get, weight);
  }

  /// As `offer` for each item and its weight. It reads every weight, and only the items that it
  /// keeps. After an error, those before the bad weight have been offered.
  template <detail::range_of<Item> Range, std::ranges::input_range Weights>
    requires std::convertible_to<std::ranges::range_reference_t<Weights>, double>
  void offer_all(Range&& range, Weights&& weights) {
    if constexpr (std::ranges::sized_range<Range> && std::ranges::sized_range<Weights>) {
      const auto count = static_cast<std::size_t>(std::ranges::size(range));
      if (const auto given = static_cast<std::size_t>(std::ranges::size(weights)); given != count) {
        detail::fail("weighted_reservoir::offer_all: there are ", count, " items and ", given,
                     " weights; they must be as many");
      }
    }
    auto at = std::ranges::begin(range);
    const auto end = std::ranges::end(range);
    auto next_weight = std::ranges::begin(weights);
    const auto last_weight = std::ranges::end(weights);
    for (; at != end && next_weight != last_weight; ++at, ++next_weight) {
      offer_lazily([&]() -> Item { return detail::item_at<Range>(at); },
                   static_cast<double>(*next_weight));
    }
    if (at != end || next_weight != last_weight) {
      detail::fail("weighted_reservoir::offer_all: the ", at != end ? "weights" : "items",
                   " ended first; they must be as many");
    }
  }

 private:
  bool offer_lazily(const auto& item, double weight) {
    return detail_rule_of(*this).offer(weight, [&] { return consider(item, weight); });
  }

  [[gnu::noinline]] bool consider(const auto& item, double weight) {
    if (!memwall::detail::is_finite_and_not_negative(weight)) {
      detail::fail("weighted_reservoir: the weight of item ", this->seen(), " is ", weight,
                   "; it must be finite and at least 0");
    }
    return weight != 0 && this->admit(item, weight);
  }
};

}  // namespace memwall::sampling
