#pragma once

// Fits blocks into a given arena by backtracking. The block that could lie lowest either lies
// there, or waits to rest on a neighbour. A branch ends when the blocks of some moment, each from
// its lowest offset up, no longer fit. Each restart puts the blocks that failed most first.

#include <memwall/core/distributions.hpp>
#include <memwall/pebbling/detail/graph/arena/moments.hpp>
#include <tuple>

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
      if (place_apart(0, static_cast<id>(blocks_.size()))) {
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

  /// Places the waiting blocks among those, taking each group that overlaps no other by itself.
  bool place_apart(id first, id end) {
    id reach = 0;
    id start = no_id;
    for (id at = first; at < end; ++at) {
      if (const block& one = blocks_[at]; !one.is_placed) {
        if (start != no_id && one.life.first > reach &&
            !place_group(std::exchange(start, at), at)) {
          return false;
        }
        start = std::min(start, at);
        reach = std::max(reach, one.life.last);
      }
    }
    return start == no_id || place_group(start, end);
  }

  bool place_group(id first, id end) {
    while (branches_left_ > 0 && looks_ < most_looks_) {
      --branches_left_;
      looks_ += end - first;
      const auto rank = [](const block& one) {
        return std::tuple{one.is_placed, one.lowest, -one.priority};
      };
      id best = first;
      for (id at = first + 1; at < end; ++at) {
        best = rank(blocks_[at]) < rank(blocks_[best]) ? at : best;
      }
      const std::size_t mark = trail_.size();
      std::uint64_t resting = unlimited;
      if (fits(settle(best, first, end, resting)) && place_apart(first, end)) {
        return true;
      }
      undo(mark);
      if (resting == unlimited) {
        return false;
      }
      raise(best, resting);
      if (!fits({blocks_[best].life.first, blocks_[best].life.last, resting})) {
        return false;
      }
    }
    return false;
  }

  /// Places a block at its lowest, below its neighbours. Returns the moments of those that it
  /// lifts, and how high. `resting` is where the lowest of them would have ended.
  extent settle(id at, id first, id end, std::uint64_t& resting) {
    block& own = blocks_[at];
    trail_.push_back({at, own.lowest});
    set_placed(own, true);
    extent lifted{own.life.first, own.life.last, own.lowest + own.life.size};
    for (id other = first; other < end && blocks_[other].life.first <= own.life.last; ++other) {
      const block& one = blocks_[other];
      if (!one.is_placed && one.life.last >= own.life.first) {
        resting = std::min(resting, one.lowest + one.size_beside(own));
        if (const std::uint64_t top = own.lowest + own.size_beside(one); one.lowest < top) {
          raise(other, top);
          lifted.first = std::min(lifted.first, one.life.first);
          lifted.last = std::max(lifted.last, one.life.last);
        }
      }
    }
    return lifted;
  }

  void set_placed(block& own, bool is_placed) {
    own.is_placed = is_placed;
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
  std::vector<change> trail_;
  std::vector<std::pair<std::uint64_t, std::uint64_t>> high_;
  std::uint64_t branches_left_ = 0;  ///< In this restart. If it fails with some left, all have.
  std::uint64_t looks_ = 0;
  std::uint64_t most_looks_ = 0;
  random_engine engine_{1};
};

}  // namespace memwall::pebbling::detail
