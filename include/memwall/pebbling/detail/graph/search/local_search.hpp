#pragma once

// Large neighbourhood search: change a sequence at random, make it fit again, and keep the result
// if it is little or no worse.

#include <memwall/pebbling/detail/graph/search/eviction.hpp>
#include <memwall/pebbling/detail/graph/search/retention.hpp>

namespace memwall::pebbling::detail {

template <class Graph>
class local_search {
 public:
  /// `flow` outlives this.
  explicit local_search(const dataflow<Graph>& flow)
      : flow_{flow}, writer_{flow}, evictor_{flow, engine_} {}

  /// Drops values until the plan is within `limit`, or as near as it gets, and then takes back what
  /// was needless. It gives up past `highest_cost`, or after `more_work`. `dropped` is an operation
  /// whose repeats are to stay, if others can go instead.
  void fit(timeline<Graph>& plan, std::uint64_t limit, const eviction_rule& rule,
           std::uint64_t more_work, double highest_cost = out_of_reach, id dropped = no_id) {
    const std::uint64_t most_work = work() + more_work;
    evictor_.forget();
    while (plan.peak > limit && work() < most_work && plan.extra_cost <= highest_cost) {
      const std::span<const drop> drops = evictor_.choose(plan, limit, rule);
      if (drops.empty() || !writer_.rewrite(plan, drops)) {
        break;
      }
    }
    limit = std::max(limit, plan.peak);
    for (int pass = 0; pass < 4 && retainer_.erase_repeats(plan, limit, dropped); ++pass) {
      static_cast<void>(writer_.rewrite(plan));  // Whatever stayed was not overwritten.
    }
  }

  eviction_rule any_rule() {
    constexpr std::array spans{0.0, 0.125, 0.5, 1.0};
    return {.by_span = spans.at(below(spans.size())),
            .by_ancestors = 2 * chance(),
            .by_dependants = below(3) == 0 ? chance() : 0,
            .noise = below(2) == 0 ? 0.3 : 3};
  }

  /// Returns false if some value could not come back.
  [[nodiscard]] bool apply(timeline<Graph>& plan, std::span<const drop> drops) {
    return writer_.rewrite(plan, drops);
  }

  /// Makes `to` a neighbour of `from`, fitted to `limit` if it can be. Returns false if it has none
  /// this time.
  [[nodiscard]] bool vary(const timeline<Graph>& from, timeline<Graph>& to, std::uint64_t limit) {
    eviction_rule rule = any_rule();
    to.steps = from.steps;
    to.reserves = from.reserves;
    drops_.clear();
    id dropped = no_id;
    const id way = below(flow_.reorders ? 10 : 8);
    if (way < 4) {
      rule.spared = erase_repeats(to.steps, from);
    } else if (way < 6) {
      dropped = drop_any(from);
    } else {
      shift(to.steps, from, way < 8);
    }
    if (!writer_.rewrite(to, drops_)) {
      return false;
    }
    const std::uint64_t round = 2 * (from.touches.size() + 32);
    const double highest_cost =
        from.peak > limit ? out_of_reach : (2 * from.extra_cost) + (flow_.whole_cost / 8);
    fit(to, limit, rule, 24 * round, highest_cost, dropped);
    return true;
  }

  /// In looks at a value, of which a processor takes about 10^8 a second.
  [[nodiscard]] std::uint64_t work() const noexcept {
    return (2 * writer_.work) + evictor_.work() + retainer_.work + other_work_;
  }
  void add_work(std::uint64_t more) noexcept { other_work_ += more; }

  [[nodiscard]] double chance() { return uniform_real(engine_); }

 private:
  id below(std::size_t bound) { return static_cast<id>(uniform_below(engine_, bound)); }

