#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstring>
#include <memwall/core/execution.hpp>
#include <memwall/hardware/detail/parallel_blocks.hpp>
#include <memwall/wht/detail/kernel_set.hpp>
#include <memwall/wht/detail/leaf_runner.hpp>
#include <memwall/wht/detail/walk.hpp>
#include <memwall/wht/length.hpp>
#include <type_traits>

namespace memwall::wht::detail {

/// What a thread takes at a time. It outlasts the taking, and stays in L2 between its steps.
inline constexpr std::size_t share_bytes = std::size_t{1} << 16;

/// Who shares some work.
template <class Execution>
struct team {
  static constexpr bool is_alone = std::is_same_v<std::remove_const_t<Execution>, sequential>;

  Execution& execution;
  std::size_t workers = 1;

  /// Calls `body(block)` for each `share` of `count` items.
  template <class Body>
  void share_out(std::size_t count, std::size_t share, const Body& body) const {
    if constexpr (is_alone) {
      for (std::size_t first = 0; first < count; first += share) {
        body(memwall::detail::block{first, std::min(share, count - first), 0});
      }
    } else {
      memwall::detail::parallel_blocks(execution, workers, count, share, body);
    }
  }
};

inline constexpr sequential calling_thread{};
inline constexpr team<const sequential> alone{calling_thread};

/// The transform of one length in natural order: a formula, and then any Paley matrix.
template <class T>
class transformer {
 public:
  /// `tree` is for contiguous signals, and outlives this. Null takes the default.
  transformer(const kernel_set<T>& kernels, length_factors size,
              const formula* tree = nullptr) noexcept
      : kernels_{&kernels},
        tree_{tree != nullptr ? tree : &(*kernels.defaults)[size.bits]},
        size_{size},
        is_small_{tree == nullptr && is_small<T>(size.length())} {}

  void scale_by(T factor) noexcept { factor_ = factor; }
  [[nodiscard]] length_factors size() const noexcept { return size_; }

  /// `count` signals, end to end. A team of several takes one signal at a time.
  template <class Team>
  void contiguous(const operands<T>& data, std::size_t count, const Team& crew) const {
    if (count == 1 && is_small_) {
      run_small(*kernels_, {data.from, data.to, data.readable, data.signs, factor_}, size_.bits);
      return;
    }
    run(*tree_, data, contiguous_call(size_.bits, count * size_.base), crew);
    if (size_.base > 1) {
      const std::size_t part = std::size_t{1} << size_.bits;
      paley(data.to, {0, part, part, count, size_.length()}, crew);
    }
  }

  /// `width` signals that lie side by side, their elements `stride` apart.
  template <class Team>
  void side_by_side(T* first, std::size_t stride, std::size_t width, const Team& crew) const {
    const std::size_t row_bytes = std::min(width * sizeof(T), strip_bytes);
    const auto row_bits = static_cast<unsigned>(std::bit_width(row_bytes - 1));
    const call signals{0, stride, width, size_.base, stride << size_.bits};
    if (size_.bits > 0) {
      run(rule_formula(size_.bits, pass_bits, row_bits), {.to = first}, signals, crew);
    }
    if (size_.base > 1) {
      const std::size_t rows = std::size_t{1} << size_.bits;
      const std::size_t part = stride * rows;
      paley(first, width == stride ? call{0, part, part} : call{0, part, width, rows, stride},
            crew);
    }
  }

 private:
  template <class Team>
  void run(const formula& tree, operands<T> data, const call& whole, const Team& crew) const {
    data.factor = size_.base == 1 ? factor_ : T{1};
    if constexpr (!Team::is_alone) {
      if (crew.workers > 1 && whole.blocks == 1 && !tree.is_leaf()) {
        run_children(tree, data, whole, crew);
      } else {
        run_shared(root_of(tree), 0, tree.bits(), data, {.first = whole}, crew);
      }
    } else {
      leaf_runner<T> leaves{*kernels_, tree.bits(), data};
      walk(root_of(tree), 0, whole, host_grain<T>, leaves);
    }
  }

  /// The calls of one child are independent, and each child waits for the one before.
  template <class Team>
  void run_children(const formula& tree, const operands<T>& data, const call& whole,
                    const Team& crew) const {
    unsigned done = 0;
    for (const node* child = root_of(tree) + 1; done < tree.bits(); child += child->span) {
      run_shared(child, done, tree.bits(), data, child_calls(whole, tree.bits(), done, child->bits),
                 crew);
      done += child->bits;
    }
  }

  template <class Team>
  void run_shared(const node* top, unsigned level, unsigned all_bits, const operands<T>& data,
                  const call_series& calls, const Team& crew) const {
    share_pieces(calls, top->bits, crew, [&](const call& piece) {
      leaf_runner<T> leaves{*kernels_, all_bits, data};
      walk(top, level, piece, host_grain<T>, leaves);
    });
  }

  /// Calls `body` for each piece of `calls`, whose columns have about 2^bits elements.
  template <class Team, class Body>
  static void share_pieces(const call_series& calls, unsigned bits, const Team& crew,
                           const Body& body) {
    const pieces cut{calls.first, bits, host_grain<T>};
    const std::size_t each = cut.runs() * cut.strips();
    const call first = cut.at(0, 0);
    const std::size_t piece_bytes = (first.blocks * first.width * sizeof(T)) << bits;
    crew.share_out(calls.count * each, std::max<std::size_t>(share_bytes / piece_bytes, 1),
                   [&](memwall::detail::block part) {
                     for (std::size_t at = part.first; at < part.end(); ++at) {
                       body(cut.at(at % each / cut.strips(), at % cut.strips())
                                .shifted(at / each * calls.step));
                     }
                   });
  }

  template <class Team>
  void paley(T* data, const call& where, const Team& crew) const {
    if constexpr (Team::is_alone) {
      paley_columns(data, where);
    } else {
      share_pieces({.first = where}, 4, crew,
                   [&](const call& piece) { paley_columns(data, piece); });
    }
  }

  void paley_columns(T* data, const call& where) const {
    const fused<T> also{.factor = factor_, .scales = factor_ != 1};
    const auto pick = [which = (size_.base - 12) / 8](const column_kernels<T>& set) {
      return set.paley[which];
    };
    run_columns(*kernels_, data, where, also, pick);
  }

  const kernel_set<T>* kernels_;
  const formula* tree_;
  length_factors size_;
  bool is_small_;
  T factor_ = 1;
};

}  // namespace memwall::wht::detail
