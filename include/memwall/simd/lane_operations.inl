// Roots, masks, widening and integer products: what the compilers' vector operators lack, or do in
// several instructions where one would serve.

#if !defined(__x86_64__) || defined(MEMWALL_DETAIL_VECTOR_IS_LOWERED)
#define MEMWALL_DETAIL_X86_BITS 0
#else
#define MEMWALL_DETAIL_X86_BITS MEMWALL_DETAIL_VECTOR_BITS
#endif
#if defined(__aarch64__) && !defined(MEMWALL_DETAIL_VECTOR_IS_LOWERED)
#define MEMWALL_DETAIL_IS_NEON 1
#else
#define MEMWALL_DETAIL_IS_NEON 0
#endif

// x86 is reached by the compilers' built-ins, because <immintrin.h> takes half a second to compile.
// Where only GCC needs one, Clang finds the same instruction from the general form. GCC's built-ins
// for AVX-512 end with a fallback for masked lanes, the mask, and 4 for the current rounding.
#ifdef __clang__
#define MEMWALL_DETAIL_GCC_BITS 0
#else
#define MEMWALL_DETAIL_GCC_BITS MEMWALL_DETAIL_X86_BITS
#endif

template <class To, class From>
[[gnu::always_inline]] inline To bits_as(From value) {
  return __builtin_bit_cast(To, value);
}

template <class To, class From>
[[gnu::always_inline]] inline vec<To, lanes_of<From>> convert(From value) {
  return __builtin_convertvector(value, vec<To, lanes_of<From>>);
}

/// Keeps the compiler from fusing or reordering the operation that gave `value` with the next.
template <class Vector>
[[gnu::always_inline]] inline Vector rounded(Vector value) {
#if MEMWALL_DETAIL_X86_BITS == 0 && !MEMWALL_DETAIL_IS_NEON
  asm("" : "+m"(value));
#endif
  return in_register(value);
}

[[gnu::always_inline]] inline vec<float> square_root(vec<float> value) {
#if MEMWALL_DETAIL_GCC_BITS == 512
  return __builtin_ia32_sqrtps512_mask(value, vec<float>{}, -1, 4);
#elif MEMWALL_DETAIL_GCC_BITS == 256
  return __builtin_ia32_sqrtps256(value);
#elif MEMWALL_DETAIL_GCC_BITS == 128
  return __builtin_ia32_sqrtps(value);
#elif __has_builtin(__builtin_elementwise_sqrt)
  return __builtin_elementwise_sqrt(value);
#elif MEMWALL_DETAIL_IS_NEON
  return vsqrtq_f32(value);
#else
  for (std::size_t lane = 0; lane < lanes<float>; ++lane) {
    value[lane] = __builtin_sqrtf(value[lane]);
  }
  return value;
#endif
}

/// `minimum` and `maximum` in one instruction, which GCC otherwise makes a comparison and a blend.
[[gnu::always_inline]] inline vec<float> lesser(vec<float> a, vec<float> b) {
#if MEMWALL_DETAIL_GCC_BITS == 512
  return __builtin_ia32_minps512_mask(a, b, vec<float>{}, -1, 4);
#elif MEMWALL_DETAIL_GCC_BITS == 256
  return __builtin_ia32_minps256(a, b);
#else
  return minimum(a, b);
#endif
}

[[gnu::always_inline]] inline vec<float> greater(vec<float> a, vec<float> b) {
#if MEMWALL_DETAIL_GCC_BITS == 512
  return __builtin_ia32_maxps512_mask(a, b, vec<float>{}, -1, 4);
#elif MEMWALL_DETAIL_GCC_BITS == 256
  return __builtin_ia32_maxps256(a, b);
#else
  return maximum(a, b);
#endif
}

