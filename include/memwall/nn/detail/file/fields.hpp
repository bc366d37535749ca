#pragma once

// The fields of a file, under names that both write and read, so that a layout is stated once. A
// number has 8 bytes. A list is a number, its length, and then its elements.

#include <algorithm>
#include <memwall/core/detail/archive.hpp>
#include <memwall/nn/detail/layer_shape.hpp>
#include <span>
#include <type_traits>

namespace memwall::nn::detail {

using memwall::detail::archive_reader;
using memwall::detail::archive_writer;

template <class File>
inline constexpr bool reads = std::is_same_v<File, archive_reader>;

/// A number, an enumerator or a truth value, which is at most `most`.
template <class File, class Number>
void transfer(File& file, Number& value, std::uint64_t most = UINT64_MAX) {
  if constexpr (reads<File>) {
    const auto number = file.template get<std::uint64_t>();
    require_within("a choice", number, 0, most);
    value = static_cast<Number>(number);
  } else {
    file.put(static_cast<std::uint64_t>(value));
  }
}

void transfer_numbers(auto& file, auto&... values) { (transfer(file, values), ...); }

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
template <class File, class List>
void transfer_list(File& file, List& list) {
  std::size_t size = list.size();
  transfer(file, size);
  if constexpr (reads<File>) {
    file.expect(size, std::min<std::size_t>(sizeof(list[0]), 8));
    list.resize(size);
  }
  if constexpr (std::is_arithmetic_v<typename List::value_type>) {
    transfer_all(file, std::span{list.data(), size});
  } else {
    std::for_each(list.begin(), list.end(), [&](auto& each) { transfer_list(file, each); });
  }
}

void transfer_lists(auto& file, auto&... lists) { (transfer_list(file, lists), ...); }

}  // namespace memwall::nn::detail
