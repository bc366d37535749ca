#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <type_traits>
#include <valarray>
#include <vector>

namespace memwall::sampling::detail {

/// As much of a vector as a reservoir uses. `std::vector<bool>` packs bits, so no span can show it.
class bool_slots {
 public:
  bool_slots() = default;
  bool_slots(const bool_slots&) = default;  // Never moved, so the size always fits the room.
  bool_slots& operator=(const bool_slots&) = default;
  ~bool_slots() = default;

  [[nodiscard]] std::size_t size() const noexcept { return size_; }
  [[nodiscard]] const bool* begin() const noexcept { return size_ == 0 ? nullptr : &room_[0]; }
  [[nodiscard]] const bool* end() const noexcept { return begin() + size_; }
  bool& operator[](std::size_t slot) noexcept { return room_[slot]; }

  void reserve(std::size_t count) {
    if (count > room_.size()) {
      std::valarray<bool> larger(count);
      std::copy_n(begin(), size_, &larger[0]);
      room_.swap(larger);
    }
  }

  void push_back(bool item) {
    reserve(size_ == room_.size() ? (2 * size_) + 1 : 0);
    room_[size_++] = item;
  }

 private:
  std::valarray<bool> room_;
  std::size_t size_ = 0;
};

/// Contiguous items.
template <class Item>
using slots = std::conditional_t<std::same_as<Item, bool>, bool_slots, std::vector<Item>>;

template <class Item>
std::vector<Item> as_vector(std::vector<Item> items) {
  return items;
}
inline std::vector<bool> as_vector(const bool_slots& items) {
  std::vector<bool> packed(items.begin(), items.end());
  return packed;
}

}  // namespace memwall::sampling::detail
