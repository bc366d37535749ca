#pragma once

// Fits blocks into a given arena by backtracking. A block that could lie lower than its neighbours
// either lies there, or waits to rest on one of them. A branch ends when the blocks of some moment,
// each from its lowest offset up, no longer fit. The search stays near its last failure, and each
// restart puts the blocks that failed most first.

#include <memwall/core/distributions.hpp>
#include <memwall/pebbling/detail/graph/arena/moments.hpp>

namespace memwall::pebbling::detail {

template <class Graph>
class placement_search {
 public:
  /// `given` have `parts`, and are in the order of their first steps, which are below `steps`. At
  /// most `peak` bytes are live at once, which is no more than `arena`.
  placement_search(const auto& given, id steps, std::uint64_t peak, std::uint64_t arena)
      : offsets_(given.size()) {
    set_aside_smallest(given, (arena - peak) / 4);
    arena_ = arena - base_;
    moments_.resize(count_in_moments(blocks_, steps));
    fill_moments();
  }

  /// An offset for each block. Nothing, if there is none or it would take more than `most_work`.
  std::optional<std::vector<std::uint64_t>> find(std::uint64_t most_work) {
    most_looks_ = 3 * most_work;
    for (std::uint64_t restart = 0; looks_ < most_looks_ && branches_left_ == 0; ++restart) {
      undo(0);
      for (block& one : blocks_) {
        one.blame *= 0.9;
        one.priority = one.weight * (1 + one.blame) * (1 + (0.3 * uniform_real(engine_)));
      }
      branches_left_ = (blocks_.size() * (24 + restart) / 16) + 8;
      if (place_all()) {
        for (const block& one : blocks_) {
          offsets_[one.number] = base_ + one.lowest;
        }
        return std::move(offsets_);
      }
    }
    return std::nullopt;
  }

  [[nodiscard]] std::uint64_t work() const noexcept { return looks_ / 3; }

 private:
  struct block {
    block_parts parts;
    id number = 0;
    extent life{};
    bool is_placed = false;
    std::uint64_t lowest = 0;  ///< Its offset, once it is placed.
    double weight = 0;         ///< High if it is large and crosses crowded moments.
    double blame = 0;
    double priority = 0;

    /// The most that it takes beside another, which it meets.
    [[nodiscard]] std::uint64_t size_beside(const block& other) const {
      return std::find_if(parts.begin(), parts.end(),
                          [&](const extent& part) { return part.last >= other.life.first; })
          ->size;
    }
  };

  struct moment {
    std::vector<std::pair<id, std::uint64_t>> blocks{};  ///< With their sizes.
    std::uint64_t waiting = 0;                           ///< The bytes of those still to be placed.
  };

  struct choice {
    id block;
    std::size_t mark;                   ///< The length of the trail before it.
    std::uint64_t resting = unlimited;  ///< The lowest top of the block's neighbours.
  };

  struct change {
    id block;
    std::uint64_t lowest;
  };

  /// They get bytes of their own at the bottom, up to `most` in all.
  void set_aside_smallest(const auto& given, std::uint64_t most) {
    std::vector<std::pair<std::uint64_t, id>> by_size;
    by_size.reserve(given.size());
    for (id at = 0; at < given.size(); ++at) {
      by_size.emplace_back(given[at].parts[0].size, at);
    }
    std::ranges::sort(by_size);
    auto next = by_size.begin();
    for (; next != by_size.end() && base_ + next->first <= most; ++next) {
      offsets_[next->second] = std::exchange(base_, base_ + next->first);
    }
    for (id at = 0; next != by_size.end() && at < given.size(); ++at) {
      if (std::pair{given[at].parts[0].size, at} >= *next) {
        blocks_.push_back({given[at].parts, at});
      }
    }
  }

  void fill_moments() {
    for (id at = 0; at < blocks_.size(); ++at) {
      blocks_[at].life = life_of(blocks_[at].parts);
      for (const extent& part : blocks_[at].parts) {
        for (moment& during : moments_of(part)) {
          during.blocks.emplace_back(at, part.size);
          during.waiting += part.size;
        }
        looks_ += part.last - part.first + 8;
      }
    }
    std::vector<double> before{0};
    for (const moment& one : moments_) {
      before.push_back(before.back() + crowding(one.waiting, arena_));
    }
    for (block& one : blocks_) {
      const auto [first, last, size] = one.life;
      one.weight = (before[last + 1] - before[first]) * __builtin_sqrt(static_cast<double>(size));
    }
  }

  std::span<moment> moments_of(const extent& life) {
    return std::span{moments_}.subspan(life.first, life.last - life.first + 1);
  }

  bool place_all() {
    choices_.clear();
    while (placed_ < blocks_.size()) {
      if (branches_left_ == 0 || looks_ >= most_looks_) {
        return false;
      }
      --branches_left_;
      choices_.push_back({lowest_near_focus(), trail_.size()});
      for (bool is_open = fits(settle(choices_.back())); !is_open; choices_.pop_back()) {
        if (choices_.empty()) {
          return false;
        }
        const auto [at, mark, resting] = choices_.back();
        undo(mark);
        if (resting != unlimited) {
          raise(at, resting);
          is_open = fits({blocks_[at].life.first, blocks_[at].life.last, resting});
        }
      }
    }
    return true;
  }

