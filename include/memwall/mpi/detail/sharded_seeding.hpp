#pragma once

// Starting centroids from the points of all ranks. Every rank ends with the same.

#include <memwall/kmeans/detail/policies.hpp>
#include <memwall/kmeans/detail/seed/scalable_plus_plus.hpp>
#include <memwall/mpi/detail/point_shards.hpp>

namespace memwall::mpi::detail {

/// This rank's rows for which `is_drawn(row, chance)`. A row's chance, from 0 to below 1, depends
/// on its place among all, and not on the shards.
km::buffer<std::size_t> draw_rows(const point_shards& all, random_engine& engine,
                                  const auto& is_drawn) {
  const std::uint64_t seed = engine();
  km::buffer<std::size_t> rows;
  for (std::size_t row = 0; row < all.points.rows; ++row) {
    const std::uint64_t bits = memwall::detail::splitmix64(all.first_row + row, seed);
    rows.append(&row, is_drawn(row, static_cast<double>(bits >> 11) * 0x1p-53) ? 1 : 0);
  }
  return rows;
}

/// k-means||. Every rank holds all the candidates, and clusters them.
inline bool seed_scalably(const kmeans::scalable_plus_plus& policy, const point_shards& all,
                          const km::seeding_task& task) {
  all.ranks.require_same_numbers("seeder", policy.rounds, policy.oversampling);
  km::scalable_seeding drawn{all, task};
  std::vector<double> values;
  const auto draw = [&](double total, double expected) {
    const auto rows = draw_rows(all, task.engine, [&](std::size_t row, double chance) {
      return chance < drawn.nearest.share(row) / total * expected;
    });
    if (const auto fresh = all.gather_rows(rows, all.points.spherical); !fresh.empty()) {
      drawn.offer(km::copy_of({fresh, all.points.cols}));
      values.insert(values.end(), fresh.begin(), fresh.end());
    }
  };
  const auto weights = drawn.draw_rounds(policy.rounds, policy.oversampling, draw);
  return cluster_candidates(
      task,
      km::points_of<double>({values, all.points.cols}, all.work.run, {}, all.points.spherical),
      weights);
}

/// A seeder with no form across ranks sees a sample, as each rank's own copy. It is drawn from the
/// points that weigh anything or, if those are too few, from the others too.
template <class Element, class Seeder>
bool seed_from_sample(Seeder& policy, const point_shards& all, const km::seeding_task& task) {
  const auto wanted = static_cast<double>(std::max<std::size_t>(64 * task.seeds.rows(), 16'384));
  double heavy = 0;
  for (std::size_t row = 0; row < all.points.rows; ++row) {
    heavy += all.points.weight(row) > 0 ? 1 : 0;
  }
  heavy = all.pooled(heavy);
  const double fillers = heavy < wanted ? static_cast<double>(all.stats.rows) - heavy : 0;
  const auto rows = draw_rows(all, task.engine, [&](std::size_t row, double chance) {
    const double among = all.points.weight(row) > 0 ? heavy : fillers;
    return among > 0 && chance * among < wanted;
  });
  const std::vector<double> wide = all.gather_rows(rows, false);
  std::vector<Element> values(wide.size());
  std::ranges::transform(wide, values.begin(), [](double x) { return static_cast<Element>(x); });
  std::vector<double> weights;
  for (std::size_t at = 0; all.stats.is_weighted && at < rows.size(); ++at) {
    weights.push_back(all.points.weight(rows[at]));
  }
  weights = all.ranks.gather(weights);
  const km::point_set sample = km::points_of<Element>({values, all.points.cols}, all.work.run,
                                                      weights, all.points.spherical);
  return km::seeding_by<Element>(policy)(
      {all.work, sample, task.magnitude, task.seeds, task.engine});
}

template <class Element, class Seeder>
bool seed_over_shards(Seeder& policy, const point_shards& all, const km::seeding_task& task) {
  const auto seeds = [&] { return std::span{task.seeds[0], task.seeds[task.seeds.rows()]}; };
  bool is_seeded = false;  // NOLINT(misc-const-correctness): only for given centroids
  if constexpr (std::same_as<const Seeder, const kmeans::given_centroids>) {
    policy.seed(matrix_view<const Element>{}, task.seeds.view(), task.engine);
    all.ranks.require_same<double>("centroids", seeds());
    return true;
  } else if constexpr (std::same_as<const Seeder, const kmeans::scalable_plus_plus>) {
    is_seeded = seed_scalably(policy, all, task);
  } else if constexpr (km::our_seeder<Seeder>) {
    is_seeded = seed_from_sample<double>(policy, all, task);  // Shards may differ in type.
  } else {
    all.ranks.require_same_numbers("type of points", std::numeric_limits<Element>::digits);
    is_seeded = seed_from_sample<Element>(policy, all, task);
  }
  all.ranks.broadcast(seeds());
  all.ranks.broadcast(std::span{&task.engine, 1});
  return all.all_agree(is_seeded);
}

}  // namespace memwall::mpi::detail
