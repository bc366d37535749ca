#pragma once

// The drops made so far in fitting one plan, so that later ones do not undo them for ever. Steps
// move from round to round, so it counts in stages: the first runs that come before a step.

#include <memwall/pebbling/detail/graph/timeline.hpp>

namespace memwall::pebbling::detail {

template <class Graph>
class drop_history {
 public:
  explicit drop_history(const dataflow<Graph>& flow) : gaps_(flow.values.size()) {}

  void clear() {
    for (const id value : dropped_) {
      gaps_[value].clear();
    }
    dropped_.clear();
  }

  /// The steps in the calls below are those of this plan.
  void follow(const timeline<Graph>& plan) {
    stages_.clear();
    id stage = 0;
    for (const step one : plan.steps) {
      stages_.push_back(stage);
      stage += one.is_repeat ? 0 : 1;
    }
  }

  void add(id value, id at, id needed_at) {
    gaps_[value].emplace_back(stages_[at], stages_[needed_at]);
    dropped_.push_back(value);
  }

  /// How often that very drop was made, and so has been undone.
  [[nodiscard]] id count(id value, id at, id needed_at) const {
    const gap same{stages_[at], stages_[needed_at]};
    return static_cast<id>(std::count(gaps_[value].begin(), gaps_[value].end(), same));
  }

  /// Whether moving the value's return from the step `from` up to the step `to` would undo a drop
  /// that has been undone before.
  [[nodiscard]] bool forbids_hoist(id value, id from, id to) const {
    return 1 < std::count_if(gaps_[value].begin(), gaps_[value].end(), [&](const gap& one) {
             return one.first >= stages_[to] && one.first <= stages_[from] &&
                    one.second >= stages_[from];
           });
  }

 private:
  using gap = std::pair<id, id>;  ///< The stages of a drop, and of the value's next use.

  std::vector<std::vector<gap>> gaps_;
  std::vector<id> dropped_;
  std::vector<id> stages_;
};

}  // namespace memwall::pebbling::detail
