#pragma once

// Plans a game of any length from the convex envelope of its energy. The price of an edge rises
// until the plan is long enough, or until a piece between two blue nodes pays for itself. From
// there on, pieces repeat. At any lower price, what the best plan leaves of the price is a lower
// bound.

#include <memwall/pebbling/detail/chain/count_search.hpp>
#include <memwall/pebbling/detail/chain/tier_orders.hpp>
#include <memwall/pebbling/detail/game/envelope.hpp>

namespace memwall::pebbling::detail {

template <class Game>
class game_heuristic {
 public:
  /// `rules` has fewer pebbles than nodes.
  game_heuristic(const context& run, const Game& rules)
      : meter_{run},
        rules_{rules},
        priced_{with_some_compute(rules)},
        most_red_{std::min(pebbles_in(rules), useful_pebbles(rules))},
        table_{priced_, most_red_},
        blue_{.pinned = std::max<std::uint64_t>(pebbles_in(rules) - most_red_,
                                                rules.first_is_free ? 1 : 0),
              .is_blue = true,
              .has_head = rules.first_is_free && pebbles_in(rules) == most_red_},
        red_only_{.pinned = pebbles_in(rules) - most_red_} {}

  game_plan plan() {
    const double price = find_top_price();
    const auto pieces_for = [&](const sweep_layout& sweep) {  // Rounded up.
      const std::uint64_t covered = std::min(edges_in(rules_), sweep_of(sweep).edges);
      return (edges_in(rules_) - covered + piece().edges - 1) / piece().edges;
    };
    const std::uint64_t short_by = pieces_for(red_only_);
    const std::uint64_t pieces = short_by == 0 ? 0 : pieces_for(blue_);
    if (short_by <= 2 && most_red_ > 2) {
      offer(red_only_, price);
    }
    offer({blue_.pinned, pieces, true, blue_.has_head}, price);
    if (pieces > 0) {
      offer({blue_.pinned, pieces - 1, true, blue_.has_head}, price);
    }
    if (best_.size == 0) {
      refuse_count();
    }
    if (rules_.compute == 0) {
      // With two pebbles, each edge but the last follows a load.
      const auto loads = static_cast<double>(edges_in(rules_) - 1);
      bound_ = pebbles_in(rules_) == 2 ? rules_.store + (loads * rules_.load) : 0;
    } else if (red_only_.pinned > 0) {
      bound_ = bound_as_chain();
    }
    best_.gap = least_energy_ - bound_ > noise_in(least_energy_) ? least_energy_ - bound_ : 0;
    return std::move(best_);
  }

 private:
  static constexpr std::size_t most_corners = std::size_t{1} << 20;

  /// If computing is free, a plan still needs a reason to stop.
  static Game with_some_compute(Game rules) {
    const double traffic = rules.store + rules.load;
    if (rules.compute == 0) {
      rules.compute = traffic > 0 ? std::max(traffic * 0x1p-40, 0x1p-1000) : 1;
    }
    return rules;
  }

  /// Once no node is computed three times, a further pebble may as well stay on one node.
  static std::uint64_t useful_pebbles(const Game& rules) {
    return std::clamp<std::uint64_t>(period_or_root(0, 2 * edges_in(rules)) + 8, 1 << 10, 1 << 14);
  }

  [[nodiscard]] double most_price() const {
    const std::size_t depths = most_corners / 8 / most_red_;
    return priced_.compute * static_cast<double>(depths - 2);
  }

  /// With the walk over it, at the price last tried.
  [[nodiscard]] move_tally piece() const { return walked(table_.at(blue_.piece(rules_), 1)); }

  [[nodiscard]] move_tally walked(move_tally moves, bool drops_base = true) const {
    moves.add(walk_to(rules_, top_state::absent, {moves.edges, true, drops_base}));
    return moves;
  }

  /// The pinned nodes, and the store of the next.
  [[nodiscard]] static move_tally start_of(const sweep_layout& sweep) {
    return {.edges = sweep.pinned, .computes = sweep.pinned, .stores = sweep.is_blue ? 1U : 0U};
  }

  [[nodiscard]] move_tally sweep_of(const sweep_layout& sweep) const {
    move_tally moves =
        sweep.has_head ? walked(table_.at(sweep_layout::head(rules_), 1), false) : start_of(sweep);
    moves.add(piece(), 0, sweep.pieces);
    moves.add(table_.at(sweep.last_part(rules_), 0));
    return moves;
  }

  void try_price(double price) {
    meter_.report("prices", 1, 0);
    table_.fill(price, table_.depths_for(price));
    const move_tally plain = sweep_of(red_only_);
    const move_tally stored = sweep_of(blue_);
    const bool is_counted =
        std::max(plain.computes + plain.slides, stored.computes + stored.slides) < most_reach;
    if (is_counted && table_.profit(piece(), 0) <= noise_in(piece().energy(priced_))) {
      const auto bound_from = [&](const move_tally& moves) {
        const double left =
            static_cast<double>(edges_in(rules_)) - static_cast<double>(moves.edges);
        return moves.energy(priced_) + (price * left);
      };
      // Two pebbles cannot win without storing node 0.
      const double without_store = most_red_ > 2 ? bound_from(plain) : never;
      bound_ = std::max(bound_, std::min(without_store, bound_from(stored)));
    }
  }

