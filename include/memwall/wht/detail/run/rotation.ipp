#pragma once

// Each step of a rotation flips the signs of a window and transforms it. A round is one step over
// all the signal or, where its length is not allowed, a step over its first 2^k elements, one over
// its last, and a butterfly between its halves.
//
// What a seed gives is promised to users, who store rotated data: change no step and no draw.

#include <algorithm>
#include <bit>
#include <cstring>
#include <memwall/core/distributions.hpp>
#include <memwall/wht/detail/run/report.hpp>
#include <memwall/wht/detail/run/transformer.hpp>
#include <memwall/wht/rotation.hpp>
#include <numbers>

#define MEMWALL_DETAIL_KERNELS "memwall/wht/detail/kernels/rotation.inl"
#include <memwall/simd/for_each_target.inl>

namespace memwall::wht {
namespace detail {

/// The steps, on one contiguous signal. `to` is `from`, or lies apart from it.
template <class T>
struct rotation_steps {
  transformer<T> core;  ///< Of one window.
  std::size_t dimensions;
  std::size_t count;
  const T* signs;

  [[nodiscard]] std::size_t length() const noexcept { return core.size().length(); }
  [[nodiscard]] const T* signs_of(std::size_t step) const { return signs + (step * length()); }
  [[nodiscard]] std::size_t start_of(std::size_t step) const noexcept {
    return step % 2 == 0 ? 0 : dimensions - length();
  }

  /// Without this butterfly, windows that barely overlap would barely exchange anything.
  void mix_after(std::size_t step, T* signal, const context& run) const {
    if (const std::size_t half = dimensions / 2; start_of(step) > 0) {
      simd::dispatch(run.detail_isa(), [&](auto target) {
        mix_halves(target, signal, signal + dimensions - half, half);
      });
    }
  }

  void forward(const T* from, T* to, const context& run) const {
    if (from != to) {
      std::memcpy(to + length(), from + length(), (dimensions - length()) * sizeof(T));
    }
    for (std::size_t step = 0; step < count; ++step) {
      T* const window = to + start_of(step);
      core.contiguous({step == 0 ? from : window, window, length(), signs_of(step)}, 1, run);
      mix_after(step, to, run);
    }
  }

  void backward(const T* from, T* to, const context& run) const {
    if (from != to) {
      std::memcpy(to, from, dimensions * sizeof(T));
    }
    const T* deferred = nullptr;  // Signs that the next transform applies as it reads.
    for (std::size_t step = count; step-- > 0;) {
      T* const window = to + start_of(step);
      mix_after(step, to, run);
      core.contiguous({window, window, length(), deferred}, 1, run);
      if (length() < dimensions || step == 0) {
        simd::dispatch(run.detail_isa(),
                       [&](auto target) { flip_signs(target, window, signs_of(step), length()); });
      } else {
        deferred = signs_of(step);
      }
    }
  }

