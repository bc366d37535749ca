// Points of few dimensions, with one point in each lane.

/// Sets each row of `to` to one of `rows`, times `scale`, less `centre`.
inline void centre_rows(km::read_only_batch rows, double scale, const double* centre, float* to,
                        std::size_t to_stride) {
  for (std::size_t at = 0; at < rows.count; ++at, to += to_stride) {
    const double* const row = rows[at];
    for (std::size_t col = 0; col < rows.stride; col += lanes<double>) {
      store(to + col, convert<float>((load(row + col) * scale) - load(centre + col)));
    }
  }
}

/// A tile holds `tile_points` values of each column in turn. Returns the greatest length in it.
inline float make_tile(const float* rows, std::size_t stride, std::size_t cols, float* tile) {
  copy_to_rows({rows, cols, km::tile_points, 1, stride}, tile, km::tile_points);
  vec<float> most{};
  for (std::size_t point = 0; point < km::tile_points; point += lanes<float>) {
    vec<float> norms{};
    for (std::size_t col = 0; col < cols; ++col) {
      const vec<float> values = load(tile + (col * km::tile_points) + point);
      norms = multiply_add(values, values, norms);
    }
    most = maximum(most, norms);
  }
  return greatest_lane(square_root(most));
}

/// Halves what a tile takes in memory, and what its products take in time: each 32 bits hold a pair
/// of columns. No point is longer than `length`.
inline km::tile_scale pack_tile(const float* tile, std::size_t cols, float length,
                                std::int32_t* packed) {
  const float step = km::step_for(length);
  const float reciprocal = 1 / step;
  for (std::size_t point = 0; point < km::tile_points; point += lanes<float>) {
    vec<std::uint32_t> pair{};
    for (std::size_t col = 0; col < cols; ++col) {
      const vec<float> values = load(tile + (col * km::tile_points) + point);
      const auto whole = bits_as<vec<std::uint32_t>>(
          convert<std::int32_t>(rounded((values * reciprocal) + 0x1.8p23F) - 0x1.8p23F));
      pair = col % 2 == 0 ? whole & 0xFFFFU : pair | (whole << 16);
      store(packed + (col / 2 * km::tile_points) + point, bits_as<vec<std::int32_t>>(pair));
    }
  }
  return {step, length};
}

/// Vectors of points that meet a centroid together.
inline constexpr std::size_t point_vectors = 4;

/// For those points, the two least squares so far, and whose the least is.
struct running_least {
  std::array<vec<float>, point_vectors> least;
  std::array<vec<float>, point_vectors> runner_up;
  std::array<vec<std::uint32_t>, point_vectors> labels;
};

[[gnu::always_inline]] inline void start_search(running_least& now) {
#pragma GCC unroll 4
  for (std::size_t part = 0; part < point_vectors; ++part) {
    now.least[part] = now.runner_up[part] = broadcast(km::far_away * km::far_away);
    now.labels[part] = vec<std::uint32_t>{};
  }
}

[[gnu::always_inline]] inline void enter_squares(running_least& now, std::size_t part,
                                                 std::uint32_t cluster, vec<float> squares) {
  now.labels[part] = squares < now.least[part] ? broadcast(cluster) : now.labels[part];
  now.runner_up[part] = lesser(now.runner_up[part], greater(now.least[part], squares));
  now.least[part] = lesser(now.least[part], squares);
}

/// How far a square may be from the truth, and then its root.
struct margins {
  float of_square;
  float relative;
  float absolute;
};

/// Returns a bit for each point whose bounds overlap, so that its label may be wrong.
[[gnu::always_inline]] inline std::uint64_t store_nearest(const running_least& now, margins error,
                                                          km::nearest_bounds out,
                                                          std::size_t first) {
  std::uint64_t doubtful = 0;
#pragma GCC unroll 4
  for (std::size_t part = 0; part < point_vectors; ++part) {
    const std::size_t at = first + (part * lanes<float>);
    const vec<float> most = greater(now.least[part] + error.of_square, vec<float>{});
    const vec<float> least = greater(now.runner_up[part] - error.of_square, vec<float>{});
    const vec<float> upper = (square_root(most) * (1 + error.relative)) + error.absolute;
    const vec<float> lower = (square_root(least) * (1 - error.relative)) - error.absolute;
    store(out.labels + at, now.labels[part]);
    store(out.upper + at, upper);
    store(out.lower + at, lower);
    doubtful |= std::uint64_t{mask_of(lower <= upper)} << at;
  }
  return doubtful;
}

