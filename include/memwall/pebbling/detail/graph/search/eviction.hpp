#pragma once

// Chooses what to drop where a sequence passes its limit: the values that cost least to bring back,
// for the bytes that they free.

#include <memwall/core/distributions.hpp>
#include <memwall/pebbling/detail/graph/search/route.hpp>

namespace memwall::pebbling::detail {

struct eviction_rule {
  /// A drop is worth its bytes, times this power of the number of steps that it relieves.
  double by_span = 1;
  /// Repeats that do not fit will have to run once more. These weigh that cost, for those that a
  /// drop hoists and for those that follow its return.
  double by_ancestors = 2;
  double by_dependants = 0;
  double noise = 0;   ///< Each score is raised by up to this share, at random.
  id spared = no_id;  ///< A value that is not to be dropped.
};

template <class Graph>
class evictor {
 public:
  /// Both outlive this.
  evictor(const dataflow<Graph>& flow, random_engine& engine)
      : flow_{flow},
        engine_{engine},
        history_{flow},
        tracer_{flow, history_},
        claims_(flow.values.size()) {}

  /// Call it before the first round for each plan.
  void forget() { history_.clear(); }

  /// Drops that free about half of the excess at each peak. If nothing can be dropped at a peak,
  /// `limit` rises to it.
  std::span<const drop> choose(const timeline<Graph>& plan, std::uint64_t& limit,
                               const eviction_rule& rule) {
    plan_ = &plan;
    rule_ = rule;
    limit_ = limit;
    drops_.clear();
    history_.follow(plan);
    tracer_.start(plan);
    measure_pressure();
    for (id at = 0; at < plan.size();) {
      id end = at;
      while (end < plan.size() && plan.memory[end] > limit_) {
        ++end;
      }
      at = end == at ? at + 1 : std::max(end, relieve(highest(at, end)));
    }
    limit = limit_;
    return drops_;
  }

  [[nodiscard]] std::uint64_t work() const noexcept { return tracer_.work; }

 private:
  static constexpr id most_depth = 256;
  /// A drop that has been undone looks four times worse each time, and is at last ruled out.
  static constexpr id most_tries = 8;

  struct pressure {
    id excesses = 0;  ///< The steps before this one that pass the limit.
    /// From this step up to the next that is not a repeat.
    double cost_ahead = 0;
    std::uint64_t peak_ahead = 0;
  };

  struct candidate {
    id value = 0;
    id source = 0;
    id depth = 0;  ///< How often its route is deepened.
    double score = out_of_reach;
    std::uint64_t gain = 0;
  };

  /// The last batch that dropped a value, and the last that relied on it.
  struct claim {
    std::uint64_t dropped = 0;
    std::uint64_t supporting = 0;
  };

  void measure_pressure() {
    pressures_.resize(plan_->size() + 1);
    pressures_.back() = {};
    for (id at = plan_->size(); at-- > 0;) {
      const bool is_repeat = plan_->steps[at].is_repeat;
      const pressure& next = pressures_[at + 1];
      pressures_[at] = {0, is_repeat ? next.cost_ahead + plan_->operation_at(at).cost : 0,
                        std::max(plan_->memory[at], is_repeat ? next.peak_ahead : 0)};
    }
    for (id at = 0; at < plan_->size(); ++at) {
      pressures_[at + 1].excesses = pressures_[at].excesses + (plan_->memory[at] > limit_ ? 1 : 0);
    }
  }

  [[nodiscard]] id highest(id first, id end) const {
    const auto* const memory = plan_->memory.data();
    return static_cast<id>(std::max_element(memory + first, memory + end) - memory);
  }

  /// Returns the step up to which its drops change the sequence.
  id relieve(id peak) {
    // The best drop here may also span a higher peak, which has more to choose from.
    for (now_ = no_id; now_ != peak;) {
      now_ = peak;
      rank_candidates();
      if (candidates_.empty()) {
        limit_ = plan_->memory[now_];
        return now_;
      }
      peak = highest(now_, tracer_.next_use(candidates_[0].value));
    }
    ++batch_;
    id changed = now_;
    std::uint64_t freed = 0;
    for (const candidate& next : candidates_) {
      if (freed > 0 && freed + next.gain > excess() / 2) {
        break;
      }
      freed += next.gain;  // Even if it must wait for the next round, so that no worse goes first.
      changed = std::max(changed, tracer_.next_use(next.value));
      take_unless_claimed(next);
    }
    return changed;
  }