  /// Leaves the table at the price of the cheapest piece, or at a lower one that needs no pieces.
  double find_top_price() {
    double price = 1.5 * priced_.compute;
    for (try_price(price); table_.profit(piece(), 0) <= 0 && price < most_price() &&
                           sweep_of(red_only_).edges < edges_in(rules_);) {
      try_price(price = std::min(1.5 * price, most_price()));
    }
    for (;;) {  // Newton's method.
      const double each = piece().energy(priced_) / static_cast<double>(piece().edges);
      if (each >= price) {
        return price;
      }
      try_price(price = each);
    }
  }

  struct probe {
    double price;
    move_tally moves;
  };

  /// Finds the two corners of `sweep` that the game's length lies between.
  void offer(const sweep_layout& sweep, double price) {
    const std::uint64_t edges = edges_in(rules_);
    std::optional<probe> low;
    std::optional<probe> high;
    for (double stride = price / 16;; stride *= 2) {
      try_price(price);
      const probe next{price, sweep_of(sweep)};
      if (low && high &&
          (next.moves.edges <= low->moves.edges || next.moves.edges >= high->moves.edges)) {
        break;
      }
      if (next.moves.edges <= edges && next.moves.energy(rules_) >= least_energy_) {
        return;
      }
      if (next.moves.edges == edges) {
        low = high = next;
        break;
      }
      (next.moves.edges < edges ? low : high) = next;
      if (low && high) {
        const double slope = (high->moves.energy(priced_) - low->moves.energy(priced_)) /
                             static_cast<double>(high->moves.edges - low->moves.edges);
        price = std::clamp(slope, low->price, high->price);
      } else if (price == (low ? most_price() : 0)) {
        return;
      } else {
        price = std::clamp(low ? price + stride : price - stride, 0.0, most_price());
      }
    }
    keep_if_cheaper(sweep, low->price, high->price);
  }

  void keep_if_cheaper(const sweep_layout& sweep, double low_price, double high_price) {
    game_plan made{.rules = rules_, .stores_first_node = sweep.is_blue && sweep.pinned == 0};
    made.sweep = sweep;
    made.most_red = most_red_;
    table_.fill(low_price, table_.depths_for(high_price));
    made.low_corners.swap(table_.corners);
    table_.fill(high_price, table_.depths_for(high_price), made.low_corners.data());
    made.high_corners.swap(table_.corners);
    const move_tally moves = tally(made.corners(), sweep);
    const std::uint64_t placed = add_times(moves.computes, moves.loads, 1);
    made.size = add_times(add_times(moves.slides, moves.stores + rules_.length + 1, 1), placed, 2);
    if (made.size < most_reach && moves.energy(rules_) < least_energy_) {
      using enum move_kind;
      for (const auto& [kind, count] : {std::pair{compute, moves.computes},
                                        {slide, moves.slides},
                                        {store, moves.stores},
                                        {load, moves.loads},
                                        {delete_red, placed},
                                        {gradient, rules_.length + 1}}) {
        made.counts.at(static_cast<unsigned>(kind)) = count;
      }
      made.peak_red = moves.peak - (rules_.first_is_free ? 1 : 0);
      least_energy_ = moves.energy(rules_);
      best_ = std::move(made);
    }
  }

  /// The first pieces are the longer corner, one lies between, and the rest are the shorter.
  [[nodiscard]] move_tally tally(const corner_pairs& pairs, const sweep_layout& sweep) const {
    move_tally moves = start_of(sweep);
    if (sweep.has_head) {
      segment head = sweep_layout::head(rules_);
      head.edges = pairs.in_sweep(rules_, sweep, sweep.pieces, edges_in(rules_)).split;
      moves = walked(tally_of(priced_, pairs, head, 1), false);
    }
    for (std::uint64_t left = sweep.pieces; left > 0;) {
      const auto edges_of = [&](std::uint64_t skipped, std::uint64_t each) {
        const std::uint64_t done =
            std::min(add_times(moves.edges, each, skipped), edges_in(rules_));
        return pairs.in_sweep(rules_, sweep, left - 1 - skipped, edges_in(rules_) - done).split;
      };
      segment part = sweep.piece(rules_);
      part.edges = edges_of(0, 0);
      const std::uint64_t alike = 1 + last_where(left - 1, [&](std::uint64_t skipped) {
                                    return edges_of(skipped, part.edges) == part.edges;
                                  });
      moves.add(walked(tally_of(priced_, pairs, part, 1)), sweep.pinned, alike);
      left -= alike;
    }
    segment last = sweep.last_part(rules_);
    last.edges = edges_in(rules_) - moves.edges;
    moves.add(tally_of(priced_, pairs, last, 0), sweep.pinned);
    return moves;
  }

  /// Red pebbles as free slots, and blue ones as a disk: any plan of the game is one of that chain.
  double bound_as_chain() {
    const chain relaxed{edges_in(rules_) + 1,
                        {{pebbles_in(rules_)}, {unlimited, rules_.store, rules_.load}},
                        rules_.compute,
                        0};
    tier_stack stack = stack_of(relaxed, rank_tiers(relaxed));
    stack.fixed = 0;
    return count_search{meter_, stack, 0}.run().lower_bound;
  }

  work_meter meter_;
  Game rules_;
  Game priced_;
  std::size_t most_red_;
  corner_table<Game> table_;
  sweep_layout blue_;
  sweep_layout red_only_;
  double bound_ = 0;
  double least_energy_ = never;
  game_plan best_{};
};

}  // namespace memwall::pebbling::detail