  /// Calls `visit` for each waiting block that meets this one.
  void for_each_neighbour(id at, const auto& visit) {
    const extent life = blocks_[at].life;
    const auto& at_birth = moments_[life.first].blocks;
    const auto visit_if_waiting = [&](id other) {
      if (other != at && !blocks_[other].is_placed) {
        visit(other);
      }
    };
    for (const auto& [other, size] : at_birth) {
      visit_if_waiting(other);
    }
    id later = at_birth.back().first + 1;
    for (; later < blocks_.size() && blocks_[later].life.first <= life.last; ++later) {
      visit_if_waiting(later);
    }
    looks_ += at_birth.size() + (later - at_birth.back().first);
  }

  id lowest_near_focus() {
    for (id away = 0; blocks_[focus_].is_placed; ++away, ++looks_) {
      if (away <= focus_ && !blocks_[focus_ - away].is_placed) {
        focus_ -= away;
      } else if (focus_ + away < blocks_.size() && !blocks_[focus_ + away].is_placed) {
        focus_ += away;
      }
    }
    const auto rank = [&](id at) { return std::pair{blocks_[at].lowest, -blocks_[at].priority}; };
    id best = focus_;
    for (id before = no_id; before != best;) {
      before = best;
      for_each_neighbour(before, [&](id other) { best = rank(other) < rank(best) ? other : best; });
    }
    return best;
  }

  /// Places a block at its lowest, below its neighbours. Returns the moments of those that it
  /// lifts, and how high.
  extent settle(choice& made) {
    block& own = blocks_[made.block];
    trail_.push_back({made.block, own.lowest});
    set_placed(own, true);
    extent lifted{own.life.first, own.life.last, own.lowest + own.life.size};
    for_each_neighbour(made.block, [&](id other) {
      const block& one = blocks_[other];
      made.resting = std::min(made.resting, one.lowest + one.size_beside(own));
      if (const std::uint64_t top = own.lowest + own.size_beside(one); one.lowest < top) {
        raise(other, top);
        lifted.first = std::min(lifted.first, one.life.first);
        lifted.last = std::max(lifted.last, one.life.last);
      }
    });
    return lifted;
  }

  void set_placed(block& own, bool is_placed) {
    own.is_placed = is_placed;
    placed_ = is_placed ? placed_ + 1 : placed_ - 1;
    for (const extent& part : own.parts) {
      for (moment& during : moments_of(part)) {
        during.waiting += is_placed ? 0 - part.size : part.size;
      }
    }
  }

  void raise(id at, std::uint64_t lowest) {
    trail_.push_back({at, std::exchange(blocks_[at].lowest, lowest)});
  }

  void undo(std::size_t mark) {
    for (; trail_.size() > mark; trail_.pop_back()) {
      block& own = blocks_[trail_.back().block];
      own.lowest = trail_.back().lowest;
      if (own.is_placed) {
        set_placed(own, false);
      }
    }
  }

  /// After blocks have been lifted to a height, which is given as the size.
  bool fits(const extent& lifted) {
    looks_ += (lifted.last - lifted.first) / 4;
    const std::span<moment> changed = moments_of(lifted);
    return std::all_of(changed.begin(), changed.end(), [&](const moment& now) {
      return lifted.size + now.waiting <= arena_ || stacks(now);
    });
  }

  /// Only a block that starts above the arena less all that waits can push any past it.
  bool stacks(const moment& now) {
    high_.clear();
    for (const auto& [at, size] : now.blocks) {
      if (const block& one = blocks_[at]; !one.is_placed && one.lowest + now.waiting > arena_) {
        high_.emplace_back(one.lowest, size);
      }
    }
    looks_ += (now.blocks.size() / 4) + high_.size() + 1;
    std::ranges::sort(high_, std::greater{});
    std::uint64_t above = 0;
    for (const auto& [lowest, size] : high_) {
      above += size;
      if (lowest + above > arena_) {
        for (const auto& [at, unused] : now.blocks) {
          blocks_[at].blame += !blocks_[at].is_placed && blocks_[at].lowest >= lowest ? 0.05 : 0;
        }
        focus_ = now.blocks.back().first;
        return false;
      }
    }
    return true;
  }

  std::uint64_t base_ = 0;
  std::uint64_t arena_ = 0;  ///< Above the base.
  std::vector<std::uint64_t> offsets_;
  std::vector<block> blocks_;
  std::vector<moment> moments_;
  std::vector<choice> choices_;
  std::vector<change> trail_;
  std::size_t placed_ = 0;
  id focus_ = 0;
  std::vector<std::pair<std::uint64_t, std::uint64_t>> high_;
  std::uint64_t branches_left_ = 0;  ///< In this restart. If it fails with some left, all have.
  std::uint64_t looks_ = 0;
  std::uint64_t most_looks_ = 0;
  random_engine engine_{1};
};

}  // namespace memwall::pebbling::detail
