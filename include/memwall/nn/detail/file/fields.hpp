#pragma once

// The fields of a file, under names that both write and read, so that a layout is stated once. A
// number has 8 bytes. A list is a number, its length, and then its elements.

#include <array>
#include <bit>
#include <memwall/core/detail/archive.hpp>
#include <memwall/hashing/detail/file/saved_hasher.hpp>
#include <memwall/nn/detail/model.hpp>
#include <type_traits>

namespace memwall::nn::detail {

using memwall::detail::archive_reader;
using memwall::detail::archive_writer;

template <class File>
inline constexpr bool reads = std::is_same_v<File, archive_reader>;

/// A number, an enumerator or a truth value, which is at most `most`.
template <class File, class Number>
  requires std::is_scalar_v<Number>
void transfer(File& file, Number& value, std::uint64_t most = UINT64_MAX) {
  if constexpr (reads<File>) {
    const auto number = file.template get<std::uint64_t>();
    require_within("a choice", number, 0, most);
    value = static_cast<Number>(number);
  } else {
    file.put(static_cast<std::uint64_t>(value));
  }
}

/// Elements of 16 bits are bfloat16. What would be refused in reading is not written.
template <class File, class T>
void transfer_all(File& file, std::span<T> values) {
  const auto is_finite = [](T value) {
    return sizeof(T) == 2 ? (static_cast<unsigned>(value) & 0x7F80) != 0x7F80
                          : memwall::detail::is_finite(static_cast<double>(value));
  };
  if constexpr (reads<File>) {
    if (file.get_into(values);
        sizeof(T) == 2 && !std::all_of(values.begin(), values.end(), is_finite)) {
      fail("a weight is not finite");
    }
  } else if (std::all_of(values.begin(), values.end(), is_finite)) {
    file.put_all(std::span<const T>{values});
  } else {
    fail<numeric_error>("nn::save_network: the network has overflowed in training");
  }
}

template <class T>
void transfer_rows(auto& file, matrix_view<T> rows) {
  for (std::size_t row = 0; row < rows.rows(); ++row) {
    transfer_all(file, std::span{rows.row_range(row, 1).data(), rows.cols()});
  }
}

/// A vector or a string, whose elements may be strings.
template <class File, std::ranges::range List>
void transfer(File& file, List& list) {
  std::size_t size = list.size();
  transfer(file, size);
  if constexpr (reads<File>) {
    file.expect(size, std::min<std::size_t>(sizeof(list[0]), 8));
    list.resize(size);
  }
  if constexpr (std::is_arithmetic_v<typename List::value_type>) {
    transfer_all(file, std::span{list.data(), size});
  } else {
    std::for_each(list.begin(), list.end(), [&](auto& each) { transfer(file, each); });
  }
}

void transfer_each(auto& file, auto&... fields) { (transfer(file, fields), ...); }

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
  const auto slots = static_cast<double>(row_index<>::most_slots(shape.rows()));
  return field(2) * ((4 * field(1) * floats_of_a_hash[numbers[0] - 1]) + (24 * slots));
}

}  // namespace memwall::nn::detail
