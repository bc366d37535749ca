#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <memwall/hashing/families.hpp>
#include <memwall/nn/detail/model.hpp>
#include <vector>

namespace memwall::nn::detail {

/// A hasher in a file is a list: its kind and then its fields, in their order. 0 is a user's own.
void for_each_known_hasher(const auto& visit) {
  visit(1U, hashing::simhash{});
  visit(2U, hashing::wta{});
  visit(3U, hashing::densified_wta{});
  visit(4U, hashing::minhash{});
  visit(5U, hashing::cross_polytope{});
  visit(6U, hashing::learned_buckets{});
}

template <class Hasher>
using fields_of = std::array<std::uint64_t, sizeof(Hasher) / sizeof(std::uint64_t)>;

template <class...>
std::vector<std::uint64_t> numbers_of(const hashing::any_hasher& family) {
  std::vector<std::uint64_t> numbers{0};
  for_each_known_hasher([&]<class Hasher>(unsigned kind, const Hasher& usual) {
    const bool is_usual = !family.has_value() && std::is_same_v<Hasher, hashing::learned_buckets>;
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
hashing::any_hasher hasher_from(const std::vector<std::uint64_t>& numbers) {
  hashing::any_hasher found;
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

/// About the bytes of a random family's functions and empty tables, which no file stores.
template <class...>
double drawn_bytes(const layer_shape& shape) {
  const std::vector<std::uint64_t> numbers = numbers_of(shape.tables.hasher);
  if (numbers[0] == 0 || numbers[0] > 5) {
    return 0;
  }
  const auto field = [&](std::size_t at) {
    return static_cast<double>(numbers[std::min(at, numbers.size() - 1)]);
  };
  const auto cols = static_cast<double>(shape.cols());
  const std::array<double, 5> floats_of_a_hash{2 * cols, 4 * field(3), 4 * field(3), 0,
                                               12 * std::max({cols, field(3), 64.0})};
  const auto slots = static_cast<double>(hashing::detail::row_index::most_slots(shape.rows()));
  return field(2) * ((4 * field(1) * floats_of_a_hash[numbers[0] - 1]) + (24 * slots));
}

}  // namespace memwall::nn::detail
