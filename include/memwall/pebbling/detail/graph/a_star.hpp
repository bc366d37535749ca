#pragma once

// A* over the operations that have run, and the values that are red and blue. A move runs one
// operation or loads one value, and evicts no more than it must. It counts live bytes, not offsets.

#include <bit>
#include <compare>
#include <deque>
#include <memwall/pebbling/detail/graph/timeline.hpp>
#include <queue>

namespace memwall::pebbling::detail {

template <class Graph>
class a_star {
 public:
  static constexpr std::size_t most_values = 64;

  static constexpr std::size_t all_positions = std::size_t{1} << 19;

  static bool takes(const dataflow<Graph>& flow) { return flow.values.size() <= most_values; }

  /// `meter` and `flow` outlive this, which makes one search.
  a_star(work_meter& meter, const dataflow<Graph>& flow, std::uint64_t budget)
      : meter_{meter}, flow_{flow}, budget_{budget}, sets_(flow.finish() + 1) {
    for (id op = 0; op <= flow.finish(); ++op) {
      const auto& own = flow.operations[op];
      for (const id input : own.inputs) {
        sets_[op].inputs |= bit(input);
      }
      for (id output = own.first_output; output < own.end_output; ++output) {
        sets_[op].outputs |= bit(output);
      }
      for (const id earlier : own.before) {
        sets_[op].before |= bit(earlier);
      }
      all_ |= op < flow.finish() ? bit(op) : 0;
    }
  }

  /// The cheapest sequence, if its extra cost is below `most_extra`. Nothing, if there is none or
  /// the search `has_given_up`.
  std::optional<timeline<Graph>> find(double most_extra,
                                      std::size_t most_positions = all_positions) {
    most_positions_ = most_positions;
    buckets_.resize(std::min(std::bit_ceil(most_positions),
                             std::size_t{1} << std::min<std::size_t>(3 * flow_.values.size(), 19)));
    most_extra_ = most_extra * (1 - 1e-12);
    offer({}, {});
    while (!open_.empty() && !has_given_up) {
      const auto [rank, left, cost, at] = open_.top();
      open_.pop();
      bound = std::max(bound, rank);
      if (at.done == all_ && (sets_.back().inputs & ~at.red) == 0) {
        return steps_to(at);
      }
      if (cost == link_to(at)->how.cost) {
        expand(at, cost);
      }
    }
    bound = has_given_up ? bound : most_extra;
    return std::nullopt;
  }

  std::optional<timeline<Graph>> find_any(std::size_t most_positions = all_positions) {
    is_any_enough_ = true;
    return find(out_of_reach / 2, most_positions);
  }

  bool has_given_up = false;  ///< Whether there were too many positions.
  double bound = 0;           ///< After `find`, no sequence's extra cost is less.

 private:
  using set = std::uint64_t;

  struct operation_sets {
    set inputs = 0;
    set outputs = 0;
    set before = 0;
  };

  struct position {
    set done = 0;
    set red = 0;
    set blue = 0;

    friend auto operator<=>(const position&, const position&) = default;
  };

  /// The best way found to reach a position.
  struct arrival {
    position from{};
    double cost = 0;
    step move{};
  };

  /// In a hash table with chains. <unordered_map> would slow every include.
  struct visit {
    position at;
    arrival how;
    visit* next;
  };

  /// Of the open list, from which the least comes first.
  struct entry {
    double rank;
    int left;
    double cost;
    position at;

    friend auto operator<=>(const entry&, const entry&) = default;
  };

  /// The values that operations still to come will read, and those that could serve to repeat them.
  struct outlook {
    set done = 0;
    set wanted = 0;
    set useful = 0;
  };

  static constexpr set bit(id number) noexcept { return set{1} << number; }
  static constexpr id lowest(set some) noexcept { return static_cast<id>(std::countr_zero(some)); }

  /// It is null if the position has not been visited.
  visit*& link_to(const position& at) {
    constexpr std::uint64_t odd = 0x9E3779B97F4A7C15U;
    const std::uint64_t hash = ((((at.red * odd) ^ at.blue) * odd) ^ at.done) * 0xC2B2AE3D27D4EB4FU;
    visit** link = &buckets_[(hash >> 45) & (buckets_.size() - 1)];
    while (*link != nullptr && (*link)->at != at) {
      link = &(*link)->next;
    }
    return *link;
  }

  [[nodiscard]] std::uint64_t size_of(set values) const noexcept {
    std::uint64_t size = 0;
    for (; values != 0; values &= values - 1) {
      size += flow_.values[lowest(values)].size;
    }
    return size;
  }

  const outlook& outlook_of(set done) {
    outlook& known = outlooks_[(done * 0x9E3779B97F4A7C15U) >> 56];
    if (known.done != done) {
      known = {done, sets_.back().inputs};
      set made = 0;
      for (id op = flow_.finish(); op-- > 0;) {
        const bool is_done = (done & bit(op)) != 0;
        const bool may_repeat = flow_.operations[op].is_recomputable &&
                                ((known.wanted | known.useful) & sets_[op].outputs) != 0;
        known.wanted |= is_done ? 0 : sets_[op].inputs;
        known.useful |= may_repeat ? sets_[op].inputs : 0;
        made |= is_done ? sets_[op].outputs : 0;
      }
      known = {done, known.wanted & made, (known.wanted | known.useful) & made};
    }
    return known;
  }

