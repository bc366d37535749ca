#pragma once

// From the arguments of `transform` to the code that does it.

#include <concepts>
#include <cstddef>
#include <memwall/core/matrix_view.hpp>
#include <memwall/hardware/detail/parallel_blocks.hpp>
#include <memwall/hardware/run_argument.hpp>
#include <memwall/wht/detail/batch_runner.hpp>
#include <memwall/wht/detail/kernels.hpp>
#include <memwall/wht/detail/reorder.hpp>
#include <memwall/wht/detail/report.hpp>
#include <memwall/wht/detail/view_checks.hpp>
#include <memwall/wht/length.hpp>
#include <memwall/wht/options.hpp>
#include <memwall/wht/plan.hpp>
#include <memwall/wht/signals.hpp>
#include <string_view>
#include <type_traits>

namespace memwall::wht::detail {

template <class Argument>
struct is_formulas : std::is_same<Argument, formula> {};
template <class T>
struct is_formulas<plan<T>> : std::true_type {};
template <class Argument>
struct is_formulas<const Argument> : is_formulas<Argument> {};

struct default_plan {};

constexpr const formula* formula_in(default_plan /*none*/, std::string_view /*caller*/,
                                    length_factors /*size*/) noexcept {
  return nullptr;
}

template <class T>
constexpr const formula* formula_in(const plan<T>& formulas, std::string_view /*caller*/,
                                    length_factors size) noexcept {
  return formulas.find(size.bits);
}

constexpr const formula* formula_in(const formula& tree, std::string_view caller,
                                    length_factors size) {
  if (tree.bits() != size.bits) {
    fail(caller, ": the formula has ", tree.bits(), " bits; for a length of ", size.length(),
         " it must have ", size.bits);
  }
  return &tree;
}

template <class... Optional>
auto team_in(Optional&... optional) {
  auto& execution = memwall::detail::execution_in(optional...);
  return team<std::remove_reference_t<decltype(execution)>>{
      execution, memwall::detail::worker_count(execution)};
}

/// The same elements, as the type that the kernels compute in.
template <class To, class From>
matrix_view<To> view_as(matrix_view<From> view) noexcept {
  return {reinterpret_cast<To*>(view.data()), view.rows(), view.cols(), view.row_stride(),
          view.col_stride()};
}

template <class T>
void check_options(std::string_view caller, const options& how, length_factors size) {
  if (how.scale > scaling::by_length || how.order > ordering::dyadic) {
    fail(caller, ": scale is ", static_cast<int>(how.scale), " and order is ",
         static_cast<int>(how.order), "; each must be one of its enumerators");
  }
  if (std::is_integral_v<T> && how.scale == scaling::orthonormal) {
    fail(caller, ": scale is orthonormal; for integers it must be none or by_length");
  }
  if (size.base > 1 && how.order != ordering::natural) {
    fail(caller, ": the length is ", size.length(),
         "; for sequency or dyadic order it must be a power of two");
  }
}

template <std::floating_point T>
T factor_of(scaling scale, std::size_t length) {
  if (scale == scaling::none) {
    return 1;
  }
  const double reciprocal = 1 / static_cast<double>(length);
  return static_cast<T>(scale == scaling::orthonormal ? __builtin_sqrt(reciprocal) : reciprocal);
}

/// The options under which a transform undoes one under `how`. Every matrix here is symmetric.
constexpr options undoing(options how) noexcept {
  if (how.scale == scaling::none) {
    how.scale = scaling::by_length;
  } else if (how.scale == scaling::by_length) {
    how.scale = scaling::none;
  }
  return how;
}

/// Transforms one small contiguous signal in natural order, and otherwise returns false. For those
/// the checks and choices of `run_any` would be much of the time.
template <class T, class... Formulas>
[[gnu::always_inline]] inline bool run_if_small(std::string_view caller, matrix_view<const T> input,
                                                matrix_view<T> output, const options& how,
                                                const Formulas&... formulas) {
  using number = arithmetic_of<T>;
  const std::size_t length = input.cols();
  const std::size_t distance = std::max(address_of(input.data()), address_of(output.data())) -
                               std::min(address_of(input.data()), address_of(output.data()));
  if (input.rows() != 1 || input.col_stride() != 1 || !is_small<T>(length) || output.rows() != 1 ||
      output.col_stride() != 1 || output.cols() != length ||
      (distance != 0 && distance < length * sizeof(T)) || how.order != ordering::natural ||
      how.scale > (std::is_integral_v<T> ? scaling::none : scaling::by_length)) {
    return false;
  }
  // NOLINTNEXTLINE(misc-const-correctness): other instantiations change it
  operands<number> data{view_as<const number>(input).data(), view_as<number>(output).data(),
                        length};
  if constexpr (std::is_floating_point_v<T>) {
    data.factor = factor_of<T>(how.scale, length);
  }
  const auto bits = static_cast<unsigned>(std::countr_zero(length));
  const auto& kernels = kernels_for<number, false, (sizeof...(Formulas) > 0)>(simd::widest_isa());
  if constexpr (sizeof...(Formulas) > 0) {
    if (const formula* tree = formula_in(formulas..., caller, {1, bits})) {
      run_small(kernels, data, *tree);
      return true;
    }
  }
  run_small(kernels, data, bits);
  return true;
}

/// Only a call that gives options or formulas compiles the kernels that those need.
template <bool HasOptions, class T, class... Optional>
[[gnu::noinline]] void run_any(std::string_view caller, const matrix_view<const T>& input,
                               const matrix_view<T>& output, options how, Optional&... optional) {
  using number = arithmetic_of<T>;
  constexpr bool any_formula = (is_formulas<Optional>::value || ...);
  constexpr default_plan no_formulas;
  const length_factors size = factors_of(caller, input.cols());
  check_output(caller, input, output, input.cols());
  if constexpr (HasOptions) {
    check_options<T>(caller, how, size);
  }
  const formula* const tree =
      formula_in(memwall::detail::pick<is_formulas>(no_formulas, optional...), caller, size);
  const auto crew = team_in(optional...);
  if (output.rows() == 0) {
    return;
  }

  const simd::isa set = memwall::detail::isa_in(optional...);
  const auto from = view_as<const number>(input);
  const auto to = view_as<number>(output);
  // NOLINTNEXTLINE(misc-const-correctness): other instantiations change it
  transformer<number> core{kernels_for<number, false, any_formula>(set), size, tree};
  if constexpr (HasOptions) {
    if constexpr (std::is_floating_point_v<T>) {
      core.scale_by(factor_of<T>(how.scale, size.length()));
    } else if (how.scale == scaling::by_length) {
      core = {kernels_for<number, true>(set), size};
    }
    const reorderer<number> reorder{set, size.bits, how.order};
    const bool reorders = how.order != ordering::natural;
    batch_runner<number, reorderer<number>>{core, reorders ? &reorder : nullptr}(from, to, crew);
  } else {
    batch_runner<number>{core}(from, to, crew);
  }
  report_transforms<T>(memwall::detail::ledger_in(optional...), output.rows(), size, how, tree);
}

/// One contiguous signal in place, with nothing else asked for. It compiles none of the batches.
template <class T>
[[gnu::noinline]] void run_plain(std::string_view caller, T* signal, std::size_t length) {
  using number = arithmetic_of<T>;
  auto* const data = reinterpret_cast<number*>(signal);
  const transformer<number> core{kernels_for<number>(simd::widest_isa()),
                                 factors_of(caller, length)};
  core.contiguous({data, data, length}, 1, alone);
}

template <class Signal>
[[gnu::always_inline]] inline void run_in_place(std::string_view caller, Signal& signal) {
  const auto view = view_of(signal);
  if (!run_if_small<element_in<Signal>>(caller, view, view, {})) {
    run_plain(caller, view.data(), view.cols());
  }
}

template <bool HasOptions, class Input, class Output, class... Optional>
[[gnu::always_inline]] inline void run_request(std::string_view caller, Input& input,
                                               Output& output, options how, Optional&... optional) {
  using element = element_in<Input>;
  if constexpr (sizeof...(Optional) <= 1 && (is_formulas<Optional>::value && ...)) {
    if (run_if_small<element>(caller, view_of(input), view_of(output), how, optional...)) {
      return;
    }
  }
  run_any<HasOptions, element>(caller, view_of(input), view_of(output), how, optional...);
}

}  // namespace memwall::wht::detail
