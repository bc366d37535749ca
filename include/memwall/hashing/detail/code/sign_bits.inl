// The scan of sign bits, by byte shuffles. A query has a
// table of 16 bytes for each 4 dimensions. Entries are below 64, so four of them add as bytes.

/// Fills the tables. The product of the query with a vector of signs is `step` x sum + `offset`.
inline hashing::detail::sign_query tabulate_query(target /*tag*/, const float* query,
                                                  std::size_t width, std::uint8_t* tables) {
  vec<float> most{};
  for (std::size_t at = 0; at < width; at += lanes<float>) {
    vec<float> size = magnitude(load(query + at));
    size += swap_lanes<1>(size);
    most = greater(most, size + swap_lanes<2>(size));
  }
  // A vector's sum must fit 15 bits, and rounding adds up to 2 to an entry.
  const auto levels = static_cast<float>(std::min<std::size_t>(63, 32'767 / (width / 4)) - 2);
  const float step = std::max(greatest_lane(most) / levels, 1e-36F);
  const float per_step = 1 / step;

  // Byte e of a table adds the magnitudes whose sign agrees with their bit of e.
  const auto entry = lane_numbers<std::uint8_t>() & 15;
  vec<std::int32_t> all{};
  for (std::size_t at = 0; at < width; at += lanes<float>) {
    const vec<std::int32_t> whole = nearest_integers(load(query + at) * per_step);
    const vec<std::int32_t> size = whole < 0 ? -whole : whole;
    all += size;
    const auto sizes = bits_as<vec<std::uint8_t>>(size);
    const auto is_negative = bits_as<vec<std::uint8_t>>(whole < 0);
    vec<std::uint8_t> table{};
#pragma GCC unroll 4
    for (unsigned bit = 0; bit < 4; ++bit) {
      const auto place = broadcast(static_cast<std::uint8_t>(4 * bit));
      const auto is_set = 0 - ((entry >> bit) & 1);
      table += look_up_bytes(sizes, place) & (look_up_bytes(is_negative, place) ^ is_set);
    }
    store(tables + (4 * at), table);
  }
  return {tables, 2 * step, -step * static_cast<float>(sum_of_lanes(all)), 1};
}

/// Sums of table entries, for the low or the high halves of the bytes of a block.
struct byte_sums {
  vec<std::uint16_t> both;  ///< The even bytes, with the odd ones 256 times over.
  vec<std::uint16_t> odd;
};

[[gnu::always_inline]] inline void add_bytes(byte_sums& sums, vec<std::uint8_t> entries) {
  sums.both += bits_as<vec<std::uint16_t>>(entries);
  sums.odd += bits_as<vec<std::uint16_t>>(entries) >> 8;
}

template <std::size_t Count, bool HasHigh>
[[gnu::always_inline]] inline void add_entries(const std::uint8_t* signs,
                                               const std::uint8_t* tables, byte_sums& low,
                                               byte_sums& high) {
  vec<std::uint8_t> lows{};
  vec<std::uint8_t> highs{};
#pragma GCC unroll 4
  for (std::size_t at = 0; at < Count * vector_bytes; at += vector_bytes) {
    const vec<std::uint8_t> both = in_register(load(signs + at));
    const vec<std::uint8_t> table = in_register(load(tables + at));
    const auto shifted = bits_as<vec<std::uint8_t>>(bits_as<vec<std::uint16_t>>(both) >> 4);
    lows += look_up_bytes(table, both & 15);
    highs += look_up_bytes(table, shifted & 15);
  }
  add_bytes(low, lows);
  if constexpr (HasHigh) {
    add_bytes(high, highs);
  }
}

/// Adds the entries of a block's `size` bytes, and fetches the block `ahead`. One that is at most
/// half full has no rows in the high halves of its bytes.
template <bool HasHigh>
[[gnu::always_inline]] inline void add_block(const std::uint8_t* signs, const std::uint8_t* tables,
                                             std::size_t size, const char* ahead, byte_sums& low,
                                             byte_sums& high) {
  std::size_t at = 0;
  for (; at + (4 * vector_bytes) <= size; at += 4 * vector_bytes) {
#pragma GCC unroll 4
    for (std::size_t line = 0; line < 4 * vector_bytes; line += 64) {
      __builtin_prefetch(ahead + at + line);
    }
    add_entries<4, HasHigh>(signs + at, tables + at, low, high);
  }
  constexpr std::size_t scales_and_biases = hashing::detail::block_bytes(0);
#pragma GCC unroll 4
  for (std::size_t line = 0; line < scales_and_biases; line += 64) {
    __builtin_prefetch(ahead + size + line);
  }
  for (; at < size; at += vector_bytes) {
    __builtin_prefetch(ahead + at);
    add_entries<1, HasHigh>(signs + at, tables + at, low, high);
  }
}

/// Adds each even 16 bytes of `a`, and then of `b`, to the 16 that follow them.
template <std::size_t... Lane>
[[gnu::always_inline]] inline vec<std::uint16_t> fold_pair(vec<std::uint16_t> a,
                                                           vec<std::uint16_t> b,
                                                           std::index_sequence<Lane...> /*lanes*/) {
  const auto left = bits_as<vec<std::int64_t>>(a);
  const auto right = bits_as<vec<std::int64_t>>(b);
  return bits_as<vec<std::uint16_t>>(pick_lanes<((Lane / 2 * 4) + (Lane % 2))...>(left, right)) +
         bits_as<vec<std::uint16_t>>(pick_lanes<((Lane / 2 * 4) + (Lane % 2) + 2)...>(left, right));
}

/// Stores the 32 sums of a block.
template <std::size_t Bytes = vector_bytes>
[[gnu::always_inline]] inline void store_sums(std::uint16_t* to, const byte_sums& low,
                                              const byte_sums& high) {
  const std::array parts{low.both - (low.odd << 8), low.odd, high.both - (high.odd << 8), high.odd};
  constexpr std::make_index_sequence<Bytes / 8> words;
  if constexpr (Bytes == 16) {
    std::memcpy(to, parts.data(), sizeof parts);
  } else if constexpr (Bytes == 32) {
    store(to, fold_pair(parts[0], parts[1], words));
    store(to + 16, fold_pair(parts[2], parts[3], words));
  } else {
    store(to, fold_pair(fold_pair(parts[0], parts[1], words), fold_pair(parts[2], parts[3], words),
                        words));
  }
}

/// Sets the `bounds` of `count` vectors, with room for whole blocks. Lists in `passed` the blocks
/// that have any above `floor`, and returns their number. It ends by fetching from `next`.
///
/// A mispredicted branch on a block's bounds would stop the next block from overlapping them.
inline std::size_t scan_signs(target /*tag*/, const char* blocks, const char* next,
                              std::size_t count, std::size_t width,
                              hashing::detail::sign_query query, float floor, float* bounds,
                              hashing::detail::block_mask* passed) {
  using hashing::detail::block_bytes, hashing::detail::block_rows;
  const std::size_t lead = divide_up(3000, block_bytes(width));  // In blocks.
  const std::size_t size = 4 * width;
  hashing::detail::block_mask* end = passed;
  for (std::uint32_t first = 0; first < count; first += block_rows) {
    const auto* const signs = reinterpret_cast<const std::uint8_t*>(blocks);
    const char* const ahead = first + (lead * block_rows) < count
                                  ? blocks + (lead * block_bytes(width))
                                  : std::exchange(next, next + block_bytes(width));
    byte_sums low{};
    byte_sums high{};
    if (count - first > block_rows / 2) {
      add_block<true>(signs, query.tables, size, ahead, low, high);
    } else {
      add_block<false>(signs, query.tables, size, ahead, low, high);
    }
    std::array<std::uint16_t, block_rows> sums;
    store_sums(sums.data(), low, high);

    const auto* const scales = reinterpret_cast<const float*>(blocks + size);
    std::uint32_t above = 0;
#pragma GCC unroll 8
    for (std::size_t row = 0; row < block_rows; row += lanes<float>) {
      const vec<float> sum = convert<float>(load_widened<std::int32_t>(&sums[row]));
      const vec<float> bound =
          multiply_add(multiply_add(sum, broadcast(query.step), broadcast(query.offset)),
                       load(scales + row), load(scales + block_rows + row) * query.weight);
      store(bounds + first + row, bound);
      above |= mask_of(bound > floor) << row;
    }
    *end = {first, above};
    end += above != 0 ? 1 : 0;
    blocks += block_bytes(width);
  }
  return static_cast<std::size_t>(end - passed);
}

/// Lists the rows of `masks` that are below `count`, and returns their number. `rows` needs room
/// for whole blocks, and 16 more.
inline std::size_t list_rows(target /*tag*/, std::span<const hashing::detail::block_mask> masks,
                             std::size_t count, std::uint32_t* rows) {
  using hashing::detail::block_rows;
  std::uint32_t* end = rows;
  for (const auto [first, bits] : masks) {
    const std::uint32_t used = count - first < block_rows ? (1U << (count - first)) - 1 : ~0U;
    end = append_set_bits<block_rows>(bits & used, first, end);
  }
  return static_cast<std::size_t>(end - rows);
}
