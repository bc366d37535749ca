#pragma once

#include <cstdint>
#include <memwall/batching/detail/feistel_permutation.hpp>
#include <memwall/batching/detail/policies.hpp>
#include <memwall/hardware/context.hpp>
#include <memwall/sampling/entropy_estimator.hpp>
#include <memwall/sampling/weighted_reservoir.hpp>
#include <utility>
#include <vector>

namespace memwall::batching::detail {

using memwall::detail::fail;
using memwall::detail::require_within;

/// Some items, and their bytes.
struct item_tally {
  std::uint64_t count = 0;
  bytes size{};

  void add(std::uint64_t more_bytes) noexcept { *this = {count + 1, size + bytes{more_bytes}}; }
};

/// What making one batch moved.
struct window_traffic {
  item_tally scanned{};  ///< Read on the way through the window.
  item_tally fetched{};  ///< Read once they were drawn.
  item_tally copied{};
};

/// All that a batcher keeps from one batch and one pass to the next.
template <class... Optional>
class batch_maker {
  using size_type = picked<is_size_policy, static_size, Optional...>;
  using sampler_type = picked<is_sampler, uniform, Optional...>;
  using usual_estimator =
      std::conditional_t<needs_entropy<size_type>, sampling::byte_entropy, absent>;
  using estimator_type = picked<is_estimator, usual_estimator, Optional...>;
  static constexpr bool has_estimator = !std::same_as<estimator_type, absent>;
  static constexpr bool has_key = (is_key<Optional>::value || ...);

 public:
  static constexpr bool scans_items = has_estimator || has_key;

  explicit batch_maker(const options& settings, auto&... optional)
      : run_{"batching::batcher", memwall::detail::ledger_in(optional...)},
        settings_{settings},
        largest_{largest_of(copy_of<is_size_policy, static_size>(optional...))},
        candidates_{copy_of<is_sampler, uniform>(optional...).candidates},
        sizer_{copy_of<is_size_policy, static_size>(optional...).start()},
        weights_{copy_of<is_sampler, uniform>(optional...).start()},
        entropy_{copy_of<is_estimator, usual_estimator>(optional...)},
        key_{copy_of<is_key, absent>(optional...)},
        part_{copy_of<is_part, usual_part>(optional...)},
        engine_{settings.seed} {
    require_within("batching::batcher: the size policy's largest", largest_, 1,
                   settings.window == 0 ? std::size_t{1} << 32 : settings.window);
    require_within("batching::batcher: the sampler's candidates", candidates_, 1, 1e6);
  }

  [[nodiscard]] const options& settings() const noexcept { return settings_; }
  random_engine& engine() noexcept { return engine_; }

  /// Replaces `made` by the batch of the next window, or returns false at the end of the stream.
  template <class Source, class Item>
  bool make(Source& source, batch<Item>& made) {
    if (!source.advance()) {
      return false;
    }
    std::size_t size = settings_.window == 0 ? next_size() : largest_;
    const std::size_t window =
        settings_.window == 0 ? static_cast<std::size_t>(candidates_ * static_cast<double>(size))
                              : settings_.window;
    sampling::weighted_reservoir<entry<typename Source::handle_type>> drawn{
        size, random_engine{engine_()}};
    window_traffic moved;
    if constexpr (has_estimator) {
      if (!entropy_.forgets()) {
        entropy_.clear();
      }
    }
    offer(source, drawn, moved);
    while (drawn.seen() < window && source.advance()) {
      offer(source, drawn, moved);
    }
    if constexpr (has_estimator) {
      known_.entropy = entropy_.bits();
    }

    // A short last window gives its share of a batch, so that its items are no likelier.
    size = memwall::detail::divide_up((settings_.window == 0 ? size : next_size()) * drawn.seen(),
                                      window);
    candidates_seen_ = drawn.seen();
    made.entropy = known_.entropy;
    made.items.clear();
    made.ids.clear();
    for (auto& [id, handle] : drawn.take(size)) {
      made.ids.push_back(id);
      made.items.push_back(source.fetch(handle));
      if constexpr (!Source::holds_items) {
        moved.fetched.add(bytes_of(made.items.back(), part_));
        moved.copied.add(copied_bytes_of(made.items.back(), part_));
      }
    }
    if (run_.has_ledger()) {
      report(moved, source.size());
    }
    return true;
  }

  void learn(const std::vector<std::uint64_t>& ids, const auto& losses) {
    std::size_t count = 0;
    double sum = 0;
    for (const auto loss : losses) {
      if (!memwall::detail::is_finite(static_cast<double>(loss))) {
        fail("batching::batcher::report: loss ", count, " is ", loss, "; it must be finite");
      }
      sum += static_cast<double>(loss);
      ++count;
    }
    if (count != ids.size()) {
      fail("batching::batcher::report: there are ", count,
           " losses; there must be one for each item, ", ids.size());
    }
    auto id = ids.begin();
    for (const auto loss : losses) {
      weights_.learn(*id++, static_cast<double>(loss));
    }
    loss_sum_ += sum;
    loss_count_ += count;
    if (table_size().count() > 0) {
      run_.write(table_home_, bytes{is_scattered() ? count : candidates_seen_},
                 is_scattered() ? count : 1);
    }
  }

