// An `any_exchanger` on vectors, with no branch on the way that holds a block.

/// Bit i says whether lane i of `held` has the block of `wanted`.
[[gnu::always_inline]] inline std::uint32_t lanes_with(vec<cache_entry> held, cache_entry wanted) {
#if MEMWALL_DETAIL_VECTOR_BITS == 512 && !defined(MEMWALL_DETAIL_VECTOR_IS_LOWERED)
  // GCC would turn the comparison's mask into a vector, and back.
  return __builtin_ia32_ucmpq512_mask(bits_as<vec<long long>>(held ^ wanted), broadcast(2LL), 1,
                                      0xFF);
#else
  return mask_of((held ^ wanted) >> 1 == 0);
#endif
}

/// For `sets` whose stride is `Stride`.
template <std::size_t Stride>
struct set_exchanger {
  static constexpr std::size_t width = lanes<cache_entry>;
  static constexpr std::size_t parts = Stride / width;
  using entries = vec<cache_entry>;

  lru_cache::plain_sets sets;

  [[nodiscard]] cache_entry* set_of(cache_entry wanted) const noexcept {
    return sets.entries + ((wanted & sets.mask) * (Stride / 2));
  }

  [[nodiscard]] bool is_idle(cache_entry wanted) const noexcept {
    return lru_cache::is_unchanged_by(*set_of(wanted), wanted);
  }

  bool operator()(cache_entry wanted, cache_entry& victim) const noexcept {
    cache_entry* const newest = set_of(wanted);
    if constexpr (width < 4) {
      victim = lru_cache::exchange_in(newest, sets.ways, wanted);
      return is_same_block(victim, wanted);
    } else {
      std::array<entries, parts> held;
      std::uint32_t matches = 0;
#pragma GCC unroll 4
      for (std::size_t part = 0; part < parts; ++part) {
        held[part] = load(newest + (part * width));
        matches |= lanes_with(held[part], wanted) << (part * width);
      }
      if (matches == 0) {
        victim = newest[sets.ways - 1];
        push(newest, held, broadcast(wanted), sets.ways - 1);
        return false;
      }
      const std::size_t way = static_cast<unsigned>(__builtin_ctz(matches));
      push(newest, held, broadcast(newest[way]) | wanted, way);
      return true;
    }
  }

  static std::size_t after_repeats(std::span<const cache_entry> batch, std::size_t at,
                                   std::size_t period) noexcept {
    if constexpr (width >= 4) {
      for (std::size_t next = at; next + width <= batch.size(); next += width) {
        if (const std::uint32_t changes =
                mask_of(load(&batch[next]) != load(&batch[next - period]));
            changes != 0) {
          const auto alike = static_cast<std::uint32_t>(next - at) +
                             static_cast<std::uint32_t>(__builtin_ctz(changes));
          return at + alike - (alike % static_cast<std::uint32_t>(period));
        }
      }
    }
    return any_exchanger::after_repeats(batch, at, period);
  }

  /// Puts `first` before the ways of `held`, which move up by one as far as way `last`.
  [[gnu::always_inline]] static void push(cache_entry* newest,
                                          const std::array<entries, parts>& held, entries first,
                                          std::size_t last) noexcept {
    const auto end = broadcast(static_cast<std::int64_t>(last));
#pragma GCC unroll 4
    for (std::size_t part = 0; part < parts; ++part) {
      const entries moved = moved_up(part == 0 ? first : held[part - 1], held[part],
                                     std::make_index_sequence<width>{});
      const auto ways = lane_numbers<std::int64_t>() + static_cast<std::int64_t>(part * width);
      store(newest + (part * width), ways > end ? held[part] : moved);
    }
  }

  template <std::size_t... Lane>
  [[gnu::always_inline]] static entries moved_up(entries below, entries own,
                                                 std::index_sequence<Lane...> /*lanes*/) noexcept {
    return pick_lanes<(Lane + width - 1)...>(below, own);
  }
};

/// `body` is inlined here, and so is compiled for this target.
template <std::size_t Stride, class Body>
[[gnu::flatten]] auto with_sets(lru_cache::plain_sets sets, const Body& body) {
  return body(set_exchanger<Stride>{sets});
}

template <class Body>
auto with_sets(target /*tag*/, lru_cache::plain_sets sets, const Body& body) {
  return sets.ways <= 8 ? with_sets<8>(sets, body) : with_sets<16>(sets, body);
}
