#pragma once

#include <algorithm>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <memwall/kmeans/detail/chunk_sample.hpp>
#include <memwall/kmeans/detail/policies.hpp>
#include <memwall/kmeans/detail/restarts.hpp>
#include <memwall/kmeans/fit.hpp>
#include <memwall/kmeans/options.hpp>
#include <memwall/kmeans/points.hpp>
#include <memwall/kmeans/result.hpp>
#include <span>

namespace memwall::kmeans {

/// What a source hands its chunks to. A chunk need not outlive the call.
class chunk_sink {
 public:
  /// Not for users.
  chunk_sink(const detail::context& run, bool spherical,
             const std::function<void(const detail::point_set&)>& visit) noexcept
      : run_{&run}, visit_{&visit}, spherical_{spherical} {}

  /// `weights` has one for each of these points, or none.
  template <point_matrix Points>
  void operator()(const Points& points, std::span<const double> weights = {}) const {
    const matrix_view<const memwall::detail::element_of<Points>> data{points};
    if (data.rows() > 0) {
      detail::check_shape(run_->caller, data.rows(), data.cols());
      (*visit_)(detail::points_of(data, *run_, weights, spherical_));
    }
  }

 private:
  const detail::context* run_;
  const std::function<void(const detail::point_set&)>* visit_;
  bool spherical_;
};

/// `source(sink)` calls `sink(chunk)` with each chunk of the points. It is called once for each
/// pass, and gives the same points each time.
template <class Source>
concept chunk_source = std::invocable<Source&, const chunk_sink&>;

namespace detail {

/// An optional last argument of `fit_chunks`. A seeder sees a sample of the points, as doubles.
template <class Argument>
concept chunks_argument = run_argument<Argument> || seeder<Argument, double> ||
                          our_empty_policy<Argument> || detail::is_mini_batch<Argument>::value;

}  // namespace detail

/// `fit`, for more points than memory holds. From the same start it gives the same centroids. The
/// result has no labels: `predict` gives each chunk's.
template <chunk_source Source, detail::chunks_argument... Optional>
result fit_chunks(Source&& source, const options& settings, Optional&&... optional) {
  using namespace detail;
  static_assert(!(device<Optional> || ...), "fit_chunks runs in one process: pass no communicator");
  context run{"kmeans::fit_chunks", optional...};
  check_options(run.caller, ~std::size_t{0}, settings);
  if (!settings.weights.empty()) {
    fail(run.caller, ": the options have weights; give each chunk's with the chunk");
  }
  run.spare_bytes = budget_for(settings, 0) / 2;  // The sample has the rest.
  const chunk_walk unchecked = [&](const auto& visit) {
    source(chunk_sink{run, settings.spherical, visit});
  };
  const chunk_sample sample{run, unchecked, settings};
  const chunk_walk chunks = [&](const auto& visit) { sample.walk_again(run, unchecked, visit); };

  constexpr bool is_batched = (is_mini_batch<Optional>::value || ...);
  const iteration_step iterate = [batches = batches_in(optional...)](const chunked_task& task,
                                                                     const iteration_rules& rules,
                                                                     random_engine& engine) {
    return is_batched ? iterate_in_batches(task, rules, batches, engine)
                      : iterate_over_chunks(task, rules);
  };
  const point_set points = points_of(sample.matrix(), run, sample.weights(), settings.spherical);
  result fitted =
      best_of_restarts({run, settings, chunks, sample.seen(), points,
                        seeding_in(sample.matrix(), optional...), refills_in<double>(optional...)},
                       iterate);
  fitted.labels = {};
  run.report(memwall::detail::ledger_in(optional...), sample.all_bytes(),
             fitted.centroids.size() * sizeof(std::int16_t));
  return fitted;
}

}  // namespace memwall::kmeans
