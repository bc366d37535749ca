// `walk`, for a formula that is known to the compiler: the tree becomes nested loops with constant
// strides, around inlined leaves.

/// The levels from `First` up to `Last`, on the columns of `where`.
template <class T, unsigned First, unsigned Last>
[[gnu::always_inline]] inline void compiled_leaf(T* data, wht::detail::call where) {
  T* const first = data + where.offset;
  const wht::detail::fused<T> also{.ahead = reinterpret_cast<std::uintptr_t>(first)};
  if constexpr (First >= lane_bits<T>) {
    where.stride = std::size_t{1} << First;
    pass_inline<T, Last - First, false, false>(data, where, also);
  } else if constexpr (First == 0 || Last <= lane_bits<T>) {
    leaves_inline<T, First, Last, false>(first, first, where.blocks * where.step, also);
  } else {
    compiled_leaf<T, First, lane_bits<T>>(data, where);
    where.width = lanes<T>;
    compiled_leaf<T, lane_bits<T>, Last>(data, where);
  }
}

/// The node at index `Node` of the tree, whose first level is `Level`.
template <class T, wht::formula Tree, std::size_t Node, unsigned Level>
void compiled_node(T* data, wht::detail::call whole);

/// The children of `Node` from `Child` on, which follows `Done` of its bits.
template <class T, wht::formula Tree, std::size_t Node, unsigned Level, std::size_t Child,
          unsigned Done>
[[gnu::always_inline]] inline void compiled_children(T* data, wht::detail::call piece) {
  constexpr unsigned all = Tree.detail_nodes[Node].bits;
  if constexpr (Done < all) {
    constexpr wht::detail::node child = Tree.detail_nodes[Child];
    const auto calls = wht::detail::child_calls(piece, all, Done, child.bits);
    for (std::size_t index = 0; index < calls.count; ++index) {
      compiled_node<T, Tree, Child, Level + Done>(data, calls.first.shifted(index * calls.step));
    }
    compiled_children<T, Tree, Node, Level, Child + child.span, Done + child.bits>(data, piece);
  }
}

template <class T, wht::formula Tree, std::size_t Node, unsigned Level>
void compiled_node(T* data, wht::detail::call whole) {
  constexpr wht::detail::node top = Tree.detail_nodes[Node];
  if constexpr (top.is_leaf()) {
    compiled_leaf<T, Level, Level + top.bits>(data, whole);
  } else {
    const wht::detail::pieces cut{whole, top.bits, wht::detail::host_grain<T>};
    for (std::size_t run = 0; run < cut.runs(); ++run) {
      for (std::size_t strip = 0; strip < cut.strips(); ++strip) {
        compiled_children<T, Tree, Node, Level, Node + 1, 0>(data, cut.at(run, strip));
      }
    }
  }
}

template <class T, wht::formula Tree>
[[gnu::flatten]] void compiled_wht(target /*tag*/, T* data,
                                   wht::detail::formula_tag<Tree> /*which*/) {
  if constexpr (Tree.length() >= lanes<T>) {
    compiled_node<T, Tree, 0, 0>(data, wht::detail::contiguous_call(Tree.bits()));
  } else {
    std::array<T, lanes<T>> padded{};
    std::memcpy(padded.data(), data, Tree.length() * sizeof(T));
    leaves_inline<T, 0, Tree.bits(), false>(padded.data(), padded.data(), lanes<T>, {});
    std::memcpy(data, padded.data(), Tree.length() * sizeof(T));
  }
}