/// Finds the nearest centroids of a tile whose points are at most `length` long. Returns a bit for
/// each point that is in doubt.
///
/// Rounding x and c to float moves them by 2^-24 of their lengths, and |c| is at most |x| + |x -
/// c|. The sum and its root then add (cols / 2 + 2) roundings.
inline std::uint64_t nearest_in_tile(const float* tile, float length, km::float_table centroids,
                                     km::nearest_bounds out) {
  const margins error{.of_square = 0,
                      .relative = static_cast<float>(centroids.cols + 12) * 0x1p-24F,
                      .absolute = (length * 0x1p-22F) + km::underflow_error};
  std::uint64_t doubtful = 0;
  for (std::size_t first = 0; first < km::tile_points; first += point_vectors * lanes<float>) {
    running_least now;
    start_search(now);
    const float* centroid = centroids.values;
    for (std::uint32_t cluster = 0; cluster < centroids.rows; ++cluster) {
      std::array<vec<float>, point_vectors> sums{};
      for (std::size_t col = 0; col < centroids.cols; ++col) {
        const vec<float> value = broadcast(*centroid++);
#pragma GCC unroll 4
        for (std::size_t part = 0; part < point_vectors; ++part) {
          const auto gap =
              load(tile + (col * km::tile_points) + first + (part * lanes<float>)) - value;
          sums[part] = multiply_add(gap, gap, sums[part]);
        }
      }
#pragma GCC unroll 4
      for (std::size_t part = 0; part < point_vectors; ++part) {
        enter_squares(now, part, cluster, sums[part]);
      }
    }
    doubtful |= store_nearest(now, error, out, first);
  }
  return doubtful;
}

/// A centroid's code is off by at most `most_error`, and also by the same share of its length as a
/// point's. That length is at most |x| + |x - c|, which also bounds what the norms lose to
/// rounding.
inline margins packed_margins(km::tile_scale scale, const km::packed_table& centroids) {
  const float own = scale.step * centroids.error_in_steps;
  const float far_share = centroids.most_error > own ? centroids.error_in_steps / 31000 : 0;
  return {.of_square = scale.length * scale.length * 0x1.ap-19F,
          .relative = far_share + 0x1p-18F,
          .absolute = own + std::min(own, centroids.most_error) + (scale.length * 0x1p-22F) +
                      km::underflow_error};
}

/// Of the points from `first` on, in a packed tile of `size` pairs. It prefetches for a later tile.
[[gnu::always_inline]] inline std::array<vec<std::int32_t>, point_vectors> squared_lengths(
    const std::int32_t* packed, std::size_t first, std::size_t size) {
  std::array<vec<std::int32_t>, point_vectors> sums{};
  for (std::size_t at = first; at < size; at += km::tile_points) {
#pragma GCC unroll 4
    for (std::size_t part = 0; part < point_vectors; ++part) {
      const std::int32_t* const pairs = packed + at + (part * lanes<float>);
      if (part * lanes<float> % 16 == 0) {
        __builtin_prefetch(pairs + km::tile_lead);
      }
      const auto values = bits_as<vec<std::int16_t>>(load(pairs));
      sums[part] = add_pair_products(sums[part], values, values);
    }
  }
  return sums;
}

/// As `nearest_in_tile`, for a packed tile, from exact dot products.
inline std::uint64_t nearest_in_packed(const std::int32_t* packed, km::tile_scale scale,
                                       const km::packed_table& table, km::nearest_bounds out) {
  using pairs_of = vec<std::int16_t>;
  const km::packed_table centroids = table;
  const margins error = packed_margins(scale, centroids);
  const std::size_t size = centroids.pairs * km::tile_points;
  std::uint64_t doubtful = 0;
  for (std::size_t first = 0; first < km::tile_points; first += point_vectors * lanes<float>) {
    const auto lengths = squared_lengths(packed, first, size);
    running_least now;
    start_search(now);
    const std::int32_t* code = centroids.codes;
    for (std::uint32_t cluster = 0; cluster < centroids.rows; ++cluster) {
      std::array<vec<std::int32_t>, point_vectors> dots{};
      for (std::size_t at = first; at < size; at += km::tile_points) {
        const auto pair = bits_as<pairs_of>(broadcast(*code++));
#pragma GCC unroll 4
        for (std::size_t part = 0; part < point_vectors; ++part) {
          dots[part] = add_pair_products(
              dots[part], pair, bits_as<pairs_of>(load(packed + at + (part * lanes<float>))));
        }
      }
      const vec<float> factor = broadcast(-2 * scale.step * centroids.steps[cluster]);
      const vec<float> norm = broadcast(centroids.norms[cluster]);
#pragma GCC unroll 4
      for (std::size_t part = 0; part < point_vectors; ++part) {
        enter_squares(now, part, cluster, multiply_add(convert<float>(dots[part]), factor, norm));
      }
    }
#pragma GCC unroll 4
    for (std::size_t part = 0; part < point_vectors; ++part) {
      const vec<float> norms = convert<float>(lengths[part]) * (scale.step * scale.step);
      now.least[part] += norms;
      now.runner_up[part] += norms;
    }
    doubtful |= store_nearest(now, error, out, first);
  }
  return doubtful;
}
