#pragma once

// The moment at which one operation first runs. Whatever the order, its ancestors have run and its
// descendants have not. What those read is either in memory now, or is loaded or computed later,
// from values of which the same holds. At a price for each byte held, the cheapest choice is a
// minimum cut. The best price gives a bound, and branching on single values closes its gap.

#include <memwall/pebbling/detail/graph/bound/max_flow.hpp>
#include <memwall/pebbling/detail/graph/search/rematerialisation.hpp>
#include <queue>

namespace memwall::pebbling::detail {

template <class Graph>
class cut_problem {
 public:
  /// Only the operations that are `charged` cost anything to repeat, and only their values to
  /// spill. That and `flow` outlive this.
  cut_problem(const dataflow<Graph>& flow, id op, std::uint64_t budget,
              const std::vector<bool>& charged)
      : flow_{flow}, charged_{charged}, op_{op}, budget_{budget} {
    build();
    for (const item& one : items_) {
      highest_price_ += flow.spills ? 4 * spill_cost(one.value) : 0;
    }
  }

  /// No schedule takes less.
  [[nodiscard]] std::uint64_t least_memory() { return solve(highest_price_, {}).memory; }

  /// Bounds on the least cost, which `narrow` brings together.
  [[nodiscard]] double lower() const {
    return has_begun_ ? std::min(upper(), open_.empty() ? out_of_reach : open_.top().bound) : 0;
  }
  [[nodiscard]] double upper() const noexcept { return best_.cost; }

  void narrow() {
    if (!std::exchange(has_begun_, true)) {
      relax({});
      return;
    }
    branch split = open_.top();
    open_.pop();
    relax(split);
    split.fixed.back().is_held = false;
    relax(std::move(split));
  }

  /// The best choice found, for a sequence in which the operation is the step `at`.
  [[nodiscard]] std::vector<drop> drops(id at) const {
    std::vector<drop> result;
    for (const auto& [value, source] : best_.lost) {
      if (source != no_id) {
        result.push_back({at, value, source});
      }
    }
    return result;
  }

  [[nodiscard]] std::uint64_t work() const noexcept { return network_.work; }

 private:
  enum class standing : std::uint8_t { unknown, done, pending };

  /// A value that may be wanted later. Its edge leads from that need to its maker.
  struct item {
    id value;
    id need;
    id maker;
    id edge;
  };

  struct decision {
    id item;
    bool is_held;
  };

  struct branch {
    double bound = 0;
    std::vector<decision> fixed{};  ///< In the open list, the last is the one to branch on.

    bool operator<(const branch& other) const { return bound > other.bound; }
  };

  struct choice {
    double cost = out_of_reach;
    std::uint64_t memory = 0;
    std::vector<id> held{};                 ///< Items, ascending.
    std::vector<std::pair<id, id>> lost{};  ///< Values, with their sources.
  };

  [[nodiscard]] std::vector<standing> standings() const {
    std::vector<standing> all(flow_.finish() + 1);
    all[op_] = standing::pending;
    for (id op = op_; op <= flow_.finish(); ++op) {
      for (const id later : flow_.operations[op].after) {
        all[later] = all[op] == standing::pending ? standing::pending : all[later];
      }
    }
    all[op_] = standing::done;
    for (id op = op_ + 1; op-- > 0;) {
      for (const id earlier : flow_.operations[op].before) {
        all[earlier] = all[op] == standing::done ? standing::done : all[earlier];
      }
    }
    return all;
  }

  /// With the source lie the operations that run later, and the values that they need.
  void build() {
    const std::vector<standing> all = standings();
    std::vector<id> needs(flow_.values.size(), no_id);
    network_.clear();
    for (id op = flow_.finish() + 1; op-- > 0;) {
      const auto& one = flow_.operations[op];
      id vertex = all[op] == standing::pending ? network_.source : no_id;
      for (id output = one.first_output; output < one.end_output; ++output) {
        if (needs[output] != no_id) {
          vertex = vertex == no_id ? add_maker(op, all[op]) : vertex;
          items_.push_back(
              {output, needs[output], vertex, network_.add_edge(needs[output], vertex, 0)});
        }
      }
      for (const id input : one.inputs) {
        if (vertex != no_id && all[flow_.values[input].maker] != standing::pending &&
            !is_there(input)) {
          needs[input] = needs[input] == no_id ? network_.add_vertex() : needs[input];
          network_.add_edge(vertex, needs[input], out_of_reach);
        }
      }
    }
    network_.work += flow_.finish();
  }

