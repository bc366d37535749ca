// Which kernels are compiled. The default formulas need only the small ones.

template <class T, bool Halves, bool OneLane, std::size_t... Bits>
constexpr wht::detail::column_kernels<T> make_column_kernels(std::index_sequence<Bits...> /*all*/) {
  wht::detail::column_kernels<T> set{.lanes = OneLane ? 1 : lanes<T>};
  ((set.passes[Bits + 1] = wht_pass<T, Bits + 1, Halves, OneLane>), ...);
  if constexpr (Halves) {
    using wht::detail::dividing_paley_pass;
    set.paley = {dividing_paley_pass<T, 12>, dividing_paley_pass<T, 20>,
                 dividing_paley_pass<T, 28>};
  } else if constexpr (OneLane) {
    set.paley = {padded_paley_pass<T, 12>, padded_paley_pass<T, 20>, padded_paley_pass<T, 28>};
  } else {
    set.paley = {paley_pass<T, 12>, paley_pass<T, 20>, paley_pass<T, 28>};
  }
  return set;
}

template <class T, bool Halves, bool OneLane, unsigned MostBits>
inline constexpr auto column_kernels_of =
    make_column_kernels<T, Halves, OneLane>(std::make_index_sequence<MostBits>{});

/// Adds the leaf of the levels from `First` up to `Last`, and every later one that is needed.
template <class T, bool Halves, bool AnyFormula, unsigned First = 0, unsigned Last = 0>
constexpr void add_leaves(wht::detail::kernel_set<T>& set) {
  constexpr unsigned most_bits =
      AnyFormula ? wht::max_leaf_bits : wht::detail::first_leaf_bits(lane_bits<T>);
  set.leaves[First][Last] = wht_leaves<T, First, Last, Halves>;
  if constexpr (Last < (First == 0 ? most_bits : lane_bits<T>)) {
    add_leaves<T, Halves, AnyFormula, First, Last + 1>(set);
  } else if constexpr (AnyFormula && First + 1 < lane_bits<T>) {
    add_leaves<T, Halves, AnyFormula, First + 1, First + 2>(set);
  }
}

template <class T, bool Halves, bool AnyFormula>
constexpr wht::detail::kernel_set<T> make_kernel_set() {
  constexpr unsigned most_bits = AnyFormula ? wht::max_leaf_bits : wht::detail::pass_bits;
  wht::detail::kernel_set<T> set{
      .lane_bits = lane_bits<T>,
      .first_bits = wht::detail::first_leaf_bits(lane_bits<T>),
      .columns = {&column_kernels_of<T, Halves, false, most_bits>,
                  &baseline::column_kernels_of<T, Halves, false, most_bits>,
                  &baseline::column_kernels_of<T, Halves, true, wht::detail::pass_bits>},
      .defaults = &wht::detail::default_formulas<lane_bits<T>, sizeof(T)>};
  add_leaves<T, Halves, AnyFormula>(set);
  return set;
}

template <class T, bool Halves, bool AnyFormula>
inline constexpr auto kernel_set_of = make_kernel_set<T, Halves, AnyFormula>();

template <class T, bool Halves, bool AnyFormula>
constexpr const wht::detail::kernel_set<T>* wht_kernels(
    target /*tag*/, wht::detail::kernel_choice<T, Halves, AnyFormula> /*which*/) {
  return &kernel_set_of<T, Halves, AnyFormula>;
}
