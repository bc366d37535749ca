#pragma once

// What no schedule can avoid: the most that the cut at any one operation costs. Cuts that charge
// for different operations add up.

#include <deque>
#include <memwall/pebbling/detail/graph/bound/cut.hpp>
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
  std::ranges::sort(fullest, std::greater{});
  std::uint64_t floor = flow.least_room;
  std::uint64_t work = 0;
  const std::vector<bool> charged(flow.finish(), true);
  for (auto next = fullest.begin();
       next != fullest.end() && next->first > floor && work < most_work; ++next) {
    cut_problem cut{flow, next->second, 0, charged};
    floor = std::max(floor, cut.least_memory());
    work += cut.work();
  }
  return floor;
}

/// An operation's first run in a plan, where storing everything would pass the budget.
struct crowded_step {
  double promise = 0;  ///< The most that its cut can cost.
  std::uint64_t memory = 0;
  id place = 0;  ///< Among the first runs.
};

/// The dearest cut among some steps.
template <class Graph>
class cut_search {
 public:
  /// `order` outlives this.
  cut_search(const timeline<Graph>& order, std::uint64_t budget) : order_{order}, budget_{budget} {}

  /// Once. It charges for the steps of the order from `first` up to `end`.
  void look_at(std::span<const crowded_step> steps, id first, id end) {
    charged_.resize(order_.size());
    for (id at = first; at < end; ++at) {
      charged_[order_.steps[at].op] = true;
    }
    for (const crowded_step& one : steps) {
      open_.push({one});
    }
  }

  /// Until the bound can rise by no more than that share, or it has done that much work in all.
  void raise(double tolerance, std::uint64_t most_work) {
    while (!open_.empty() && work_ < most_work && open_.top().promise > bound * (1 + tolerance)) {
      moment next = open_.top();
      open_.pop();
      if (next.cut == nullptr) {
        next.cut =
            &cuts_.emplace_back(order_.flow(), order_.steps[next.place].op, budget_, charged_);
      } else {
        work_ -= next.cut->work();
      }
      next.cut->narrow();
      work_ += next.cut->work();
      if (next.cut->lower() >= bound) {
        bound = next.cut->lower();
        tightest_ = next;
      }
      if (next.cut->lower() < next.cut->upper()) {
        next.promise = std::min(next.promise, next.cut->upper());
        open_.push(next);
      }
    }
  }

  /// Those of the tightest cut.
  [[nodiscard]] std::vector<drop> drops() const {
    return tightest_.cut == nullptr ? std::vector<drop>{} : tightest_.cut->drops(tightest_.place);
  }

  double bound = 0;

 private:
  struct moment : crowded_step {
    cut_problem<Graph>* cut = nullptr;

    bool operator<(const moment& other) const {
      return std::tie(promise, memory, place) < std::tie(other.promise, other.memory, other.place);
    }
  };

  const timeline<Graph>& order_;
  std::uint64_t budget_;
  std::vector<bool> charged_;
  std::priority_queue<moment> open_;
  std::deque<cut_problem<Graph>> cuts_;
  moment tightest_;
  std::uint64_t work_ = 0;
};

template <class Graph>
class cost_bound {
 public:
  /// `plan` fits the budget, and shows where to look: no cut costs more than the repeats that span
  /// it. Its flow outlives this.
  cost_bound(const timeline<Graph>& plan, std::uint64_t budget, double tolerance)
      : unrepeated_{plan.flow()}, budget_{budget}, tolerance_{tolerance} {
    const auto& flow = plan.flow();
    std::vector<id> order;
    std::vector<id> run_at(flow.operations.size(), no_id);  // In first runs.
    std::vector<double> spanning(flow.finish() + 2);
    std::vector<id> spans(spanning.size());
    for (const auto [op, is_repeat] : plan.steps) {
      if (is_repeat) {
        const id made = flow.operations[op].first_output;
        const double cost = flow.is_load(op) ? flow.spill_cost(made) : flow.operations[op].cost;
        const id from = run_at[run_at[op] == no_id ? flow.values[made].maker : op];
        spanning[from] += cost;
        spanning[order.size()] -= cost;
        ++spans[from];
        --spans[order.size()];
      }
      run_at[op] = static_cast<id>(order.size());
      order.resize(order.size() + (is_repeat ? 0 : 1), op);
    }
    unrepeated_.assign(order);
    std::partial_sum(spanning.begin(), spanning.end(), spanning.begin());
    std::partial_sum(spans.begin(), spans.end(), spans.begin());
    for (id at = 0; at < order.size(); ++at) {
      if (spans[at] > 0 && unrepeated_.memory[at] > budget) {
        steps_.push_back({spanning[at], unrepeated_.memory[at], at});
      } else if (spans[at] == 0 && steps_.size() > (ends_.empty() ? 0 : ends_.back().second)) {
        ends_.emplace_back(at, steps_.size());
      }
    }
    whole_.look_at(steps_, 0, unrepeated_.size());
  }

  /// Returns the bound on the extra cost, after that much work in all, and as much again if the
  /// plan's repeats fall into separate stretches.
  double raise(std::uint64_t most_work) {
    whole_.raise(tolerance_, most_work);
    double sum = 0;
    std::pair<id, std::size_t> from{};
    const std::size_t stride = 1 + (ends_.size() * unrepeated_.size() / (4 * most_work));
    for (std::size_t at = stride - 1; ends_.size() > 1 && at < ends_.size(); at += stride) {
      const auto some = std::span{steps_}.subspan(from.second, ends_[at].second - from.second);
      cut_search part{unrepeated_, budget_};
      part.look_at(some, from.first, ends_[at].first);
      part.raise(tolerance_, std::max<std::uint64_t>(most_work * stride / ends_.size(),
                                                     2 * unrepeated_.size()));
      sum += part.bound;
      from = ends_[at];
    }
    return std::max(sum, whole_.bound);
  }

  /// The plan's order with no repeats, and the drops that the tightest cut makes in it.
  [[nodiscard]] const timeline<Graph>& unrepeated() const noexcept { return unrepeated_; }
  [[nodiscard]] std::vector<drop> drops() const { return whole_.drops(); }

 private:
  timeline<Graph> unrepeated_;
  std::uint64_t budget_;
  double tolerance_;
  std::vector<crowded_step> steps_;
  std::vector<std::pair<id, std::size_t>>
      ends_;  ///< Of each stretch, in first runs and in `steps_`.
  cut_search<Graph> whole_{unrepeated_, budget_};
};

}  // namespace memwall::pebbling::detail