  /// Each missing value that is still to be read must come back, and so must what it is made from.
  [[nodiscard]] double least_still_to_pay(const position& at, set missing) const {
    double cost = 0;
    while (missing != 0) {
      const id value = static_cast<id>(std::bit_width(missing)) - 1;
      const id op = flow_.values[value].maker;
      const auto& maker = flow_.operations[op];
      const double again = maker.is_recomputable ? maker.cost : out_of_reach;
      const bool is_blue = (at.blue & bit(value)) != 0;
      cost += is_blue ? std::min(flow_.operations[flow_.load_of(value)].cost, again) : again;
      missing = (missing & ~sets_[op].outputs) | (is_blue ? 0 : sets_[op].inputs & ~at.red);
    }
    return cost;
  }

  void offer(position to, const arrival& how) {
    const std::uint64_t most_offers = 16 * most_positions_;
    if (++offers_ % (1U << 16) == 0) {
      meter_.report("positions", 1U << 16, most_offers - std::min(most_offers, offers_));
    }
    has_given_up = offers_ > most_offers || visits_.size() > most_positions_;
    const outlook& ahead = outlook_of(to.done);
    to = {to.done, to.red & ahead.useful, to.blue & ahead.useful};
    const double least = how.cost + least_still_to_pay(to, ahead.wanted & ~to.red);
    if (least >= most_extra_) {
      return;
    }
    if (visit*& known = link_to(to);
        known == nullptr || (!is_any_enough_ && how.cost < known->how.cost)) {
      known = known == nullptr ? &visits_.emplace_back() : known;
      *known = {to, how, known->next};
      open_.push({is_any_enough_ ? 0 : least, std::popcount(all_ & ~to.done), how.cost, to});
    }
  }

  void expand(const position& at, double cost) {
    const set missing = outlook_of(at.done).useful & ~at.red;
    for (id op = 0; op < flow_.finish(); ++op) {
      const auto& own = flow_.operations[op];
      const auto [inputs, outputs, before] = sets_[op];
      const bool is_repeat = (at.done & bit(op)) != 0;
      const bool may_run =
          is_repeat ? own.is_recomputable && (outputs & missing) != 0 : (before & ~at.done) == 0;
      if (may_run && (inputs & ~at.red) == 0) {
        const set spare = at.red & ~inputs & ~outputs;
        const arrival how{at, cost + (is_repeat ? own.cost : 0), {op, is_repeat}};
        const set used_up = own.overwritten == no_id ? 0 : bit(own.overwritten);
        const position to{at.done | bit(op), (at.red & ~used_up) | outputs, at.blue};
        evict(to, how, spare, own.room + size_of(spare));
        if (flow_.spills && (used_up & ~at.blue) != 0) {
          evict({to.done, to.red, to.blue | used_up},
                {at, how.cost + flow_.values[own.overwritten].write, how.move}, spare,
                own.room + size_of(spare));
        }
      }
    }
    for (set left = missing & at.blue; left != 0; left &= left - 1) {
      const id load = flow_.load_of(lowest(left));
      const position to{at.done, at.red | bit(lowest(left)), at.blue};
      evict(to, {at, cost + flow_.operations[load].cost, {load, true}}, at.red, size_of(to.red));
    }
  }

  /// Tries each way to bring `used` within the budget by evicting some of `spare`.
  void evict(const position& to, const arrival& how, set spare, std::uint64_t used) {
    if (how.cost >= most_extra_ || has_given_up) {
      return;
    }
    if (used <= budget_) {
      offer(to, how);
      return;
    }
    std::uint64_t at_most = size_of(spare);
    for (; spare != 0 && used - at_most <= budget_; spare &= spare - 1) {
      const set victim = bit(lowest(spare));
      const auto& own = flow_.values[lowest(spare)];
      at_most -= own.size;
      if (own.size == 0) {
        continue;
      }
      evict({to.done, to.red & ~victim, to.blue}, how, spare & ~victim, used - own.size);
      if ((to.blue & victim) == 0) {
        evict({to.done, to.red & ~victim, to.blue | victim},
              {how.from, how.cost + own.write, how.move}, spare & ~victim, used - own.size);
      }
    }
  }

  [[nodiscard]] timeline<Graph> steps_to(position at) {
    timeline plan{flow_};
    plan.steps.push_back({flow_.finish()});
    for (; at.done != 0; at = link_to(at)->how.from) {
      plan.steps.push_back(link_to(at)->how.move);
    }
    std::reverse(plan.steps.begin(), plan.steps.end());
    plan.analyse();
    return plan;
  }

  work_meter& meter_;
  const dataflow<Graph>& flow_;
  std::uint64_t budget_;
  std::vector<operation_sets> sets_;
  set all_ = 0;
  bool is_any_enough_ = false;
  double most_extra_ = 0;
  std::vector<outlook> outlooks_{256};  ///< A cache.
  std::size_t most_positions_ = 0;
  std::vector<visit*> buckets_;
  std::deque<visit> visits_;
  std::priority_queue<entry, std::vector<entry>, std::greater<>> open_;
  std::uint64_t offers_ = 0;
};

}  // namespace memwall::pebbling::detail