  /// Whether the operation's own room holds it afterwards.
  [[nodiscard]] bool is_there(id value) const {
    const auto& own = flow_.operations[op_];
    return flow_.values[value].maker == op_ ||
           (value != own.overwritten && std::ranges::binary_search(own.inputs, value));
  }

  /// One that may not have run yet can run later for nothing.
  id add_maker(id op, standing how) {
    const id vertex = network_.add_vertex();
    if (how == standing::done) {
      const double cost = charged_[op] ? flow_.operations[op].cost : 0;
      makers_.emplace_back(vertex, flow_.operations[op].is_recomputable ? cost : out_of_reach);
      network_.add_edge(vertex, network_.sink, makers_.back().second);
    }
    return vertex;
  }

  [[nodiscard]] double spill_cost(id value) const {
    return flow_.spills && !charged_[flow_.values[value].maker] ? 0 : flow_.spill_cost(value);
  }

  void set_prices(double price, const std::vector<decision>& fixed) {
    prices_.resize(items_.size());
    for (id at = 0; at < items_.size(); ++at) {
      const id value = items_[at].value;
      prices_[at] = value == flow_.operations[op_].overwritten
                        ? out_of_reach
                        : price * static_cast<double>(flow_.values[value].size);
    }
    for (const auto [at, is_held] : fixed) {
      prices_[at] = is_held ? -1 : out_of_reach;
    }
    for (id at = 0; at < items_.size(); ++at) {
      network_.set_capacity(items_[at].edge,
                            std::clamp(prices_[at], 0.0, spill_cost(items_[at].value)));
    }
  }

  choice solve(double price, const std::vector<decision>& fixed) {
    set_prices(price, fixed);
    network_.cut();
    choice made{0, flow_.operations[op_].room};
    for (const auto& [vertex, cost] : makers_) {
      made.cost += network_.is_with_source(vertex) ? cost : 0;
    }
    for (id at = 0; at < items_.size(); ++at) {
      const auto [value, need, maker, edge] = items_[at];
      const bool is_cut = network_.is_with_source(need) && !network_.is_with_source(maker);
      if (prices_[at] < 0 || (is_cut && prices_[at] < spill_cost(value))) {
        made.held.push_back(at);
        made.memory += flow_.values[value].size;
      } else if (is_cut) {
        made.cost += spill_cost(value);
        made.lost.emplace_back(value, flow_.spills ? flow_.load_of(value) : no_id);
      } else if (const id op = flow_.values[value].maker; network_.is_with_source(need)) {
        made.lost.emplace_back(value, flow_.operations[op].is_recomputable ? op : no_id);
      }
    }
    if (made.memory <= budget_ && made.cost < best_.cost) {
      best_ = made;
    }
    return made;
  }

  /// Seeks the best price between a choice that takes too much memory and one that fits.
  void relax(branch part) {
    choice over = solve(0, part.fixed);
    if (over.memory <= budget_ || over.cost >= upper()) {
      return;
    }
    choice within = solve(highest_price_, part.fixed);
    if (within.memory > budget_) {
      return;
    }
    for (int round = 0; round < 32 && part.bound < upper(); ++round) {
      const double price =
          (within.cost - over.cost) / static_cast<double>(over.memory - within.memory);
      const auto priced = [&](const choice& one) {
        return one.cost +
               (price * (static_cast<double>(one.memory) - static_cast<double>(budget_)));
      };
      choice next = solve(price, part.fixed);
      part.bound = std::max(part.bound, priced(next));
      if (priced(next) >= priced(over) * (1 - 1e-4)) {
        break;
      }
      (next.memory > budget_ ? over : within) = std::move(next);
    }
    id largest = no_id;
    const auto size_of = [&](id at) {
      return at == no_id ? 0 : flow_.values[items_[at].value].size;
    };
    for (const id at : over.held) {
      if (size_of(at) > size_of(largest) &&
          !std::binary_search(within.held.begin(), within.held.end(), at)) {
        largest = at;
      }
    }
    if (part.bound < upper()) {
      part.fixed.push_back({largest, true});
      open_.push(std::move(part));
    }
  }

  const dataflow<Graph>& flow_;
  const std::vector<bool>& charged_;
  id op_;
  std::uint64_t budget_;
  double highest_price_ = (4 * flow_.whole_cost) + 1;  ///< At which a byte outweighs all costs.
  flow_network<Graph> network_;
  std::vector<item> items_;
  std::vector<std::pair<id, double>> makers_;  ///< The vertex and cost of each that has run.
  std::vector<double> prices_;                 ///< Of holding each item, or -1 if it must be held.
  bool has_begun_ = false;
  std::priority_queue<branch> open_;
  choice best_;
};

}  // namespace memwall::pebbling::detail
