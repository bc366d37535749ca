#pragma once

// Where a kernel's stand-ins put what they do. A stand-in is the element itself under another type,
// so it has no room for a pointer, and finds the recording through its thread.

#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <memwall/core/detail/function_ref.hpp>
#include <memwall/core/error.hpp>
#include <memwall/hardware/traffic.hpp>
#include <span>
#include <utility>

namespace memwall::detail::tracing {

/// A load or a store of 1, 2, 4 or 8 aligned bytes, in one word: the address, and below it two bits
/// for the size and one that is set for a store.
class access {
 public:
  access() = default;
  access(std::uintptr_t at, std::size_t size, bool writes) noexcept
      : bits_{(at << 3) + (2 * static_cast<std::uint64_t>(std::countr_zero(size))) +
              (writes ? 1U : 0U)} {}

  [[nodiscard]] std::uint64_t word() const noexcept { return static_cast<std::uint64_t>(bits_); }
  [[nodiscard]] std::uint64_t address() const noexcept { return word() >> 3; }
  [[nodiscard]] std::uint64_t size() const noexcept { return std::uint64_t{1} << (form() >> 1); }
  [[nodiscard]] bool writes() const noexcept { return (word() & 1) != 0; }
  [[nodiscard]] std::size_t form() const noexcept { return word() & 7; }

  /// Whether it has the form and the block of `other`.
  [[nodiscard]] bool is_like(access other, int block_bits) const noexcept {
    return ((word() ^ other.word()) & ~((std::uint64_t{8} << block_bits) - 8)) == 0;
  }

 private:
  enum class bits : std::uint64_t {};  ///< Its own type, so that storing one aliases no counter.

  bits bits_;
};

/// The bytes of one array that is traced.
struct extent {
  std::uint64_t first;
  std::uint64_t size;

  [[nodiscard]] bool holds(std::uint64_t address) const noexcept { return address - first < size; }
};

/// A kernel's own copies of elements are recorded too, and lie outside its arrays.
inline bool is_within(std::span<const extent> arrays, std::uint64_t address) noexcept {
  bool is_held = false;
  for (const extent& array : arrays) {
    is_held |= array.holds(address);
  }
  return is_held;
}

/// `is_within`, for most addresses in one comparison: all those in the stretch from the first array
/// to the last count, unless the stack lies there too. What else lies there is the heap, and an
/// element that a kernel copies to the heap is indeed in memory.
class extent_test {
 public:
  explicit extent_test(std::span<const extent> arrays) noexcept : arrays_{arrays} {
    std::uint64_t first = ~std::uint64_t{0};
    std::uint64_t end = 0;
    for (const extent& array : arrays) {
      first = array.size > 0 && array.first < first ? array.first : first;
      end = array.size > 0 && array.first + array.size > end ? array.first + array.size : end;
    }
    hull_ = {first, end > first ? end - first : 0};
    hull_.size = hull_.holds(reinterpret_cast<std::uintptr_t>(this)) ? 0 : hull_.size;
  }

  /// Every address within it counts.
  [[nodiscard]] extent hull() const noexcept { return hull_; }

  bool operator()(std::uint64_t address) const noexcept {
    return hull_.holds(address) || is_within(arrays_, address);
  }

 private:
  std::span<const extent> arrays_;
  extent hull_{};
};

inline constexpr std::size_t batch_size = 1024;

using batch_sink = function_ref<void(std::span<const access>)>;

/// A number that steps were last added to.
struct running_sum {
  /// A processor looks past a short chain to the work that follows it.
  static constexpr std::uint64_t hidden_steps = 16;

  std::uintptr_t place = 0;
  std::uint64_t value = 0;  ///< Its bits, which no load of a floating number can alias.
  std::uint64_t length = 0;
  std::uint64_t earlier = 0;  ///< The steps that count, of the chains that have ended.

  [[nodiscard]] std::uint64_t chained() const noexcept {
    return earlier + (length > hidden_steps ? length - hidden_steps : 0);
  }
};

struct recording {
  access* next = nullptr;
  access* end = nullptr;
  access* first = nullptr;
  const batch_sink* sink = nullptr;
  std::uint64_t operations = 0;
  /// The kernel's variables, by their addresses, and then any element. Their chains run side by
  /// side.
  std::array<running_sum, 9> sums{};
};

inline constinit thread_local recording current;

[[gnu::noinline]] inline void pass_on_batch() {
  if (current.sink == nullptr) {
    fail("trace: the kernel used an array on another thread, or after it returned");
  }
  (*current.sink)({current.first, std::exchange(current.next, current.first)});
}

/// A larger or less aligned `T` than a word takes several accesses.
template <class T>
[[gnu::always_inline]] inline void record(const T* at, bool writes) {
  constexpr std::size_t piece = alignof(T) < 8 ? alignof(T) : 8;
  for (std::size_t offset = 0; offset < sizeof(T); offset += piece) {
    if (current.next == current.end) [[unlikely]] {
      pass_on_batch();
    }
    *current.next++ = {reinterpret_cast<std::uintptr_t>(at) + offset, piece, writes};
  }
}

template <class T>
[[gnu::always_inline]] inline std::uint64_t bits_of(T value) noexcept {
  if constexpr (sizeof(T) == sizeof(std::uint32_t)) {
    return std::bit_cast<std::uint32_t>(value);
  } else {
    return std::bit_cast<std::uint64_t>(static_cast<double>(value));
  }
}

/// Notes that the number at `address` went from `before` to `after`.
template <class T>
[[gnu::always_inline]] inline void accumulate(const void* address, bool is_element, T before,
                                              T after) {
  const auto place = reinterpret_cast<std::uintptr_t>(address);
  running_sum& sum = current.sums[is_element ? 8 : place / 4 % 8];
  if (sum.place != place || sum.value != bits_of(before)) {
    sum = {.place = place, .earlier = sum.chained()};
  }
  sum.value = bits_of(after);
  ++sum.length;
}

/// Runs `kernel`, gives its accesses to `sink`, and returns its arithmetic.
[[gnu::noinline]] inline traffic run_recorded(function_ref<void()> kernel, batch_sink sink) {
  struct restorer {
    recording outer;
    ~restorer() { current = outer; }
  };
  std::array<access, batch_size> batch;
  const restorer at_exit{
      std::exchange(current, {batch.data(), batch.data() + batch.size(), batch.data(), &sink})};
  kernel();
  pass_on_batch();
  traffic arithmetic;
  arithmetic.compute(place::at_level(0), current.operations);
  std::uint64_t longest = 0;
  for (const running_sum& sum : current.sums) {
    longest = sum.chained() > longest ? sum.chained() : longest;
  }
  arithmetic.loop({.chained = longest});
  return arithmetic;
}

}  // namespace memwall::detail::tracing
