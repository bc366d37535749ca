#pragma once

#include <memwall/hashing/detail/search/query_search.hpp>

namespace memwall::hashing::detail {

/// A `query_search` that the index keeps between calls, since making one costs a tenth of a query.
/// Meanwhile it has the call's worker, which is then reached through `done()`.
template <class...>
class borrowed_search {
 public:
  /// One that `may_grow` with the size of the index is not kept.
  borrowed_search(const index_contents& index, counted_context& run, std::size_t number,
                  bool may_grow)
      : index_{&index}, lender_{&run.workers[number]}, is_kept_{!may_grow}, held_{take(index)} {
    if (!held_) {
      held_ = std::make_unique<scratch>(index, run);
    }
    std::swap(done(), *lender_);
  }
  borrowed_search(const borrowed_search&) = delete;
  borrowed_search& operator=(const borrowed_search&) = delete;

  ~borrowed_search() {
    std::swap(done(), *lender_);
    if (is_kept_) {
      const memwall::detail::mutex::lock locked{index_->lock};
      held_->next = std::move(index_->spares);
      index_->spares = std::move(held_);
    }
  }

  [[nodiscard]] worker& done() noexcept { return own().done; }
  [[nodiscard]] query_search<>& search() noexcept { return own().search; }
  /// For a query that must be converted to floats.
  [[nodiscard]] float* spare() noexcept { return own().spare.data(); }

 private:
  struct scratch final : spare_scratch {
    std::vector<float> spare;
    worker done;
    query_search<> search;

    scratch(const index_contents& index, const context& run)
        : spare(index.space.cols), done{run.alone()}, search{index, done} {}
  };

  static std::unique_ptr<spare_scratch> take(const index_contents& index) noexcept {
    const memwall::detail::mutex::lock locked{index.lock};
    return index.spares ? std::exchange(index.spares, std::move(index.spares->next)) : nullptr;
  }

  scratch& own() noexcept { return static_cast<scratch&>(*held_); }

  const index_contents* index_;
  worker* lender_;
  bool is_kept_;
  std::unique_ptr<spare_scratch> held_;
};

}  // namespace memwall::hashing::detail
