#pragma once

#include <algorithm>
#include <memwall/wht/simulated_cost.hpp>

namespace memwall::wht {
namespace detail {

/// Writes a tree whose last leaf runs as that of `top` does. All else is merged into false leaves.
inline void copy_last_leaf(tree_writer& writer, const node* top) {
  const std::size_t at = writer.open(top->bits);
  if (!top->is_leaf()) {
    const node* last = top + 1;
    while (last + last->span != top + top->span) {
      last += last->span;
    }
    writer.close(writer.open(top->bits - last->bits));
    copy_last_leaf(writer, last);
  }
  writer.close(at);
}

}  // namespace detail

/// Every line that a leaf reads was touched in the same piece of its common parent, so its misses
/// depend on nothing outside that piece. Within it they depend on the child that holds the leaf,
/// and on the order in which the child before wrote last. Only that much is simulated, once.
MEMWALL_DECL double simulated_cost::misses_at(const formula& tree, unsigned start) {
  detail::require_within("wht::simulated_cost: the formula's bits", tree.bits(), 0, 30);
  const node* top = detail::root_of(tree);
  call whole = detail::contiguous_call(tree.bits());
  if (start == 0) {
    return cold_misses(top);
  }
  for (;;) {
    const call piece = detail::pieces{whole, top->bits, detail::grain_of(pattern_)}.at(0, 0);
    const node* child = top + 1;
    unsigned done = 0;
    for (; done + child->bits < start; child += child->span) {
      done += child->bits;
    }
    if (done + child->bits == start) {
      return misses_after(piece, top->bits, done, child);
    }
    whole = detail::child_calls(piece, top->bits, done, child->bits).first;
    start -= done;
    top = child;
  }
}

/// The first leaf of all reads each line for the first time, and may lose it before writing.
MEMWALL_DECL double simulated_cost::cold_misses(const node* top) {
  const std::size_t period =
      std::min(std::size_t{1} << top->bits,
               std::max(detail::lanes_in(pattern_), std::size_t{1} << line_bits_));
  while (!top->is_leaf()) {
    ++top;
  }
  const call sweep =
      detail::contiguous_call(top->bits, std::max<std::size_t>(period >> top->bits, 1));
  static_cast<void>(cache_.drain());
  return static_cast<double>(run_leaf(top->bits, sweep, true)) /
         static_cast<double>(sweep.blocks << top->bits);
}

MEMWALL_DECL double simulated_cost::misses_after(const call& piece, unsigned all, unsigned done,
                                                 const node* before) {
  const node* const holder = before + before->span;
  detail::tree_writer last;
  detail::copy_last_leaf(last, before);
  std::vector<std::size_t> key{piece.stride, piece.width, piece.blocks, all, done};
  for (const node* top : {detail::root_of(last.tree()), holder}) {
    for (const node* at = top; at != top + top->span; ++at) {
      key.push_back((std::size_t{at->span} << 8) | at->bits);
    }
  }
  if (const auto found = known_.find(key); found != known_.end()) {
    return found->second;
  }

  const auto run_child = [&](const node* child, unsigned after, auto visit) {
    const detail::call_series calls = detail::child_calls(piece, all, after, child->bits);
    for (std::size_t index = 0; index < calls.count; ++index) {
      detail::walk(child, 0, calls.first.shifted(index * calls.step), detail::grain_of(pattern_),
                   visit);
    }
  };
  run_child(detail::root_of(last.tree()), done,
            [&](unsigned level, unsigned bits, const call& where) {
              if (level + bits == before->bits) {
                run_leaf(bits, where, false);
              }
            });
  std::uint64_t misses = 0;
  run_child(holder, done + before->bits, [&](unsigned level, unsigned bits, const call& where) {
    const std::uint64_t own = run_leaf(bits, where, true);
    misses += level == 0 ? own : 0;
  });
  const std::size_t elements = (piece.blocks * piece.width) << all;
  return known_[key] = static_cast<double>(misses) / static_cast<double>(elements);
}

/// Returns the misses. A leaf whose stride is within a vector sweeps whole vectors.
MEMWALL_DECL std::uint64_t simulated_cost::run_leaf(unsigned bits, call where, bool reads) {
  const std::size_t lanes = detail::lanes_in(pattern_);
  std::size_t rows = std::size_t{1} << bits;
  if (where.stride < lanes) {
    const std::size_t step = std::max(where.step, lanes);
    rows = step / lanes;
    where = {where.offset, lanes, lanes, std::max<std::size_t>(where.blocks * where.step / step, 1),
             step};
  }
  const std::uint64_t element = pattern_.element.count();
  const std::uint64_t lines = std::max<std::uint64_t>(pattern_.vector.count() >> line_bits_, 1);
  std::uint64_t misses = 0;
  for (std::size_t block = 0; block < where.blocks; ++block) {
    for (std::size_t column = 0; column < where.width; column += lanes) {
      const std::size_t first = where.offset + (block * where.step) + column;
      for (std::size_t access = reads ? 0 : rows; access < 2 * rows; ++access) {
        const std::uint64_t line =
            ((first + ((access & (rows - 1)) * where.stride)) * element) >> line_bits_;
        for (std::uint64_t part = 0; part < lines; ++part) {
          misses += cache_.touch(line + part, false).hit ? 0U : 1U;
        }
      }
    }
  }
  return misses;
}

}  // namespace memwall::wht
