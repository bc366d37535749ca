#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <memwall/core/error.hpp>
#include <memwall/pebbling/graph_value.hpp>
#include <span>
#include <tuple>
#include <type_traits>
#include <vector>

namespace memwall::pebbling {

/// Turns a state into bytes and back, and may compress it. `encode` appends to an empty vector.
/// `decode` overwrites the working state. For a chain, both run on the caller's thread.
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

template <class Part>
auto elements_of(Part& part) {
  if constexpr (plain_array<std::remove_const_t<Part>>) {
    return std::span{part.data(), static_cast<std::size_t>(part.size())};
  } else {
    return std::span{&part, 1};
  }
}

}  // namespace detail

/// The bytes as they lie, with their shape. It takes a trivially copyable state, a vector or an
/// Eigen matrix of such, or some members that are: `raw_codec{&wave::now, &wave::before}`. Those
/// should be all the members that a step changes.
template <class... Members>
  requires(std::is_member_object_pointer_v<Members> && ...)
class raw_codec {
 public:
  constexpr explicit raw_codec(Members... members) noexcept : members_{members...} {}

  template <class State, std::same_as<std::vector<std::byte>> Bytes>
    requires(sizeof...(Members) > 0 || detail::raw_part<State>)
  void encode(const State& state, Bytes& out) const {
    std::size_t size = 0;
    for_each_part(
        state, [&](auto& part) { size += sizeof(shape) + detail::elements_of(part).size_bytes(); });
    out.reserve(size);
    const auto write = [&](auto all) { out.insert(out.end(), all.begin(), all.end()); };
    for_each_part(state, [&](const auto& part) {
      const shape extents = shape_of(part);
      write(std::as_bytes(detail::elements_of(extents)));
      write(std::as_bytes(detail::elements_of(part)));
    });
  }

  /// `in` is from `encode`.
  template <class State>
    requires(sizeof...(Members) > 0 || detail::raw_part<State>)
  void decode(std::span<const std::byte> in, State& state) const {
    const auto read = [&](auto to) {
      if (to.size_bytes() > in.size()) {
        memwall::detail::fail("pebbling::raw_codec: the bytes end before the state does");
      }
      std::copy_n(in.data(), to.size_bytes(), std::as_writable_bytes(to).data());
      in = in.subspan(to.size_bytes());
    };
    for_each_part(state, [&]<class Part>(Part& part) {
      shape extents{};
      read(detail::elements_of(extents));
      if constexpr (detail::plain_matrix<Part>) {
        using index = decltype(part.size());
        part.resize(static_cast<index>(extents[0]), static_cast<index>(extents[1]));
      } else if constexpr (detail::plain_array<Part>) {
        part.resize(static_cast<decltype(part.size())>(extents[0]));
      }
      read(detail::elements_of(part));
    });
  }

  /// A graph's value has no shape to keep.
  void encode(const graph_value& value, std::vector<std::byte>& out) const {
    out.insert(out.end(), value.begin(), value.end());
  }

  void decode(std::span<const std::byte> in, graph_value& value) const {
    if (in.size() != value.size()) {
      memwall::detail::fail("pebbling::raw_codec: there are ", in.size(), " bytes for node ",
                            value.node(), ", which has ", value.size());
    }
    std::copy_n(in.data(), in.size(), value.data());
  }

 private:
  using shape = std::array<std::size_t, 2>;

  template <detail::raw_part Part>
  static shape shape_of(const Part& part) {
    if constexpr (detail::plain_matrix<Part>) {
      return {static_cast<std::size_t>(part.rows()), static_cast<std::size_t>(part.cols())};
    } else {
      return {detail::elements_of(part).size(), 1};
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
