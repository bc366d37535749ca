#pragma once

// The rules of a possible machine. Each rule's text is a template argument of a function that is
// not constexpr, so a compiler prints it in the error, just as the exception does at run time.

#include <cstddef>
#include <cstdint>
#include <limits>
#include <memwall/core/detail/numeric.hpp>
#include <memwall/core/error.hpp>
#include <memwall/hardware/level.hpp>
#include <string>

namespace memwall::detail {

template <std::size_t Size>
struct rule {
  constexpr rule(const char (&literal)[Size]) {  // NOLINT(modernize-avoid-c-arrays)
    std::char_traits<char>::copy(text, literal, Size);
  }
  char text[Size]{};  // NOLINT(modernize-avoid-c-arrays): compilers print this type as text
};

struct numbered_level {
  const level* traits;
  std::size_t index;
};

template <rule Broken>
[[noreturn]] void impossible_machine(numbered_level at, auto value) {
  fail("impossible machine: level ", at.index, " (", at.traits->name.view(), "): ", Broken.text,
       ", but is ", value);
}

template <rule Broken>
[[noreturn]] void impossible_machine(std::size_t level_count) {
  fail("impossible machine: ", Broken.text, ", but has ", level_count);
}

template <rule Rule>
constexpr void require(bool holds, numbered_level at, auto value) {
  if (!holds) {
    impossible_machine<Rule>(at, value);
  }
}

template <rule Rule>
constexpr void require_cost(numbered_level at, auto value) {
  require<Rule>(is_finite_and_not_negative(value.count()), at, value.count());
}

template <rule Rule>
constexpr void require_rate(numbered_level at, auto value) {
  require<Rule>(is_finite_and_positive(value.count()), at, value.count());
}

constexpr void check_geometry(numbered_level at) {
  const std::uint64_t capacity = at.traits->capacity.count();
  const std::uint64_t block = at.traits->block_size.count();
  const std::size_t ways = at.traits->associativity;
  const std::size_t instances = at.traits->instances;
  require<"capacity must be above 0">(capacity > 0, at, capacity);
  require<"block_size must be from 1 to the capacity">(block > 0 && block <= capacity, at, block);
  const bool has_whole_sets = ways == 0 || (capacity % block == 0 && capacity / block % ways == 0);
  require<"associativity must divide the blocks evenly">(has_whole_sets, at, ways);
  require<"instances must be at least 1">(instances > 0, at, instances);
  const bool is_countable = instances <= std::numeric_limits<std::uint64_t>::max() / capacity;
  require<"instances must hold under 2^64 bytes in all">(is_countable, at, instances);
}

constexpr void check_costs(numbered_level at) {
  const level& traits = *at.traits;
  require_cost<"read.latency must be finite and at least 0">(at, traits.read.latency);
  require_rate<"read.bandwidth must be finite and above 0">(at, traits.read.bandwidth);
  require_cost<"read.energy must be finite and at least 0">(at, traits.read.energy);
  require_cost<"write.latency must be finite and at least 0">(at, traits.write.latency);
  require_rate<"write.bandwidth must be finite and above 0">(at, traits.write.bandwidth);
  require_cost<"write.energy must be finite and at least 0">(at, traits.write.energy);
  require_cost<"idle_power must be finite and at least 0">(at, traits.idle_power);
  if (const auto& compute = traits.compute) {
    require_rate<"compute.rate must be finite and above 0">(at, compute->rate);
    require_cost<"compute.energy must be finite and at least 0">(at, compute->energy);
  }
}

/// A level with its own compute is exempt: one bank of processing-in-memory is small. So are
/// storage and a network: a disk may be nearly full.
constexpr void check_order(numbered_level at, const level& nearer) {
  const level_kind kind = at.traits->kind;
  const bool grows = at.traits->compute || kind == level_kind::storage ||
                     kind == level_kind::network || at.traits->capacity > nearer.capacity;
  require<"capacity must exceed that of the level before">(grows, at, at.traits->capacity.count());
}

}  // namespace memwall::detail
