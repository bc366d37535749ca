// The planners' inner loops: min-plus products.

/// As `scalar_search`. Past `count`, one of each pair must be `impossible`, as far as a vector
/// reaches.
inline pebbling::detail::cheapest_pair find_cheapest_pair(target /*tag*/,
                                                          pebbling::detail::price_list a,
                                                          pebbling::detail::price_list b,
                                                          std::size_t count) {
  const vec<double> never = broadcast(pebbling::detail::impossible.energy);
  vec<double> least_energy = never;
  vec<double> least_moves{};
  vec<double> least_index{};
  vec<double> index = lane_numbers<double>();
  for (std::size_t at = 0; at < count; at += lanes<double>) {
    const vec<double> energy = load(&a.energy[at]) + load(&b.energy[at]);
    const vec<double> moves = load(&a.moves[at]) + load(&b.moves[at]);
    // Selections alone, with no logic on masks, which GCC does not always keep in vectors.
    const vec<double> to_beat = energy < least_energy ? never : least_moves;
    const vec<double> offered = energy > least_energy ? never : moves;
    least_index = offered < to_beat ? index : least_index;
    least_moves = minimum(offered, to_beat);
    least_energy = minimum(energy, least_energy);
    index += static_cast<double>(lanes<double>);
  }
  const double energy = least_lane(least_energy);
  least_moves = least_energy == energy ? least_moves : never;
  const double moves = least_lane(least_moves);
  const double first = least_lane(least_moves == moves ? least_index : never);
  return {.sum = {.energy = energy, .moves = moves}, .index = static_cast<std::size_t>(first)};
}

/// The least of `a[i] + b[i]` for i below `count`, which is at least 1.
inline double find_least_sum(target /*tag*/, const double* a, const double* b, std::size_t count) {
  constexpr std::size_t width = lanes<double>;
  double least = a[0] + b[0];
  std::size_t at = 0;
  if (count >= 4 * width) {
    vec<double> first = broadcast(least);
    vec<double> second = first;
    vec<double> third = first;
    vec<double> fourth = first;
    for (; at + (4 * width) <= count; at += 4 * width) {
      first = minimum(first, load(a + at) + load(b + at));
      second = minimum(second, load(a + at + width) + load(b + at + width));
      third = minimum(third, load(a + at + (2 * width)) + load(b + at + (2 * width)));
      fourth = minimum(fourth, load(a + at + (3 * width)) + load(b + at + (3 * width)));
    }
    least = least_lane(minimum(minimum(first, second), minimum(third, fourth)));
  }
  for (; at < count; ++at) {
    least = a[at] + b[at] < least ? a[at] + b[at] : least;
  }
  return least;
}

/// Lowers each `row[i]` to `a[i] + b[i] + extra`, for i below `count`. Were it inlinable, GCC could
/// split off the short loop and share it between widths, with the narrowest's bound (its bug
/// 113907).
[[gnu::noinline]] inline void relax_row(target /*tag*/, float* row, const float* a, const float* b,
                                        float extra, std::size_t count) {
  constexpr std::size_t width = lanes<float>;
  if (count < width) {
    for (std::size_t at = 0; at < count; ++at) {
      const float sum = a[at] + b[at] + extra;
      row[at] = sum < row[at] ? sum : row[at];
    }
    return;
  }
  // The first and last vectors overlap the rest, whose stores are aligned.
  const std::size_t last = count - width;
  const vec<float> head = lesser(load(row), load(a) + load(b) + extra);
  const vec<float> tail = lesser(load(row + last), load(a + last) + load(b + last) + extra);
  const std::size_t first = width - (reinterpret_cast<std::uintptr_t>(row) / sizeof(float) % width);
#pragma GCC unroll 2
  for (std::size_t at = first; at < last; at += width) {
    store(row + at, lesser(load(row + at), load(a + at) + load(b + at) + extra));
  }
  store(row, head);
  store(row + last, tail);
}
