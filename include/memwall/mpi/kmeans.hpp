#pragma once

// With this header, `kmeans::fit(shard, options, communicator)` clusters the points of all ranks.

#include <cstddef>
#include <cstdint>
#include <memwall/kmeans/fit.hpp>
#include <memwall/mpi/communicator.hpp>
#include <memwall/mpi/detail/point_shards.hpp>
#include <memwall/mpi/detail/sharded_lloyd.hpp>
#include <memwall/mpi/detail/sharded_seeding.hpp>

namespace memwall::mpi::detail {

template <class Element>
struct sharded_fit {
  template <class... Optional>
  static kmeans::result run(MPI_Comm handle, matrix_view<const Element> shard,
                            const kmeans::options& settings, Optional&... optional) {
    using namespace memwall::detail;
    static_assert(!(km::is_mini_batch<Optional>::value || ...), "ranks take no mini_batch");
    static_assert(!(km::users_empty_policy<Optional, Element> || ...),
                  "ranks take no empty-cluster policy but farthest_point or keep_centroid");
    exchange ranks{handle, "kmeans::fit"};
    return ranks.together([&] {
      const auto watcher = agreeing(ranks, observer_in(optional...));
      const simd::isa set = isa_in(optional...);
      km::context run{ranks.caller(), execution_in(optional...), watcher, set};
      km::context apart{ranks.caller(), optional...};
      const std::size_t cols = agreed_columns(ranks, shard.rows(), shard.cols());
      shard = shard.rows() > 0 ? shard : matrix_view<const Element>{nullptr, 0, cols, cols};
      point_shards all{ranks, run, apart,
                       km::points_of(shard, run, settings.weights, settings.spherical), settings};
      constexpr kmeans::scalable_plus_plus usual;
      auto& seeder = pick<km::kinds_for<Element>::template is_seeder>(usual, optional...);
      kmeans::result fitted = best_over_shards(
          all, settings, km::refills_in<Element>(optional...), km::labelling_in(shard, optional...),
          [&](km::double_table& seeds, random_engine& engine) {
            seed_over_shards<Element>(seeder, all, seeds, engine);
          });
      for (const km::context* const each : {&run, &apart}) {
        each->report(ledger_in(optional...), shard.rows() * (all.points.row_bytes() + 4),
                     fitted.centroids.size() * sizeof(std::int16_t));
      }
      ranks.report(ledger_in(optional...));
      return fitted;
    });
  }
};

}  // namespace memwall::mpi::detail
