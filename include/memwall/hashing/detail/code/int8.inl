// Vectors as int8, and queries as int16. A `width` is a multiple of `most_float_lanes`.

/// For values below 2^22. Adding 1.5 x 2^23 leaves the integer in the low bits.
[[gnu::always_inline]] inline vec<std::int32_t> nearest_integers(vec<float> value) {
  return bits_as<vec<std::int32_t>>(rounded(value) + 0x1.8p23F) - 0x4B40'0000;
}

/// Quantises `vector` - `centre` to `code`, and writes a bit to `signs` for each that is positive.
inline hashing::detail::residual_sums encode_residual(target /*tag*/, const float* vector,
                                                      const float* centre, const float* anchor,
                                                      std::size_t width, std::int8_t* code,
                                                      std::uint16_t* signs) {
  vec<float> square{};
  vec<float> size{};
  vec<float> most{};
  vec<float> along{};
  for (std::size_t at = 0; at < width; at += lanes<float>) {
    const vec<float> residual = load(vector + at) - load(centre + at);
    square = multiply_add(residual, residual, square);
    size += magnitude(residual);
    most = greater(most, magnitude(residual));
    along = multiply_add(residual, load(anchor + at), along);
  }
  const float step = std::max(greatest_lane(most) / 127, 1e-36F);
  const float per_step = 1 / step;
  vec<float> along_signs{};
  vec<float> along_int8{};
  for (std::size_t first = 0; first < width; first += 16) {
    std::uint32_t positive = 0;
#pragma GCC unroll 4
    for (std::size_t lane = 0; lane < 16; lane += lanes<float>) {
      const vec<float> residual = load(vector + first + lane) - load(centre + first + lane);
      const vec<float> weight = load(anchor + first + lane);
      const vec<std::int32_t> whole = nearest_integers(residual * per_step);
      store(code + first + lane, convert<std::int8_t>(convert<std::int16_t>(whole)));
      along_int8 = multiply_add(convert<float>(whole), weight, along_int8);
      along_signs += residual > 0 ? weight : -weight;
      positive |= mask_of(residual > 0) << lane;
    }
    signs[first / 16] = static_cast<std::uint16_t>(positive);
  }
  return {sum_of_lanes(square), sum_of_lanes(size),        step,
          sum_of_lanes(along),  sum_of_lanes(along_signs), sum_of_lanes(along_int8)};
}

inline void add_int8(target /*tag*/, const std::int8_t* code, float step, float* to,
                     std::size_t width) {
  for (std::size_t at = 0; at < width; at += lanes<float>) {
    store(to + at,
          load(to + at) + rounded(convert<float>(load_widened<std::int32_t>(code + at)) * step));
  }
}

/// Returns the step, which is so long that no product with an int8 vector overflows 32 bits.
inline float quantise_query(target tag, const float* query, std::size_t width, std::int16_t* to) {
  vec<float> size{};
  for (std::size_t at = 0; at < width; at += lanes<float>) {
    size += magnitude(load(query + at));
  }
  const auto most = std::bit_cast<float>(greatest_bits(tag, query, width));
  // Rounding at most doubles a magnitude.
  const float step = std::max({most / 32'000, sum_of_lanes(size) / 8e6F, 1e-36F});
  const float per_step = 1 / step;
  for (std::size_t at = 0; at < width; at += lanes<float>) {
    store(to + at, convert<std::int16_t>(nearest_integers(load(query + at) * per_step)));
  }
  return step;
}

/// The products of four rows with a query. It reads up to 16 elements beyond the width of each,
/// where the query must have zeros.
template <bool Fused>
[[gnu::always_inline]] inline vec<float, 4> four_int8_products(const std::int8_t* const* rows,
                                                               const std::int16_t* query,
                                                               std::size_t width) {
  std::array<vec<std::int32_t>, 4> sums{};
  for (std::size_t at = 0; at < width; at += lanes<std::int16_t>) {
    const vec<std::int16_t> part = load(query + at);
#pragma GCC unroll 4
    for (std::size_t row = 0; row < 4; ++row) {
      sums[row] =
          add_pair_products<Fused>(sums[row], load_widened<std::int16_t>(rows[row] + at), part);
    }
  }
  return convert<float>(sums_of_lanes(sums[0], sums[1], sums[2], sums[3]));
}

inline void int8_products(target /*tag*/, const std::array<const std::int8_t*, 4>& rows,
                          const std::int16_t* query, std::size_t width, float* products) {
  store(products, four_int8_products<false>(rows.data(), query, width));
}

/// For `count` rows that follow one another, which is a multiple of 4.
inline void int8_products(target /*tag*/, const std::int8_t* row, std::size_t count,
                          const std::int16_t* query, std::size_t width, float* products) {
  const bool is_fused = vector_bytes == 64 && has_fused_pairs();
  for (std::size_t at = 0; at < count; at += 4, row += 4 * width) {
    const std::array rows{row, row + width, row + (2 * width), row + (3 * width)};
    store(products + at, is_fused ? four_int8_products<true>(rows.data(), query, width)
                                  : four_int8_products<false>(rows.data(), query, width));
  }
}
