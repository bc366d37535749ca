#pragma once

// Simulated annealing over the neighbours that `local_search` makes.

#include <memwall/pebbling/detail/graph/search/local_search.hpp>
#include <tuple>

namespace memwall::pebbling::detail {

/// Takes `next` if it is nearer to the limit or, within that, cheaper. Returns whether it did.
template <class Graph>
bool keep_better(timeline<Graph>& best, const timeline<Graph>& next, std::uint64_t limit) {
  const auto rank = [&](const timeline<Graph>& plan) {
    return std::tuple{std::max(plan.peak, limit), plan.extra_cost, plan.peak};
  };
  const bool is_better = rank(next) < rank(best);
  if (is_better) {
    best = next;
  }
  return is_better;
}

template <class Graph>
class annealer : public local_search<Graph> {
 public:
  /// Both outlive this.
  annealer(work_meter& meter, const dataflow<Graph>& flow)
      : local_search<Graph>{flow}, meter_{meter} {}

  /// Walks from `now`, and shows `visit` each sequence that it comes to. That returns whether it is
  /// a gain. The walk ends when `is_done()`, or when gains or work run out.
  void walk(timeline<Graph> now, std::uint64_t limit, std::uint64_t work, const auto& visit,
            const auto& is_done) {
    if (is_done()) {
      return;
    }
    const id operations = now.flow().finish();
    const std::uint64_t most_work = this->work() + (now.size() > long_sequence ? work / 8 : work);
    const double heat = walks_++ % 2 == 0 ? 0.3 : 1;
    timeline next{now.flow()};
    for (id idle = 0; idle < (patience * operations) + 32 && this->work() < most_work && !is_done();
         ++idle) {
      if (++tried_ % 64 == 0) {
        meter_.report("candidates", 64, 0);
      }
      if (!this->vary(now, next, limit) || next.peak > std::max(now.peak, limit)) {
        continue;
      }
      const double each_repeat = now.extra_cost / (now.size() - operations);
      const double slack = heat * each_repeat * this->chance() * this->chance();
      if (now.peak > std::max(next.peak, limit) || next.extra_cost <= now.extra_cost + slack) {
        std::swap(now, next);
        idle = visit(now) ? 0 : idle;
      }
    }
  }

  /// Leaves the best sequence of a walk in `best`. It stops early if that `is_enough`.
  void anneal(timeline<Graph>& best, std::uint64_t limit, std::uint64_t work,
              const auto& is_enough) {
    const auto visit = [&](const timeline<Graph>& now) {
      const bool is_gain =
          best.peak > std::max(now.peak, limit) || now.extra_cost < best.extra_cost * 0.999;
      return keep_better(best, now, limit) && is_gain;
    };
    walk(best, limit, work, visit, [&] { return is_enough(best); });
  }

  /// So few changes to one of more steps fit in the work that they gain next to nothing.
  static constexpr id long_sequence = 4000;

 private:
  static constexpr id patience = 4;  ///< Changes in a row with no gain, for each operation.

  work_meter& meter_;
  std::uint64_t walks_ = 0;
  std::uint64_t tried_ = 0;
};

}  // namespace memwall::pebbling::detail
