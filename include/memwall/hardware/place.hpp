#pragma once

#include <cstddef>
#include <cstdint>
#include <memwall/core/units.hpp>

namespace memwall {

/// Where data lies: at a level that the algorithm chose, or at whichever level holds a working
/// set. The second lets a kernel report without knowing the machine; `machine::level_of` decides.
class place {
 public:
  /// Levels count from 0, nearest the processor.
  static constexpr place at_level(std::size_t index) noexcept { return {index, true}; }

  /// `size` is how much data the algorithm touches between two uses of the same byte.
  static constexpr place in_working_set(bytes size) noexcept { return {size.count(), false}; }

  [[nodiscard]] constexpr bool names_level() const noexcept { return names_level_; }
  /// Meaningful where `names_level()`.
  [[nodiscard]] constexpr std::size_t level_index() const noexcept { return value_; }
  /// Meaningful where not `names_level()`.
  [[nodiscard]] constexpr bytes working_set() const noexcept { return bytes{value_}; }

 private:
  constexpr place(std::uint64_t value, bool names_level) noexcept
      : value_{value}, names_level_{names_level} {}

  std::uint64_t value_;
  bool names_level_;
};

namespace detail {

/// Stands for the other machines, which a network reaches.
inline constexpr place beyond_network = place::in_working_set(bytes{std::uint64_t{1} << 62});

}  // namespace detail
}  // namespace memwall
