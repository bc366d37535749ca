#pragma once

#include <cstddef>
#include <cstring>
#include <new>
#include <type_traits>
#include <utility>

namespace memwall::detail {

inline constexpr std::align_val_t line_alignment{64};

/// Returns `size` bytes, of which the first `kept` are those of `old`, which is freed.
[[gnu::noinline]] inline void* reallocate(void* old, std::size_t kept, std::size_t size) {
  void* const fresh = ::operator new(size, line_alignment);
  if (kept > 0) {
    std::memcpy(fresh, old, kept);
  }
  ::operator delete(old, line_alignment);
  return fresh;
}

/// A vector of plain values that starts on a cache line. k-means keeps arrays of some twenty types,
/// and a `std::vector` of each would take a quarter of a fit's time to compile.
template <class T>
  requires std::is_trivially_copyable_v<T>
class buffer {
 public:
  buffer() = default;
  [[gnu::noinline]] explicit buffer(std::size_t count) {
    reserve(count);
    for (T *next = data_, *const last = data_ + count; next < last; ++next) {
      *next = T{};  // A constant, so that this becomes a `memset`.
    }
    size_ = count;
  }
  [[gnu::noinline]] explicit buffer(std::size_t count, const T& value) { resize(count, value); }
  buffer(const buffer& other) { append(other.data_, other.size_); }
  buffer(buffer&& other) noexcept { swap(other); }
  [[gnu::noinline]] buffer& operator=(buffer other) noexcept {
    swap(other);
    return *this;
  }
  ~buffer() { ::operator delete(data_, line_alignment); }

  /// Each page is then first touched by the thread that fills it.
  [[gnu::noinline]] static buffer uninitialised(std::size_t count) {
    buffer made;
    made.reserve(count);
    made.size_ = count;
    return made;
  }

  [[nodiscard]] std::size_t size() const noexcept { return size_; }
  [[nodiscard]] bool empty() const noexcept { return size_ == 0; }
  /// As with a span, a constant buffer has elements that may change.
  [[nodiscard]] T* data() const noexcept { return data_; }
  [[nodiscard]] T* begin() const noexcept { return data_; }
  [[nodiscard]] T* end() const noexcept { return data_ + size_; }
  T& operator[](std::size_t at) const noexcept { return data_[at]; }

  void clear() noexcept { size_ = 0; }
  [[gnu::noinline]] void resize(std::size_t count, const T& given = {}) {
    const T value = given;
    reserve(count);
    for (T *next = end(), *const last = data_ + count; next < last; ++next) {
      *next = value;
    }
    size_ = count;
  }
  void push_back(T value) {
    reserve(size_ + 1);
    data_[size_++] = value;
  }
  void append(const T* first, std::size_t count) {
    if (count > 0) {
      reserve(size_ + count);
      std::memcpy(end(), first, count * sizeof(T));
      size_ += count;
    }
  }
  void reserve(std::size_t count) {
    if (count > capacity_) {
      const std::size_t room = count > 2 * size_ ? count : 2 * size_;
      data_ = static_cast<T*>(reallocate(data_, size_ * sizeof(T), room * sizeof(T)));
      capacity_ = room;
    }
  }

 private:
  void swap(buffer& other) noexcept {
    std::swap(data_, other.data_);
    std::swap(size_, other.size_);
    std::swap(capacity_, other.capacity_);
  }

  T* data_ = nullptr;
  std::size_t size_ = 0;
  std::size_t capacity_ = 0;
};

}  // namespace memwall::detail
