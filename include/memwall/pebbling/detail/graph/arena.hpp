#pragma once

// Gives each copy of a sequence an offset: first fit, in several orders. Blocks that end up too
// high go earlier in the next try, as in squeaky wheel optimisation (Joslin and Clements 1999).

#include <memwall/core/distributions.hpp>
#include <memwall/pebbling/detail/graph/occupancy.hpp>
#include <numeric>

namespace memwall::pebbling::detail {

struct arena_layout {
  std::uint64_t size = unlimited;
  std::vector<std::uint64_t> offsets{};     ///< Of each copy.
  std::vector<std::uint64_t> workspaces{};  ///< Of each step.
};

template <class Graph>
class arena_packer {
 public:
  /// `plan` outlives this.
  explicit arena_packer(const timeline<Graph>& plan) : plan_{plan}, taken_{plan.size()} {
    const auto& values = plan.flow().values;
    block_of_.resize(plan.copies.size());
    for (id at = 0; at < plan.size(); ++at) {
      const auto& op = plan.operation_at(at);
      for (id output = 0; output < op.end_output - op.first_output; ++output) {
        const id made = plan.first_copy[at] + output;
        const extent life{at, plan.copies[made].end, values[op.first_output + output].size};
        if (output > 0 || op.overwritten == no_id) {
          block_of_[made] = static_cast<id>(blocks_.size());
          blocks_.push_back({.parts = {life}});
          continue;
        }
        const auto input = std::lower_bound(op.inputs.begin(), op.inputs.end(), op.overwritten);
        const auto touch = plan.first_touch[at] + static_cast<id>(input - op.inputs.begin());
        block_of_[made] = block_of_[plan.touches[touch].copy];
        std::vector<extent>& parts = blocks_[block_of_[made]].parts;
        if (parts.back().size == life.size) {
          parts.back().last = life.last;
        } else if (life.last > at) {
          parts.push_back({at + 1, life.last, life.size});
        }
      }
      if (op.workspace > 0) {
        blocks_.push_back({.parts = {{at, at, op.workspace}}, .is_workspace = true});
      }
    }
  }

  /// Goes on until the arena is no larger than `enough`, or it has made that many tries in all.
  const arena_layout& pack(std::uint64_t enough, std::uint64_t most_tries) {
    for (; best_.size > enough && tries_ < most_tries; ++tries_) {
      if (tries_ < fresh_tries) {
        set_priorities(tries_);
      } else {
        promote_highest(enough);
      }
      place_all();
    }
    return best_;
  }

  /// Of one try, in the unit of the other parts of the planner.
  [[nodiscard]] std::uint64_t work_of_a_try() const { return 40 * (blocks_.size() + 1); }
  [[nodiscard]] std::uint64_t work() const { return tries_ * work_of_a_try(); }

 private:
  static constexpr std::uint64_t fresh_tries = 8;

  /// Copies that overwrite one another share a block, whose parts shrink as time goes on.
  struct block {
    std::vector<extent> parts;
    bool is_workspace = false;
    double priority = 0;
    std::uint64_t offset = 0;
    std::uint64_t top = 0;  ///< The arena that it needs.

    [[nodiscard]] id first() const { return parts[0].first; }
    [[nodiscard]] id last() const { return parts.back().last; }
    [[nodiscard]] std::uint64_t size() const { return parts[0].size; }
  };

  void set_priorities(std::uint64_t way) {
    stacks_results_ = way % 2 == 0;
    for (block& one : blocks_) {
      const auto length = static_cast<double>(one.last() - one.first() + 1);
      const auto size = static_cast<double>(one.size());
      const std::array priorities{length, length * size, size + (length / plan_.size()),
                                  length * __builtin_sqrt(size)};
      one.priority = priorities.at(way / 2);
    }
  }

  void promote_highest(std::uint64_t enough) {
    if (tries_ % 16 == fresh_tries) {
      blocks_ = best_blocks_;
      stacks_results_ = best_stacks_results_;
    }
    for (block& one : blocks_) {
      one.priority *= one.top > enough ? 1 + (3 * uniform_real(engine_)) : 1;
    }
  }

  /// What stays to the end may hang from the top of the arena, where it wastes nothing.
  [[nodiscard]] bool is_stacked(const block& one) const {
    return stacks_results_ && one.last() + 1 == plan_.size() && one.parts.size() == 1 &&
           one.size() > 0;
  }

  void place_all() {
    stacked_.assign(plan_.size(), 0);
    order_.clear();
    for (id at = 0; at < blocks_.size(); ++at) {
      if (is_stacked(blocks_[at])) {
        stacked_[blocks_[at].first()] += blocks_[at].size();
      } else if (blocks_[at].size() > 0) {
        order_.emplace_back(-blocks_[at].priority, at);
      }
    }
    std::partial_sum(stacked_.begin(), stacked_.end(), stacked_.begin());
    std::sort(order_.begin(), order_.end());
    taken_.clear();
    std::uint64_t size = stacked_.back();
    for (const auto& [rank, at] : order_) {
      block& one = blocks_[at];
      one.offset = taken_.take_lowest(one.parts);
      one.top = 0;
      for (const extent& part : one.parts) {
        one.top = std::max(one.top, one.offset + part.size + stacked_[part.last]);
      }
      size = std::max(size, one.top);
    }
    if (size <= best_.size) {
      record(size);
    }
  }

  void record(std::uint64_t size) {
    best_.size = size;
    best_.offsets.resize(block_of_.size());
    best_.workspaces.assign(plan_.size(), 0);
    for (block& one : blocks_) {
      if (is_stacked(one)) {
        one.offset = size -= one.size();
        one.top = 0;
      }
      if (one.is_workspace) {
        best_.workspaces[one.first()] = one.offset;
      }
    }
    for (std::size_t copy = 0; copy < block_of_.size(); ++copy) {
      best_.offsets[copy] = blocks_[block_of_[copy]].offset;
    }
    best_blocks_ = blocks_;
    best_stacks_results_ = stacks_results_;
  }

  const timeline<Graph>& plan_;
  occupancy<Graph> taken_;
  std::vector<block> blocks_;  ///< In the order of their making.
  std::vector<id> block_of_;   ///< For each copy.
  std::vector<std::pair<double, id>> order_;
  std::vector<std::uint64_t> stacked_;  ///< The bytes that hang from the top at each step.
  bool stacks_results_ = false;
  std::uint64_t tries_ = 0;
  random_engine engine_{1};
  arena_layout best_;
  std::vector<block> best_blocks_;
  bool best_stacks_results_ = false;
};

}  // namespace memwall::pebbling::detail
