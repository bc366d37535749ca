#pragma once

#include <algorithm>
#include <memwall/pebbling/detail/graph_checks.hpp>
#include <memwall/pebbling/detail/run/spiller.hpp>
#include <memwall/pebbling/detail/traffic/graph_traffic.hpp>
#include <memwall/pebbling/schedule.hpp>
#include <span>
#include <vector>

namespace memwall::pebbling::detail {

/// A value that a run leaves in its arena.
struct kept_value {
  std::size_t node = 0;
  std::span<std::byte> data{};
};

/// Makes the moves of a schedule that has been verified. All its arguments outlive it.
template <class Callback>
class graph_executor {
 public:
  graph_executor(const context& run, const graph& problem, const graph_schedule& schedule,
                 Callback& callback, std::span<std::byte> whole)
      : run_{run},
        problem_{problem},
        moves_{schedule.placed()},
        callback_{callback},
        arena_{whole},
        poison_{whole},
        owners_{owners_of(problem)},
        moved_{run, problem, owners_, schedule},
        offsets_(problem.nodes.size()),
        has_run_(problem.nodes.size()) {
    for (const std::size_t owner : owners_) {
      sizes_.push_back(problem.nodes[owner].size.count());
    }
    now_.total = static_cast<std::uint64_t>(
        std::ranges::count_if(moves_, [&](const placed_move& move) { return is_call(move); }));
  }

  template <class Slots>
  void execute(Slots& open) {
    spiller<Slots> transfers{open, plan_transfers(problem_, moves_, sizes_), arena_, sizes_};
    for (std::size_t at = 0; at < moves_.size(); ++at) {
      const placed_move& move = moves_[at];
      if (is_call(move)) {
        const pebbling::operation next = operation_at(at);
        transfers.make_way_for(next);
        perform(next);
      } else if (move.kind == move_kind::load) {
        offsets_[move.node] = move.offset;
      } else if (move.kind == move_kind::delete_red && !problem_.nodes[move.node].view_of &&
                 !transfers.is_moving(value_of(move.node))) {
        arena_poison::forbid(value_of(move.node));
      }
      transfers.advance(at);
      if (run_.has_ledger()) {
        moved_.add(move);
      }
    }
    transfers.finish();
  }

  /// In the order of their nodes.
  [[nodiscard]] std::vector<kept_value> kept() const {
    std::vector<kept_value> values;
    for (std::size_t at = 0; at < sizes_.size(); ++at) {
      if (problem_.nodes[at].is_kept || at + 1 == sizes_.size()) {
        values.push_back({at, value_of(at)});
      }
    }
    return values;
  }

 private:
  static std::vector<std::size_t> owners_of(const graph& problem) {
    std::vector<std::size_t> owners;
    owners.reserve(problem.nodes.size());
    for (const node& one : problem.nodes) {
      owners.push_back(one.view_of ? owners[*one.view_of] : owners.size());
    }
    return owners;
  }

  [[nodiscard]] bool is_call(const placed_move& move) const {
    return move.kind == move_kind::compute && is_operation(problem_.nodes[move.node]);
  }

  [[nodiscard]] std::span<std::byte> value_of(std::size_t index) const {
    return arena_.subspan(offsets_[owners_[index]], sizes_[index]);
  }

  /// The moves of its further outputs follow that one.
  pebbling::operation operation_at(std::size_t at) {
    const placed_move& own = moves_[at];
    const node& one = problem_.nodes[own.node];
    inputs_.clear();
    for (const std::size_t input : one.inputs) {
      inputs_.emplace_back(value_of(input));
    }
    outputs_.clear();
    for (const placed_move& move : moves_.subspan(at)) {
      if (!outputs_.empty() &&
          (move.kind != move_kind::compute || !problem_.nodes[move.node].output_of)) {
        break;
      }
      offsets_[move.node] = move.offset;
      outputs_.push_back(value_of(move.node));
    }
    const std::uint64_t workspace = one.workspace.count();
    return {own.node, has_run_[own.node], inputs_, outputs_,
            arena_.subspan(workspace > 0 ? own.workspace : 0, workspace)};
  }

  void perform(const pebbling::operation& next) {
    std::ranges::for_each(next.outputs, arena_poison::allow);
    arena_poison::allow(next.workspace);
    callback_(next);
    arena_poison::forbid(next.workspace);
    has_run_[next.node] = true;
    ++now_.done;
    notify_or_cancel(run_, now_);
  }

  const context& run_;
  const graph& problem_;
  std::span<const placed_move> moves_;
  Callback& callback_;
  std::span<std::byte> arena_;
  arena_poison poison_;
  std::vector<std::size_t> owners_;  ///< For each node, the one in whose memory it lies.
  graph_traffic<Callback> moved_;
  std::vector<std::uint64_t> sizes_;    ///< A view has its owner's.
  std::vector<std::uint64_t> offsets_;  ///< Of each owner, when it was last in the arena.
  std::vector<bool> has_run_;
  std::vector<std::span<const std::byte>> inputs_;  ///< Of the operation in hand, as is the next.
  std::vector<std::span<std::byte>> outputs_;
  progress now_{.unit = "operations"};
};

}  // namespace memwall::pebbling::detail
