[[gnu::always_inline]] inline float square_root(float value) { return std::sqrt(value); }

/// For a vector or a float. Returns what to take from the weight. Moments that would be subnormal,
/// which is slow on many processors, are cut off.
template <class Value>
[[gnu::always_inline]] inline Value adam_step(const nn::detail::adam_factors& factors,
                                              Value gradient, Value& first, Value& second) {
  constexpr float tiny = 1e-30F;
  first += (gradient - first) * factors.first_share;
  first = maximum(first, -first) < tiny ? Value{} : first;
  second =
      maximum(Value{} + tiny, second + (((gradient * gradient) - second) * factors.second_share));
  return first * factors.step / (square_root(second) + factors.epsilon);
}

/// `state` is the first moments, and then the second.
inline void step_by_adam(target /*tag*/, nn::detail::adam_factors factors, std::span<float> weights,
                         std::span<const float> gradient, std::span<float> state) {
  float* const firsts = state.data();
  float* const seconds = firsts + weights.size();
  std::size_t at = 0;
  for (; at + lanes<float> <= weights.size(); at += lanes<float>) {
    vec<float> first = load(firsts + at);
    vec<float> second = load(seconds + at);
    store(&weights[at],
          load(&weights[at]) - adam_step(factors, load(&gradient[at]), first, second));
    store(firsts + at, first);
    store(seconds + at, second);
  }
  for (; at < weights.size(); ++at) {
    weights[at] -= adam_step(factors, gradient[at], firsts[at], seconds[at]);
  }
}
