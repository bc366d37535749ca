#pragma once

#include <iterator>
#include <memory>
#include <memwall/batching/batch.hpp>
#include <memwall/batching/detail/sources.hpp>
#include <ranges>
#include <utility>

namespace memwall::batching::detail {

/// A single-pass view of the batches that a `batch_maker` makes of a stream. `Maker` is one, or a
/// reference to one. The state is on the heap, so the view may be moved while it is being read.
template <class Maker, class Stream>
class batch_view : public std::ranges::view_base {
  using batch_type = batch<std::ranges::range_value_t<Stream>>;

  struct state {
    state(Maker&& given, Stream stream)
        : maker{std::forward<Maker>(given)},
          source{std::move(stream), maker.settings().shuffle, maker.engine()} {}

    Maker maker;
    source_for<Stream, std::remove_reference_t<Maker>::scans_items> source;
    batch_type current{};
    bool has_begun = false;
    bool has_ended = false;
  };

 public:
  class iterator {
   public:
    using value_type = batch_type;
    using difference_type = std::ptrdiff_t;

    explicit iterator(state& shared) : state_{&shared} {}

    batch_type& operator*() const { return state_->current; }
    batch_type* operator->() const { return &state_->current; }
    iterator& operator++() {
      state_->has_ended = !state_->maker.make(state_->source, state_->current);
      return *this;
    }
    void operator++(int) { ++*this; }
    bool operator==(std::default_sentinel_t /*end*/) const { return state_->has_ended; }

   private:
    state* state_;
  };

  batch_view(Maker&& maker, Stream stream)
      : state_{std::make_unique<state>(std::forward<Maker>(maker), std::move(stream))} {}

  /// The first call reads the first window. A later one resumes at the current batch.
  iterator begin() {
    iterator at{*state_};
    return std::exchange(state_->has_begun, true) ? at : ++at;
  }
  [[nodiscard]] std::default_sentinel_t end() const noexcept { return {}; }

 private:
  std::unique_ptr<state> state_;
};

template <class Maker, class Stream>
batch_view(Maker&&, Stream) -> batch_view<Maker, Stream>;

}  // namespace memwall::batching::detail
