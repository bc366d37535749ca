#pragma once

#include <cstring>
#include <memwall/wht/detail/kernels/kernel_set.hpp>
#include <memwall/wht/detail/run/report.hpp>
#include <memwall/wht/signals.hpp>

namespace memwall::wht::detail {

template <formula Tree>
struct formula_tag {};

}  // namespace memwall::wht::detail

#define MEMWALL_DETAIL_KERNELS "memwall/wht/detail/kernels/compiled.inl"
#include <memwall/simd/for_each_target.inl>

namespace memwall::wht {

/// Transforms contiguous signals of `Tree.length()` in place, in natural order and unscaled, with a
/// kernel that is compiled for `Tree` alone. The optional argument is a ledger.
template <formula Tree, writable_signals Signals, class... Optional>
  requires((ledger<Optional> || memwall::detail::isa_override<Optional>) && ...)
void transform(Signals&& signals, Optional&&... optional) {
  using stored = detail::element_in<Signals>;
  const auto view = detail::view_of(signals);
  const bool is_contiguous = view.col_stride() == 1 || view.cols() == 1;
  if (view.cols() != Tree.length() || !is_contiguous ||
      (view.rows() > 1 && view.row_stride() < view.cols())) {
    detail::fail("wht::transform: the signals have ", view.cols(), " elements, ", view.col_stride(),
                 " apart; this formula needs separate signals of ", Tree.length(), ", 1 apart");
  }
  const context run{"wht::transform", optional...};
  detail::simd::dispatch(run.detail_isa(), [&](auto target) {
    for (std::size_t row = 0; row < view.rows(); ++row) {
      compiled_wht(target, reinterpret_cast<detail::arithmetic_of<stored>*>(&view(row, 0)),
                   detail::formula_tag<Tree>{});
    }
  });
  if constexpr ((ledger<Optional> || ...)) {
    detail::report_transforms<stored>(run, view.rows(), {1, Tree.bits()}, {}, &Tree);
  }
}

}  // namespace memwall::wht
