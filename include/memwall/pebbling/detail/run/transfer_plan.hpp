#pragma once

// The calls that a graph's schedule makes to its store, and how early each may start.

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <map>
#include <memwall/pebbling/action.hpp>
#include <memwall/pebbling/problems.hpp>
#include <span>
#include <utility>
#include <vector>

namespace memwall::pebbling::detail {

enum class store_call : std::uint8_t { put, get, take, erase };

struct transfer {
  store_call call{};
  std::size_t node = 0;
  std::uint64_t offset = 0;
  std::size_t due = 0;       ///< Its own move.
  std::size_t earliest = 0;  ///< It may start once this move has been made.

  [[nodiscard]] bool fills_arena() const noexcept {
    return call == store_call::get || call == store_call::take;
  }
};

/// For each byte of an arena, the latest move that freed it.
template <class Map = std::map<std::uint64_t, std::size_t>>
class free_times {
 public:
  void free(std::uint64_t offset, std::uint64_t size, std::size_t move) {
    if (size > 0) {
      const auto end = runs_.try_emplace(offset + size, run_at(offset + size)->second).first;
      runs_.erase(runs_.lower_bound(offset), end);
      runs_.emplace_hint(end, offset, move);
    }
  }

  [[nodiscard]] std::size_t free_since(std::uint64_t offset, std::uint64_t size) const {
    std::size_t latest = 0;
    for (auto run = run_at(offset); run != runs_.end() && run->first < offset + size; ++run) {
      latest = std::max(latest, run->second);
    }
    return latest;
  }

 private:
  [[nodiscard]] auto run_at(std::uint64_t offset) const {
    return std::prev(runs_.upper_bound(offset));
  }

  Map runs_{{0, 0}};  ///< By their first bytes.
};

/// In the order of their moves. A write may start when its value arrives, and a read when its place
/// is free. Whatever a transfer depends on is earlier in this order, and may start no later. So it
/// is safe always to perform the first of those that may start.
///
/// `sizes` has the bytes of each node, with its owner's for a view. It is a template so that only
/// its users compile it.
template <class... Unused>
std::vector<transfer> plan_transfers(const graph& problem, std::span<const placed_move> moves,
                                     std::span<const std::uint64_t> sizes) {
  constexpr std::size_t none = ~std::size_t{0};
  std::vector<transfer> transfers;
  std::vector<std::size_t> arrival(sizes.size());
  std::vector<std::size_t> latest(sizes.size(), none);  // Each node's, among the transfers.
  free_times<Unused...> arena;
  for (std::size_t at = 0; at < moves.size(); ++at) {
    const auto [kind, index, offset, workspace] = moves[at];
    const node& one = problem.nodes[index];
    const auto add = [&, id = index, place = offset](store_call call, std::size_t earliest) {
      const std::size_t before = std::exchange(latest[id], transfers.size());
      transfers.push_back({call, id, place, at,
                           std::max(earliest, before == none ? 0 : transfers[before].earliest)});
    };
    if (one.view_of) {
      continue;
    }
    if (kind == move_kind::compute) {
      arrival[index] = at;
      arena.free(workspace, one.output_of ? 0 : one.workspace.count(), at);
      arena.free(offset, one.overwrites ? sizes[*one.overwrites] : 0, at);
    } else if (kind == move_kind::delete_red) {
      arena.free(offset, sizes[index], at);
    } else if (kind == move_kind::store) {
      add(store_call::put, arrival[index]);
    } else if (kind == move_kind::load) {
      arrival[index] = at;
      add(store_call::get, arena.free_since(offset, sizes[index]));
    } else if (transfers[latest[index]].call == store_call::get) {
      transfers[latest[index]].call = store_call::take;
    } else {
      add(store_call::erase, at);
    }
  }
  return transfers;
}

}  // namespace memwall::pebbling::detail
