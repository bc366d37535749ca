#pragma once

#include <memwall/pebbling/detail/chain/planner.hpp>
#include <memwall/pebbling/detail/game/planner.hpp>
#include <memwall/pebbling/detail/graph/gradients.hpp>
#include <memwall/pebbling/detail/graph/planner.hpp>
#include <memwall/pebbling/detail/layers/planner.hpp>
#include <memwall/pebbling/plan.hpp>

namespace memwall::pebbling {

template <class Schedule>
Schedule detail::plan_exactly(const context& run, const auto& problem) {
  return Schedule{planner{run, problem}.plan_exactly()};
}

template <class Schedule>
Schedule detail::plan_quickly(const context& run, const auto& problem) {
  return Schedule{planner{run, problem}.plan_quickly()};
}

schedule detail::plan_periodic(const context& run, const auto& problem, std::uint64_t period) {
  return schedule{planner{run, problem}.plan_periodic(period)};
}

graph_schedule detail::plan_unrepeated(const context& run, const auto& problem) {
  return graph_schedule{planner{run, problem}.plan_store_all()};
}

std::vector<curve_point> detail::curve_of(const context& run, const auto& problem) {
  return planner{run, problem}.cost_curve();
}

template <class Layers>
bytes smallest_budget(const layers& problem) {
  return bytes{detail::planner<Layers>{context{"pebbling::smallest_budget"}, problem}.smallest()};
}

template <class Graph>
bytes smallest_budget(const graph& problem) {
  return bytes{detail::planner<Graph>{context{"pebbling::smallest_budget"}, problem}.smallest()};
}

template <class Graph>
graph with_gradients(graph forward, double backward_ratio) {
  detail::check_range(backward_ratio, detail::most_cost, "pebbling::with_gradients",
                      "backward_ratio");
  detail::append_gradients<Graph>(forward, backward_ratio);
  return forward;
}

MEMWALL_DECL online_planner::online_planner(std::uint64_t slots) : slots_{slots} {
  if (slots == 0) {
    detail::refuse_budget("pebbling::online_planner", "slots", 0, 1);
  }
}

MEMWALL_LAZY_DECL std::span<const action> online_planner::advance() {
  action* out = next_.data();
  held_.push_back({steps_});
  const std::size_t lost = held_.size() > slots_ ? cheapest_to_lose() : held_.size();
  if (lost + 1 < held_.size()) {
    *out++ = {action_kind::discard, 0, held_[lost].step};
  }
  if (lost + 1 != held_.size()) {
    *out++ = {action_kind::store, 0, steps_};
  }
  if (lost < held_.size()) {
    held_.erase(held_.begin() + static_cast<std::ptrdiff_t>(lost));
    priced_ = std::max<std::size_t>(lost, 2) - 2;
  }
  *out++ = {action_kind::advance, 0, steps_, steps_ + 1};
  ++steps_;
  return {next_.data(), out};
}

MEMWALL_LAZY_DECL schedule online_planner::finish() const {
  detail::compressed_schedule out;
  std::uint64_t end = steps_;
  for (std::size_t at = held_.size(); at-- > 0;) {
    const std::uint64_t base = held_[at].step;
    out.add(action_kind::take, base);
    out.binomial(base, std::exchange(end, base) - base, slots_ - at, 0);
  }
  out.close();
  detail::chain_plan made = detail::priced(std::move(out), chain{steps_, {{slots_}}});
  made.tiers[0].peak += held_.size();
  made.lower_bound = 2 * static_cast<double>(steps_);
  made.is_continuation = true;
  return schedule{std::move(made)};
}

// Of equal ones, the latest. State 0 is never lost.
MEMWALL_LAZY_DECL std::size_t online_planner::cheapest_to_lose() {
  const auto advances = [&](std::size_t from, std::size_t to, std::uint64_t slots) {
    const auto length = (to < held_.size() ? held_[to].step : steps_ + 1) - held_[from].step;
    return length < 2 ? 0 : static_cast<double>(detail::count_binomial(length, slots).advances);
  };
  for (std::size_t at = priced_; at < held_.size(); ++at) {
    held_[at].as_it_is = advances(at, at + 1, slots_ - at);
    held_[at].with_a_slot_more = advances(at, at + 1, slots_ - at + 1);
    held_[at].with_the_next = advances(at, at + 2, slots_ - at);
  }
  std::size_t best = 0;
  double least = 0;
  double gained_above = 0;
  for (std::size_t at = held_.size() - 1; at > 0; --at) {
    const checkpoint& below = held_[at - 1];
    const double loss = below.with_the_next - below.as_it_is - held_[at].as_it_is - gained_above;
    if (best == 0 || loss < least) {
      best = at;
      least = loss;
    }
    gained_above += held_[at].as_it_is - held_[at].with_a_slot_more;
  }
  return best;
}

#ifdef MEMWALL_SEPARATE_COMPILATION
template schedule detail::plan_exactly(const context&, const chain&);
template schedule detail::plan_exactly(const context&, const layers&);
template graph_schedule detail::plan_exactly(const context&, const graph&);
template game_schedule detail::plan_exactly(const context&, const game&);
template schedule detail::plan_quickly(const context&, const chain&);
template schedule detail::plan_quickly(const context&, const layers&);
template graph_schedule detail::plan_quickly(const context&, const graph&);
template game_schedule detail::plan_quickly(const context&, const game&);
template schedule detail::plan_periodic(const context&, const chain&, std::uint64_t);
template schedule detail::plan_periodic(const context&, const layers&, std::uint64_t);
template graph_schedule detail::plan_unrepeated(const context&, const graph&);
template std::vector<curve_point> detail::curve_of(const context&, const chain&);
template std::vector<curve_point> detail::curve_of(const context&, const layers&);
template std::vector<curve_point> detail::curve_of(const context&, const graph&);
template std::vector<curve_point> detail::curve_of(const context&, const game&);
template bytes smallest_budget(const layers&);
template bytes smallest_budget(const graph&);
template graph with_gradients(graph, double);
#endif

}  // namespace memwall::pebbling
