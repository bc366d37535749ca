#pragma once

// What it would take to drop a value at some step, and to bring it back for its next use.

#include <memwall/pebbling/detail/graph/search/drop_history.hpp>
#include <memwall/pebbling/detail/graph/search/rematerialisation.hpp>

namespace memwall::pebbling::detail {

/// Moves forwards through a sequence, and traces one value's route at a time.
template <class Graph>
class route_tracer {
 public:
  struct route {
    id needed_at = 0;
    double cost = 0;
    std::uint64_t freed = 0;
    std::uint64_t held = 0;  ///< The bytes of dead ancestors that would stay for its sake.
    /// Of the ancestors that are brought back anyway, and would now come sooner.
    double hoisted_cost = 0;
    std::uint64_t hoisted = 0;
  };

  /// Both outlive this.
  route_tracer(const dataflow<Graph>& flow, const drop_history<Graph>& history)
      : flow_{flow}, history_{history}, values_(flow.values.size()) {}

  /// `plan` stays as it is until the next start.
  void start(const timeline<Graph>& plan) {
    plan_ = &plan;
    live_.clear();
    swept_ = 0;
  }

  /// Returns the copies that are read after that step, and made no later than it.
  const std::vector<id>& advance_to(id now) {
    for (now_ = now; swept_ <= now; ++swept_) {
      const auto& op = plan_->operation_at(swept_);
      id touch = plan_->first_touch[swept_];
      for (const id input : op.inputs) {
        values_[input].touch = touch++;
        values_[input].touched_at = swept_;
      }
      for (id output = op.first_output; output < op.end_output; ++output) {
        live_.push_back(plan_->touches[touch].copy);
        values_[output].touch = touch++;
        values_[output].touched_at = swept_;
      }
    }
    std::erase_if(live_, [&](id copy) { return plan_->copies[copy].end <= now; });
    work += live_.size();
    return live_;
  }

  [[nodiscard]] id last_use(id value) const { return values_[value].touched_at; }
  [[nodiscard]] id next_use(id value) const {
    return plan_->touches[values_[value].touch].next_use;
  }

  /// The shortest route of a live value: all that it is made from stays, if it can.
  void trace(id value, id source) {
    ++visit_;
    found = {.needed_at = next_use(value)};
    drops.assign(1, {now_, value, source});
    supports.clear();
    dead_.clear();
    const auto& op = flow_.operations[source];
    for (id output = op.first_output; output < op.end_output; ++output) {
      const bool is_freed = last_use(output) < now_ && next_use(output) >= found.needed_at &&
                            next_use(output) != no_id;
      found.freed += is_freed ? flow_.values[output].size : 0;
    }
    repeat(source);
  }

  /// Brings back the dead ancestor that is cheapest for its size, instead of holding it. Returns
  /// false if there is none, or there are too many to gain anything.
  bool deepen() {
    if (dead_.empty() || dead_.size() > widest_front) {
      return false;
    }
    work += dead_.size();
    const auto cheapest = std::ranges::min_element(dead_);
    const id source = flow_.source_of(cheapest->second);
    const auto& op = flow_.operations[source];
    std::erase_if(dead_, [&](const auto& one) {
      const bool is_made = one.second >= op.first_output && one.second < op.end_output;
      if (is_made) {
        found.held -= flow_.values[one.second].size;
        drops.push_back({now_, one.second, source});
      }
      return is_made;
    });
    repeat(source);
    return true;
  }

  route found;
  std::vector<drop> drops;
  std::vector<id> supports;  ///< The live values that it starts from.
  std::uint64_t work = 0;    ///< Its looks at values.

 private:
  static constexpr std::size_t widest_front = 24;

  /// A repeat on the route. One that is doubled must also stay where it is, with its ancestors.
  enum class run : std::uint8_t { added, hoisted, doubled };

  struct value_state {
    id touch = 0;  ///< Its latest, and the step of that.
    id touched_at = 0;
    std::uint64_t visit = 0;
  };

  [[nodiscard]] const auto& copy_of(id value) const {
    return plan_->copies[plan_->touches[values_[value].touch].copy];
  }

  [[nodiscard]] double cost_of(id source) const {
    const auto& op = flow_.operations[source];
    const bool is_new_write = flow_.is_load(source) && !plan_->is_written(op.first_output);
    return op.cost + (is_new_write ? flow_.values[op.first_output].write : 0);
  }

  void repeat(id first) {
    pending_.assign(1, {first, run::added});
    while (!pending_.empty()) {
      const auto [source, how] = pending_.back();
      pending_.pop_back();
      if (source == no_id) {
        found.cost = out_of_reach;
        return;
      }
      (how == run::hoisted ? found.hoisted_cost : found.cost) += cost_of(source);
      const auto& op = flow_.operations[source];
      for (id output = op.first_output; output < op.end_output; ++output) {
        values_[output].visit = visit_;
      }
      for (const id input : op.inputs) {
        if (std::exchange(values_[input].visit, visit_) != visit_) {
          provide(input, input == op.overwritten && how != run::hoisted, how != run::doubled);
        }
      }
      work += op.inputs.size() + 2;
    }
  }

  /// With `is_used_up`, this copy of it will serve nothing else.
  void provide(id value, bool is_used_up, bool may_hoist) {
    const auto* const present = &copy_of(value);
    const auto* then = present;
    while (then->later != no_id && plan_->copies[then->later].start < found.needed_at) {
      then = &plan_->copies[then->later];
    }
    const bool is_dead = then == present && present->end <= now_;
    const std::uint64_t size = flow_.values[value].size;
    if (is_dead && present->later != no_id) {
      const id from = plan_->copies[present->later].start;
      const id source = plan_->steps[from].op;
      may_hoist = may_hoist && !history_.forbids_hoist(value, from, found.needed_at);
      const run if_free = is_used_up ? run::added : run::hoisted;
      const run how = may_hoist ? if_free : run::doubled;
      drops.push_back({now_, value, source, how == run::hoisted});
      found.hoisted += how == run::hoisted ? size : 0;
      pending_.emplace_back(source, how);
    } else if (then->end < found.needed_at ? then->is_overwritten : is_used_up) {
      pending_.emplace_back(flow_.source_of(value), run::added);
    } else if (is_dead) {
      found.held += size;
      if (const id source = flow_.source_of(value); source != no_id && size > 0) {
        dead_.emplace_back(cost_of(source) / static_cast<double>(size), value);
      }
    } else {
      supports.push_back(value);
    }
  }

  const dataflow<Graph>& flow_;
  const drop_history<Graph>& history_;
  const timeline<Graph>* plan_ = nullptr;
  std::vector<value_state> values_;
  std::vector<id> live_;
  id now_ = 0;
  id swept_ = 0;
  std::uint64_t visit_ = 0;
  std::vector<std::pair<double, id>> dead_;  ///< The cost of a byte, and the value.
  std::vector<std::pair<id, run>> pending_;
};

}  // namespace memwall::pebbling::detail
