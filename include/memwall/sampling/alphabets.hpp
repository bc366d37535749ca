#pragma once

#include <algorithm>
#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memwall/core/detail/numeric.hpp>
#include <memwall/core/error.hpp>
#include <unordered_map>

namespace memwall::sampling {

/// Numbers values as symbols, from 0 and below its `size()`, which may grow.
template <class Alphabet, class Value>
concept alphabet_for = std::copyable<Alphabet> && requires(Alphabet& symbols, Value value) {
  { symbols(value) } -> std::convertible_to<std::size_t>;
  { symbols.size() } -> std::convertible_to<std::size_t>;
};

/// The 256 values of any type of one byte.
struct byte_symbols {
  static std::size_t size() noexcept { return 256; }

  template <class Byte>
    requires(sizeof(Byte) == 1 && (std::integral<Byte> || std::same_as<Byte, std::byte>))
  std::size_t operator()(Byte value) const noexcept {
    return std::bit_cast<unsigned char>(value);
  }
};

/// Any integers of up to 64 bits. The alphabet is the values seen, and it holds each of them.
class integer_symbols {
 public:
  [[nodiscard]] std::size_t size() const noexcept { return symbols_.size(); }

  template <std::integral Integer>
    requires(sizeof(Integer) <= sizeof(std::uint64_t))
  std::size_t operator()(Integer value) {
    return symbols_.try_emplace(static_cast<std::uint64_t>(value), size()).first->second;
  }

  friend const auto& detail_numbering_of(const integer_symbols& all) noexcept {
    return all.symbols_;
  }

 private:
  std::unordered_map<std::uint64_t, std::size_t> symbols_;
};

/// Numbers, in `bins` equal bins from `low` to `high`. Those outside count in the end bins, and one
/// that is not finite is an error.
class quantised {
 public:
  quantised(double low, double high, std::size_t bins)
      : low_{low}, width_{high - low}, bins_{bins} {
    memwall::detail::require_within("quantised: bins", bins, 1, most_bins);
    if (!memwall::detail::is_finite_and_positive(width_)) {
      memwall::detail::fail("quantised: the range is from ", low, " to ", high,
                            "; it must be finite, and rise");
    }
  }

  [[nodiscard]] std::size_t size() const noexcept { return bins_; }

  std::size_t operator()(double value) const {
    if (!memwall::detail::is_finite(value)) {
      memwall::detail::fail("quantised: a value is ", value, "; it must be finite");
    }
    // Multiplied first, so that a value on an edge stays on it; and scaled, so as not to overflow.
    const double scaled =
        std::clamp(value - low_, 0.0, width_) * (static_cast<double>(bins_) / most_bins);
    return std::min(static_cast<std::size_t>(scaled / width_ * most_bins), bins_ - 1);
  }

 private:
  static constexpr std::size_t most_bins = std::size_t{1} << 24;

  double low_;
  double width_;
  std::size_t bins_;
};

}  // namespace memwall::sampling
