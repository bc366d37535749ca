#pragma once

// What the public headers and the engine know of each other.

#include <memwall/core/random_engine.hpp>
#include <memwall/kmeans/detail/points/point_set.hpp>
#include <memwall/kmeans/options.hpp>

namespace memwall::pim {
struct device;
}  // namespace memwall::pim

namespace memwall::kmeans::detail {

class workspace;
struct assignment_task;

/// What a seeder is to do. The points have been checked.
struct seeding_task {
  workspace& work;
  const point_set& points;
  double magnitude;  ///< Bounds every coordinate of the points.
  double_matrix& seeds;
  random_engine& engine;
};

/// Fills the task's seeds. Returns false if the observer cancelled it.
using seed_function = function_ref<bool(const seeding_task&)>;

/// An assigner at work on one fit.
class assigner_base {
 public:
  virtual ~assigner_base() = default;

  /// `shifts` is empty at the first call. After it, `labels` are those of the last call, and
  /// `shifts` the squares of how far each centroid has moved since.
  virtual void assign(const double_matrix& centroids, std::span<const double> shifts,
                      std::span<std::uint32_t> labels) = 0;
};

/// Owns what `new` made. It spares every user the time that <memory> takes to compile.
template <class T>
class owner {
 public:
  explicit owner(T* made = nullptr) noexcept : made_{made} {}
  owner(owner&& other) noexcept : made_{std::exchange(other.made_, nullptr)} {}
  owner& operator=(owner other) noexcept {
    std::swap(made_, other.made_);
    return *this;
  }
  ~owner() { delete made_; }

  explicit operator bool() const noexcept { return made_ != nullptr; }
  T* operator->() const noexcept { return made_; }

 private:
  T* made_;
};

using assigner_pointer = owner<assigner_base>;
using assigner_factory = function_ref<assigner_pointer(const assignment_task&)>;

/// An assigner that is not the engine's: `assign(centroids, labels, shifts, run)`.
using assign_function = function_ref<void(matrix_view<const double>, std::span<std::uint32_t>,
                                          std::span<const double>, const context&)>;

/// A user's empty-cluster policy: `refill(labels, empty, centroids)`.
using refill_function = function_ref<void(std::span<const std::uint32_t>,
                                          std::span<const std::uint32_t>, matrix_view<double>)>;

/// The policies of a fit in memory.
struct policies {
  seed_function seed;
  assigner_factory start_assigner;
  bool refills;  ///< Whether the empty-cluster policy is `farthest_point`.
  const refill_function* users_refill = nullptr;
};

/// A fit on processing-in-memory, or an estimate of one.
struct pim_request {
  const pim::device& device;
  std::size_t dpus;
  std::size_t tasklets;
  bool is_tuned;
  const context& run;
  point_set points;
  const options& settings;
  seed_function seed;
  const std::size_t* trials;  ///< Those of `plus_plus`, which runs on the DPUs; or null.
  bool refills;
};

}  // namespace memwall::kmeans::detail