 private:
  template <class Handle>
  using entry = std::pair<std::uint64_t, Handle>;

  /// Becomes an entry only if the reservoir keeps it, so that no other item is copied.
  template <class Handle, class Offered>
  struct candidate {
    std::uint64_t id;
    std::remove_reference_t<Offered>* item;

    operator entry<Handle>() const { return {id, std::forward<Offered>(*item)}; }
  };

  [[nodiscard]] bytes table_size() const {
    if constexpr (requires { weights_.memory(); }) {
      return weights_.memory();
    } else {
      return {};
    }
  }

  /// If not, the bytes of the sampler's table that a window needs lie together.
  [[nodiscard]] bool is_scattered() const noexcept { return settings_.shuffle || has_key; }

  /// `length` is the number of items in the stream, or 0 if that is not known.
  void report(const window_traffic& moved, std::uint64_t length) {
    constexpr std::uint64_t operations_to_draw = 60;  // Two logarithms, and a heap.
    const auto [scanned, fetched, copied] = moved;
    const auto [count, size] = scanned.count > 0 ? scanned : fetched;
    const std::uint64_t seen = candidates_seen_;
    const bytes stream = length == 0 || count == 0 ? size : size / count * length;
    run_.read(place::in_working_set(stream), size, settings_.shuffle || count < seen ? count : 1);
    if (scanned.count > 0) {
      run_.read(place::in_working_set(scanned.size), fetched.size, fetched.count);
    }
    run_.write(place::in_working_set(copied.size), copied.size, copied.count);
    const auto each = operations_to_draw + (settings_.shuffle ? permutation::operations : 0);
    run_.compute(memwall::detail::host_processor, scanned.size.count() + (each * seen));
    // An item's byte is next used a pass later, so the table competes with the whole stream.
    if (const bytes table = table_size(); table.count() > 0) {
      const bytes pass = length > 0 ? stream : stream / seen * table.count();
      table_home_ = place::in_working_set(pass + table);
      run_.read(table_home_, bytes{seen}, is_scattered() ? seen : 1);
      run_.write(table_home_, bytes{seen}, is_scattered() ? seen : 1);
    }
  }

  std::size_t next_size() {
    known_.loss.reset();
    if (loss_count_ > 0) {
      known_.loss =
          std::exchange(loss_sum_, 0) / static_cast<double>(std::exchange(loss_count_, 0));
    }
    const std::size_t size = sizer_(std::as_const(known_), engine_);
    require_within("batching::batcher: the size that the policy gave", size, 1, largest_);
    return size;
  }

  /// Returns the item's id.
  std::uint64_t scan(const auto& item, std::uint64_t position, window_traffic& moved) {
    moved.scanned.add(bytes_of(item, part_));
    if constexpr (has_estimator) {
      static_assert(
          requires { entropy_.add(values_in(item, part_)); },
          "the estimator cannot take these items; pass values_from, or another alphabet");
      entropy_.add(values_in(item, part_));
    }
    if constexpr (has_key) {
      return static_cast<std::uint64_t>(std::invoke(key_.id_of, item));
    } else {
      return position;
    }
  }

  template <class Source>
  void offer(Source& source, auto& drawn, window_traffic& moved) {
    if constexpr (!Source::holds_items && scans_items) {
      const std::uint64_t id = scan(source.item(), source.position(), moved);
      drawn.offer({id, source.position()}, weights_.weight(id));
    } else if constexpr (!Source::holds_items) {
      drawn.offer({source.position(), source.position()}, weights_.weight(source.position()));
    } else {
      auto&& item = source.item();
      const std::uint64_t id = scan(item, source.position(), moved);
      const std::uint64_t size = copied_bytes_of(item, part_);
      using handle = typename Source::handle_type;
      if (drawn.offer(candidate<handle, decltype(item)>{id, &item}, weights_.weight(id))) {
        moved.copied.add(size);
      }
    }
  }

  context run_;
  options settings_;
  std::size_t largest_;
  double candidates_;
  decltype(std::declval<const size_type&>().start()) sizer_;
  decltype(std::declval<const sampler_type&>().start()) weights_;
  estimator_type entropy_;
  picked<is_key, absent, Optional...> key_;
  picked<is_part, usual_part, Optional...> part_;
  random_engine engine_;
  signals known_;
  std::uint64_t candidates_seen_ = 0;  ///< In the latest window.
  place table_home_ = place::at_level(0);
  double loss_sum_ = 0;
  std::size_t loss_count_ = 0;
};

}  // namespace memwall::batching::detail
