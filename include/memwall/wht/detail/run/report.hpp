#pragma once

#include <algorithm>
#include <bit>
#include <memwall/hardware/context.hpp>
#include <memwall/wht/detail/run/walk.hpp>

namespace memwall::wht::detail {

/// Tells the ledger of the sweeps over signals of `size` elements in all. The first reads them all,
/// the last writes them all, and each other reads what the one before wrote, within a working set.
template <class T>
struct sweep_reporter {
  const context& run;
  std::size_t size;

  [[nodiscard]] bytes all() const noexcept { return bytes{size * sizeof(T)}; }
  void read_all() const { run.read(place::in_working_set(all()), all()); }
  void write_all() const { run.write(place::in_working_set(all()), all()); }
  void compute(std::size_t per_element) const {
    run.compute(memwall::detail::host_processor, size * per_element);
  }

  /// One more sweep, which starts within `elements` of where the last one wrote.
  void sweep_within(std::size_t elements) const {
    const std::size_t resident =
        std::max(elements * sizeof(T), std::min(size * sizeof(T), group_bytes));
    run.write(memwall::detail::working_set_of(resident), all(), all().count() / resident);
    run.read(memwall::detail::working_set_of(resident), all(), all().count() / resident);
  }

  void sweeps_between_children(const node* top, unsigned level) const {
    const std::size_t width = std::min(std::size_t{1} << level, host_grain<T>.strip);
    for (const node* child = top + 1; child != top + top->span; child += child->span) {
      if (child != top + 1) {
        sweep_within(width << top->bits);
      }
      sweeps_between_children(child, level);
      level += child->bits;
    }
  }

  /// The sweeps after the first. Without a formula they are those of 256-bit vectors, whatever the
  /// instruction set, so that modelled figures do not depend on the host.
  void transform(length_factors length, const formula* tree = nullptr) const {
    constexpr auto row_bits = static_cast<unsigned>(std::countr_zero(sizeof(T)));
    const formula usual = radix_8_formula(length.bits, first_leaf_bits(5 - row_bits), row_bits);
    sweeps_between_children(root_of(tree != nullptr ? *tree : usual), 0);
    compute(length.bits);
    if (length.base > 1) {
      sweep_within(length.length());
      compute((length.base / 4) + 2);
    }
  }
};

template <class T>
void report_transforms(const context& run, std::size_t count, length_factors size, options how,
                       const formula* tree) {
  if (count == 0 || !run.has_ledger()) {
    return;
  }
  const sweep_reporter<T> sweeps{run, count * size.length()};
  sweeps.read_all();
  sweeps.transform(size, tree);
  sweeps.compute(how.scale == scaling::none ? 0 : 1);
  if (how.order != ordering::natural) {
    sweeps.sweep_within(size.length());
  }
  if (how.order == ordering::sequency) {
    sweeps.sweep_within(size.length());
  }
  sweeps.write_all();
}

}  // namespace memwall::wht::detail
