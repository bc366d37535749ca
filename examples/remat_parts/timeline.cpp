#include "remat_parts/timeline.hpp"

#include <limits>
#include <utility>

#include "remat_parts/named_graph.hpp"

namespace remat_parts {
namespace {

namespace pebbling = memwall::pebbling;

class timeline_builder {
 public:
  explicit timeline_builder(const pebbling::graph& problem)
      : problem_{&problem},
        spill_{problem.spill.value_or(pebbling::slow_memory{})},
        block_of_(problem.nodes.size(), none) {}

  void play(const pebbling::placed_move& move) {
    using enum pebbling::move_kind;
    const pebbling::node& one = problem_->nodes[move.node];
    if (one.view_of) {
      block_of_[move.node] = block_of_[*one.view_of];
    } else if (move.kind == compute) {
      if (is_operation(one)) {
        start_operation(move);
      }
      place(move);
    } else if (move.kind == load) {
      start_step(step_kind::load, move, spill_.read * static_cast<double>(aligned(one.size)));
      place(move);
    } else if (move.kind == store) {
      start_step(step_kind::store, move, spill_.write * static_cast<double>(aligned(one.size)));
    } else if (move.kind == delete_red) {
      end_block(move.node);
      made_.steps.back().freed.push_back(move.node);
    }
  }

  timeline finish() && {
    for (arena_block& block : made_.blocks) {
      block.end_step = block.end_step == none ? made_.steps.size() : block.end_step;
    }
    return std::move(made_);
  }

 private:
  static constexpr std::size_t none = std::numeric_limits<std::size_t>::max();

  [[nodiscard]] std::uint64_t aligned(memwall::bytes size) const {
    const std::uint64_t unit = problem_->alignment.count();
    return (size.count() + unit - 1) / unit * unit;
  }

  void start_step(step_kind kind, const pebbling::placed_move& move, double cost) {
    made_.steps.push_back({kind, move.node, move.offset, cost, live_bytes_});
  }

  void start_operation(const pebbling::placed_move& move) {
    const pebbling::node& one = problem_->nodes[move.node];
    const std::size_t now = made_.steps.size();
    const step_kind kind = block_of_[move.node] == none ? step_kind::compute : step_kind::recompute;
    const std::uint64_t overwritten = one.overwrites ? end_block(*one.overwrites) : 0;
    start_step(kind, move, one.cost);
    // All of an overwritten value is in use until the operation ends.
    made_.steps.back().live_bytes += one.overwrites ? overwritten - aligned(one.size) : 0;
    if (const std::uint64_t size = aligned(one.workspace); size > 0) {
      made_.blocks.push_back({kind, true, move.node, move.workspace, size, now, now + 1});
      made_.steps.back().live_bytes += size;
    }
  }

  void place(const pebbling::placed_move& move) {
    const std::uint64_t size = aligned(problem_->nodes[move.node].size);
    block_of_[move.node] = made_.blocks.size();
    made_.blocks.push_back({made_.steps.back().kind, false, move.node, move.offset, size,
                            made_.steps.size() - 1, none});
    made_.steps.back().live_bytes += size;
    live_bytes_ += size;
  }

  /// Returns its size.
  std::uint64_t end_block(std::size_t node) {
    arena_block& block = made_.blocks[block_of_[node]];
    block.end_step = made_.steps.size();
    live_bytes_ -= block.size;
    return block.size;
  }

  const pebbling::graph* problem_;
  pebbling::slow_memory spill_;
  std::vector<std::size_t> block_of_;  ///< Each node's latest block.
  std::uint64_t live_bytes_ = 0;
  timeline made_;
};

}  // namespace

timeline timeline_of(const pebbling::graph& problem, std::span<const pebbling::placed_move> moves) {
  timeline_builder builder{problem};
  for (const pebbling::placed_move& move : moves) {
    builder.play(move);
  }
  return std::move(builder).finish();
}

}  // namespace remat_parts