/// Bit i says whether lane i of a comparison, of 16, 32 or 64 bits, holds.
template <class Comparison>
[[gnu::always_inline]] inline std::uint32_t mask_of(Comparison holds) {
  [[maybe_unused]] constexpr std::size_t size = sizeof holds[0];
#if MEMWALL_DETAIL_X86_BITS == 512
  if constexpr (size == 2) {
    return __builtin_ia32_cvtw2mask512(bits_as<vec<short>>(holds));
  }
  return size == 4 ? __builtin_ia32_cvtd2mask512(bits_as<vec<int>>(holds))
                   : __builtin_ia32_cvtq2mask512(bits_as<vec<long long>>(holds));
#elif MEMWALL_DETAIL_X86_BITS == 256
  if constexpr (size == 2) {
    return static_cast<std::uint32_t>(__builtin_ia32_pmovmskb128(
        __builtin_ia32_packsswb128(half_of<0>(holds), half_of<1>(holds))));
  }
  return static_cast<std::uint32_t>(size == 4
                                        ? __builtin_ia32_movmskps256(bits_as<vec<float>>(holds))
                                        : __builtin_ia32_movmskpd256(bits_as<vec<double>>(holds)));
#elif MEMWALL_DETAIL_X86_BITS == 128
  if constexpr (size == 2) {
    return static_cast<std::uint32_t>(
        __builtin_ia32_pmovmskb128(__builtin_ia32_packsswb128(holds, vec<short>{})));
  }
  return static_cast<std::uint32_t>(size == 4
                                        ? __builtin_ia32_movmskps(bits_as<vec<float>>(holds))
                                        : __builtin_ia32_movmskpd(bits_as<vec<double>>(holds)));
#else
  std::uint32_t mask = 0;
  for (std::size_t lane = 0; lane < lanes_of<Comparison>; ++lane) {
    mask |= static_cast<std::uint32_t>(holds[lane] & 1) << lane;
  }
  return mask;
#endif
}

/// Adds a[2i] b[2i] + a[2i + 1] b[2i + 1] to lane i. Pass `Fused` only if `has_fused_pairs()`.
template <bool Fused = false>
[[gnu::always_inline]] inline vec<std::int32_t> add_pair_products(vec<std::int32_t> sums,
                                                                  vec<std::int16_t> a,
                                                                  vec<std::int16_t> b) {
#if MEMWALL_DETAIL_X86_BITS == 512
  if constexpr (Fused) {
    asm("vpdpwssd {%2, %1, %0|%0, %1, %2}" : "+v"(sums) : "v"(a), "v"(b));
    return sums;
  }
#endif
#if MEMWALL_DETAIL_GCC_BITS == 512
  const auto products = __builtin_ia32_pmaddwd512_mask(a, b, vec<std::int32_t>{}, 0xFFFF);
#elif MEMWALL_DETAIL_X86_BITS == 512
  const auto products = __builtin_ia32_pmaddwd512(a, b);
#elif MEMWALL_DETAIL_X86_BITS == 256
  const auto products = __builtin_ia32_pmaddwd256(a, b);
#elif MEMWALL_DETAIL_X86_BITS == 128
  const auto products = __builtin_ia32_pmaddwd128(a, b);
#elif MEMWALL_DETAIL_IS_NEON
  const auto products =
      vpaddq_s32(vmull_s16(vget_low_s16(a), vget_low_s16(b)), vmull_high_s16(a, b));
#else
  const auto left = bits_as<vec<std::int32_t>>(a);
  const auto right = bits_as<vec<std::int32_t>>(b);
  const auto products =
      ((left >> 16) * (right >> 16)) + (((left << 16) >> 16) * ((right << 16) >> 16));
#endif
  return sums + bits_as<vec<std::int32_t>>(products);
}

/// A vector of `To`, from as many integers of a narrower type.
template <class To, std::size_t Lanes = lanes<To>, std::integral From>
[[gnu::always_inline]] inline vec<To, Lanes> load_widened(const From* from) {
#if MEMWALL_DETAIL_X86_BITS > 128
  // As assembly, because GCC widens each half apart and then joins them.
  const auto& source = *reinterpret_cast<const unaligned<vec<From, Lanes>>*>(from);
  vec<To, Lanes> wide;
  if constexpr (sizeof(From) == 2) {  // NOLINT(bugprone-branch-clone): it ignores the text
    asm("vpmovsxwd {%1, %0|%0, %1}" : "=v"(wide) : "m"(source));
  } else if constexpr (sizeof(To) == 2 && std::is_signed_v<From>) {
    asm("vpmovsxbw {%1, %0|%0, %1}" : "=v"(wide) : "m"(source));
  } else if constexpr (sizeof(To) == 2) {
    asm("vpmovzxbw {%1, %0|%0, %1}" : "=v"(wide) : "m"(source));
  } else if constexpr (std::is_signed_v<From>) {
    asm("vpmovsxbd {%1, %0|%0, %1}" : "=v"(wide) : "m"(source));
  } else {
    asm("vpmovzxbd {%1, %0|%0, %1}" : "=v"(wide) : "m"(source));
  }
  return wide;
#else
  return convert<To>(load<From, Lanes>(from));
#endif
}

/// Each byte of `places`, which is below 16, picks one of the 16 bytes of `table` that lie beside
/// it.
[[gnu::always_inline]] inline vec<std::uint8_t> look_up_bytes(vec<std::uint8_t> table,
                                                              vec<std::uint8_t> places) {
#if MEMWALL_DETAIL_X86_BITS > 128
  vec<std::uint8_t> found;
  asm("vpshufb {%2, %1, %0|%0, %1, %2}" : "=v"(found) : "v"(table), "v"(places));
  return found;
#elif MEMWALL_DETAIL_IS_NEON
  return vqtbl1q_u8(table, places);
#else
  vec<std::uint8_t> found{};
  for (std::size_t lane = 0; lane < vector_bytes; ++lane) {
    found[lane] = table[(lane / 16 * 16) + places[lane]];
  }
  return found;
#endif
}

