// A `width` is a multiple of `most_float_lanes`.

/// Adds (`along` . `from`) x `gain` x `from` to `to`, which may be `along`.
inline void add_projection(target tag, const float* from, const float* along, float gain, float* to,
                           std::size_t width) {
  const vec<float> amount = broadcast(gain * dot_product(tag, from, along, width));
  for (std::size_t at = 0; at < width; at += lanes<float>) {
    store(to + at, multiply_add(load(from + at), amount, load(to + at)));
  }
}
