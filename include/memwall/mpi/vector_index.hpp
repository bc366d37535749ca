#pragma once

#include <cstddef>
#include <memwall/hashing/vector_index.hpp>
#include <memwall/mpi/communicator.hpp>
#include <memwall/mpi/detail/index_shards.hpp>
#include <optional>
#include <utility>

namespace memwall::mpi {

namespace detail {

/// An optional last argument of a sharded index, whose communicator holds the execution policy.
template <class Argument>
concept index_argument = planning_argument<Argument> && !execution_policy<Argument>;

}  // namespace detail

/// A `hashing::vector_index` on each rank, searched as one. All ranks make it, and call each member
/// but `local`. Their indexes need the same dimensions and metric, and no id in common. Optional
/// arguments are a ledger, an observer of this rank's work, and a machine with its cost model and
/// objective.
template <execution_policy Local = sequential>
class sharded_index {
 public:
  /// `vectors` are this rank's, and there may be none. Unless it gives ids, they have their rows'
  /// numbers among all, counted rank after rank.
  template <hashing::vector_matrix Vectors, detail::index_argument... Optional>
  sharded_index(const Vectors& vectors, const hashing::vector_index_options& settings,
                communicator<Local> world, Optional&&... optional)
      : world_{std::move(world)}, own_{build(vectors, settings, optional...)} {}

  /// Of an index that this rank has loaded or built.
  template <ledger... Optional>
  sharded_index(hashing::vector_index own, communicator<Local> world, Optional&&... optional)
      : world_{std::move(world)}, own_{std::move(own)} {
    detail::exchange ranks{world_.handle(), "mpi::sharded_index"};
    ranks.together([&] {
      detail::require_same_space(ranks, own_.dimensions(), own_.metric());
      detail::require_distinct_ids(ranks, detail::ids_in(own_));
      ranks.report(memwall::detail::ledger_in(optional...));
    });
  }

  /// This rank's index, to change or to save. An id that is added must be new to every rank.
  [[nodiscard]] hashing::vector_index& local() noexcept { return own_; }
  [[nodiscard]] const hashing::vector_index& local() const noexcept { return own_; }

  /// The best `top` of all ranks' vectors. Every rank gives the same queries, and gets the same.
  template <hashing::vector_matrix Queries, detail::index_argument... Optional>
  [[nodiscard]] hashing::matches search(const Queries& queries, std::size_t top,
                                        const hashing::search_options& settings = {},
                                        Optional&&... optional) const {
    return find("mpi::sharded_index::search", queries, {.top = top}, settings, optional...);
  }

  /// Likewise, all that are within `radius`.
  template <hashing::vector_matrix Queries, detail::index_argument... Optional>
  [[nodiscard]] hashing::matches search_within(const Queries& queries, double radius,
                                               const hashing::search_options& settings = {},
                                               Optional&&... optional) const {
    return find("mpi::sharded_index::search_within", queries, {.radius = radius}, settings,
                optional...);
  }

 private:
  template <class Vectors, class... Optional>
  [[nodiscard]] hashing::vector_index build(const Vectors& vectors,
                                            const hashing::vector_index_options& settings,
                                            Optional&... optional) const {
    detail::exchange ranks{world_.handle(), "mpi::sharded_index"};
    return ranks.together([&] {
      const matrix_view rows{vectors};
      detail::require_same_space(ranks, rows.cols(), settings.metric);
      const auto ids = detail::ids_of_shard(ranks, rows.rows(), settings.ids);
      hashing::vector_index_options numbered = settings;
      numbered.ids = ids;
      hashing::vector_index made{rows, numbered, world_, optional...};
      ranks.report(memwall::detail::ledger_in(optional...));
      return made;
    });
  }

  template <class Queries, class... Optional>
  [[nodiscard]] hashing::matches find(const char* caller, const Queries& queries,
                                      const hashing::detail::search_goal& goal,
                                      const hashing::search_options& settings,
                                      Optional&... optional) const {
    detail::exchange ranks{world_.handle(), caller};
    return ranks.together([&] {
      const matrix_view rows{queries};
      ranks.require_same_numbers("queries, top or radius, recall and metric",
                                 detail::digest_of_queries(rows), goal.top, goal.radius.value_or(0),
                                 settings.recall, own_.metric());
      const hashing::matches found =
          goal.radius ? own_.search_within(rows, *goal.radius, settings, world_, optional...)
                      : own_.search(rows, goal.top, settings, world_, optional...);
      hashing::matches best =
          detail::merged_matches(ranks, found, own_.metric(), goal.radius ? SIZE_MAX : goal.top);
      ranks.report(memwall::detail::ledger_in(optional...));
      return best;
    });
  }

  communicator<Local> world_;
  hashing::vector_index own_;
};

}  // namespace memwall::mpi
