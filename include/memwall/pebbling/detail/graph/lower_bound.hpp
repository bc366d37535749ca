#pragma once

// What no schedule can avoid: the most that the cut at any one operation costs.

#include <deque>
#include <memwall/pebbling/detail/graph/cut.hpp>
#include <tuple>

namespace memwall::pebbling::detail {

/// No schedule takes less memory. It tries the fullest steps of `plan`.
template <class Graph>
std::uint64_t memory_floor(const timeline<Graph>& plan, std::uint64_t most_work) {
  const auto& flow = plan.flow();
  std::vector<std::pair<std::uint64_t, id>> fullest;
  for (id at = 0; at < plan.size() && !flow.spills; ++at) {
    if (!plan.steps[at].is_repeat) {
      fullest.emplace_back(plan.memory[at], plan.steps[at].op);
    }
  }
  std::sort(fullest.rbegin(), fullest.rend());
  std::uint64_t floor = flow.least_room;
  std::uint64_t work = 0;
  for (auto next = fullest.begin();
       next != fullest.end() && next->first > floor && work < most_work; ++next) {
    cut_problem cut{flow, next->second, 0};
    floor = std::max(floor, cut.least_memory());
    work += cut.work();
  }
  return floor;
}

template <class Graph>
class cost_bound {
 public:
  /// `plan` fits the budget, and shows where to look: no cut costs more than the repeats that span
  /// it. Its flow outlives this.
  cost_bound(const timeline<Graph>& plan, std::uint64_t budget)
      : flow_{plan.flow()}, budget_{budget} {
    std::vector<double> spanning(plan.size() + 1);
    std::vector<id> run_at(flow_.operations.size(), no_id);
    std::vector<id> order;
    for (id at = 0; at < plan.size(); ++at) {
      const auto [op, is_repeat] = plan.steps[at];
      if (is_repeat) {
        const id made = flow_.operations[op].first_output;
        const double cost = flow_.is_load(op) ? flow_.spill_cost(made) : flow_.operations[op].cost;
        spanning[run_at[run_at[op] == no_id ? flow_.values[made].maker : op]] += cost;
        spanning[at] -= cost;
      } else {
        order.push_back(op);
      }
      run_at[op] = at;
    }
    unrepeated_.assign(order);
    double most = 0;
    for (id at = 0, place = 0; at < plan.size(); most += spanning[at++]) {
      if (!plan.steps[at].is_repeat && unrepeated_.memory[place++] > budget) {
        moments_.push(
            {static_cast<float>(most / plan.extra_cost), unrepeated_.memory[place - 1], place - 1});
      }
    }
    scale_ = plan.extra_cost;
  }

  /// Until the bound is `enough`, or can rise no more, or it has done that much work in all.
  void raise(double enough, std::uint64_t most_work) {
    while (!moments_.empty() && value < enough && work < most_work &&
           moments_.top().promise * scale_ > value * (1 + 1e-3)) {
      moment next = moments_.top();
      moments_.pop();
      if (next.cut == nullptr) {
        next.cut = &cuts_.emplace_back(flow_, unrepeated_.steps[next.place].op, budget_);
      } else {
        work -= next.cut->work();
      }
      next.cut->narrow();
      work += next.cut->work();
      if (next.cut->lower() >= value) {
        value = next.cut->lower();
        tightest_ = next;
      }
      if (next.cut->lower() < next.cut->upper()) {
        next.promise = std::min(next.promise, static_cast<float>(next.cut->upper() / scale_));
        moments_.push(next);
      }
    }
  }

  /// The plan's order with no repeats, and the drops that the tightest cut makes in it.
  [[nodiscard]] const timeline<Graph>& unrepeated() const noexcept { return unrepeated_; }
  [[nodiscard]] std::vector<drop> drops() const {
    return tightest_.cut == nullptr ? std::vector<drop>{} : tightest_.cut->drops(tightest_.place);
  }

  double value = 0;  ///< Of the extra cost.
  std::uint64_t work = 0;

 private:
  struct moment {
    float promise = 0;  ///< The most that its cut can cost, over `scale_`. Rounding makes ties.
    std::uint64_t memory = 0;
    id place = 0;
    cut_problem<Graph>* cut = nullptr;

    bool operator<(const moment& other) const {
      return std::tie(promise, memory, place) < std::tie(other.promise, other.memory, other.place);
    }
  };

  const dataflow<Graph>& flow_;
  std::uint64_t budget_;
  double scale_ = 0;
  timeline<Graph> unrepeated_{flow_};
  std::priority_queue<moment> moments_;
  std::deque<cut_problem<Graph>> cuts_;
  moment tightest_;
};

}  // namespace memwall::pebbling::detail
