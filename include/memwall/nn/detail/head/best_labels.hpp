#pragma once

#include <cstdint>
#include <limits>
#include <memwall/core/detail/bounded_heap.hpp>
#include <span>
#include <vector>

namespace memwall::nn::detail::head {

/// The labels with the greatest values of those offered. Ties go to the lower label.
template <class Value>
class best_labels {
 public:
  struct entry {
    Value value;
    std::uint32_t label;
  };

  explicit best_labels(std::size_t count) : heap_(count) {}

  void clear() noexcept { size_ = 0; }
  void offer(Value value, std::uint32_t label) {
    size_ = memwall::detail::offer_to_heap(heap_.data(), size_, heap_.size(), entry{value, label},
                                           before{});
  }

  /// No lower value would be kept.
  [[nodiscard]] Value floor() const noexcept {
    return size_ < heap_.size() ? std::numeric_limits<Value>::lowest() : heap_[0].value;
  }

  /// Best first. It must be cleared before the next offer.
  std::span<const entry> sorted() {
    std::sort_heap(heap_.data(), heap_.data() + size_, before{});
    return {heap_.data(), size_};
  }

 private:
  struct before {
    bool operator()(const entry& a, const entry& b) const noexcept {
      return a.value != b.value ? a.value > b.value : a.label < b.label;
    }
  };

  std::vector<entry> heap_;
  std::size_t size_ = 0;
};

}  // namespace memwall::nn::detail::head