  /// Two drops of one batch are independent, so that their scores hold.
  void take_unless_claimed(const candidate& chosen) {
    tracer_.trace(chosen.value, chosen.source);
    for (id depth = 0; depth < chosen.depth; ++depth) {
      tracer_.deepen();
    }
    bool is_free = claims_[chosen.value].supporting != batch_;
    for (const id support : tracer_.supports) {
      is_free = is_free && claims_[support].dropped != batch_;
    }
    if (is_free) {
      claims_[chosen.value].dropped = batch_;
      history_.add(chosen.value, now_, tracer_.found.needed_at);
      for (const id support : tracer_.supports) {
        claims_[support].supporting = batch_;
      }
      drops_.insert(drops_.end(), tracer_.drops.begin(), tracer_.drops.end());
    }
  }

  [[nodiscard]] std::uint64_t excess() const { return plan_->memory[now_] - limit_; }

  void rank_candidates() {
    candidates_.clear();
    for (const id copy : tracer_.advance_to(now_)) {
      const id value = plan_->copies[copy].value;
      const id undone = history_.count(value, now_, tracer_.next_use(value));
      if (tracer_.last_use(value) == now_ || value == rule_.spared || undone >= most_tries) {
        continue;
      }
      candidate best{value};
      if (const id maker = flow_.values[value].maker; flow_.operations[maker].is_recomputable) {
        improve(best, maker);
      }
      if (flow_.spills) {
        improve(best, flow_.load_of(value));
      }
      if (best.gain > 0) {
        const id span = pressures_[tracer_.next_use(value)].excesses -
                        pressures_[tracer_.last_use(value) + 1].excesses;
        best.score *= (1 + (rule_.noise * uniform_real(engine_))) * (1U << (2 * undone)) /
                      __builtin_pow(static_cast<double>(span), rule_.by_span);
        candidates_.push_back(best);
      }
    }
    std::sort(candidates_.begin(), candidates_.end(), [](const candidate& a, const candidate& b) {
      return a.score < b.score || (a.score == b.score && a.value < b.value);
    });
  }

  /// Tries ever deeper routes from `source`, while one could still be better.
  void improve(candidate& best, id source) {
    tracer_.trace(best.value, source);
    const auto& route = tracer_.found;
    const auto score_for = [&](std::uint64_t gain) {
      return (route.cost + crowding() + free_cost_) / static_cast<double>(std::min(gain, excess()));
    };
    for (id depth = 0; route.freed > 0 && route.cost < out_of_reach && depth < most_depth &&
                       score_for(route.freed) < best.score;
         ++depth) {
      const std::uint64_t gain = route.freed - std::min(route.freed, route.held);
      if (gain > 0 && score_for(gain) < best.score) {
        best = {best.value, source, depth, score_for(gain), gain};
      }
      if (gain >= excess() || !tracer_.deepen()) {
        break;
      }
    }
  }

  /// What the route may cost besides, where its end is short of memory too.
  [[nodiscard]] double crowding() const {
    const auto& route = tracer_.found;
    const pressure& there = pressures_[route.needed_at];
    const std::uint64_t wanted = there.peak_ahead + route.hoisted;
    if (wanted <= limit_) {
      return 0;
    }
    const auto unplaced = static_cast<double>(std::min(wanted - limit_, route.hoisted));
    return (rule_.by_ancestors * route.hoisted_cost * unplaced /
            static_cast<double>(std::max<std::uint64_t>(route.hoisted, 1))) +
           (rule_.by_dependants * there.cost_ahead);
  }

  const dataflow<Graph>& flow_;
  random_engine& engine_;
  drop_history<Graph> history_;
  route_tracer<Graph> tracer_;
  std::vector<claim> claims_;
  /// So that drops which cost nothing rank by their size.
  double free_cost_ = flow_.whole_cost > 0 ? flow_.whole_cost * 1e-15 : 1;
  const timeline<Graph>* plan_ = nullptr;
  eviction_rule rule_;
  std::uint64_t limit_ = 0;
  std::uint64_t batch_ = 0;
  id now_ = 0;
  std::vector<pressure> pressures_;
  std::vector<candidate> candidates_;
  std::vector<drop> drops_;
};

}  // namespace memwall::pebbling::detail
