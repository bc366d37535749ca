#pragma once

// The parts of a graph's arena, as its callback and its store see them.

#include <cstddef>
#include <cstdint>
#include <memwall/core/error.hpp>
#include <span>
#include <type_traits>

namespace memwall::pebbling {
namespace detail {

/// What the bytes of an arena may be read as.
template <class T>
concept arena_element = std::is_trivially_copyable_v<T>;

/// `name` is in several parts, which are joined only for the error.
template <class T, class Byte>
std::span<T> typed_span(std::span<Byte> data, const auto&... name) {
  if (data.size() % sizeof(T) != 0) {
    memwall::detail::fail("pebbling::run: ", name..., " has ", data.size(),
                          " bytes, which is no whole number of elements of ", sizeof(T));
  }
  if (data.empty()) {
    return {};
  }
  if (reinterpret_cast<std::uintptr_t>(data.data()) % alignof(T) != 0) {
    memwall::detail::fail("pebbling::run: ", name..., " is not aligned to ", alignof(T),
                          " bytes; set graph::alignment to at least that, and plan again");
  }
  return {reinterpret_cast<T*>(data.data()), data.size() / sizeof(T)};
}

}  // namespace detail

/// What a graph's callback is asked to compute. The spans last until it returns. Each has the size
/// that the graph gives, and a view has all the bytes of its owner. The typed ones throw if the
/// bytes are misaligned, or are no whole number of elements.
struct operation {
  std::size_t node = 0;
  bool is_replay = false;  ///< It has run before, so statistics and output should be left alone.
  std::span<const std::span<const std::byte>> inputs{};  ///< In the order of `node::inputs`.
  /// The node's own value, and then those that are an `output_of` it, in their order. They hold
  /// anything, but for one that `overwrites` an input, which starts where that does.
  std::span<const std::span<std::byte>> outputs{};
  std::span<std::byte> workspace{};

  template <detail::arena_element T>
  [[nodiscard]] std::span<const T> input_as(std::size_t index) const {
    return pick<const T>(inputs, index, "input ");
  }

  template <detail::arena_element T>
  [[nodiscard]] std::span<T> output_as(std::size_t index = 0) const {
    return pick<T>(outputs, index, "output ");
  }

  template <detail::arena_element T>
  [[nodiscard]] std::span<T> workspace_as() const {
    return detail::typed_span<T>(workspace, "the workspace of node ", node);
  }

 private:
  template <class T>
  std::span<T> pick(const auto& all, std::size_t index, const char* noun) const {
    if (index >= all.size()) {
      memwall::detail::fail("pebbling::run: node ", node, " has no ", noun, index, "; it has ",
                            all.size());
    }
    return detail::typed_span<T>(all[index], noun, index, " of node ", node);
  }
};

/// The state that a graph gives to a store or a codec: one node's bytes, where they lie in the
/// arena. It converts to a span of them. It cannot be copied, since the copy would own nothing.
class graph_value {
 public:
  graph_value() = default;
  graph_value(std::size_t node, std::span<std::byte> data) noexcept : node_{node}, data_{data} {}
  graph_value(const graph_value&) = delete;
  graph_value& operator=(const graph_value&) = delete;
  ~graph_value() = default;

  [[nodiscard]] std::size_t node() const noexcept { return node_; }

  [[nodiscard]] std::size_t size() const noexcept { return data_.size(); }
  [[nodiscard]] std::byte* data() noexcept { return data_.data(); }
  [[nodiscard]] const std::byte* data() const noexcept { return data_.data(); }
  [[nodiscard]] std::byte* begin() noexcept { return data(); }
  [[nodiscard]] const std::byte* begin() const noexcept { return data(); }
  [[nodiscard]] std::byte* end() noexcept { return data() + size(); }
  [[nodiscard]] const std::byte* end() const noexcept { return data() + size(); }

  template <detail::arena_element T>
  [[nodiscard]] std::span<T> as() {
    return detail::typed_span<T>(data_, "node ", node_);
  }

  template <detail::arena_element T>
  [[nodiscard]] std::span<const T> as() const {
    return detail::typed_span<const T>(data_, "node ", node_);
  }

 private:
  std::size_t node_ = 0;
  std::span<std::byte> data_;
};

}  // namespace memwall::pebbling
