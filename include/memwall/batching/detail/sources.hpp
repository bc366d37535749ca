#pragma once

// One pass over a stream. A source has `advance()` to the next item, its `position()` and `item()`,
// its `size()` or else 0, and `fetch(handle)`, for the handles that a reservoir ends with.

#include <concepts>
#include <memwall/batching/detail/feistel_permutation.hpp>
#include <memwall/core/error.hpp>
#include <optional>
#include <ranges>
#include <type_traits>
#include <utility>

namespace memwall::batching::detail {

template <class Stream>
concept yields_items =
    std::convertible_to<std::ranges::range_reference_t<Stream>, std::ranges::range_value_t<Stream>>;

/// A container that was passed as an rvalue. A view's items are still their owner's.
template <class Stream>
concept gives_up_items =
    !std::is_lvalue_reference_v<Stream> && !std::ranges::view<std::remove_cvref_t<Stream>> &&
    std::same_as<std::ranges::range_reference_t<Stream>, std::ranges::range_value_t<Stream>&>;

struct as_rvalue {
  template <class Item>
  Item&& operator()(Item& item) const noexcept {
    return std::move(item);
  }
};

/// A view from which a source can make items: moved where they cannot be copied, and whole where
/// `std::vector<bool>` gives a stand-in.
template <class Stream>
auto items_of(Stream&& stream) {
  if constexpr (!yields_items<Stream>) {
    return std::views::transform(std::forward<Stream>(stream), as_rvalue{});
  } else if constexpr (std::same_as<std::ranges::range_value_t<Stream>, bool>) {
    return std::views::transform(std::forward<Stream>(stream), [](bool item) { return item; });
  } else {
    return std::views::all(std::forward<Stream>(stream));
  }
}

/// A reservoir holds positions, so an item that is not drawn need never be read. But if every item
/// `IsScanned`, and the stream makes it anew at each reading, the reservoir holds what was scanned.
template <class Stream, bool IsScanned>
class indexed_source {
 public:
  static constexpr bool holds_items =
      IsScanned && !std::is_reference_v<std::ranges::range_reference_t<Stream>>;
  using handle_type =
      std::conditional_t<holds_items, std::ranges::range_value_t<Stream>, std::size_t>;

  indexed_source(Stream stream, bool shuffles, random_engine& engine)
      : stream_{std::move(stream)}, size_{static_cast<std::size_t>(std::ranges::size(stream_))} {
    if (shuffles) {
      order_.emplace(size_, engine);
    }
  }

  bool advance() noexcept {
    if (done_ == size_) {
      return false;
    }
    position_ = order_ ? static_cast<std::size_t>((*order_)(done_)) : done_;
    ++done_;
    return true;
  }

  [[nodiscard]] std::size_t position() const noexcept { return position_; }
  decltype(auto) item() { return at(position()); }
  [[nodiscard]] std::size_t size() const noexcept { return size_; }

  decltype(auto) fetch(handle_type& held) {
    if constexpr (holds_items) {
      return std::move(held);
    } else {
      return at(held);
    }
  }

 private:
  decltype(auto) at(std::size_t index) {
    return std::ranges::begin(stream_)[static_cast<std::ranges::range_difference_t<Stream>>(index)];
  }

  Stream stream_;
  std::size_t size_;
  std::size_t done_ = 0;
  std::size_t position_ = 0;
  std::optional<permutation> order_;
};

/// A reservoir holds the items themselves.
template <class Stream>
class passing_source {
 public:
  using handle_type = std::ranges::range_value_t<Stream>;
  static constexpr bool holds_items = true;

  passing_source(Stream stream, bool shuffles, random_engine& /*engine*/)
      : stream_{std::move(stream)} {
    if (shuffles) {
      memwall::detail::fail("batching::batcher: shuffle needs a sized stream with random access");
    }
  }

  /// Steps past an item only when another is wanted, so a live stream never delays a full batch.
  bool advance() {
    if (!at_) {
      at_.emplace(std::ranges::begin(stream_));
    } else if (*at_ != std::ranges::end(stream_)) {
      ++*at_;
      ++position_;
    }
    return *at_ != std::ranges::end(stream_);
  }

  [[nodiscard]] std::size_t position() const noexcept { return position_; }
  // NOLINTNEXTLINE(bugprone-unchecked-optional-access): `advance` comes first
  decltype(auto) item() { return **at_; }
  static std::size_t size() noexcept { return 0; }
  static handle_type&& fetch(handle_type& held) noexcept { return std::move(held); }

 private:
  Stream stream_;
  std::optional<std::ranges::iterator_t<Stream>> at_;
  std::size_t position_ = 0;
};

template <class Stream, bool IsScanned>
using source_for =
    std::conditional_t<std::ranges::random_access_range<Stream> && std::ranges::sized_range<Stream>,
                       indexed_source<Stream, IsScanned>, passing_source<Stream>>;

}  // namespace memwall::batching::detail
