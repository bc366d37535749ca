#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <memwall/hashing/hasher.hpp>
#include <span>
#include <vector>

namespace memwall::hashing::detail {

/// Numbers distinct ids in the order in which they come. Its size follows the ids that it holds,
/// not their range, so it stays in cache among a million labels.
class id_slots {
 public:
  [[nodiscard]] std::span<const std::uint32_t> ids() const noexcept {
    return {ids_.data(), size()};
  }
  [[nodiscard]] std::size_t size() const noexcept { return ids_.size(); }

  /// Empties it, with room for `most` ids and no more.
  void reset(std::size_t most) {
    ids_.clear();
    cells_.assign(std::bit_ceil((3 * most) + 2), cell{});
    shift_ = 64 - std::countr_zero(cells_.size());
  }

  /// The slot of `id`, which is `size()` if it is new.
  std::uint32_t add(std::uint32_t id) {
    cell& found = cells_[cell_of(id)];
    if (found.id == none) {
      found = {id, static_cast<std::uint32_t>(ids_.size())};
      ids_.push_back(id);
    }
    return found.slot;
  }

  /// All but `none`.
  void add_all(std::span<const std::uint32_t> ids) {
    for (const std::uint32_t id : ids) {
      if (id != none) {
        add(id);
      }
    }
  }

  /// The slot of `id`, or `none`.
  [[nodiscard]] std::uint32_t find(std::uint32_t id) const noexcept {
    return cells_[cell_of(id)].slot;
  }

 private:
  struct cell {
    std::uint32_t id = none;
    std::uint32_t slot = none;
  };

  [[nodiscard]] std::size_t cell_of(std::uint32_t id) const noexcept {
    std::size_t at = (id * std::uint64_t{0x9E3779B97F4A7C15}) >> shift_;
    while (cells_[at].id != id && cells_[at].id != none) {
      at = (at + 1) & (cells_.size() - 1);
    }
    return at;
  }

  std::vector<cell> cells_;
  std::vector<std::uint32_t> ids_;
  int shift_ = 0;
};

}  // namespace memwall::hashing::detail
