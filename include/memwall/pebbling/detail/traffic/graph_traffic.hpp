#pragma once

#include <algorithm>
#include <memwall/hardware/context.hpp>
#include <memwall/pebbling/detail/traffic/reuse_distance.hpp>
#include <memwall/pebbling/problems.hpp>
#include <memwall/pebbling/schedule.hpp>
#include <span>

namespace memwall::pebbling::detail {

/// What a graph's moves carry. A value is read from the working set since its last use, and written
/// in that of the whole arena. The store lies behind the arena. It is a template so that only its
/// users compile it.
template <class... Unused>
class graph_traffic {
 public:
  /// `owners` has, for each node, the one in whose memory it lies. The first three outlive this.
  graph_traffic(const context& book, const graph& problem, std::span<const std::size_t> owners,
                const graph_schedule& moves)
      : book_{book},
        nodes_{problem.nodes},
        owners_{owners},
        arena_{place::in_working_set(moves.arena())},
        store_{place::in_working_set(moves.arena() + moves.spilled_peak())} {}

  void add(const placed_move& move) {
    const node& one = nodes_[move.node];
    if (move.kind == move_kind::store) {
      read(move.node);
      fetch_and_write(store_, one.size);
    } else if (move.kind == move_kind::load) {
      book_.read(store_, one.size);
      write(move.node);
    } else if (move.kind == move_kind::compute && one.output_of) {
      write(move.node);
    } else if (move.kind == move_kind::compute && !one.view_of) {
      add_operation(move.node);
    }
  }

 private:
  void add_operation(std::size_t index) {
    const node& one = nodes_[index];
    for (const std::size_t input : one.inputs) {
      read(owners_[input]);
    }
    fetch_and_write(arena_, one.workspace);
    if (one.overwrites) {  // Reading has fetched those bytes, and they are counted once.
      book_.write(arena_, one.size);
      distances_.use(owners_[*one.overwrites], 0);
      distances_.use(index, one.size.count());
    } else {
      write(index);
    }
  }

  void read(std::size_t owner) {
    const bytes size = nodes_[owner].size;
    const bytes distance{distances_.use(owner, size.count())};
    book_.read(place::in_working_set(std::min(distance, arena_.working_set())), size);
  }

  void write(std::size_t owner) {
    fetch_and_write(arena_, nodes_[owner].size);
    distances_.use(owner, nodes_[owner].size.count());
  }

  void fetch_and_write(place where, bytes size) const {
    if (size.count() > 0) {
      book_.read(where, size);
      book_.write(where, size);
    }
  }

  const context& book_;
  std::span<const node> nodes_;
  std::span<const std::size_t> owners_;
  place arena_;
  place store_;
  reuse_distances<Unused...> distances_;
};

}  // namespace memwall::pebbling::detail
