// The kernels of batches.hpp. They take apart an access's word themselves.

[[gnu::always_inline]] inline vec<std::uint64_t> load_accesses(const tracing::access* first) {
  return reinterpret_cast<const unaligned<vec<std::uint64_t>>*>(first)->value;
}

inline tracing::batch_totals decode_accesses(target /*tag*/, std::span<const tracing::access> batch,
                                             tracing::extent hull, int block_bits,
                                             cache_entry* entries) {
  constexpr std::size_t width = lanes<std::uint64_t>;
  // By an access's form: the bytes loaded, and from bit 32 those stored.
  static constexpr std::array<std::uint64_t, 8> sizes{1, 1ULL << 32, 2, 2ULL << 32,
                                                      4, 4ULL << 32, 8, 8ULL << 32};
  const std::uint64_t last = hull.first + hull.size - 1;
  std::uint64_t sum = 0;
  vec<std::uint64_t> sums{};
  vec<std::uint64_t> signs{};
  std::size_t at = 0;
#pragma GCC unroll 2
  for (; at + width <= batch.size(); at += width) {
    const vec<std::uint64_t> words = load_accesses(&batch[at]);
    if constexpr (width >= 4) {
      sums += broadcast(std::uint64_t{1}) << (((words >> 1) & 3) + ((words & 1) << 5));
    } else {  // SSE2 shifts all lanes alike.
      sum += sizes[batch[at].form()] + sizes[batch[at + 1].form()];
    }
    signs |= ((words >> 3) - hull.first) | (last - (words >> 3));
    store(entries + at, (((words >> (3 + block_bits)) + 1) << 1) | (words & 1));
  }
  sum += sum_of_lanes(sums);
  std::uint64_t outside = any_lane(signs >> 63) ? ~std::uint64_t{0} : 0;  // Its sign.
  for (; at < batch.size(); ++at) {
    const tracing::access each = batch[at];
    entries[at] = entry_of(each.address() >> block_bits, each.writes());
    sum += sizes[each.form()];
    outside |= (each.address() - hull.first) | (last - each.address());
  }
  return {sum & 0xFFFFFFFF, sum >> 32, outside >> 63 != 0};
}

/// `flags` are 0 or 1. SSE2 has no least of unsigned lanes.
[[gnu::always_inline]] inline void lower_to(vec<std::uint32_t>& flags, vec<std::uint32_t> values) {
  if constexpr (vector_bytes > 16) {
    flags = minimum(flags, values);
  } else {
    flags &= ~bits_as<vec<std::uint32_t>>(values == 0);
  }
}

/// Puts the lines of `missed` at `lines`, which follow the earlier ones. It takes whole vectors.
inline void mark_lone_lines(target /*tag*/, const cache_entry* missed, std::size_t count,
                            std::uint32_t* lines, std::uint32_t* are_lone) {
  constexpr std::size_t width = lanes<std::uint32_t>;
  for (std::size_t at = 0; at < count; at += width / 2) {
    store(lines + at,
          __builtin_convertvector(load(missed + at) >> 1, vec<std::uint32_t, width / 2>));
  }
  for (std::size_t at = 0; at < count; at += width) {
    const vec<std::uint32_t> above = load(lines + at) + 1;
    const vec<std::uint32_t> one = broadcast(1U);
    std::array<vec<std::uint32_t>, 4> least{one, one, one, one};
#pragma GCC unroll 32
    for (std::size_t back = 0; back < tracing::followed_streams; ++back) {
      lower_to(least[back % 4], (above - load(lines + at - back - 1)) & ~2U);
    }
    store(are_lone + at, least[0] & least[1] & least[2] & least[3]);
  }
}

inline std::size_t list_low_hashes(target /*tag*/, std::span<const tracing::access> batch,
                                   int line_bits, std::uint64_t highest, std::uint32_t* listed) {
  constexpr std::uint32_t width = lanes<std::uint64_t>;
  std::uint32_t* end = listed;
  std::uint32_t at = 0;
  if constexpr (width >= 4) {
    for (; at + 16 <= batch.size(); at += 16) {
      std::uint32_t are_low = 0;
#pragma GCC unroll 4
      for (std::uint32_t part = 0; part < 16; part += width) {
        const vec<std::uint64_t> lines = load_accesses(&batch[at + part]) >> (3 + line_bits);
        are_low |= mask_of(lines * tracing::golden_ratio <= highest) << part;
      }
      end = append_set_bits<16>(are_low, at, end);
    }
  }
#pragma GCC unroll 4
  for (; at < batch.size(); ++at) {
    *end = at;
    end += (batch[at].address() >> line_bits) * tracing::golden_ratio <= highest ? 1 : 0;
  }
  return static_cast<std::size_t>(end - listed);
}
