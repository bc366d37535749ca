#pragma once

// The sums of the clusters on one DPU: in tables in WRAM, of which each tasklet uses one, or, where
// not one table fits, in MRAM. They are 64 bits wide, and a DPU holds under 2^32 points.

#include <memwall/kmeans/detail/pim/dpu/steps.hpp>

namespace memwall::kmeans::detail::dpu {

enum class change : std::uint8_t { joins, leaves };

/// All the tasklets call it, and must meet before they add.
pim::program clear_sums(auto& t, const layout& at) {
  for (const std::size_t i : t.loop(t.id(), at.sum_space.size(), t.count())) {
    t.store(at.sum_space, i, 0);
  }
  if (at.tables == 0) {
    co_await t.wait(at.everyone);
    const std::size_t piece = at.sum_space.size();
    for (const std::size_t first : t.loop(t.id() * piece, at.sums.size(), t.count() * piece)) {
      co_await copy(t, direction::to_mram,
                    at.sums.subspan(first, std::min(piece, at.sums.size() - first)), at.sum_space);
    }
  }
}

/// Applies `point` to a piece of its cluster's row, which starts at column `first`.
template <class Search>
void accumulate(auto& t, const layout& at, codes point, pim::wram_span<std::int64_t> piece,
                std::size_t first, change what) {
  const auto apply = [&](std::size_t i, std::int64_t amount) {
    t.update(piece, i, [&](std::int64_t sum) {
      return what == change::joins ? t.add(sum, amount) : t.subtract(sum, amount);
    });
  };
  const std::size_t coordinates = std::min(piece.size(), at.dimensions - first);
  unrolled(t, coordinates, Search::step_cost(t), [&](std::size_t i) {
    apply(i, t.move(t.load(point, first + i)));  // The move widens it to a pair of registers.
  });
  if (coordinates < piece.size()) {
    apply(coordinates, 1);
  }
}

template <class Search>
pim::program change_sums(auto& t, const layout& at, codes point, std::size_t label, change what) {
  const std::size_t table = t.id() % at.table_guards.size();
  const bool is_shared = at.tables < t.count();
  const auto row = at.tables == 0
                       ? at.sum_space
                       : row_of(t, at.sum_space, (table * at.clusters) + label, at.sum_stride);
  if (is_shared) {
    co_await t.lock(at.table_guards[table]);
  }
  if (at.tables > 0) {
    accumulate<Search>(t, at, point, row, 0, what);
  } else {
    for (const std::size_t first : t.loop(0, at.sum_stride, row.size())) {
      const std::size_t size = std::min(row.size(), at.sum_stride - first);
      const auto piece = at.sums.subspan((label * at.sum_stride) + first, size);
      co_await copy(t, direction::to_wram, piece, row);
      accumulate<Search>(t, at, point, row.first(size), first, what);
      co_await copy(t, direction::to_mram, piece, row);
    }
  }
  if (is_shared) {
    co_await t.unlock(at.table_guards[table]);
  }
}

/// All the tasklets call it when they have no more to add. It leaves the totals in MRAM.
pim::program publish_sums(auto& t, const layout& at) {
  co_await t.wait(at.everyone);
  if (at.tables > 1) {
    for (const std::size_t cell : t.loop(t.id(), at.sums.size(), t.count())) {
      auto total = t.move(std::int64_t{0});
      for (const std::size_t i : t.loop(cell, at.sum_space.size(), at.sums.size())) {
        total = t.add(total, t.load(at.sum_space, i));
      }
      t.store(at.sum_space, cell, total);
    }
    co_await t.wait(at.everyone);
  }
  if (at.tables > 0) {
    co_await copy(t, direction::to_mram, at.sums, at.sum_space, copier::together);
  }
}

}  // namespace memwall::kmeans::detail::dpu
