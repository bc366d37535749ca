#pragma once

// Gives each copy of a sequence an offset. A few skylines usually do. After them comes a search or,
// where thousands of blocks are live at once, more skylines in which the blocks that ended up too
// high go earlier.

#include <memwall/pebbling/detail/graph/arena/placement_search.hpp>

namespace memwall::pebbling::detail {

struct arena_layout {
  std::uint64_t size = unlimited;
  std::vector<std::uint64_t> offsets{};     ///< Of each copy.
  std::vector<std::uint64_t> workspaces{};  ///< Of each step.
  /// Each block's life, and the arena that it would need if no others hung lower or stood higher.
  std::vector<extent> reaches{};
};

/// The search lists the blocks of every moment.
bool is_searchable(const auto& plan) {
  std::uint64_t entries = 0;
  for (const auto& copy : plan.copies) {
    entries += copy.end - copy.start + 1;
  }
  return entries <= 3'000'000;
}

/// What a few passes of the search take.
std::uint64_t search_work(const auto& plan) {
  return 10 * std::uint64_t{plan.size()} * plan.size();
}

template <class Graph>
class arena_packer {
 public:
  /// `plan` outlives this.
  explicit arena_packer(const timeline<Graph>& plan) : plan_{plan}, waiting_{add_blocks()} {
    for (const std::uint64_t memory : plan.memory) {
      crowding_.push_back(crowding_.back() + crowding(memory, plan.peak));
    }
  }

  /// Goes on until the arena is no larger than `enough`, or it has done that much more work. It
  /// always finds some layout.
  const arena_layout& pack(std::uint64_t enough, std::uint64_t more_work) {
    const std::uint64_t most_work = work() + more_work;
    const bool searches = is_searchable(plan_);
    for (; best_.size > enough && (tries_ < plain_tries || !searches); ++tries_) {
      if (tries_ > 0 && work() >= most_work) {
        break;
      }
      set_priorities(enough);
      place_on_skyline();
    }
    if (best_.size > enough && searches && enough >= plan_.peak && work() < most_work) {
      search(enough, most_work - work());
    }
    return best_;
  }

  [[nodiscard]] std::uint64_t work() const {
    return searched_ + (waiting_.work / 2) + ((tries_ + 2) * 6 * blocks_.size());
  }

 private:
  static constexpr std::uint64_t plain_tries = 4;

  /// Copies that overwrite one another share a block.
  struct block {
    block_parts parts;
    bool is_workspace = false;
    double boost = 1;
    std::uint64_t offset = 0;
    std::uint64_t reach = 0;
  };

  /// Returns their lives.
  std::vector<extent> add_blocks() {
    for (id at = 0; at < plan_.size(); ++at) {
      const auto& op = plan_.operation_at(at);
      for (id output = op.first_output; output < op.end_output; ++output) {
        const extent life{at, plan_.copies[block_of_.size()].end, plan_.flow().values[output].size};
        if (output == op.first_output && op.overwritten != no_id) {
          continue_block(life);
        } else {
          block_of_.push_back(static_cast<id>(blocks_.size()));
          blocks_.push_back({{life}});
        }
      }
      if (op.workspace > 0) {
        blocks_.push_back({{{at, at, op.workspace}}, true});
      }
    }
    std::vector<extent> all;
    all.reserve(blocks_.size());
    for (const block& one : blocks_) {
      all.push_back(life_of(one.parts));
    }
    return all;
  }

  /// With a copy that is made in place.
  void continue_block(const extent& life) {
    const auto& op = plan_.operation_at(life.first);
    const auto input = std::lower_bound(op.inputs.begin(), op.inputs.end(), op.overwritten);
    const id touch = plan_.first_touch[life.first] + static_cast<id>(input - op.inputs.begin());
    block_of_.push_back(block_of_[plan_.touches[touch].copy]);
    block_parts& parts = blocks_[block_of_.back()].parts;
    if (parts.back().size == life.size) {
      parts.back().last = life.last;
    } else if (life.last > life.first && life.size > 0) {
      parts.push_back({life.first + 1, life.last, life.size});
    }
  }

  /// In most tries, what stays to the end hangs from the top of the arena, where it wastes nothing.
  [[nodiscard]] bool hangs(const block& one) const {
    return tries_ % 5 != 4 && one.parts.size() == 1 && one.parts[0].last + 1 == plan_.size();
  }