  /// Any step, if there is no repeat.
  id any_repeat(const timeline<Graph>& plan) {
    const id repeats = plan.size() - flow_.finish() - 1;
    if (repeats == 0) {
      return below(plan.size());
    }
    id at = 0;
    for (id left = below(repeats) + 1; (left -= plan.steps[at].is_repeat ? 1U : 0U) > 0;) {
      ++at;
    }
    return at;
  }

  /// The fullest of a few.
  id any_full_step(const timeline<Graph>& plan) {
    id best = below(plan.size());
    for (id draws = below(2) == 0 ? 4 : plan.size() / 2; draws > 0; --draws) {
      const id other = below(plan.size());
      best = plan.memory[other] > plan.memory[best] ? other : best;
    }
    return best;
  }

  /// One, a few, or a run of them. Returns one of the values that then stay.
  id erase_repeats(sequence& steps, const timeline<Graph>& plan) {
    id spared = no_id;
    for (id count = below(3) == 0 ? 2 + below(3) : 1; count > 0; --count) {
      id at = any_repeat(plan);
      for (id run = below(4) == 0 ? 1 + below(8) : 1; run > 0 && plan.steps[at].is_repeat; --run) {
        spared = plan.operation_at(at).first_output;
        steps[at++].op = no_id;
      }
    }
    std::erase_if(steps, [](step one) { return one.op == no_id; });
    return spared;
  }

  /// A value that is live at a full step, whatever that gains. Returns its source.
  id drop_any(const timeline<Graph>& plan) {
    const id now = any_full_step(plan);
    id chosen = no_id;
    id seen = 0;
    for (const auto& copy : plan.copies) {
      if (copy.start <= now && copy.end > now && flow_.source_of(copy.value) != no_id &&
          below(++seen) == 0) {
        chosen = copy.value;
      }
    }
    if (chosen == no_id) {
      return no_id;
    }
    const id source =
        flow_.spills && below(2) == 0 ? flow_.load_of(chosen) : flow_.source_of(chosen);
    drops_.push_back({now, chosen, source});
    return source;
  }

  /// Moves a repeat, or else any operation, to another place where it may run.
  void shift(sequence& steps, const timeline<Graph>& plan, bool is_repeat) {
    const id near = any_full_step(plan) + below(5);
    const id from = is_repeat ? any_repeat(plan) : std::clamp(near, id{2}, plan.size() + 1) - 2;
    const step moved = steps[from];
    const auto& op = flow_.operations[moved.op];
    const bool is_earlier = below(2) == 0;
    const id first_run = flow_.is_load(moved.op) ? flow_.values[op.first_output].maker : moved.op;
    const std::vector<id>& bounds = is_earlier ? op.before : op.after;
    const auto is_passable = [&](step other) {
      if (moved.is_repeat) {
        return other.op != first_run && other.op != flow_.finish();
      }
      return other.is_repeat ? is_earlier || !reads_from(other.op, moved.op)
                             : !std::ranges::binary_search(bounds, other.op);
    };
    id at = from;
    for (id left = below(3) == 0 && !moved.is_repeat ? plan.size() : 1 + below(8);
         left > 0 && (is_earlier ? at > 0 : at + 1 < plan.size()); --left) {
      const id next = is_earlier ? at - 1 : at + 1;
      if (!is_passable(steps[next])) {
        break;
      }
      std::swap(steps[std::exchange(at, next)], steps[next]);
    }
  }

  /// Whether a repeat of `op` needs `maker` to have run, when no operation between them has.
  [[nodiscard]] bool reads_from(id op, id maker) const {
    return op == maker ||
           (flow_.is_load(op) && flow_.values[flow_.operations[op].first_output].maker == maker);
  }

  const dataflow<Graph>& flow_;
  random_engine engine_{1};
  rematerialiser<Graph> writer_;
  evictor<Graph> evictor_;
  retainer<Graph> retainer_;
  std::vector<drop> drops_;
  std::uint64_t other_work_ = 0;
};

}  // namespace memwall::pebbling::detail
