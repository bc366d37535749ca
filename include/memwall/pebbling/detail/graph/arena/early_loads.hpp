#pragma once

// A run can start a read only when its place is free, and a tight packing gives it the place that
// was freed last. So each load moves, where it can, to one that has been free for some operations.

#include <algorithm>
#include <memwall/pebbling/detail/graph/arena/packer.hpp>

namespace memwall::pebbling::detail {

template <class Graph>
class load_placer {
 public:
  /// Both outlive this. The arena keeps its size.
  load_placer(const timeline<Graph>& plan, arena_layout& layout) : plan_{plan}, layout_{layout} {}

  void place_all() {
    for (id at = 0; at < plan_.size() && work_ < most_work; ++at) {
      const id copy = plan_.first_copy[at];
      if (!plan_.flow().is_load(plan_.steps[at].op)) {
        operations_.push_back(at);
      } else if (!plan_.copies[copy].is_overwritten) {
        place(copy);
      }
      add_blocks(at, earlier_);
    }
  }

 private:
  static constexpr std::size_t most_lead = 8;  ///< In operations.
  static constexpr std::uint64_t most_work = 4'000'000;

  struct block {
    std::uint64_t offset;
    std::uint64_t end;
    id last_step;
  };

  void add_blocks(id at, std::vector<block>& blocks) const {
    const auto add = [&](std::uint64_t offset, std::uint64_t size, id last_step) {
      if (size > 0) {
        blocks.push_back({offset, offset + size, last_step});
      }
    };
    for (id copy = plan_.first_copy[at];
         copy < plan_.copies.size() && plan_.copies[copy].start == at; ++copy) {
      add(layout_.offsets[copy], size_of(copy), plan_.copies[copy].end);
    }
    add(layout_.workspaces[at], plan_.operation_at(at).workspace, at);
  }

  void place(id copy) {
    std::erase_if(earlier_,
                  [&](const block& one) { return one.last_step < step_before(most_lead); });
    std::vector<block> others = earlier_;
    const auto& own = plan_.copies[copy];
    for (id at = own.start + 1; at <= own.end; ++at) {
      add_blocks(at, others);
    }
    work_ += others.size() + (own.end - own.start);
    std::ranges::sort(others, {}, &block::offset);
    others.push_back({layout_.size, layout_.size, no_id});
    for (std::size_t lead = most_lead; lead > 0; lead /= 2) {
      std::uint64_t gap = 0;
      for (const block& one : others) {
        if (one.last_step < step_before(lead)) {
          continue;
        }
        if (one.offset >= gap + size_of(copy)) {
          layout_.offsets[copy] = gap;
          return;
        }
        gap = std::max(gap, one.end);
      }
    }
  }

  /// A load follows the operation that made its value, so there is one.
  [[nodiscard]] id step_before(std::size_t lead) const {
    return operations_[operations_.size() - std::min(lead, operations_.size())];
  }

  [[nodiscard]] std::uint64_t size_of(id copy) const {
    return plan_.flow().values[plan_.copies[copy].value].size;
  }

  const timeline<Graph>& plan_;
  arena_layout& layout_;
  std::vector<id> operations_;  ///< The steps so far that are not loads.
  std::vector<block> earlier_;  ///< What those and the loads made, unless it was freed long ago.
  std::uint64_t work_ = 0;
};

}  // namespace memwall::pebbling::detail
