#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memwall/core/matrix_view.hpp>
#include <memwall/hardware/run_argument.hpp>
#include <memwall/kmeans/detail/pim_estimate.hpp>
#include <memwall/kmeans/detail/pim_fit.hpp>
#include <memwall/kmeans/fit.hpp>
#include <memwall/kmeans/pim_report.hpp>
#include <memwall/pim/device.hpp>
#include <type_traits>

namespace memwall::kmeans {

/// Both give the same result.
enum class pim_kernel : std::uint8_t {
  baseline,  ///< As upmem/dpu_kmeans, which has been measured on hardware.
  tuned,     ///< Sums for each tasklet, 8-bit products, and bounds kept in MRAM.
};

/// The device policy for simulated DPUs: `kmeans::fit(points, options, on_pim{.dpus = 64})`. It is
/// Lloyd's algorithm in fixed point, until no centroid moves on the grid. If the grid proves too
/// coarse, the fit starts again in double. The result depends on none of the fields.
struct on_pim {
  using detail_fit_result = pim_result;

  pim::device device = pim::v1a;
  std::size_t dpus = 64;
  std::size_t tasklets = 16;
  pim_kernel kernel = pim_kernel::tuned;

  /// What `kmeans::fit` calls. It simulates every DPU, side by side under an execution policy.
  template <class Element, class... Optional>
  [[nodiscard]] pim_result detail_fit(matrix_view<const Element> points, const options& settings,
                                      Optional&&... optional) const {
    static_assert(((run_argument<Optional> || seeder<Optional, Element> ||
                    detail::our_empty_policy<Optional> ||
                    std::same_as<std::remove_cvref_t<Optional>, on_pim>) &&
                   ...),
                  "on_pim takes a seeder, farthest_point or keep_centroid, an execution policy, a "
                  "ledger and an observer; its kernels do their own assignment");
    return detail::dpu::fit_on(
        target(), points, settings, seeder_in<Element>(optional...),
        detail::refills_in<Element>(optional...), memwall::detail::execution_in(optional...),
        memwall::detail::ledger_in(optional...), memwall::detail::observer_in(optional...));
  }

  /// The report of a fit of `total_points` like those of `sample`, which may be all of them, from
  /// part of one DPU's share. Optional arguments: a seeder, and an execution policy for the host.
  template <point_matrix Points, class... Optional>
    requires((execution_policy<Optional> ||
              seeder<Optional, memwall::detail::element_of<Points>>) &&
             ...)
  [[nodiscard]] pim_report estimate(const Points& sample, std::size_t total_points,
                                    const options& settings, Optional&&... optional) const {
    using element = memwall::detail::element_of<Points>;
    return detail::dpu::estimate_on(target(), matrix_view<const element>{sample}, total_points,
                                    settings, seeder_in<element>(optional...),
                                    memwall::detail::execution_in(optional...));
  }

 private:
  template <class Element>
  static auto& seeder_in(auto&... optional) {
    return memwall::detail::pick<detail::kinds_for<Element>::template is_seeder>(
        detail::default_seeder, optional...);
  }

  [[nodiscard]] detail::dpu::target target() const {
    return {{.device = device, .dpus = dpus, .tasklets = tasklets}, kernel == pim_kernel::tuned};
  }
};

}  // namespace memwall::kmeans
