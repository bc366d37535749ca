#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <memwall/hardware/context.hpp>
#include <memwall/nn/layer_options.hpp>
#include <memwall/nn/layers.hpp>
#include <memwall/nn/metrics.hpp>
#include <memwall/nn/sparse_batch.hpp>

namespace memwall::nn {
namespace detail {

struct standalone_state;

}  // namespace detail

/// What the layers that stand alone have in common. A step is `forward`, `backward` and `update`,
/// in that order. `forward` may come at any time, and forgets a step that was not finished.
///
/// The optional arguments of those calls are an execution policy and a ledger. Results do not
/// depend on the threads. A call that refuses an argument changes nothing. What `forward` and
/// `backward` return lasts until the next `forward`.
class standalone_layer {
 public:
  [[nodiscard]] MEMWALL_DECL std::size_t inputs() const noexcept;
  [[nodiscard]] MEMWALL_DECL std::size_t width() const noexcept;
  /// The updates so far.
  [[nodiscard]] MEMWALL_DECL std::uint64_t steps() const noexcept;
  [[nodiscard]] MEMWALL_DECL memory_use memory() const noexcept;

  /// Gives the optimiser each row of weights that the batch used, with its gradient summed over the
  /// samples. It then rebuilds any tables, if that is due. Throws `numeric_error` if a row
  /// overflows.
  template <work_argument... Optional>
  void update(Optional&&... optional) {
    update_on(context{"nn::standalone_layer::update", optional...});
  }

  /// Multiplies the learning rate of later updates, for a schedule of your own. It is 1 at first.
  MEMWALL_DECL void set_rate_factor(double factor);

  MEMWALL_LAZY_DECL [[nodiscard]] layer_weights weights() const;
  /// `values` has the shape that `weights` gives. It rebuilds any tables, and ends any step.
  MEMWALL_LAZY_DECL void set_weights(matrix_view<const float> values);
  template <class...>
  void set_weights(const layer_weights& values) {
    set_weights(values.matrix());
  }

 protected:
  MEMWALL_LAZY_DECL standalone_layer(std::size_t input_count, const any_layer& kind,
                                     const layer_options& settings);
  /// A copy has the weights, the tables and the optimiser's state, but no step under way.
  MEMWALL_DECL standalone_layer(const standalone_layer& other);
  MEMWALL_DECL standalone_layer(standalone_layer&& other) noexcept;
  MEMWALL_DECL standalone_layer& operator=(const standalone_layer& other);
  MEMWALL_DECL standalone_layer& operator=(standalone_layer&& other) noexcept;
  MEMWALL_DECL ~standalone_layer();

  [[nodiscard]] detail::standalone_state& state() noexcept { return *state_; }

 private:
  MEMWALL_LAZY_DECL void update_on(const context& run);

  std::unique_ptr<detail::standalone_state> state_;
};

}  // namespace memwall::nn

#ifndef MEMWALL_SEPARATE_COMPILATION
#include <memwall/nn/detail/standalone/standalone_layer.ipp>
#endif
