// The steps of a rotation that are not transforms.

/// Multiplies each of `size` values by its sign.
template <class T>
void flip_signs(target /*tag*/, T* values, const T* signs, std::size_t size) {
  std::size_t at = 0;
  for (; at + lanes<T> <= size; at += lanes<T>) {
    store(values + at, load(values + at) * load(signs + at));
  }
  for (; at < size; ++at) {
    values[at] *= signs[at];
  }
}

/// One orthonormal butterfly between each of the `size` values of `low` and its partner in `high`.
template <class T>
void mix_halves(target /*tag*/, T* low, T* high, std::size_t size) {
  constexpr T factor = std::numbers::sqrt2_v<T> / 2;
  std::size_t at = 0;
  for (; at + lanes<T> <= size; at += lanes<T>) {
    const vec<T> a = load(low + at);
    const vec<T> b = load(high + at);
    store(low + at, (a + b) * factor);
    store(high + at, (a - b) * factor);
  }
  for (; at < size; ++at) {
    const T a = low[at];
    low[at] = (a + high[at]) * factor;
    high[at] = (a - high[at]) * factor;
  }
}
