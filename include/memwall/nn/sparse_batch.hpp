#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace memwall::nn {

/// A row of ids and values for each sample, in compressed sparse row form. Whatever else belongs to
/// the entries, such as their gradients, lies in an array of `size()` in the same order.
struct sparse_batch {
  std::vector<std::size_t> starts{0};  ///< Where each row begins, and then where the last ends.
  std::vector<std::uint32_t> ids{};
  std::vector<float> values{};

  [[nodiscard]] std::size_t rows() const noexcept { return starts.size() - 1; }
  /// The entries of all the rows.
  [[nodiscard]] std::size_t size() const noexcept { return ids.size(); }

  /// The part of such an array that belongs to `row`. It is unchecked.
  template <class Entries>
  [[nodiscard]] auto part_of(Entries& entries, std::size_t row) const noexcept {
    return std::span{std::data(entries) + starts[row], starts[row + 1] - starts[row]};
  }
  [[nodiscard]] std::span<const std::uint32_t> ids_of(std::size_t row) const noexcept {
    return part_of(ids, row);
  }
  [[nodiscard]] std::span<const float> values_of(std::size_t row) const noexcept {
    return part_of(values, row);
  }

  /// To the row after the last that has ended.
  void add(std::uint32_t id, float value) {
    ids.push_back(id);
    values.push_back(value);
  }
  void end_row() { starts.push_back(ids.size()); }
  void clear() {
    starts.assign(1, 0);
    ids.clear();
    values.clear();
  }
};

}  // namespace memwall::nn
