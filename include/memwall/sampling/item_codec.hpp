#pragma once

#include <array>
#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memwall/core/detail/archive.hpp>
#include <memwall/core/detail/byte_order.hpp>
#include <memwall/core/error.hpp>
#include <ranges>
#include <string>
#include <string_view>
#include <type_traits>

namespace memwall::sampling {

/// Turns an item into bytes for a file, and back. The file keeps `name()`, and loads only with a
/// codec of that name.
template <class Codec, class Item>
concept item_codec = requires(const Codec& codec, const Item& item, std::string_view bytes) {
  std::string{codec.name()};
  std::string{codec.encode(item)};
  { codec.decode(bytes) } -> std::convertible_to<Item>;
};

/// The default codec, for a number or a bool, or a string or vector of them. It is little-endian.
template <class Item>
struct plain_codec {};

template <memwall::detail::archivable Number>
struct plain_codec<Number> {
  static std::string name() {
    if constexpr (std::same_as<Number, char>) {
      return "char";  // Whether it has a sign depends on the platform.
    } else if constexpr (std::floating_point<Number>) {
      return "float" + std::to_string(8 * sizeof(Number));
    } else {
      return (std::is_signed_v<Number> ? "int" : "uint") + std::to_string(8 * sizeof(Number));
    }
  }

  static std::string encode(Number item) {
    const auto bytes = std::bit_cast<std::array<char, sizeof(Number)>>(
        memwall::detail::in_order(item, std::endian::little));
    return {bytes.begin(), bytes.end()};
  }

  static Number decode(std::string_view bytes) {
    if (bytes.size() != sizeof(Number)) {
      memwall::detail::fail("a ", name(), " has ", bytes.size(), " bytes");
    }
    return memwall::detail::load_bytes<Number>(bytes, std::endian::little);
  }
};

template <>
struct plain_codec<bool> {
  static std::string name() { return "bool"; }
  static std::string encode(bool item) { return plain_codec<std::uint8_t>::encode(item ? 1 : 0); }

  static bool decode(std::string_view bytes) {
    const std::uint8_t byte = plain_codec<std::uint8_t>::decode(bytes);
    memwall::detail::require_within("a bool", byte, 0, 1);
    return byte == 1;
  }
};

template <std::ranges::forward_range List>
  requires(memwall::detail::archivable<std::ranges::range_value_t<List>> ||
           std::same_as<std::ranges::range_value_t<List>, bool>) &&
          requires(List list, std::ranges::range_value_t<List> number) { list.push_back(number); }
struct plain_codec<List> {
 private:
  using number = std::ranges::range_value_t<List>;

 public:
  static std::string name() { return plain_codec<number>::name() + " list"; }

  static std::string encode(const List& item) {
    std::string bytes;
    for (const number each : item) {
      bytes += plain_codec<number>::encode(each);
    }
    return bytes;
  }

  static List decode(std::string_view bytes) {
    List item;
    for (std::size_t at = 0; at < bytes.size(); at += sizeof(number)) {
      item.push_back(plain_codec<number>::decode(bytes.substr(at, sizeof(number))));
    }
    return item;
  }
};

}  // namespace memwall::sampling
