#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <memwall/core/error.hpp>
#include <span>
#include <tuple>
#include <type_traits>
#include <vector>

namespace memwall::pebbling {

/// Turns a state into bytes and back, and may compress it. `encode` appends to an empty vector.
/// `decode` overwrites the working state. Both run on the caller's thread.
template <class Codec, class State>
concept state_codec = requires(Codec& coder, const State& given, State& working,
                               std::vector<std::byte>& out, std::span<const std::byte> in) {
  coder.encode(given, out);
  coder.decode(in, working);
};

namespace detail {

template <class T>
concept plain_data =
    std::is_trivially_copyable_v<T> && !std::is_pointer_v<T> && !std::ranges::view<T>;

template <class T>
concept plain_array = requires(T& array) {
  requires plain_data<std::remove_pointer_t<decltype(array.data())>>;
  array.resize(array.size());
};

/// Such as a dense matrix of Eigen's.
template <class T>
concept plain_matrix =
    plain_array<T> && requires(T& matrix) { matrix.resize(matrix.rows(), matrix.cols()); };

template <class T>
concept raw_part = plain_array<T> || plain_data<T>;

}  // namespace detail

/// The bytes as they lie, with their shape. It takes a trivially copyable state, a vector or an
/// Eigen matrix of such, or some members that are: `raw_codec{&wave::now, &wave::before}`. Those
/// should be all the members that a step changes.
template <class... Members>
  requires(std::is_member_object_pointer_v<Members> && ...)
class raw_codec {
 public:
  constexpr explicit raw_codec(Members... members) noexcept : members_{members...} {}

  template <class State>
    requires(sizeof...(Members) > 0 || detail::raw_part<State>)
  void encode(const State& state, std::vector<std::byte>& out) const {
    std::size_t size = 0;
    for_each_part(state, [&](const auto& part) { size += sizeof(shape) + bytes_of(part).size(); });
    out.reserve(size);
    for_each_part(state, [&](const auto& part) {
      const shape extents = shape_of(part);
      for (const std::span<const std::byte> some : {bytes_of(extents), bytes_of(part)}) {
        out.insert(out.end(), some.begin(), some.end());
      }
    });
  }

  /// `in` is from `encode`.
  template <class State>
    requires(sizeof...(Members) > 0 || detail::raw_part<State>)
  void decode(std::span<const std::byte> in, State& state) const {
    const auto read = [&](void* to, std::size_t size) {
      if (size > in.size()) {
        memwall::detail::fail("pebbling::raw_codec: the bytes end before the state does");
      }
      std::copy_n(in.data(), size, static_cast<std::byte*>(to));
      in = in.subspan(size);
    };
    for_each_part(state, [&]<class Part>(Part& part) {
      shape extents{};
      read(extents.data(), sizeof(extents));
      if constexpr (detail::plain_array<Part>) {
        using index = decltype(part.size());
        if constexpr (detail::plain_matrix<Part>) {
          part.resize(static_cast<index>(extents[0]), static_cast<index>(extents[1]));
        } else {
          part.resize(static_cast<index>(extents[0]));
        }
        read(part.data(), bytes_of(part).size());
      } else {
        read(&part, sizeof(part));
      }
    });
  }

 private:
  using shape = std::array<std::size_t, 2>;

  template <detail::raw_part Part>
  static shape shape_of(const Part& part) {
    if constexpr (detail::plain_matrix<Part>) {
      return {static_cast<std::size_t>(part.rows()), static_cast<std::size_t>(part.cols())};
    } else if constexpr (detail::plain_array<Part>) {
      return {static_cast<std::size_t>(part.size()), 1};
    } else {
      return {1, 1};
    }
  }

  template <detail::raw_part Part>
  static std::span<const std::byte> bytes_of(const Part& part) {
    if constexpr (detail::plain_array<Part>) {
      return std::as_bytes(std::span{part.data(), static_cast<std::size_t>(part.size())});
    } else {
      return std::as_bytes(std::span{&part, 1});
    }
  }

  template <class State, class Use>
  void for_each_part(State& state, const Use& use) const {
    if constexpr (sizeof...(Members) == 0) {
      use(state);
    } else {
      std::apply([&](auto... member) { (use(state.*member), ...); }, members_);
    }
  }

  std::tuple<Members...> members_;
};

}  // namespace memwall::pebbling
