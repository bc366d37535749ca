#pragma once

// Lloyd's loop on every rank, with the sums pooled. They are exact, so the shards change nothing.

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <memwall/kmeans/detail/few_points.hpp>
#include <memwall/kmeans/detail/restarts.hpp>
#include <memwall/mpi/detail/point_shards.hpp>
#include <span>
#include <utility>
#include <vector>

namespace memwall::mpi::detail {

/// For a shard with no points.
struct idle_labeller final : km::labeller {
  void assign(const km::double_table& /*centroids*/, std::span<const double> /*shifts*/,
              std::span<std::uint32_t> /*labels*/) override {}
};

/// It refers to `all`, and is collective.
inline km::distinct_counter counter_of(const point_shards& all) {
  return [&all](std::size_t most, double resolution) {
    const auto own = km::distinct_points(
        all.run, [&](const auto& visit) { visit(all.points); }, most, resolution);
    if (all.ranks.any(own.size() == most)) {
      return most;
    }
    std::vector<double> values;
    for (const std::vector<double>& point : own) {
      values.insert(values.end(), point.begin(), point.end());
    }
    values = all.ranks.gather(values);
    return km::counter_of(all.run, km::points_of<double>({values, all.points.cols}, all.run))(most,
                                                                                              0);
  };
}

/// Ranks send in turn, and only the points that beat those sent before.
inline void merge_farthest(const point_shards& all, std::size_t clusters,
                           km::farthest_points& farthest) {
  const std::vector<km::labelled_point> own =
      std::exchange(farthest, {clusters, all.points.spherical}).kept();
  for (std::size_t sender = 0; sender < all.ranks.size(); ++sender) {
    std::vector<double> sent;
    for (const km::labelled_point& point : own) {
      if (sender == all.ranks.rank() && farthest.offer(point)) {
        sent.insert(sent.end(), {point.square, point.weight, static_cast<double>(point.label)});
        sent.insert(sent.end(), point.values.begin(), point.values.end());
      }
    }
    all.ranks.broadcast_list(sent, sender);
    for (std::size_t at = 0; at < sent.size(); at += 3 + all.points.cols) {
      const double* const values = &sent[at + 3];
      farthest.offer({sent[at],
                      sent[at + 1],
                      static_cast<std::uint32_t>(sent[at + 2]),
                      {values, values + all.points.cols}});
    }
  }
}

inline kmeans::result iterate_from(const point_shards& all, const km::double_table& start,
                                   double magnitude, km::iteration_rules rules) {
  const auto iterate = [&] {
    kmeans::result fitted =
        km::lloyd_loop{all.run, all.points, all.seen, start, magnitude}.run(rules);
    fitted.inertia = all.ranks.total(fitted.inertia);
    all.ranks.sum(fitted.sizes);
    return fitted;
  };
  if (km::has_spare_centroids(start, counter_of(all))) {
    const std::size_t most = std::exchange(rules.max_iterations, 0);
    if (kmeans::result as_begun = iterate();
        km::is_within_rounding(as_begun.inertia, all.seen, all.points.spherical)) {
      return as_begun;
    }
    rules.max_iterations = most;
  }
  return iterate();
}

using shared_seeding = std::function<void(km::double_table&, random_engine&)>;

inline kmeans::result best_over_shards(const point_shards& all, const kmeans::options& settings,
                                       bool refills, km::labeller_factory labelling,
                                       const shared_seeding& seed) {
  km::context& run = all.run;
  all.ranks.require_same_numbers("empty-cluster policy", refills);
  km::require_distinguishable(run.caller, all.seen, settings.clusters, counter_of(all));
  km::iteration_rules rules{{settings.clusters, settings.max_iterations, refills},
                            std::move(labelling)};
  rules.pool = [&](std::span<double> values) { all.ranks.sum(values); };
  rules.merge = [&](km::farthest_points& own) { merge_farthest(all, settings.clusters, own); };
  if (all.points.rows == 0) {
    rules.start_labeller = [](const auto& /*task*/) { return std::make_unique<idle_labeller>(); };
  }
  if (settings.tolerance > 0) {
    const km::chunk_walk shard = [&](const auto& visit) { visit(all.points); };
    rules.least_move = settings.tolerance * km::mean_variance(run, shard, all.seen, rules.pool);
  }
  random_engine engine{settings.seed};
  kmeans::result best = km::least_inertia(run, settings, [&] {
    km::double_table start{settings.clusters, all.points.cols};
    seed(start, engine);
    const double magnitude =
        km::admit_centroids(run, start, settings.spherical, "the starting centroids");
    return iterate_from(all, start, magnitude, rules);
  });
  km::explain_empty_clusters(counter_of(all), best);
  return best;
}

}  // namespace memwall::mpi::detail
