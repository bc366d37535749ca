// Multiplying columns by a Paley matrix. Its blocks of 2 x 2 become one butterfly, and the rows of
// the conference matrix share the sums and differences of neighbours: 5, 7 and 9 additions an
// element for orders 12, 20 and 28, in place of 11, 19 and 27.

/// Adds the conference matrix times `values` to `totals`.
template <class Vector, std::size_t Size>
[[gnu::always_inline]] inline void add_conference_product(const std::array<Vector, Size>& values,
                                                          std::array<Vector, Size>& totals) {
#pragma GCC unroll in_full
  for (std::size_t col = 0; col < Size; col += 2) {
    const Vector sum = values[col] + values[col + 1];
    const Vector difference = values[col] - values[col + 1];
#pragma GCC unroll in_full
    for (std::size_t row = 0; row < Size; ++row) {
      const int left = wht::detail::conference_matrix<Size>[row][col];
      const int right = wht::detail::conference_matrix<Size>[row][col + 1];
      Vector term = left == right ? sum : difference;
      if (row / 2 == col / 2) {
        term = values[row ^ 1];
      }
      totals[row] = (left == 0 ? right : left) > 0 ? totals[row] + term : totals[row] - term;
    }
  }
}

/// One vector of columns, from `rows` to `results`, which may be the same.
template <class T, std::size_t Order>
[[gnu::always_inline]] inline void paley_product(const strided_rows<T>& rows,
                                                 const strided_rows<T>& results) {
  constexpr std::size_t half = Order / 2;
  std::array<vec<T>, half> sums;
  std::array<vec<T>, half> differences;
#pragma GCC unroll in_full
  for (std::size_t pair = 0; pair < half; ++pair) {
    const vec<T> a = rows.at(2 * pair);
    const vec<T> b = pair == 0 ? -rows.at(1) : rows.at((2 * pair) + 1);
    sums[pair] = a + b;
    differences[pair] = a - b;
  }
  std::array<vec<T>, half> totals = differences;
  add_conference_product(sums, totals);
  results.write(0, 2, totals);
#pragma GCC unroll in_full
  for (std::size_t pair = 0; pair < half; ++pair) {
    totals[pair] = -sums[pair];
  }
  add_conference_product(differences, totals);
  totals[0] = -totals[0];
  results.write(1, 2, totals);
}

template <class T, std::size_t Order>
[[gnu::noinline]] void paley_pass(T* data, const wht::detail::call& columns,
                                  const wht::detail::fused<T>& also) {
  constexpr std::size_t tile_width = 512 / sizeof(T);
  const wht::detail::call where = columns;
  // Rows that crowd one set of the cache are lost before they are written. Their results then wait
  // in a tile, and are written a long run of a row at a time.
  const bool is_crowded = Order > 12 && where.stride * sizeof(T) % 4096 == 0;
  alignas(64) std::array<T, Order * tile_width> tile;
  const std::size_t run = is_crowded ? tile_width : where.width;
  for (std::size_t block = 0; block < where.blocks; ++block) {
    for (std::size_t start = 0; start < where.width; start += run) {
      T* const first = data + where.offset + (block * where.step) + start;
      T* const to = is_crowded ? tile.data() : first;
      const std::size_t width = std::min(run, where.width - start);
      for (std::size_t column = 0; column < width; column += lanes<T>) {
        paley_product<T, Order>(
            {first + column, where.stride, false, 1},
            {to + column, is_crowded ? tile_width : where.stride, also.scales, also.factor});
      }
      for (std::size_t row = 0; is_crowded && row < Order; ++row) {
#pragma GCC unroll 4
        for (std::size_t column = 0; column < width; column += lanes<T>) {
          store(first + (row * where.stride) + column,
                in_register(load(to + (row * tile_width) + column)));
        }
      }
    }
  }
}

/// For columns that fill no vector: they go through a padded one.
template <class T, std::size_t Order>
void padded_paley_pass(T* data, const wht::detail::call& where, const wht::detail::fused<T>& also) {
  std::array<T, Order * lanes<T>> tile{};
  for (std::size_t block = 0; block < where.blocks; ++block) {
    T* const first = data + where.offset + (block * where.step);
    for (std::size_t column = 0; column < where.width; ++column) {
      for (std::size_t row = 0; row < Order; ++row) {
        tile[(row * lanes<T>)+column] = first[(row * where.stride) + column];
      }
    }
    paley_pass<T, Order>(tile.data(), {0, lanes<T>, lanes<T>}, also);
    for (std::size_t column = 0; column < where.width; ++column) {
      for (std::size_t row = 0; row < Order; ++row) {
        first[(row * where.stride) + column] = tile[(row * lanes<T>)+column];
      }
    }
  }
}