  void set_priorities(std::uint64_t enough) {
    priorities_.clear();
    for (block& one : blocks_) {
      const auto [first, last, size] = life_of(one.parts);
      const double weight = crowding_[last + 1] - crowding_[first];
      const double bulk = __builtin_sqrt(static_cast<double>(size));
      const double steps = plan_.size();
      double priority = 0;
      if (tries_ < plain_tries) {
        priority = std::array{(last + 1) - (first / steps), weight,
                              (steps - first) + (last / steps), bulk * bulk * (last - first + 1)}
                       .at(tries_);
      } else {
        one.boost *= one.reach > enough ? 1 + uniform_real(engine_) : 1;
        priority = weight * one.boost * (1 + (2 * uniform_real(engine_))) *
                   std::array{1.0, bulk, bulk * bulk}.at(tries_ % 3);
      }
      priorities_.push_back(size == 0 || hangs(one) ? waiting_.absent : priority);
    }
  }

  void place_on_skyline() {
    hanging_.assign(plan_.size(), 0);
    for (block& one : blocks_) {
      hanging_[one.parts[0].first] += hangs(one) ? one.parts[0].size : 0;
      one.offset = one.reach = 0;
    }
    std::partial_sum(hanging_.begin(), hanging_.end(), hanging_.begin());
    std::uint64_t size = hanging_.back();
    waiting_.fill(priorities_);
    fill_skyline(waiting_, plan_.size(), [&](id at, std::uint64_t offset) {
      block& one = blocks_[at];
      one.offset = offset;
      for (const extent& part : one.parts) {
        one.reach = std::max(one.reach, offset + part.size + hanging_[part.last]);
      }
      size = std::max(size, one.reach);
      return std::span<const extent>{one.parts};
    });
    std::uint64_t ceiling = size;
    for (block& one : blocks_) {
      one.offset = hangs(one) ? ceiling -= one.parts[0].size : one.offset;
    }
    if (size < best_.size) {
      record(size);
    }
  }

  void search(std::uint64_t arena, std::uint64_t most_work) {
    placement_search<Graph> searcher{blocks_, plan_.size(), plan_.peak, arena};
    if (const auto offsets = searcher.find(most_work)) {
      std::uint64_t size = 0;
      for (std::size_t at = 0; at < blocks_.size(); ++at) {
        blocks_[at].offset = (*offsets)[at];
        blocks_[at].reach = blocks_[at].offset + blocks_[at].parts[0].size;
        size = std::max(size, blocks_[at].reach);
      }
      record(size);
    }
    searched_ += searcher.work();
  }

  void record(std::uint64_t size) {
    best_ = {size, {}, std::vector<std::uint64_t>(plan_.size())};
    for (const block& one : blocks_) {
      const extent life = life_of(one.parts);
      if (one.is_workspace) {
        best_.workspaces[life.first] = one.offset;
      }
      best_.reaches.push_back({life.first, life.last, one.reach});
    }
    for (const id at : block_of_) {
      best_.offsets.push_back(blocks_[at].offset);
    }
  }

  const timeline<Graph>& plan_;
  std::vector<block> blocks_;  ///< In the order of their making.
  std::vector<id> block_of_;   ///< For each copy.
  waiting_blocks<Graph> waiting_;
  std::vector<double> crowding_{0};  ///< Of all the steps before each.
  std::vector<double> priorities_;
  std::vector<std::uint64_t> hanging_;  ///< The bytes that hang from the top at each step.
  std::uint64_t tries_ = 0;
  std::uint64_t searched_ = 0;
  random_engine engine_{1};
  arena_layout best_;
};

/// The smallest arena that so much work finds. The tighter an aim, the sooner it is given up.
template <class Graph>
arena_layout lay_out(const timeline<Graph>& plan, std::uint64_t budget, std::uint64_t work) {
  arena_packer packer{plan};
  const std::uint64_t passes = search_work(plan);
  packer.pack(plan.peak, std::min(work / 8, passes));
  const std::uint64_t near = std::min(budget, plan.peak + (plan.peak / 100));
  const std::uint64_t fair = std::min(budget, plan.peak + (plan.peak / 40));
  packer.pack(near, near == budget ? 0 : std::min(work / 4, 4 * passes));
  packer.pack(fair, fair == budget ? 0 : std::min(work / 4, 8 * passes));
  return packer.pack(budget, std::min(work - std::min(work, packer.work()), 16 * passes));
}

}  // namespace memwall::pebbling::detail