  /// Tells the ledger of `rows` rotations, each of which gave `kept` elements.
  void report(const context& run, std::size_t rows, std::size_t kept) const {
    const sweep_reporter<T> windows{run, rows * length()};
    const sweep_reporter<T> signals{run, rows * dimensions};
    const bytes all_signs{count * length() * sizeof(T)};
    signals.read_all();
    run.read(place::in_working_set(all_signs), all_signs * rows, count * rows);
    for (std::size_t step = 0; step < count; ++step) {
      if (step > 0) {
        windows.sweep_within(dimensions);
      }
      windows.transform(core.size());
      windows.compute(2);
      if (start_of(step) > 0) {
        signals.sweep_within(dimensions);
        signals.compute(2);
      }
    }
    sweep_reporter<T>{run, rows * kept}.write_all();
  }
};

/// Calls `body(from, to, scratch, context)` for each signal, with all three contiguous. `scratch`
/// has `scratch_size` elements. Signals that are not contiguous are copied, a cache line's worth at
/// a time. Everything is allocated before any signal is changed.
template <class T, class Body>
void for_each_signal(const matrix_view<const T>& input, const matrix_view<T>& output,
                     std::size_t scratch_size, const context& run, const Body& body) {
  using memwall::detail::divide_up, memwall::detail::round_up;
  constexpr std::size_t line = 64 / sizeof(T);
  const std::size_t together = std::min(line, input.rows());
  // An odd number of lines keeps the copied signals in different sets of the cache.
  const std::size_t in_stride =
      input.col_stride() == 1 ? 0 : round_up(input.cols(), 2 * line) + line;
  const std::size_t out_stride =
      output.col_stride() == 1 ? 0 : round_up(output.cols(), 2 * line) + line;
  const std::size_t each = (together * (in_stride + out_stride)) + round_up(scratch_size, line);
  const std::size_t least = std::max<std::size_t>(task_bytes / sizeof(T) / input.cols(), 1);
  const std::size_t rows = in_stride + out_stride == 0 ? least : round_up(least, line);
  const std::size_t workers = std::min(run.concurrency(), divide_up(input.rows(), rows));
  memwall::detail::aligned_vector<T> storage(workers * each);

  const auto run_task = [&](context::block task, const context& within) {
    T* const inputs = storage.data() + (task.worker * each);
    T* const outputs = inputs + (together * in_stride);
    for (std::size_t first = task.first; first < task.end(); first += together) {
      const std::size_t count = std::min(together, task.end() - first);
      matrix_view<const T> from = input.row_range(first, count);
      const matrix_view<T> to = out_stride == 0
                                    ? output.row_range(first, count)
                                    : matrix_view{outputs, count, output.cols(), out_stride};
      if (in_stride > 0) {
        copy_view(from, {inputs, count, input.cols(), in_stride});
        from = {inputs, count, input.cols(), in_stride};
      }
      for (std::size_t row = 0; row < count; ++row) {
        body(&from(row, 0), &to(row, 0), outputs + (together * out_stride), within);
      }
      if (out_stride > 0) {
        copy_view<T>(to, output.row_range(first, count));
      }
    }
  };
  if (run.concurrency() == 1 || (workers == 1 && input.cols() * sizeof(T) >= 4 * task_bytes)) {
    run_task({0, input.rows(), 0}, run);  // Any threads share the passes of a large signal.
  } else {
    run.for_each_block(input.rows(), rows,
                       [&](context::block task) { run_task(task, run.alone()); });
  }
}

}  // namespace detail

template <detail::real_element T>
rotation<T>::rotation(const std::string& caller, const rotation_options& given)
    : dimensions_{given.dimensions} {
  detail::require_within(caller + ": dimensions", dimensions_, 1, std::size_t{1} << 32);
  detail::require_within(caller + ": rounds", given.rounds, 1, 16);
  const bool is_whole = is_allowed_length(dimensions_);
  window_ = detail::factors_of(caller, is_whole ? dimensions_ : std::bit_floor(dimensions_));
  steps_ = is_whole ? given.rounds : 2 * given.rounds;
  signs_.resize(steps_ * window_.length());
  random_engine engine{given.seed};
  std::uint64_t word = 0;
  for (std::size_t at = 0; at < signs_.size(); ++at) {
    word = at % 64 == 0 ? engine() : word >> 1;
    signs_[at] = word % 2 == 0 ? 1 : -1;
  }
}

template <detail::real_element T>
void rotation<T>::rotate(const context& run, const matrix_view<const T>& input,
                         const matrix_view<T>& output, bool is_inverse,
                         std::span<const std::size_t> kept, T factor) const {
  if (input.cols() != dimensions_) {
    detail::fail(run.caller(), ": the length is ", input.cols(), "; it must be the dimension, ",
                 dimensions_);
  }
  detail::check_output(run.caller(), input, output, kept.empty() ? dimensions_ : kept.size());
  if (input.rows() == 0) {
    return;
  }
  const detail::rotation_steps<T> steps{
      {detail::kernels_for<T>(run.detail_isa()), window_, scaling::orthonormal},
      dimensions_,
      steps_,
      signs_.data()};
  const auto one = [&, kept, factor](const T* from, T* to, T* rotated, const context& within) {
    is_inverse ? steps.backward(from, to, within)
               : steps.forward(from, kept.empty() ? to : rotated, within);
    for (const std::size_t index : kept) {
      *to++ = rotated[index] * factor;
    }
  };
  detail::for_each_signal(input, output, kept.empty() ? 0 : dimensions_, run, one);
  if (run.has_ledger()) {
    steps.report(run, input.rows(), output.cols());
  }
}

template <detail::real_element T>
sketch<T>::sketch(const sketch_options& given)
    : rotation_{"wht::sketch", {given.dimensions, given.seed, given.rounds}} {
  detail::require_within("wht::sketch: size", given.size, 1, given.dimensions);
  factor_ = static_cast<T>(
      __builtin_sqrt(static_cast<double>(given.dimensions) / static_cast<double>(given.size)));
  random_engine engine{given.seed, 1};
  for (std::size_t index = 0; kept_.size() < given.size; ++index) {
    if (uniform_below(engine, given.dimensions - index) < given.size - kept_.size()) {
      kept_.push_back(index);
    }
  }
}

}  // namespace memwall::wht
