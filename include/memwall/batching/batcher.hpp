#pragma once

#include <concepts>
#include <memwall/batching/batch.hpp>
#include <memwall/batching/detail/batch_maker.hpp>
#include <memwall/batching/detail/batch_view.hpp>
#include <memwall/batching/detail/policies.hpp>
#include <memwall/batching/detail/sources.hpp>
#include <memwall/hardware/run_argument.hpp>
#include <ranges>
#include <type_traits>
#include <utility>

namespace memwall::batching {

/// An input range whose items can be copied out of it, or moved if it gives rvalues. A container of
/// move-only items must be an rvalue.
template <class Stream>
concept item_stream = std::ranges::input_range<Stream> && std::ranges::viewable_range<Stream> &&
                      std::movable<std::ranges::range_value_t<Stream>> &&
                      (detail::yields_items<Stream> || detail::gives_up_items<Stream>);

/// Cuts streams into windows, and draws a batch from each. Its optional arguments come in any
/// order: a size policy, a sampler, an estimator, a `keyed_by`, a `values_from`, and a ledger that
/// outlives it.
template <class... Optional>
  requires((detail::batcher_policy<Optional> || ledger<Optional>) && ...)
class batcher {
  using size_type = detail::picked<detail::is_size_policy, static_size, Optional...>;
  using usual_estimator =
      std::conditional_t<detail::needs_entropy<size_type>, sampling::byte_entropy, detail::absent>;
  using maker =
      detail::batch_maker<size_type, detail::picked<detail::is_sampler, uniform, Optional...>,
                          detail::picked<detail::is_estimator, usual_estimator, Optional...>,
                          detail::picked<detail::is_key, detail::absent, Optional...>,
                          detail::picked<detail::is_part, detail::usual_part, Optional...>>;

 public:
  batcher()
    requires(sizeof...(Optional) == 0)
      : batcher{options{}} {}

  template <class... Given>
    requires((std::same_as<std::remove_cvref_t<Given>, Optional> &&
              (!ledger<Optional> || std::is_lvalue_reference_v<Given>)) &&
             ...)
  explicit batcher(const options& settings, Given&&... optional)
      : maker_{settings,
               detail::copy_of<detail::is_size_policy, static_size>(optional...),
               detail::copy_of<detail::is_sampler, uniform>(optional...),
               detail::copy_of<detail::is_estimator, usual_estimator>(optional...),
               detail::copy_of<detail::is_key, detail::absent>(optional...),
               detail::copy_of<detail::is_part, detail::usual_part>(optional...)},
        book_{&memwall::detail::ledger_in(optional...)} {}

  /// One pass over `stream`, as a lazy single-pass view of `batch`es. The batcher must stay where
  /// it is meanwhile.
  template <item_stream Stream>
  [[nodiscard]] auto batches(Stream&& stream) & {
    return start_pass<batcher&, Stream>(*this, std::forward<Stream>(stream));
  }

  /// The same for a temporary batcher, which the view keeps.
  template <item_stream Stream>
  [[nodiscard]] auto batches(Stream&& stream) && {
    return start_pass<batcher, Stream>(std::move(*this), std::forward<Stream>(stream));
  }

  /// Tells the policies the loss of each item of a batch, in its order.
  template <class Item, std::ranges::forward_range Losses>
    requires std::is_arithmetic_v<std::ranges::range_value_t<Losses>>
  void report(const batch<Item>& trained, const Losses& losses) {
    maker_.learn(trained.ids, losses, *book_);
  }

 private:
  /// `Owner` is a batcher, or a reference to one.
  template <class Owner, class Stream>
  class pass {
   public:
    pass(Owner&& owner, Stream stream)
        : owner_{std::forward<Owner>(owner)},
          source_{std::move(stream), owner_.maker_.settings().shuffle, owner_.maker_.engine()} {}

    template <class Batch>
    bool read(Batch& made) {
      return owner_.maker_.make(source_, made, *owner_.book_);
    }

   private:
    Owner owner_;
    detail::source_for<Stream, maker::has_estimator || maker::has_key> source_;
  };

  template <class Owner, class Stream>
  static auto start_pass(Owner&& owner, Stream&& stream) {
    auto items = detail::items_of(std::forward<Stream>(stream));
    return detail::batch_view<pass<Owner, decltype(items)>,
                              batch<std::ranges::range_value_t<Stream>>>{
        std::in_place, std::forward<Owner>(owner), std::move(items)};
  }

  maker maker_;
  std::remove_reference_t<decltype(memwall::detail::ledger_in(std::declval<Optional&>()...))>*
      book_;
};

template <class... Given>
batcher(const options&, Given&&...) -> batcher<std::remove_cvref_t<Given>...>;
batcher() -> batcher<>;

}  // namespace memwall::batching