/// Appends `first` + i for each bit i that is set in a mask of `Bits`, without a branch. Returns
/// the new end, and may write 16 numbers beyond it.
template <std::size_t Bits>
[[gnu::always_inline]] inline std::uint32_t* append_set_bits(std::uint32_t mask,
                                                             std::uint32_t first,
                                                             std::uint32_t* end) {
#if MEMWALL_DETAIL_X86_BITS == 512
#pragma GCC unroll 2
  for (std::uint32_t bit = 0; bit < Bits; bit += 16) {
    const auto some = static_cast<std::uint16_t>(mask >> bit);
    const auto numbers = bits_as<vec<int>>(lane_numbers<std::uint32_t>() + (first + bit));
    store(end,
          bits_as<vec<std::uint32_t>>(__builtin_ia32_compresssi512_mask(numbers, numbers, some)));
    end += __builtin_popcount(some);
  }
#else
  constexpr std::uint32_t run = lanes<std::uint32_t> == 4 ? 4 : 8;
#pragma GCC unroll 4
  for (std::uint32_t bit = 0; bit < Bits; bit += run) {
    const std::uint32_t some = (mask >> bit) % (1U << run);
    store(end, load_widened<std::uint32_t, run>(&bits_of_bytes.numbers[some][0]) + (first + bit));
    end += bits_of_bytes.counts[some];
  }
#endif
  return end;
}

/// Within each 4 lanes, interleaves the low or high halves of `a` and `b`, `Run` lanes at a time.
template <std::size_t Run, std::size_t Half, class Vector, std::size_t... Lane>
[[gnu::always_inline]] inline Vector interleave(Vector a, Vector b,
                                                std::index_sequence<Lane...> /*lanes*/) {
  return pick_lanes<((Lane / 4 * 4) + (2 * Half) + (Run == 1 ? Lane % 4 / 2 : Lane % 2) +
                     (Lane / Run % 2 * sizeof...(Lane)))...>(a, b);
}

template <std::size_t Run, std::size_t Half, class Vector>
[[gnu::always_inline]] inline Vector interleave(Vector a, Vector b) {
  return interleave<Run, Half>(a, b, std::make_index_sequence<lanes_of<Vector>>{});
}

template <class Vector>
[[gnu::always_inline]] inline auto fold_to_4_lanes(Vector value) {
  if constexpr (lanes_of<Vector> == 4) {
    return value;
  } else {
    return fold_to_4_lanes(half_of<0>(value) + half_of<1>(value));
  }
}

/// The sum of the lanes of each of four vectors.
template <class Vector>
[[gnu::always_inline]] inline auto sums_of_lanes(Vector a, Vector b, Vector c, Vector d) {
  const Vector ab = interleave<1, 0>(a, b) + interleave<1, 1>(a, b);
  const Vector cd = interleave<1, 0>(c, d) + interleave<1, 1>(c, d);
  return fold_to_4_lanes(interleave<2, 0>(ab, cd) + interleave<2, 1>(ab, cd));
}

/// From floats, doubles, or integers of 8 or 16 bits.
template <class From>
[[gnu::always_inline]] inline vec<double> load_as_doubles(const From* from) {
  if constexpr (std::same_as<From, double>) {
    return load(from);
  } else if constexpr (std::same_as<From, float>) {
#if MEMWALL_DETAIL_GCC_BITS == 512
    return __builtin_ia32_cvtps2pd512_mask(load<float, 8>(from), vec<double>{}, -1, 4);
#elif MEMWALL_DETAIL_GCC_BITS == 256
    return __builtin_ia32_cvtps2pd256(load<float, 4>(from));
#else
    return convert<double>(load<float, lanes<double>>(from));
#endif
  } else {
    const auto whole = load_widened<std::int32_t, lanes<double>>(from);
#if MEMWALL_DETAIL_GCC_BITS == 512
    return __builtin_ia32_cvtdq2pd512_mask(whole, vec<double>{}, 0xFF);
#elif MEMWALL_DETAIL_GCC_BITS == 256
    return __builtin_ia32_cvtdq2pd256(whole);
#else
    return convert<double>(whole);
#endif
  }
}

#undef MEMWALL_DETAIL_GCC_BITS
#undef MEMWALL_DETAIL_IS_NEON
#undef MEMWALL_DETAIL_X86_BITS
