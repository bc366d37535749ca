#pragma once

#include <algorithm>
#include <cstddef>

namespace memwall::detail {

/// Offers `item` to the `size` items at `heap`, which keep the first `capacity` in the order of
/// `before`. They are a standard heap: `heap[0]` comes last, and is the one to give way. Returns
/// the new size.
template <class Item, class Before>
std::size_t offer_to_heap(Item* heap, std::size_t size, std::size_t capacity, const Item& item,
                          Before before) {
  if (size < capacity) {
    heap[size] = item;
    std::push_heap(heap, heap + size + 1, before);
    return size + 1;
  }
  if (size > 0 && before(item, heap[0])) {
    std::size_t at = 0;
    for (std::size_t child = 1; child < size; child = (2 * at) + 1) {
      child += child + 1 < size && before(heap[child], heap[child + 1]) ? 1U : 0U;
      if (!before(item, heap[child])) {
        break;
      }
      heap[at] = heap[child];
      at = child;
    }
    heap[at] = item;
  }
  return size;
}

}  // namespace memwall::detail
