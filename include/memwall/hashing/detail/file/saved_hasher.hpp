#pragma once

#include <array>
#include <bit>
#include <memwall/hashing/families.hpp>

namespace memwall::hashing::detail {

/// A hasher in a file is a list: its kind and then its fields, in their order. 0 is a user's own.
void for_each_known_hasher(const auto& visit) {
  visit(1U, simhash{});
  visit(2U, wta{});
  visit(3U, densified_wta{});
  visit(4U, minhash{});
  visit(5U, cross_polytope{});
  visit(6U, learned_buckets{});
}

template <class Hasher>
using fields_of = std::array<std::uint64_t, sizeof(Hasher) / sizeof(std::uint64_t)>;

template <class...>
std::vector<std::uint64_t> numbers_of(const any_hasher& family) {
  std::vector<std::uint64_t> numbers{0};
  for_each_known_hasher([&]<class Hasher>(unsigned kind, const Hasher& usual) {
    const bool is_usual = !family.has_value() && std::is_same_v<Hasher, learned_buckets>;
    if (const Hasher* const held = is_usual ? &usual : family.target<Hasher>()) {
      const auto fields = std::bit_cast<fields_of<Hasher>>(*held);
      numbers[0] = kind;
      numbers.insert(numbers.end(), fields.begin(), fields.end());
    }
  });
  return numbers;
}

/// Empty for a hasher of the user's.
template <class...>
any_hasher hasher_from(const std::vector<std::uint64_t>& numbers) {
  any_hasher found;
  for_each_known_hasher([&]<class Hasher>(unsigned kind, const Hasher& /*usual*/) {
    if (fields_of<Hasher> fields{}; numbers.size() == 1 + fields.size() && numbers[0] == kind) {
      std::copy_n(&numbers[1], fields.size(), fields.data());
      found = std::bit_cast<Hasher>(fields);
    }
  });
  if (!found.has_value() && (numbers.size() != 1 || numbers[0] != 0)) {
    fail("it names no known hasher");
  }
  return found;
}

}  // namespace memwall::hashing::detail
