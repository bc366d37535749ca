// The softmax, with a sample in each lane, so that nothing is summed across a vector.

/// e^x for x <= 0, to within 1e-5 relative. It stops at e^-40, so that no gradient is subnormal.
[[gnu::always_inline]] inline vec<float> exp_of_negative(vec<float> x) {
  const vec<float> twos = greater(x, broadcast(-40.0F)) * std::numbers::log2e_v<float>;
  const auto whole = convert<std::int32_t>(twos - 0.5F);
  const vec<float> rest = (twos - convert<float>(whole)) * std::numbers::ln2_v<float>;
  vec<float> series = broadcast(1.0F / 120);
  series = multiply_add(series, rest, broadcast(1.0F / 24));
  series = multiply_add(series, rest, broadcast(1.0F / 6));
  series = multiply_add(series, rest, broadcast(1.0F / 2));
  series = multiply_add(series, rest, broadcast(1.0F));
  series = multiply_add(series, rest, broadcast(1.0F));
  return bits_as<vec<float>>(bits_as<vec<std::uint32_t>>(series) +
                             (bits_as<vec<std::uint32_t>>(whole) << 23));
}

/// Replaces each logit x in row r by exp(x + offsets[r] - the greatest such in its column), and
/// sums the columns. The rows are padded. A sum is NaN if any of its logits is not finite.
inline void exponentiate_columns(target /*tag*/, matrix_view<float> values, const float* offsets,
                                 float* greatest, float* sums) {
  std::fill_n(greatest, values.row_stride(), std::numeric_limits<float>::lowest());
  std::fill_n(sums, values.row_stride(), 0.0F);
  for (std::size_t row = 0; row < values.rows(); ++row) {
    const float* const logits = &values(row, 0);
    const float offset = offsets[row];
    for (std::size_t col = 0; col < values.cols(); col += lanes<float>) {
      store(greatest + col, greater(load(greatest + col), load(logits + col) + offset));
    }
  }
  for (std::size_t row = 0; row < values.rows(); ++row) {
    float* const logits = &values(row, 0);
    const float offset = offsets[row];
    for (std::size_t col = 0; col < values.cols(); col += lanes<float>) {
      const vec<float> below = load(logits + col) + offset - load(greatest + col);
      const vec<float> value = exp_of_negative(below);
      store(logits + col, value);
      store(sums + col, load(sums + col) + multiply_add(below, vec<float>{}, value));
    }
  }
}

/// Systematic sampling down each column: a value v is kept with chance min(v / floor, 1).
/// `carried` starts uniform below `floors`. Appends the places kept, counted in floats from the
/// first, and returns the new end, beyond which it may write 16 numbers.
inline std::uint32_t* thin_columns(target /*tag*/, matrix_view<const float> values,
                                   const float* floors, float* carried, std::uint32_t* end) {
  for (std::size_t row = 0; row < values.rows(); ++row) {
    const std::size_t start = row * values.row_stride();
    for (std::size_t col = 0; col < values.cols(); col += lanes<float>) {
      const vec<float> floor = load(floors + col);
      const vec<float> sum = load(carried + col) + lesser(load(values.data() + start + col), floor);
      const auto is_kept = sum >= floor;
      store(carried + col, is_kept ? sum - floor : sum);
      const std::uint32_t used = (1U << std::min(lanes<float>, values.cols() - col)) - 1;
      end = append_set_bits<lanes<float>>(mask_of(is_kept) & used,
                                          static_cast<std::uint32_t>(start + col), end);
    }
  }
  return end;
}
